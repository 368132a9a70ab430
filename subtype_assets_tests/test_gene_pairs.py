"""The gene-pair study on real TCGA tumours and microarrays, against the figures in its docs."""

import shutil

import pytest

from subtype_assets import Lake
from subtype_assets_tests.lakes import EXAMPLES, build


@pytest.fixture(scope="module")
def lung(data, tmp_path_factory):
    root = tmp_path_factory.mktemp("gene_pairs")
    for folder in ("cohorts", "studies"):
        shutil.copytree(EXAMPLES / "gene_pairs" / folder, root / folder)
    lake = Lake(root)
    build(lake, "gene_pairs")
    return lake


def test_driver_negative_tumours_are_compared_with_all_normals(lung):
    roles = lung.sql("from patients")["role"].value_counts().to_dict()
    assert roles == {"discovery": 166, "reference": 59}
    assert len(lung.sql("from candidate_genes where is_candidate")) == 64


def test_the_documented_c_indices(lung):
    rows = lung.sql("from performance where metric = 'c_index' and model = 'signature'")
    assert rows.set_index(["cohort", "evidence"])["estimate"].to_dict() == pytest.approx(
        {
            ("discovery", "apparent"): 0.85,
            ("discovery", "cross_validated"): 0.66,
            ("beer2002", "independent"): 0.63,
            ("gse50081", "independent"): 0.56,
        },
        abs=0.01,
    )
    page = (lung.layout.reports / "gene_pairs.html").read_text()
    assert "None that is confirmed" in page and "Do not use the nomogram" in page


def test_docetaxel_is_predicted_well_and_paclitaxel_is_not_compared(lung):
    accuracy = lung.sql("from drug_accuracy").set_index("drug")["cv_spearman"]
    assert accuracy["Docetaxel_1007"] >= 0.45
    compared = set(lung.sql("from drug_tests")["drug"])
    assert "Docetaxel_1007" in compared and "Paclitaxel_11" not in compared
