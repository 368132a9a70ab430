"""What every ensemble in the registry must do."""

import numpy as np
import pytest

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.registry import ENSEMBLES, make
from subtype_assets.methods.views import View, Views
from subtype_assets_tests.methods.planted import noisy_voters, planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MATRICES, TRUTH = planted(sizes=(50, 40, 30))
VIEWS = Views.of(MATRICES)


@pytest.fixture(params=ENSEMBLES)
def ensemble(request):
    return make(request.param, {"iterations": 50} if request.param == "weslr" else {})


def test_beats_its_best_voter(ensemble):
    voters = noisy_voters(TRUTH, 7, 0.2)
    found = ensemble.combine(voters, 3, VIEWS, None, 0)
    assert adjusted_rand(found.labels, TRUTH) > max(adjusted_rand(v.labels, TRUTH) for v in voters)
    assert (np.diff(np.bincount(found.labels)) <= 0).all()
    np.testing.assert_allclose(found.confidence, (found.votes == found.labels).mean(axis=0))


def test_a_learner_counts_once_however_often_it_ran(ensemble):
    voters = [Voter(name, TRUTH) for name in "abc"] + noisy_voters(TRUTH, 1, 0.5) * 9
    found = ensemble.combine(voters, 3, VIEWS, None, 0)
    assert (found.labels == TRUTH).all()
    assert found.confidence.min() == pytest.approx(0.75)


def test_patients_without_a_view_or_a_vote_get_their_group(ensemble):
    position = np.arange(len(TRUTH))
    present = position % 7 > 0
    views = Views([VIEWS[0], View("part", MATRICES["view1"][present], present)])
    voters = [Voter(f"by{step}", np.where(position % step, TRUTH, -1)) for step in (3, 4, 5)]
    found = ensemble.combine(voters, 3, views, None, 0)
    assert (found.labels == TRUTH).all()
    assert (found.confidence == (position % 60 > 0)).all()


def test_voters_that_found_one_cluster(ensemble):
    found = ensemble.combine([Voter("flat", np.zeros_like(TRUTH))], 3, VIEWS, None, 0)
    assert found.labels.min() == 0 and np.isfinite(found.confidence).all()


def test_fifty_thousand_patients(ensemble):
    matrices, truth = planted(sizes=(20_000, 20_000, 10_000), widths=(12,))
    found = ensemble.combine(noisy_voters(truth, 7, 0.2), 3, Views.of(matrices), None, 0)
    assert adjusted_rand(found.labels, truth) > 0.95
