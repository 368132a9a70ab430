"""Each source's delivery, read by the ordinary readers under the keys that it came with."""

import json
import math

import numpy as np
import pytest

from subtype_assets.errors import InputError, RunError
from subtype_assets.ingest.cohort import (
    read_clinical,
    read_endpoints,
    read_mutations,
    read_samples,
    read_view,
)
from subtype_assets.ingest.remote.delivery import current_delivery
from subtype_assets.ingest.remote.fetch import fetch
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets_tests.ingest.remote.contents import (
    GENES,
    archive,
    counts,
    maf,
    matrix,
    platform_table,
    series_matrix,
    snapshot,
    star_counts,
    table,
)
from subtype_assets_tests.ingest.remote.servers import aliquot_of, gzipped

PATIENTS = [f"TCGA-05-{number:04}" for number in range(4)]
TUMOURS = [f"{patient}-01" for patient in PATIENTS]
SERIES = "/geo/series/GSE31nnn/GSE31210/matrix/GSE31210"


def logged(count):
    return math.log2(count + 1)


@pytest.fixture
def deliver(tmp_path):
    """Fetch, check that a second fetch changes nothing, and give the readers' first arguments."""

    def fetched(source):
        delivery, before = fetch(source, tmp_path), snapshot(tmp_path)
        assert not fetch(source, tmp_path).is_changed and snapshot(tmp_path) == before
        return CohortSpec(source=source, **delivery.cohort), tmp_path.joinpath

    return fetched


def first_sample(view):
    return dict(zip(view.features["symbol"], view.values[0].tolist(), strict=True))


def expected(convert=int):
    return pytest.approx(dict(zip(GENES.values(), map(convert, counts(0)), strict=True)))


@pytest.mark.parametrize("prefix", ["TCGA-05-000", "C3L-0000"])
def test_gdc(services, deliver, prefix):
    patients = [f"{prefix}{number}" for number in range(3)]
    for number, patient in enumerate(patients):
        services.gdc.add_patient(
            "LUNG",
            patient,
            star_counts(number),
            maf(aliquot_of(f"{patient}-01A"), ["TP53"] * number),
            demographic={"vital_status": "Dead" if number else "Alive", "days_to_death": 50},
            diagnoses=[{"days_to_last_follow_up": 20, "ajcc_pathologic_stage": "Stage IIIA"}],
        )
    spec, locate = deliver("gdc:LUNG")
    view = read_view(spec, "mrna", locate)
    assert first_sample(view) == expected()
    samples = read_samples(spec, locate, {"mrna": view.samples})
    assert list(samples["patient"]) == patients and set(samples["sample_type"]) == {"tumour"}
    assert set(read_clinical(spec, locate)["stage"]) == {"III"}
    endpoints = read_endpoints(spec, locate)[["time_days", "is_event"]]
    assert endpoints.to_numpy().tolist() == [[20, False], [50, True], [50, True]]
    calls, sequenced = read_mutations(spec, locate)
    assert sorted(calls["patient"]) == patients[1:] and sorted(sequenced["patient"]) == patients


def meta(kind, datatype, stable_id, name):
    keys = {"genetic_alteration_type": kind, "datatype": datatype, "stable_id": stable_id}
    text = "".join(f"{key}: {value}\n" for key, value in keys.items())
    return {f"study/meta_{name}.txt": f"{text}data_filename: data_{name}.txt\n".encode()}


def test_cbioportal(services, deliver):
    rsem = matrix(TUMOURS, corner="Hugo_Symbol", convert=lambda count: count + 0.5)
    services.files["/cbioportal/study.tar.gz"] = archive(
        meta("MRNA_EXPRESSION", "CONTINUOUS", "rna_seq_v2_mrna", "rsem")
        | meta("MRNA_EXPRESSION", "CONTINUOUS", "mrna", "array")
        | meta("CLINICAL", "PATIENT_ATTRIBUTES", "patients", "patients")
        | meta("MUTATION_EXTENDED", "MAF", "mutations", "mutations")
        | {
            "study/data_rsem.txt": rsem,
            "study/data_array.txt": matrix(TUMOURS, 1, "Hugo_Symbol", convert=logged),
            "study/data_mutations.txt": maf(TUMOURS[2], ["KRAS"]),
            "study/data_patients.txt": table(
                ["PATIENT_ID", "OS_STATUS", "OS_MONTHS", "DFS_STATUS", "DFS_MONTHS"],
                *([patient, "1:DECEASED", 12, "", ""] for patient in PATIENTS),
            ),
        }
    )
    spec, locate = deliver("cbioportal:study")
    view = read_view(spec, "mrna", locate)
    assert view.scale == "tpm" and first_sample(view) == expected(lambda count: count + 0.5)
    assert list(spec.endpoints) == ["os"]
    assert list(read_endpoints(spec, locate)["time_days"]) == [365.25] * 4
    assert list(read_mutations(spec, locate)[0]["patient"]) == [PATIENTS[2]]


