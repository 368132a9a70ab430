"""Files as the portals deliver them, checked against plain pandas and the published counts."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.inspect.cohort import infer_cohort
from subtype_assets.ingest.inspect.draft import Options
from subtype_assets.ingest.samples import choose_samples
from subtype_assets_tests.ingest.reading import Cohort

BIOTAB = "native/tcga_biotab/nationwidechildrens.org_clinical_patient_luad.txt"


@pytest.fixture
def native(data):
    return data / "lung" / "native"


def added(folder, *files, **options):
    settings, _ = infer_cohort(files, Options(**options), folder.joinpath)
    return Cohort(folder, view=next(iter(settings.pop("views").values())), **settings)


def plain(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def test_the_raw_lung_files_need_no_option_and_give_1014_tumours(data):
    shared = ["tcga/clinical.tsv", "tcga/samples.tsv", "tcga/TCGA-LUAD-LUSC.campbell2016.maf.gz"]
    chosen = []
    for histology in ("LUAD", "LUSC"):
        counts = f"tcga/TCGA-{histology}.htseq_counts.tsv.gz"
        cohort = added(data / "lung", counts, "genes_gencode_v22.tsv.gz", *shared)
        samples = cohort.samples()
        chosen += samples["sample"][choose_samples(samples).isna()].tolist()
    listed = plain(data / "lung/tcga/samples.tsv").query("one_tumor_per_patient")
    assert len(chosen) == 1014 and set(chosen) == set(listed["sample_id"])
    view = cohort.view()
    expected = plain(data / "lung" / counts, index_col=0).sort_index().sort_index(axis=1)
    np.testing.assert_array_equal(view.values, expected.T)
    assert view.features.count()[["entrez", "length"]].tolist() == [19_077, 19_814 - 81]
    pfi = cohort.endpoints().query("endpoint == 'pfi' and patient in @listed.patient_id")
    assert (len(pfi), pfi["is_event"].sum()) == (1000, 352)  # Four more events have no time.
    assert len(cohort.mutations()[1]) == 501 + 484


def test_gdc_htseq_download(native, data):
    cohort = added(native, "gdc_htseq_2020")
    matrix = cohort.matrix()
    assert matrix.shape == (6, 60_483)
    whole = plain(data / "lung/tcga/TCGA-LUSC.htseq_counts.tsv.gz", index_col=0, nrows=50)
    genes = [gene.partition(".")[0] for gene in whole.index]
    np.testing.assert_array_equal(matrix[genes], whole[matrix.index].T)
    assert cohort.samples()["sample_type"].value_counts().to_dict() == {"tumour": 4, "normal": 2}
    assert ["TCGA-22-4609", "os", 291, True, False, 0] in cohort.endpoints().to_numpy().tolist()


def sheet_for(folder, file, sample="TCGA-73-4658-01A"):
    shutil.copy(file, folder)
    (folder / "gdc_sample_sheet.tsv").write_text(
        "File ID\tFile Name\tCase ID\tSample ID\tTissue Type\tTumor Descriptor\n"
        f"1\t{file.name}\t{sample[:12]}, {sample[:12]}\t{sample[:12]}-10A, {sample}\t"
        "Normal, Tumor\tNot Applicable, Primary\n"
    )


@pytest.mark.parametrize(("scale", "expected"), [("counts", 3659), ("tpm", 70.4046)])
def test_gdc_star_file(native, tmp_path, scale, expected):
    sheet_for(tmp_path, next((native / "gdc_star").iterdir()))
    view = Cohort(tmp_path, view={"path": ".", "scale": scale}).view()
    assert list(view.samples) == ["TCGA-73-4658-01A"]
    assert len(view.features) == 36 - 2 - 4 - 1
    assert view.features.iloc[0].dropna().tolist()[1:] == [
        "TSPAN6",
        "ENSG00000000003",
        "protein_coding",
    ]
    assert view.values[0, 0] == np.float32(expected)


def test_gdc_fpkm_file(native, tmp_path):
    file = next((native / "gdc_fpkm_2020").rglob("*.gz"))
    sheet_for(tmp_path, file)
    expected = plain(file, header=None, index_col=0).loc["ENSG00000000003.13", 1]
    assert added(tmp_path, ".").matrix()["ENSG00000000003"].item() == np.float32(expected)


def test_gdc_mafs_with_one_that_has_no_calls(native, tmp_path):
    files = sorted((native / "gdc_maf").iterdir())
    for file in files:
        shutil.copy(file, tmp_path)
    sheet_for(tmp_path, files[1], "TCGA-00-0000-01A")
    calls, sequenced = Cohort(tmp_path, mutations=".").mutations()
    assert len(sequenced) == 3 and "TCGA-00-0000" in set(sequenced["patient"]) - set(
        calls["patient"]
    )
    rows = plain(files[0], skiprows=7).query("Variant_Classification == 'Missense_Mutation'")
    own = calls[calls["sample"] == rows["Tumor_Sample_Barcode"].iloc[0]]
    assert set(own.query("classification == 'Missense_Mutation'")["gene"]) == set(
        rows["Hugo_Symbol"]
    )


def test_gdc_clinical_export_agrees_with_the_clinical_data_resource(native, data):
    cohort = added(native, "gdc_clinical_2025", columns=("sex",))
    ours = cohort.endpoints().query("is_event").set_index("patient")["time_days"]
    resource = plain(data / "lung/tcga/clinical.tsv", index_col=0)
    assert len(ours) == 9 and ours.tolist() == resource.loc[ours.index, "os_days"].tolist()
    stages = cohort.clinical()["stage"].dropna()
    assert len(stages) > 20 and stages.tolist() == resource.loc[stages.index, "stage"].tolist()


def test_a_sample_sheet_of_slides_gives_samples_but_no_matrix(native):
    sheet = Cohort(
        native,
        view={"path": "gdc_portal_2024"},
        clinical="gdc_portal_2024/gdc_sample_sheet.2024-04-28.tsv",
    )
    assert sheet.clinical().loc["TCGA-22-1017", "sample_type"] == "tumour"
    with pytest.raises(InputError, match="no STAR, HTSeq or FPKM file"):
        sheet.view()


def test_cbioportal_study_with_gene_panels(native):
    folder = native / "cbioportal/lung_msk_2017"
    cohort = added(folder, ".")
    expected = plain(folder / "data_CNA.txt", index_col=0).sort_index().sort_index(axis=1)
    np.testing.assert_array_equal(cohort.view().values, expected.T)
    assert cohort.samples()["patient"].nunique() == len(cohort.clinical()) == 860
    assert cohort.clinical().loc["P-0000036", ["AGE", "SEX"]].tolist() == [57, "Female"]
    calls, sequenced = cohort.mutations()
    assert sequenced["patient"].nunique() == 860
    assert set(sequenced["panel_genes"].str.split().str.len()) == {341, 410}
    assert "APC" in set(calls.query("patient == 'P-0009261'")["gene"])


def test_cbioportal_meta_files_without_data(native):
    with pytest.raises(InputError, match="no data file of a matrix"):
        Cohort(
            native / "cbioportal", view={"path": "luad_tcga_pan_can_atlas_2018_meta_only"}
        ).view()


def test_expression_keyed_by_entrez_alone(native):
    folder = native / "cbioportal/ov_tcga_pub_expression_only"
    view = added(folder, "archived_data_expression_median_normals.txt").view()
    assert view.values.shape == (8, 300) and view.features["entrez"].notna().all()
    assert view.values[0, 0] == np.float32(-0.036368459)


def test_geo_series(native):
    cohort = added(native / "geo", "GSE19161_series_matrix.txt.gz")
    assert cohort.matrix().shape == (61, 658)
    assert cohort.matrix().loc["GSM475065", "121_at"] == np.float32(10.03559303)
    assert cohort.endpoints().iloc[2].tolist() == ["GSM475067", "os", 55 * 30.4375, True, False, 0]
    breast = added(native / "geo", "GSE51280_series_matrix.txt.gz")
    assert breast.clinical().loc["GSM1241791", ["age", "pam50_call"]].tolist() == [58, "Basal"]
    assert breast.view().features["entrez"].isna().all()


def test_a_series_without_values_points_to_its_supplement(native, tmp_path):
    lines = gzip.decompress(
        (native / "geo/GSE19161_series_matrix.txt.gz").read_bytes()
    ).splitlines()
    kept = b"\n".join(line for line in lines if line.startswith((b"!", b'"ID_REF')))
    with pytest.raises(InputError, match="suppl/"):
        Cohort(tmp_path, {"m.csv": kept}).view()


@pytest.mark.parametrize(
    ("path", "patient", "column", "expected"),
    [
        ("native/xena/LUAD_clinicalMatrix", "TCGA-05-4244", "days_to_birth", -25752),
        ("native/xena/TCGA-LUSC.clinical.tsv", "TCGA-18-3421", "age_at_index.demographic", 65),
        (BIOTAB, "TCGA-05-4244", "initial_pathologic_dx_year", 2009),
        ("tcga/tcga_cdr_lung.tsv", "TCGA-05-4245", "PFI.time", 334),
        (
            "tcga/luad_tcga_pan_can_atlas_2018_clinical_data.tsv",
            "TCGA-05-4244",
            "Diagnosis Age",
            70,
        ),
    ],
)
def test_clinical_tables_of_tcga(data, path, patient, column, expected):
    table = Cohort(data / "lung", clinical=path).clinical()
    assert table.loc[patient, column] == expected
    assert table.index.is_unique and set(table.index.str.len()) == {12}


def test_oak_needs_only_its_unit_and_features(data):
    cohort = added(data / "trials", "oak_clinical.csv", unit="months", columns=("BAGE", "btmb"))
    source = pd.read_csv(data / "trials/oak_clinical.csv", na_values=".")
    deaths = cohort.endpoints().query("endpoint == 'os' and is_event")
    assert set(deaths["patient"]) == set(source["PtID"][source["OS.CNSR"] == 0].astype(str))
    assert cohort.matrix().loc["318"].tolist() == [64, 4]
    assert cohort.matrix()["btmb"].count() == source["btmb"].count()


def test_the_cdisc_pilot_has_152_events(data):
    folder = data / "trials/cdisc_pilot"
    cohort = added(folder, "adsl.xpt", "adtte.xpt", columns=("AGE", "SEX"))
    assert (len(cohort.endpoints()), cohort.endpoints()["is_event"].sum()) == (254, 152)
    assert cohort.clinical()["TRT01P"].value_counts()["Placebo"] == 86
    scores = added(folder, "adqscibc.xpt", rows="AVISITN = 24 and ANL01FL = 'Y'").matrix()
    assert list(scores) == ["CIBICVAL"] and scores["CIBICVAL"].between(1, 7).all()
