"""A classifier that is trained on a cohort's own classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from subtype_assets import Lake
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import build, write

NAMES = np.array(["high", "low", "HER2+ vs <b>"])


def add_cohort(lake, name, patients, seed, effect=1.0, **columns):
    """Three classes, of which the first two are named as a signature's risk groups are."""
    random, truth = np.random.default_rng(seed), np.arange(patients) % 3
    ids = [f"{name}{number:03d}" for number in range(patients)]
    values = (
        8 + random.normal(size=(patients, 60)) + effect * (np.arange(60) // 20 == truth[:, None])
    )
    write(lake, f"cohorts/{name}.tsv", pd.DataFrame(values, ids).add_prefix("G").reset_index())
    clinical = pd.DataFrame({"patient": ids, "kind": NAMES[truth]} | columns)
    write(lake, f"cohorts/{name}.clinical.tsv", clinical)
    view = {"path": f"{name}.tsv", "scale": "log2", "orientation": "samples_in_rows"}
    settings = {"views": {"mrna": view}, "clinical": f"{name}.clinical.tsv", "batch": "one"}
    if "months" in columns:
        settings["endpoints"] = {"os": {"time": "months", "event": "died", "unit": "months"}}
    write(lake, f"cohorts/{name}.yaml", settings)
    return clinical


def finding(lake, population, study="s"):
    where = f"claim = 'classes' and population = '{population}' and study = '{study}'"
    return lake.sql(f"from findings where {where}").iloc[0]


def test_classes_keep_their_names_from_the_labels_to_a_release(tmp_path):
    lake = Lake(tmp_path)
    given = [*NAMES[np.arange(84) % 3], "rare", "rare", None, None, None, None]
    first = add_cohort(lake, "first", 90, 1, kind=given)
    second = add_cohort(lake, "second", 45, 2, kind=np.char.upper(NAMES)[np.arange(45) % 3])
    write(lake, "studies/s.yaml", {"discovery": "first", "validation": "second", "classes": "kind"})
    build(lake)
    labels = lake.sql("from labels order by patient")
    assert labels["subtype"].tolist() == first["kind"][:84].tolist()
    assert sorted(lake.sql("from exclusions")["reason"].value_counts()) == [2, 4]
    assert finding(lake, "discovery")["answer"] == "yes"
    page = (tmp_path / "reports/s.html").read_text()
    assert "HER2+ vs &lt;b&gt;" in page and "vs <b>" not in page and "rare" not in page.split()

    calls = lake.classify(lake.release("s").name, tmp_path / "cohorts/second.tsv")
    kappa = cohen_kappa_score(second["kind"], calls["subtype"].fillna("").str.upper())
    assert kappa > 0.9 and finding(lake, "second")["estimate"] == pytest.approx(kappa)
    write(lake, "studies/again.yaml", {"release": "s@1", "validation": "second"})
    build(lake, draws=False)
    assert finding(lake, "second", "again")["estimate"] == pytest.approx(kappa)

    write(lake, "studies/s.yaml", {"discovery": "first"})
    build(lake, "s", draws=False)
    assert set(lake.sql("from labels where study = 's'")["subtype"]) == set("ABC")


def test_a_cohort_that_lacks_a_class_confirms_only_the_others(tmp_path):
    lake = Lake(tmp_path)
    add_cohort(lake, "first", 90, 1)
    add_cohort(lake, "second", 45, 2, kind=np.array(["high", "low", None])[np.arange(45) % 3])
    write(lake, "studies/s.yaml", {"discovery": "first", "validation": "second", "classes": "kind"})
    build(lake, draws=False)
    found = finding(lake, "second")
    assert found["estimate"] > 0.9 and found["answer"] == "partly"
    assert found["text"].endswith(f"no patient here has it: {NAMES[2]}.")


def test_noise_is_not_called_and_given_classes_are_never_blind(tmp_path):
    lake, random = Lake(tmp_path), np.random.default_rng(0)
    followed = {
        "months": random.exponential(20, 90).round(1) + 1,
        "died": random.integers(0, 2, 90),
    }
    copy = np.where(followed["died"], "x", "y")
    add_cohort(lake, "first", 90, 1, 0, plate=np.arange(90) % 3, group=copy, **followed)
    write(lake, "studies/s.yaml", {"discovery": "first", "classes": "kind"})
    build(lake, draws=False)
    assert finding(lake, "discovery")["answer"] == "not_shown"
    assert set(lake.sql("from survival_tests")["evidence"]) == {"unverified"}
    assert "The classes follow plate" in lake.sql("from data_warnings")["warning"][0]

    write(lake, "studies/s.yaml", {"discovery": "first", "classes": "group"})
    with pytest.raises(StepFailure, match="nearly the same values as the event"):
        build(lake, draws=False)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"classes": "died"}, "classifier of an outcome"),
        ({"classes": "kinds"}, 'Did you mean "kind"'),
        ({"k": 3}, "`k` has no effect"),
        ({"preset": "tree"}, "no preset but"),
        ({"where": "died = 1"}, "no outcome may choose"),
        ({"where": "kind = 'low'"}, "2 to 26 are needed"),
    ],
)
def test_what_cannot_be_learned_is_refused(tmp_path, settings, said):
    lake = Lake(tmp_path)
    add_cohort(lake, "first", 45, 1)
    write(lake, "studies/s.yaml", {"discovery": "first", "classes": "kind"} | settings)
    with pytest.raises((AssertionError, StepFailure), match=said):
        build(lake, draws=False)
