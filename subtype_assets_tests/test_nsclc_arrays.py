"""The lung subtypes in real microarray cohorts."""

import shutil

import pytest

from subtype_assets import Lake
from subtype_assets_tests.lakes import EXAMPLES, build
from subtype_assets_tests.test_nsclc import check_histologies


@pytest.fixture(scope="module")
def lung(data, tmp_path_factory):
    lake = Lake(shutil.copytree(EXAMPLES / "nsclc", tmp_path_factory.mktemp("lung") / "lake"))
    build(lake, "nsclc_arrays")
    return lake


@pytest.mark.parametrize("cohort", ["array_beer", "array_bhattacharjee", "array_gse50081"])
def test_adenocarcinomas_get_both_adenocarcinoma_subtypes(lung, cohort):
    calls = lung.sql(f"from assignments where cohort = '{cohort}'")["subtype"]
    shares = [(calls == name).mean() for name in check_histologies(lung)[1]]
    assert sum(shares) >= 0.9
    assert min(shares) >= 0.2


def test_their_survival_differs(lung):
    [ratio] = lung.sql(
        "from hazard_ratios where cohort = 'pooled' and model = 'unadjusted'"
    ).itertuples()
    assert {ratio.level, ratio.reference} == check_histologies(lung)[1]
    assert ratio.p_value < 0.05
