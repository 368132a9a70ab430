"""Figures and tables that describe planted groups, in discovery and in a second cohort."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency

from subtype_assets import Lake
from subtype_assets.report.blocks import Listing, figures_in
from subtype_assets.report.drawing import render
from subtype_assets.report.page import sections_of
from subtype_assets.report.sections.across_cohorts import pairs_replicated
from subtype_assets_tests import multiview
from subtype_assets_tests.lakes import build, edit, results_of, write


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake, random = Lake(tmp_path_factory.mktemp("described")), np.random.default_rng(0)
    for seed, name in enumerate(["north", "south"]):
        clinical = multiview.add_cohort(lake, name, 60, ("mrna",), seed)
        group = clinical["planted"].str[1].astype(int)
        clinical["lasting"] = 3 * group + random.normal(size=60)
        clinical["fickle"] = (-3) ** seed * 3 * group + random.normal(size=60)
        clinical["best"] = np.where(random.random(60) < 0.7 - 0.25 * group, "PR", "PD")
        clinical = clinical.assign(TRTDUR=random.integers(99, size=60), SITEID=700 + group)
        write(lake, f"cohorts/{name}.clinical.tsv", clinical)
        endpoints = {"os": {"time": "os_days", "event": "os_event", "unit": "days"}}
        endpoints["benefit"] = {"response": "best", "responders": ["PR"]}
        edit(lake, f"cohorts/{name}.yaml", endpoints=endpoints)
    multiview.add_gene_sets(lake, "studies/sets.gmt", "set")
    write(lake, "studies/panel.txt", "G0x\nG100x\nABSENT\n")
    lists = {"panel": "panel.txt", "mine": ["g0x"]}
    study = {"discovery": "north", "validation": "south", "learners": "kmeans", "k": 3}
    study |= {"gene_sets": "sets.gmt", "permutations": 200, "seeds": 1}
    study["profiles"] = {"pairwise": True, "gene_lists": lists, "method_outcomes": True}
    study["profiles"]["preranked"] = True
    write(lake, "studies/main.yaml", study)
    build(lake, draws=False)
    return lake


@pytest.fixture(scope="module")
def figures(lake):
    sections = sections_of(results_of(lake, "main"))
    return {figure.name: figure for section in sections for figure in figures_in(section.blocks)}


def test_the_default_profile_holds_only_baseline_variables(lake):
    described = set(lake.sql("from characteristics")["variable"])
    assert described == {"planted", "lasting", "fickle"}


def test_a_difference_between_two_groups_replicates_or_is_reversed(lake):
    [table] = pairs_replicated(results_of(lake, "main"))
    assert isinstance(table, Listing)
    outcomes = table.frame.groupby("Variable")["Outcome"].agg(list).to_dict()
    assert outcomes == {"lasting": ["replicated"] * 3, "fickle": ["reversed"] * 3}


def test_numbers_are_drawn_for_each_cohort(lake, figures):
    boxes = (
        figures["clinical_numbers"].data["boxes"].query("panel == 'fickle' and place == 'south'")
    )
    rows = lake.sql("from assignments join clinical using (cohort, patient)")
    expected = rows.groupby("subtype")["fickle"].median().to_dict()
    assert boxes.set_index("series")["median"].to_dict() == pytest.approx(expected)


def test_a_groups_markers_are_raised_in_it_elsewhere_too(lake):
    planted, rows = multiview.planted_of(lake, "main"), lake.sql("from feature_quartiles")
    highest = rows.loc[rows.groupby(["cohort", "feature"])["median"].idxmax()]
    assert highest["cohort"].value_counts().to_dict() == {"discovery": 6, "south": 6}
    marked = highest["feature"].str[1:-1].astype(int) // multiview.MARKED
    assert (marked == highest["subtype"].map(planted)).all()
    medians = rows.pivot(index=["feature", "subtype"], columns="cohort", values="median")
    np.testing.assert_allclose(medians["south"], medians["discovery"], atol=0.6)


def test_each_pair_of_groups_has_a_heat_map_of_its_own_markers(lake, figures):
    planted = multiview.planted_of(lake, "main")
    for name in ("pairwise_1_2", "pairwise_1_3", "pairwise_2_3"):
        z, (first, second) = figures[name].data["z"], figures[name].data["sizes"]
        raised = pd.Series(np.where(z.iloc[:, :20].mean(axis=1) > 0, first, second)).map(planted)
        assert [int(gene[1:-1]) // multiview.MARKED for _, gene in z.index] == raised.tolist()
        assert figures[name].unpooled


def test_the_planted_sets_lead(lake, figures):
    planted = multiview.planted_of(lake, "main")
    for name in ("preranked", "over_represented_gene_sets"):
        dots = figures[name].data["dots"]
        best = dots.loc[dots.groupby("subtype")["value"].idxmax()]
        assert best["gene_set"].tolist() == [f"set{planted[s]}" for s in best["subtype"]]


def test_mutated_genes_are_flagged_and_like_ones_lie_together(lake, figures):
    listed = lake.sql("from listed_genes")[["gene_list", "gene"]].to_numpy().tolist()
    assert sorted(listed) == [["mine", "G0x"], ["panel", "G0x"], ["panel", "G100x"]]
    figure = figures["mutations"]
    peaks = figure.data["z"].idxmax(axis=1)
    assert (peaks != peaks.shift()).sum() == peaks.nunique() > 1
    assert "G0x *†" in peaks.index and 'On the list "panel".' in figure.caption


def test_methods_are_tested_against_a_response(lake):
    row = lake.sql("from method_survival where endpoint = 'benefit' and method = 'kmeans'").iloc[0]
    rows = lake.sql(
        "from method_labels join clinical using (cohort, patient) where kind = 'learner'"
    )
    pearson = chi2_contingency(pd.crosstab(rows["cluster"], rows["best"])).statistic
    assert row["exploratory_p"] == pytest.approx(chi2.sf(pearson * 59 / 60, 2), abs=0.001)
    assert pd.isna(row["c_index"]) and set(lake.sql("from method_curves")["endpoint"]) == {"os"}


def test_the_figures_are_drawn(figures):
    for name in ("clinical_numbers", "features_by_cohort_mrna", "preranked"):
        assert b"north-" not in render(figures[name], "svg")[0]
