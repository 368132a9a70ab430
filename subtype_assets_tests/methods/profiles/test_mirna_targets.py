import numpy as np

from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.profiles.mirna_targets import targeted_pathways, targets_of
from subtype_assets.methods.profiles.set_scores import over_representation


def test_mirnas_are_matched_across_spellings_and_by_arm():
    targets = {
        "MIR21_5P": ["a"],
        "MIR21_3P": ["b"],
        "MIR210_3P": ["c"],
        "LET_7A_2_3P": ["d"],
        "MIR548AA_MIR548T_3P": ["e"],
    }
    names = ["hsa-miR-21-5p", "hsa-mir-21", "hsa-let-7a-1", "hsa.mir.548t", "hsa-mir-2"]
    assert targets_of(names, targets) == [{"a"}, {"a", "b"}, {"d"}, {"e"}, set()]


def test_a_pathway_that_all_mirnas_favour_is_no_finding_for_random_ones():
    random, genes = np.random.default_rng(0), [f"g{n}" for n in range(1000)]
    sets = GeneSets.among({"favoured": genes[:100]}, genes)
    is_target = random.random((80, 1000)) < np.where(np.arange(1000) < 100, 0.1, 0.02)
    sampled, naive = [], []
    for seed in range(60):
        selected = random.permutation(80) < 6
        sampled.append(targeted_pathways(selected, is_target, sets, 99, seed)["p_value"][0])
        naive.append(over_representation(is_target[selected].any(axis=0), sets)["p_value"][0])
    assert np.mean(np.less(naive, 0.05)) > 0.9
    assert np.mean(np.less_equal(sampled, 0.05)) < 0.15
    assert 0.35 < np.mean(sampled) < 0.65