def test_a_real_cbioportal_study(services, deliver, data):
    folder = data / "lung" / "native" / "cbioportal" / "lung_msk_2017"
    files = {f"msk/{path.name}": path.read_bytes() for path in folder.glob("*.txt")}
    services.files["/cbioportal/lung_msk_2017.tar.gz"] = archive(files)
    spec, locate = deliver("cbioportal:lung_msk_2017")
    assert np.nanmax(np.abs(read_view(spec, "copy_number", locate).values)) == 2
    assert len(read_clinical(spec, locate)) == 860
    assert "EGFR" in set(read_mutations(spec, locate)[0]["gene"])


def test_real_xena_phenotypes(services, deliver, data):
    folder = "/xena/tcga/download/TCGA.LUAD.sampleMap"
    phenotypes = data / "lung" / "native" / "xena" / "LUAD_clinicalMatrix"
    services.files[f"{folder}/LUAD_clinicalMatrix"] = phenotypes.read_bytes()
    services.files[f"{folder}/HiSeqV2.gz"] = gzipped(matrix(["TCGA-05-4244-01"], convert=logged))
    clinical = read_clinical(*deliver("xena:tcga/TCGA.LUAD.sampleMap/HiSeqV2")).set_index("patient")
    assert clinical.loc["TCGA-05-4244", "age_at_initial_pathologic_diagnosis"] == 70


def test_a_real_series_matrix(services, deliver, data):
    name = "GSE19161_series_matrix.txt.gz"
    series = data / "lung" / "native" / "geo" / name
    services.files[f"/geo/series/GSE19nnn/GSE19161/matrix/{name}"] = series.read_bytes()
    services.files["/geo/query/acc.cgi"] = platform_table("Symbol")
    spec, locate = deliver("geo:GSE19161")
    assert spec.views["mrna"].scale == "log2"
    assert len(read_clinical(spec, locate)) == 61


def test_an_unreadable_new_version_is_not_published(services, tmp_path):
    services.files["/m.tsv"] = matrix(TUMOURS)
    first = fetch(f"{services.url}/m.tsv", tmp_path)
    services.files["/m.tsv"] = b"Down for maintenance\n"
    with pytest.raises(InputError):
        fetch(f"{services.url}/m.tsv", tmp_path)
    assert current_delivery(tmp_path) == first


def test_plain_url(services, deliver):
    services.files["/my counts.tsv.gz"] = gzipped(matrix(TUMOURS))
    spec, locate = deliver(f"{services.url}/my%20counts.tsv.gz")
    view = read_view(spec, "mrna", locate)
    assert view.scale == "counts" and first_sample(view) == expected()


def survival(*endpoints):
    header = [column for name in endpoints for column in (name, f"{name}.time")]
    rows = ([sample, sample[:12], *[1, 200] * len(endpoints)] for sample in TUMOURS)
    return table(["sample", "_PATIENT", *header], *rows)


