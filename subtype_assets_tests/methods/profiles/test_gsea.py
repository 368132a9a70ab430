import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.profiles import gsea_null
from subtype_assets.methods.profiles.categories import categorise, summarise
from subtype_assets.methods.profiles.gene_sets import GeneSets, collapse_genes
from subtype_assets.methods.profiles.gsea import enrichment_scores, gsea, preranked
from subtype_assets.methods.seeds import generator

GENES = [f"g{index}" for index in range(300)]
SETS = GeneSets.among({f"s{i:02}": GENES[10 * i : 10 * i + 20] for i in range(25)}, GENES)
LABELS = np.repeat([0, 1, 2], [40, 15, 9])


@pytest.fixture
def values():
    rng = np.random.default_rng(0)
    values = rng.normal(4, 1, (64, 300))
    values[:, 100:140] *= rng.random((64, 40)) < 0.03  # often all zero within a class
    values[LABELS == 1, :20] += 1.5
    return values.astype(np.float32)


def test_matches_r_gsea(oracles):
    folder = oracles / "inputs/breast"
    mrna = pd.read_csv(folder / "mrna.csv", index_col=0)
    labels = (pd.read_csv(folder / "samples.csv").subtype == "Basal").to_numpy(int)
    members = pd.read_csv(folder / "gene_sets.csv").groupby("set").gene.agg(list).to_dict()
    table = gsea(mrna.to_numpy(), labels, GeneSets.among(members, mrna.columns, min_size=1))
    expected = pd.read_csv(oracles / "gsea/enrichment_scores.csv", index_col=0)
    basal = table[table.group == 1].set_index("gene_set").loc[expected.index]
    np.testing.assert_allclose(basal.es, expected.es, atol=1e-7)
    np.testing.assert_array_equal(basal.leading_edge, expected.leading_edge_size)
    permuted = pd.read_csv(oracles / "gsea/permutation.csv").groupby("set").mean().loc[basal.index]
    np.testing.assert_allclose(basal.nes, permuted.nes, atol=0.1)
    np.testing.assert_allclose(basal.p_value, permuted.p, atol=0.07)


def test_a_score_worked_by_hand():
    sets = GeneSets.among({"s": "acg"}, list("abcdefgh"), min_size=1)
    scores, leading = enrichment_scores(np.array([3, 2, 1, 0.5, -0.5, -1, -2, -4]), sets)
    assert (scores[0], leading[0]) == (pytest.approx(0.5), 1)


def test_null_scores_are_those_of_relabelled_patients(values):
    null = gsea_null.shuffled_patients(values, np.array([40, 15]), SETS, 3, seed=5)
    for index in range(3):
        place = np.argsort(generator(5, "gsea", index).permutation(64))
        for scores, inside in zip(null[:, index], (place >= 24, place < 15), strict=True):
            table = gsea(values, inside.astype(int), SETS, permutations=1)
            np.testing.assert_allclose(scores, table.es[table.group == 1], atol=1e-4)


def test_nes_p_and_fdr_follow_their_definitions(values):
    table = gsea(values, LABELS, SETS, 60).query("group == 2")
    null = gsea_null.shuffled_patients(values, np.array([9]), SETS, 60, 0)[0]
    for index, row in enumerate(table.itertuples()):
        same = np.where(null * row.es > 0, np.abs(null), np.nan)
        scaled, size = same / np.nanmean(same, axis=0), abs(row.nes)
        expected = np.mean([np.mean(nes[~np.isnan(nes)] >= size) for nes in scaled])
        found = np.mean(table.nes[table.nes * row.nes > 0].abs() >= size)
        assert size == pytest.approx(abs(row.es) / np.nanmean(same[:, index]), rel=1e-5)
        assert row.p_value == np.sum(same[:, index] > abs(row.es)) / row.null_count
        assert row.fdr == pytest.approx(min(1, expected / found))


def test_a_planted_set_leads_and_small_groups_get_another_null(values):
    labels = LABELS.copy()
    labels[:4], labels[4], labels[5] = 3, 4, -1
    table = gsea(values, labels, SETS, 200)
    best = table.loc[table.es.idxmax()]
    assert (best.group, best.gene_set, best.fdr < 0.01) == (1, "s00", True)
    assert table.groupby("group").null.first().tolist() == ["phenotype"] * 3 + ["genes"]
    assert summarise(gsea(values, np.zeros(64, dtype=int), SETS)).dots.empty


def test_preranked_p_values_are_uniform_on_noise():
    rng = np.random.default_rng(0)
    p_values = [preranked(rng.normal(size=300), SETS, 100, i).p_value for i in range(200)]
    assert np.mean(np.concatenate(p_values) < 0.1) == pytest.approx(0.11, abs=0.02)


def test_unusable_genes_are_refused():
    with pytest.raises(InputError, match="TP53; the view uses g0"):
        GeneSets.among({"s": ["TP53"]}, GENES)
    with pytest.raises(InputError, match="repeat"):
        GeneSets.among({}, ["a", "a"])
    with pytest.raises(InputError, match="no finite score"):
        preranked(np.full(300, np.nan), SETS)


def test_repeated_genes_collapse_to_their_maximum():
    values, genes = collapse_genes(np.array([[1.0, 2, 3], [6, 5, 4]]), np.array(["b", "a", "b"]))
    assert (values.tolist(), genes.tolist()) == ([[2, 3], [5, 6]], ["a", "b"])


def test_keywords_match_whole_words_and_the_first_rule_wins():
    names = ["GOBP_T_CELL_PROLIFERATION", "GOBP_FAT_CELL_PROLIFERATION", "ERASER"]
    assert list(categorise(names).values()) == ["Immune and inflammation", "Proliferation", None]


def test_a_dot_is_its_categorys_largest_significant_set():
    table = pd.DataFrame(
        {
            "group": 0,
            "gene_set": ["A_1", "A_2", "A_3", "A_4", "B"],
            "size": [20, 30, 90, 15, 40],
            "nes": [2, 1.8, 1, -2, 2],
            "fdr": [0.01, 0.05, 0.5, 0.01, 0.01],
        }
    )
    result = summarise(table, {"first": ["a"]})
    assert result.dots[["gene_set", "sets"]].to_numpy().tolist() == [["A_4", 1], ["A_2", 2]]
    assert result.unmapped == ["B"]
