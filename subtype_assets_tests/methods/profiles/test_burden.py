import numpy as np

from subtype_assets.methods.profiles import burden


def test_an_unsequenced_patient_has_no_burden_and_a_clean_one_zero():
    per_megabase = burden.mutation_burden(np.array([0, 0, 0]), np.array([True, True, False]), 2)
    np.testing.assert_array_equal(per_megabase, [1.5, 0, np.nan])


def test_fractions_count_only_what_was_measured():
    ratios = np.array([-0.5, 0.1, np.nan])
    by_gene = burden.fraction_altered_in_genes(np.array([ratios, ratios * np.nan]))
    np.testing.assert_array_equal(by_gene, [0.5, np.nan])
