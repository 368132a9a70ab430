"""What the portals deliver outside TCGA, downloaded or saved by hand."""

import gzip

import pytest

from subtype_assets import Lake
from subtype_assets.specs.base import parse_yaml, validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps.graph.delivery import with_delivery
from subtype_assets_tests.ingest.reading import Cohort
from subtype_assets_tests.ingest.remote.contents import (
    GENES,
    archive,
    maf,
    matrix,
    platform_table,
    series_matrix,
    star_counts,
    table,
)
from subtype_assets_tests.ingest.remote.servers import gzipped
from subtype_assets_tests.ingest.remote.test_cohorts import SERIES, logged, meta

CASES = [f"C3L-{number}" for number in range(6)]


@pytest.fixture
def add(tmp_path):
    """Gives what `add` said, and the cohort as a run reads it. A dict stands for its files."""

    def added(files, *named, **options):
        for name, content in files.items() if isinstance(files, dict) else ():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        given = [files] if isinstance(files, str) else [tmp_path / n for n in named or files]
        lake = Lake(tmp_path / "lake")
        done = lake.add("c", *given, replace=True, **options)
        keys = with_delivery(lake.layout, "c", parse_yaml(done.path.read_text(), "c"))
        cohort = Cohort(lake.layout.cohorts)
        [view] = keys["views"].values()
        cohort.spec = validate(CohortSpec, keys | {"views": {"m": view}}, "c")
        return " ".join(done.inferred), cohort

    return added


def test_gdc_with_organoids_figo_stages_and_a_removed_field(services, add, caplog):
    services.gdc.warnings = {"fields": "unrecognized values: [cases.samples.x]"}
    for number, case in enumerate(CASES):
        clinical = {"diagnoses": [{"figo_stage": "Stage IIIC1", "days_to_last_follow_up": 9}]}
        clinical["demographic"] = {"vital_status": "Alive"}
        services.gdc.add_patient(
            "HCMI", case, star_counts(number), None, star_counts(9), **clinical
        )
    said, cohort = add("gdc:HCMI")
    assert "6 patients (6 tumours); 6 models left out" in said
    assert set(cohort.clinical()["stage"]) == {"III"} and "cases.samples.x" in caplog.text


def test_xena_outside_tcga(services, add):
    rows = [
        (f"{c}-{n}", f"u{c}", c, t) for c in CASES for n, t in (("01", "Tumor"), ("06", "Normal"))
    ]
    stem = "/xena/gdc/download/AML1.0-COHORT"
    services.modified = "Tue, 03 Sep 2024 10:00:00 GMT"
    services.files[f"{stem}.star_tpm.tsv.gz"] = gzipped(
        matrix([r[0] for r in rows], convert=logged)
    )
    header = ["sample", "case_id", "submitter_id", "tissue_type.samples"]
    services.files[f"{stem}.clinical.tsv.gz"] = gzipped(table(header, *rows))
    times = ([sample, 400, int(case > "C3L-3"), case] for sample, _, case, _ in rows)
    services.files[f"{stem}.survival.tsv.gz"] = gzipped(
        table(["sample", "OS.time", "OS", "_PATIENT"], *times)
    )
    said, cohort = add("xena:gdc/AML1.0-COHORT.star_tpm.tsv")
    assert "6 normals left out" in said and "os: 2 deaths in 6 patients" in said and "2024" in said
    assert list(cohort.clinical().index) == CASES


def test_geo_with_normals_two_channels_and_unlogged_probes(services, add):
    lines = [
        ["!Sample_characteristics_ch1", *["tissue: Liver Tumor"] * 4, *["tissue: Non-Tumor"] * 2],
        ["!Sample_characteristics_ch2", *["sex: pooled"] * 6],
    ]
    series = series_matrix("GPL570", lines=lines, convert=lambda n: n - 99.5)
    services.files[f"{SERIES}_series_matrix.txt.gz"] = series
    platform = platform_table("Gene Symbol").replace(b"GENE2\n", b"GENE1\n")
    services.files["/geo/query/acc.cgi"] = platform
    said, cohort = add("geo:GSE31210")
    assert "4 patients (4 tumours); 2 normals left out" in said
    assert set(cohort.clinical()["sex"]) == {"female", "male"}
    view = cohort.view()
    assert (view.scale, len(view.features), view.values.min()) == ("tpm", len(GENES) - 1, 0)


