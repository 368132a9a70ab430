"""Evidence levels follow the lineage, and noise outcomes give no finding."""

import numpy as np
import pytest

from benchmarks.validity.outcomes import rejections
from subtype_assets.methods.transfer.held_out import split_patients
from subtype_assets.methods.transfer.locked import present_groups
from subtype_assets.report.findings.record import Topic
from subtype_assets_tests.error_rates import MOST, RUNS
from subtype_assets_tests.lakes import add_cohort, build, small_lake, write
from subtype_assets_tests.steps.test_validation import finding

OUTCOMES = ["pfi_days", "pfi_event"]


def shuffle_outcomes(lake, among=None):
    clinical = add_cohort(lake, "north")
    rows = np.arange(len(clinical)) if among is None else np.flatnonzero(among)
    shuffled = np.random.default_rng(1).permutation(rows)
    for column in OUTCOMES:
        clinical.loc[rows, column] = clinical.loc[shuffled, column].to_numpy()
    write(lake, "data/demo/north.clinical.tsv", clinical)


def test_noise_outcomes_are_significant_only_the_papers_way():
    """At most 19 of 200: a true rate of 17% passes 2 times in 1,000, and one of 5% 997 times."""
    rejected = rejections(RUNS, patients=100, features=500)
    assert rejected["blind"] <= MOST
    assert rejected["cross_validated"] <= MOST
    assert rejected["apparent"] >= 0.7 * RUNS


def test_shuffled_outcomes_leave_the_labels_identical(tmp_path):
    first, second = small_lake(tmp_path / "first"), small_lake(tmp_path / "second")
    shuffle_outcomes(second)
    build(first, draws=False)
    build(second, draws=False)
    assert first.sql("from labels").equals(second.sql("from labels"))
    tests = [lake.sql("from survival_tests where test = 'logrank'") for lake in (first, second)]
    assert tests[0]["p_value"][0] != tests[1]["p_value"][0]
    assert set(tests[0]["evidence"]) == {"blind"}


def test_the_held_out_patients_outcomes_cannot_move_their_groups(tmp_path):
    lake = small_lake(tmp_path, features={"cox_top": 20}, k=[2, 3, 4])
    query = "select patient, subtype from held_out_labels order by patient"
    build(lake)
    before, labels = lake.sql(query), lake.sql("from labels")
    tests = lake.sql("from survival_tests where test = 'logrank'").set_index("evidence")
    assert tests["is_primary"].to_dict() == {"cross_validated": True, "apparent": False}
    assert tests.loc["cross_validated", "patients"] == before["subtype"].count() > 30
    shuffle_outcomes(lake, split_patients(80, seed=1))
    build(lake, draws=False)
    assert not labels.equals(lake.sql("from labels"))
    assert (
        before["subtype"].factorize()[0].tolist()
        == lake.sql(query)["subtype"].factorize()[0].tolist()
    )


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"features": {"cox_p": 0.0005}, "k": 2}, "no feature passed the Cox filter"),
        ({"where": "pfi_days > 100"}, "An outcome chose the patients"),
    ],
)
def test_the_headline_says_what_limits_it(tmp_path, settings, said):
    lake = small_lake(tmp_path, **settings)
    if "features" in settings:  # Only the held-out half has outcomes that follow the genes.
        clinical, is_held_out = add_cohort(lake, "north"), split_patients(80, seed=1)
        days = np.where(clinical["histology"] == "squamous", 100, 1000) + clinical.index
        clinical = clinical.assign(pfi_days=days, pfi_event=is_held_out.astype(int))
        write(lake, "data/demo/north.clinical.tsv", clinical)
    build(lake)
    text = finding(lake, "small", Topic.OUTCOME)
    assert said in text
    assert "Evidence: cross-validated" in text


def test_stray_calls_are_no_group():
    discovery = np.array([300, 300, 300, 50, 50])
    present = present_groups(np.array([150, 30, 12, 6, 4]), discovery)
    assert present.tolist() == [True, True, False, True, False]