def test_xena_logged_counts_become_counts(services, deliver):
    hub = "/xena/gdc/download"
    values = matrix(TUMOURS, corner="Ensembl_ID", rows=GENES, convert=logged)
    services.files |= {
        f"{hub}/TCGA-LUAD.star_counts.tsv.gz": gzipped(values),
        f"{hub}/TCGA-LUAD.star_counts.tsv.json": json.dumps({"version": "05-10-2024"}).encode(),
        f"{hub}/TCGA-LUAD.clinical.tsv.gz": gzipped(table(["sample", "age"], [TUMOURS[0], 61])),
        f"{hub}/TCGA-LUAD.survival.tsv.gz": gzipped(survival("OS")),
        f"{hub}/gencode.v36.annotation.gtf.gene.probemap": table(["id", "gene"], *GENES.items()),
    }
    spec, locate = deliver("xena:gdc/TCGA-LUAD.star_counts.tsv")
    view = read_view(spec, "mrna", locate)
    assert view.scale == "counts" and first_sample(view) == expected()
    assert read_clinical(spec, locate).to_numpy().tolist() == [[PATIENTS[0], 61]]
    assert list(read_endpoints(spec, locate)["patient"]) == PATIENTS
    assert current_delivery(locate()).release == "05-10-2024"


@pytest.mark.parametrize(
    ("hub", "dataset", "survival_name"),
    [
        ("tcga", "TCGA.LUAD.sampleMap/HiSeqV2", "survival/LUAD_survival.txt"),
        (
            "pancanatlas",
            "EB++AdjustPANCAN_IlluminaHiSeq_RNASeqV2.geneExp.xena",
            "Survival_SupplementalTable_S1_20171025_xena_sp",
        ),
    ],
)
def test_xena_logs_and_survival(services, deliver, tmp_path, hub, dataset, survival_name):
    folder = f"/xena/{hub}/download"
    services.files[f"{folder}/{dataset}"] = matrix(TUMOURS, corner="sample", convert=logged)
    services.files[f"{folder}/{survival_name}"] = survival("OS", "PFI")
    spec, locate = deliver(f"xena:{hub}/{dataset}")
    view = read_view(spec, "mrna", locate)
    assert view.scale == "log2" and first_sample(view) == expected(logged)
    assert set(read_endpoints(spec, locate)["endpoint"]) == {"os", "pfi"}
    del services.files[f"{folder}/{survival_name}"]
    with pytest.raises(RunError, match="no longer offers its survival"):
        fetch(f"xena:{hub}/{dataset}", tmp_path)


@pytest.mark.parametrize("is_curated", [True, False])
def test_geo(services, deliver, is_curated):
    services.files[f"{SERIES}_series_matrix.txt.gz"] = series_matrix("GPL570")
    if is_curated:
        name = "/geo/platforms/GPLnnn/GPL570/annot/GPL570.annot.gz"
        services.files[name] = gzipped(platform_table("Gene symbol"))
    else:
        services.files["/geo/query/acc.cgi"] = platform_table("GENE_SYMBOL")
    spec, locate = deliver("geo:GSE31210")
    view = read_view(spec, "mrna", locate)
    assert view.scale == "log2" and first_sample(view) == expected(lambda n: 4 + n / 500)
    assert list(read_clinical(spec, locate)["sex"]) == ["female", "male"] * 3
    assert current_delivery(locate()).release == "Mar 25 2019"


def test_geo_asks_which_platform_and_wants_its_whole_table(services, tmp_path):
    for platform in ("GPL96", "GPL570"):
        services.files[f"{SERIES}-{platform}_series_matrix.txt.gz"] = series_matrix(platform)
    with pytest.raises(InputError, match="geo:GSE31210-GPL570, geo:GSE31210-GPL96"):
        fetch("geo:GSE31210", tmp_path)
    services.files["/geo/query/acc.cgi"] = platform_table("Symbol")[:-60]
    with pytest.raises(RunError, match="does not end with"):
        fetch("geo:GSE31210-GPL96", tmp_path)
    services.files["/geo/query/acc.cgi"] = platform_table("Symbol")
    assert all("GPL96" in file.url for file in fetch("geo:GSE31210-GPL96", tmp_path).files)


def test_geo_points_a_sequencing_series_to_its_supplement(services, tmp_path):
    services.files[f"{SERIES}_series_matrix.txt.gz"] = series_matrix("GPL1", has_values=False)
    with pytest.raises(InputError, match="suppl/"):
        fetch("geo:GSE31210", tmp_path)


@pytest.mark.parametrize("source", ["geo:GSE1", "xena:gdc/nothing", "cbioportal:nothing"])
def test_an_unknown_name_is_an_error(tmp_path, source):
    with pytest.raises(RunError, match=f"Could not fetch {source}"):
        fetch(source, tmp_path)
    assert current_delivery(tmp_path) is None