def test_a_sequencing_series_gives_clinical_data_to_a_table_named_by_title(add):
    series = gzip.decompress(series_matrix("GPL1", False, [["!Sample_title", *CASES]]))
    series = series.replace(b"Mar 25", b"\xb5g\rml")
    _, cohort = add({"counts.tsv": matrix(CASES), "GSE1_series_matrix.txt": series})
    assert cohort.clinical().loc[CASES[1], "sex"] == "male"


def test_a_gdc_cart_beside_its_sheet_with_logs_and_mafs_of_aliquots(add):
    files, rows = {}, []
    for n, case in enumerate(CASES):
        star, calls = f"s{n}.rna_seq.augmented_star_gene_counts.tsv", f"m{n}.maf"
        files |= {f"a{n}/{star}": star_counts(n), f"a{n}/logs/{star}.parcel": b"\x80\x04"}
        files[f"b{n}/{calls}"] = maf(f"CPT{n}", ["TP53"] * (n % 2))
        rows += [[f"{f}{n}", name, case, f"{case}-01"] for f, name in (("a", star), ("b", calls))]
    sheet = table(["File ID", "File Name", "Case ID", "Sample ID"], *rows)
    _, cohort = add({"gdc_download_1.tar.gz": archive(files), "gdc_sample_sheet.tsv": sheet})
    calls, sequenced = cohort.mutations()
    assert cohort.matrix().shape == (6, 30)
    assert list(calls["patient"]) == CASES[1::2] and list(sequenced["patient"]) == CASES


@pytest.mark.parametrize("named", [["gdc"], ["gdc/clinical.tsv", "gdc/follow_up.tsv"]])
def test_gdc_follow_up_in_its_own_table(add, named):
    ids = ["project.project_id", "cases.case_id", "cases.submitter_id"]
    fates = [["Dead", 70], *[["Alive", "'--"]] * 5]
    files = {
        "counts.tsv": matrix(CASES),
        "gdc/exposure.tsv": table([*ids, "exposures.pack_years_smoked"]),
        "gdc/clinical.tsv": table(
            [*ids, "demographic.vital_status", "demographic.days_to_death"],
            *(["X", case, case, *fate] for case, fate in zip(CASES, fates, strict=True)),
        ),
        "gdc/follow_up.tsv": table(
            [*ids, "follow_ups.days_to_follow_up"],
            *(["X", case, case, day] for case in CASES for day in (600, 50)),
        ),
    }
    assert add(files, "counts.tsv", *named)[1].endpoints()["time_days"].tolist() == [70] + [600] * 5


def test_a_cbioportal_study_with_undescribed_panels_calls_and_normals(add):
    samples = [f"{case}-T" for case in CASES]
    beta = meta("GENERIC_ASSAY", "LIMIT-VALUE", "hm450", "hm450")
    files = (
        meta("MRNA_EXPRESSION", "DISCRETE", "outliers", "outliers")
        | meta("MUTATION_EXTENDED", "MAF", "mutations", "mutations")
        | meta("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", "panels", "panels")
        | {name: text + b"generic_assay_type: METHYLATION\n" for name, text in beta.items()}
        | {
            "study/normals/meta_n.txt": meta("MRNA_EXPRESSION", "C", "n", "n")["study/meta_n.txt"],
            "study/normals/data_n.txt": matrix(["N1"]),
            "study/data_outliers.txt": matrix(samples, convert=lambda n: n % 3 - 1),
            "study/data_hm450.txt": matrix(samples, convert=lambda n: n / 5000),
            "study/data_mutations.txt": b"#Sequenced_Samples: "
            + f"{samples[2]}\n".encode()
            + maf(samples[0], ["KRAS", "MYC"])
            + table(["TP53", "Silent", samples[1]]),
            "study/data_panels.txt": table(
                ["SAMPLE_ID", "mutations"], *zip(samples, ["BIG", "SMALL", "WXS"], strict=False)
            ),
        }
    )
    said, cohort = add(files, "study")
    assert '"methylation"' in said and "BIG, SMALL are named but not described" in said
    assert cohort.mutations()[1]["panel_genes"].fillna("all").tolist() == [
        "KRAS MYC",
        "TP53",
        "all",
    ]
