"""Cohorts on one scale, and the rule for batch."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import RunError
from subtype_assets.steps import tables
from subtype_assets_tests.lakes import DISEASE, add_cohort, build_one, edit, small_lake, write

KEY = "studies/small/harmonised/mrna"


def two_cohorts(root, batch_effect, **study):
    lake = small_lake(root, discovery=["north", "south"], **study)
    add_cohort(lake, "south", 60, batch_effect)
    return lake


def test_counts_become_log_tpm_of_the_shared_coding_genes(tmp_path):
    lake = two_cohorts(tmp_path, 0.0)
    genes = DISEASE.genes.copy()
    genes.loc[:9, "biotype"] = "lincRNA"
    write(lake, "data/demo/genes.tsv", genes)
    north, south = (
        DISEASE.batch(name, n, 0.0).counts for name, n in (("north", 80), ("south", 60))
    )
    write(lake, "data/demo/south.counts.tsv", south[:-20][::-1].reset_index())
    made = build_one(lake, KEY)
    rates = north.join(south)[10:-20].T / genes["length"][10:-20].to_numpy()
    expected = np.log2(1e6 * rates.div(rates.sum(axis=1), axis=0) + 1)
    assert made(tables.HARMONISED_FEATURES)["feature"].tolist() == list(expected)
    np.testing.assert_allclose(made(tables.HARMONISED_VALUES).values, expected, rtol=1e-5)
    assert not made.summary["corrected"]


def test_a_batch_that_matters_needs_a_choice(tmp_path):
    lake = two_cohorts(tmp_path, 1.0)
    with pytest.raises(RunError, match=r"`guide`.*`correct: true`"):
        build_one(lake, KEY)
    for settings, is_corrected in [({"guide": "histology"}, True), ({"correct": False}, False)]:
        edit(lake, "studies/small.yaml", **settings)
        assert build_one(lake, KEY).summary["corrected"] == is_corrected


def test_a_batch_that_coincides_with_the_guide_is_not_corrected(tmp_path):
    lake = two_cohorts(tmp_path, 1.0, guide="histology")
    for name, histology in (("north", "glandular"), ("south", "squamous")):
        path = f"data/demo/{name}.clinical.tsv"
        write(
            lake, path, pd.read_csv(lake.layout.root / path, sep="\t").assign(histology=histology)
        )
    summary = build_one(lake, KEY).summary
    assert not summary["corrected"]
    assert "cannot be told apart" in summary["batch"]


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("cohorts/north.yaml", {"batch": "dose"}),
        ("studies/small.yaml", {"batch_factors": "dose"}),
    ],
)
def test_a_continuous_column_is_refused_as_batch(tmp_path, path, settings):
    lake = small_lake(tmp_path)
    clinical = DISEASE.batch("north", 80, 0.0).clinical.assign(dose=np.linspace(0, 1, 80))
    write(lake, "data/demo/north.clinical.tsv", clinical)
    edit(lake, path, **settings)
    with pytest.raises(RunError, match="size"):
        build_one(lake, "studies/small/batch_report")


def test_cohorts_meet_across_kinds_of_gene_id(tmp_path):
    lake = two_cohorts(tmp_path, 0.0)
    entrez = (1000 + np.arange(len(DISEASE.genes))).astype(str)
    write(lake, "data/demo/genes.tsv", DISEASE.genes.assign(entrez_id=entrez))
    before = build_one(lake, KEY)(tables.HARMONISED_VALUES).values
    counts = DISEASE.batch("south", 60, 0.0).counts.set_axis(
        pd.Index(entrez, name="Entrez_Gene_Id")
    )
    write(lake, "data/demo/south.counts.tsv", counts.reset_index())
    view = {"path": "../data/demo/south.counts.tsv", "scale": "counts"}
    edit(lake, "cohorts/south.yaml", views={"mrna": view})
    np.testing.assert_array_equal(build_one(lake, KEY)(tables.HARMONISED_VALUES).values, before)
