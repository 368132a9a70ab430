import numpy as np
import pytest

from subtype_assets.methods.simulate.network import simulate_blood


def test_subtypes_keep_each_genes_mean_and_variance_and_lose_its_regulator():
    study = simulate_blood(seed=3, genes=60, references=4000, cases=8000, subtypes=2)
    cohort = study.discovery
    reference, cases = cohort.values[cohort.is_reference], cohort.values[cohort.subtypes == 0]
    assert cases.mean(axis=0) == pytest.approx(reference.mean(axis=0), abs=0.08)
    assert cases.std(axis=0) == pytest.approx(reference.std(axis=0), rel=0.07)
    genes = study.rewired[0]
    regulators = [study.wiring.parents[gene][0] for gene in genes]
    before, after = (np.corrcoef(values.T)[genes, regulators] for values in (reference, cases))
    assert before.min() > 0.5
    assert after.mean() < 0.3
