"""Published classifiers, against their authors' software and on simulated cohorts."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.steps.profiles.published import PUBLISHED_CALLS
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import (
    DISEASE,
    add_cohort,
    build,
    build_one,
    edit,
    small_lake,
    write,
)


def calls_of(root, folder, scale, **settings):
    lake, kind = Lake(root), "templates" if scale == "counts" else "centroids"
    view = {"path": str(folder / "matrix.tsv.gz"), "scale": scale}
    write(lake, "cohorts/c.yaml", {"views": {"mrna": view}})
    published = {"theirs": {kind: str(folder / f"{kind}.tsv")} | settings}
    write(lake, "studies/s.yaml", {"discovery": "c", "published": published})
    calls = build_one(lake, "studies/s/published_calls/theirs")(PUBLISHED_CALLS)
    known = pd.read_csv(folder / "samples.tsv", sep="\t")
    assert len(calls) == len(known)
    return known.merge(calls, on="patient", validate="1:1")


@pytest.mark.parametrize(
    ("name", "settings", "column", "least"),
    [
        ("bladder", {"min_score": 0.2}, "known", 1),
        ("pam50", {"rule": "spearman", "centre": "robust"}, "known", 1),
        ("pam50", {"rule": "spearman", "centre": "z"}, "call_scale", 1),
        ("pam50", {"rule": "spearman", "centre": "none"}, "call_none", 1),
        ("luad", {}, "known", 0.95),
        ("lusc", {}, "known", 0.95),
    ],
)
def test_centroids_give_their_authors_calls(data, tmp_path, name, settings, column, least):
    calls = calls_of(tmp_path, data / "classifiers" / name, "log2", **settings)
    assert np.mean(calls["subtype"] == calls[column]) >= least


def test_templates_give_cmscallers_distances_and_but_for_its_draws_its_calls(data, tmp_path):
    calls = calls_of(tmp_path, data / "classifiers/cms", "counts")
    nearest = calls.filter(like="d.CMS").min(axis=1)
    np.testing.assert_allclose(np.sqrt((1 - calls["score"]) / 2), nearest, atol=1e-4)
    clear = calls[~calls["FDR"].between(0.025, 0.08)]
    assert len(clear) > 85
    assert clear["subtype"].fillna("").tolist() == clear["known"].fillna("").tolist()


def with_classifier(root, **settings):
    """The centroids are the planted subtypes of another simulated cohort."""
    lake, theirs = small_lake(root, validation="south"), DISEASE.batch("theirs", 100, 0.0)
    add_cohort(lake, "south", 40)
    logs = np.log2(1e6 * theirs.counts / theirs.counts.sum() + 1)[theirs.clinical["patient"]].T
    means = (logs - logs.mean()).groupby(theirs.clinical["planted_subtype"].to_numpy()).mean()
    write(lake, "studies/theirs.tsv", means.T.rename_axis("gene").reset_index())
    edit(lake, "studies/small.yaml", published={"theirs": {"centroids": "theirs.tsv"} | settings})
    return lake


def test_the_calls_are_set_against_ours_and_against_survival(tmp_path):
    lake = with_classifier(tmp_path)
    build(lake)
    calls = lake.sql("from published_calls join clinical using (cohort, patient)")
    assert len(calls) == 120
    assert np.mean(calls["subtype"] == calls["planted_subtype"].astype(str)) > 0.95
    overlap = lake.sql("from published_overlap").groupby("cohort")
    assert overlap["patients"].sum()["discovery"] == 80
    assert (overlap["ari"].first() > 0.85).all()
    assert lake.sql("from published_tests where cohort = 'discovery'")["p_value"].min() < 0.05
    assert "a call depends on the other patients" in (tmp_path / "reports/small.html").read_text()


def test_frozen_centres_make_a_call_independent_of_its_company(tmp_path):
    lake, key = with_classifier(tmp_path, centre_on="north"), "studies/small/published_calls/theirs"
    before = build_one(lake, key)(PUBLISHED_CALLS).query("cohort == 'south'")
    counts = pd.read_csv(tmp_path / "data/demo/south.counts.tsv", sep="\t")
    write(
        lake, "data/demo/south.counts.tsv", counts[[counts.columns[0], before["patient"].iloc[0]]]
    )
    after = build_one(lake, key)(PUBLISHED_CALLS).query("cohort == 'south'")
    assert after["score"].tolist() == before["score"].tolist()[:1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("gene\tX\tY\na\t1\t2\nb\t2\t1\nc\t0\t1\n", "No cohort measures half"),
        ("gene\tclass\na\tX\nb\tY\n", "Give lists of marker genes as `templates`"),
    ],
)
def test_a_table_that_does_not_fit_says_why(tmp_path, text, said):
    lake = with_classifier(tmp_path)
    write(lake, "studies/theirs.tsv", text)
    with pytest.raises(StepFailure, match=said):
        build_one(lake, "studies/small/published_calls/theirs")


def test_a_release_gives_a_frozen_classifiers_calls_alone_or_in_company(tmp_path):
    lake = with_classifier(tmp_path)
    table = pd.read_table(tmp_path / "studies/theirs.tsv", index_col="gene")
    markers = table[table.max(axis=1) > 0.5].idxmax(axis=1).rename("class").reset_index()
    write(lake, "studies/markers.tsv", markers)
    published = {
        "moving": {"centroids": "theirs.tsv"},
        "raw": {"centroids": "theirs.tsv", "centre": "none", "rule": "spearman"},
        "markers": {"templates": "markers.tsv", "centre_on": "north"},
        "frozen": {"centroids": "theirs.tsv", "centre_on": "north"},
    }
    for cohort in ("north", "south"):
        edit(lake, f"cohorts/{cohort}.yaml", endpoints=None)
    edit(lake, "studies/small.yaml", published=published)
    build(lake)
    release, path = lake.release("small").file, tmp_path / "data/demo/south.counts.tsv"
    counts = pd.read_table(path)
    alone = write(lake, "one.tsv", counts.iloc[::-1, [0, 3]])
    for name in ("raw", "markers", "frozen"):
        stored = lake.sql(f"from published_calls where classifier = '{name}' and cohort = 'south'")
        calls = Lake(tmp_path / "nowhere").classify(release, path, published=name)
        found = stored[["patient"]].merge(calls, how="left")
        assert found["subtype"].fillna("").tolist() == stored["subtype"].fillna("").tolist()
        assert found["score"].tolist() == stored["score"].tolist()
        [one] = lake.classify(release, alone, published=name).itertuples()
        assert one.score == calls.set_index("patient")["score"][one.patient]
    assert found["subtype"].count() >= 38

    logged = counts.set_index(counts.columns[0]).map(np.log1p).reset_index()
    off_scale = lake.classify(release, write(lake, "logs.tsv", logged), published="frozen")
    assert set(off_scale["reason"]) == {"no_calibration"}
    gains = np.random.default_rng(0).integers(1, 8, len(counts)) ** 3
    biased = counts.set_index(counts.columns[0]).mul(gains, axis=0).reset_index()
    elsewhere = lake.classify(release, write(lake, "biased.tsv", biased), published="frozen")
    assert set(elsewhere["reason"]) == {"unlike_centres"}
    with pytest.raises(InputError, match="give it `centre_on`"):
        lake.classify(release, path, published="moving")
