import numpy as np
import pandas as pd
import pytest

from subtype_assets.methods.agreement import normalised_mutual_information
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.weslr import WESLR
from subtype_assets.methods.views import Views
from subtype_assets_tests.methods.planted import noisy_voters, planted

MATRICES, TRUTH = planted(sizes=(40, 40, 40), gap=0.7)
MATRICES["noise"] = np.random.default_rng(1).normal(size=(120, 150))
VOTERS = [Voter("right", TRUTH), *noisy_voters(TRUTH, 2, 0.8)]


def solve(matrices, **settings):
    return WESLR(iterations=200, **settings).solve(VOTERS, 3, Views.of(matrices), seed=0)


@pytest.mark.parametrize("settings", [{}, {"regression_weight": 1, "exponent": 5}])
def test_objective_never_rises(settings):
    objective = solve(MATRICES, **settings).objective
    assert (np.diff(objective) <= 0).all() and objective[-1] < objective[0] / 2


def test_a_view_of_noise_and_poor_learners_weigh_least():
    solution = solve(MATRICES)
    assert min(solution.view_weights, key=solution.view_weights.get) == "noise"
    assert max(solution.learner_weights, key=solution.learner_weights.get) == "right"
    assert sum(solution.view_weights.values()) == pytest.approx(1)
    assert sum(solution.learner_weights.values()) == pytest.approx(1)


def test_order_of_views_does_not_matter():
    # Views are sorted by name, so only new names put them in another order.
    renamed = dict(zip("acb", MATRICES.values(), strict=True))
    np.testing.assert_allclose(solve(renamed).indicator, solve(MATRICES).indicator, atol=1e-9)


def test_reaches_the_score_of_the_authors_script_on_their_example(data):
    folder = data / "multiomics" / "weslr_synthetic"
    matrices = {p.name: pd.read_table(p, index_col=0).T.to_numpy() for p in folder.glob("view*")}
    table = pd.read_table(folder / "labels.tsv", index_col=0) - 1
    truth = table.pop("truth_from_paper").to_numpy()
    voters = [Voter(name, labels.to_numpy()) for name, labels in table.items()]
    found = WESLR().combine(voters, 4, Views.of(matrices), None, seed=1)
    assert normalised_mutual_information(found.labels, truth) >= 0.82
