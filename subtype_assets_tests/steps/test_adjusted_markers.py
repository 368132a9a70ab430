import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from subtype_assets import Lake
from subtype_assets.steps.profiles.markers import FEATURE_TESTS
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import QUICK_STUDY, build_one, write


def lake_with(root, adjust_for, **study):
    """Features 0 to 19 mark the group. Feature 20 follows the plate, which is uneven over them."""
    random, lake = np.random.default_rng(0), Lake(root)
    group = np.arange(60) % 2
    plate = np.where(random.random(60) < 0.15 + 0.6 * group, 2, random.choice([1, 3], 60))
    values = random.normal(8, 0.5, (60, 40))
    values[:, :20] += 3 * group[:, None]
    values[:, 20] += 2 * (plate == 2)
    table = pd.DataFrame(values.round(3)).add_prefix("G")
    table.insert(0, "patient", [f"P{n:02d}" for n in range(60)])
    age = np.r_[np.nan, random.integers(40, 80, 59)]
    clinical = table[["patient"]].assign(plate=plate, batch=plate, age=age, kind=group)
    write(lake, "cohorts/values.tsv", table)
    write(lake, "cohorts/clinical.tsv", clinical.assign(note=[f"n{n}" for n in range(60)]))
    view = {"path": "values.tsv", "scale": "log2", "orientation": "samples_in_rows"}
    write(lake, "cohorts/one.yaml", {"views": {"mrna": view}, "clinical": "clinical.tsv"})
    study |= {"discovery": "one", "k": 2, "profiles": {"adjust_for": adjust_for}}
    write(lake, "studies/s.yaml", QUICK_STUDY | study)
    return lake, table.merge(clinical)


@pytest.mark.parametrize(
    ("column", "study"), [("batch", {}), ("plate", {"batch_factors": "plate"})]
)
def test_a_feature_that_follows_the_plate_is_no_marker(tmp_path, column, study):
    lake, table = lake_with(tmp_path, [column, "age"], **study)
    found = build_one(lake, "studies/s/markers/mrna")(FEATURE_TESTS).set_index("feature")
    found = found[found["subtype"] == found.loc["G0"].nlargest(1, "mean")["subtype"].item()]
    assert smf.ols("G20 ~ kind", table).fit().pvalues["kind"] < 0.001
    assert found.loc["G20", "fdr"] > 0.05 > found.loc["G0", "fdr"]
    for gene in ("G0", "G20"):
        expected = smf.ols(f"{gene} ~ kind + C(plate) + age", table).fit().params["kind"]
        assert found.loc[gene, "effect"] == pytest.approx(expected, abs=1e-5)


def test_groups_that_the_covariates_determine_are_warned_of(tmp_path):
    made = build_one(lake_with(tmp_path, "kind")[0], "studies/s/markers/mrna")
    assert made(FEATURE_TESTS)["p_value"].isna().all()
    assert "cannot be told apart" in made.summary["warnings"][0]


@pytest.mark.parametrize(("column", "cause"), [("note", "59 terms"), ("agee", "age")])
def test_unusable_columns_are_refused(tmp_path, column, cause):
    with pytest.raises(StepFailure, match=cause):
        build_one(lake_with(tmp_path, column)[0], "studies/s/adjust_for")
