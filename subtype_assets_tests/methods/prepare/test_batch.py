import numpy as np
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.batch import between_batch_share, decide

BATCH = np.repeat(["a", "b"], 60)
ACROSS = np.tile([0, 1], 60)
SAME = np.repeat([0, 1], 60)
ONE_STRAY = np.repeat([0, 1], [59, 61])
HALF_KNOWN = np.where(BATCH == "a", ACROSS, -1)


@pytest.mark.parametrize(
    ("guide", "share", "correct", "action"),
    [
        (None, 0.027, None, "keep"),
        (ACROSS, 0.3, None, "protect"),
        (ACROSS, 0.01, True, "protect"),
        (ACROSS, 0.3, False, "keep"),
        (SAME, 0.3, None, "keep"),
        (ONE_STRAY, 0.3, None, "keep"),
        (SAME, 0.3, True, "correct"),
        (None, 0.3, True, "correct"),
    ],
)
def test_the_rule(guide, share, correct, action):
    decision = decide(BATCH, guide, share, True, correct)
    assert decision.action == action
    assert f"{share:.1%}" in decision.reason


@pytest.mark.parametrize(
    ("guide", "share", "is_one_platform"),
    [(None, 0.3, True), (None, np.nan, True), (SAME, 0.3, False), (HALF_KNOWN, 0.3, True)],
)
def test_what_the_data_cannot_settle_is_left_to_the_user(guide, share, is_one_platform):
    with pytest.raises(InputError, match=r"`guide`.*`correct: true`.*`correct: false`"):
        decide(BATCH, guide, share, is_one_platform, None)


def test_one_batch_needs_nothing():
    assert decide(BATCH[:60], None, np.nan, True, True).action == "keep"


def test_single_patients_and_continuous_columns_are_refused_with_sizes():
    with pytest.raises(InputError, match="1 of size 1, 1 of size 60"):
        decide(BATCH[:61], None, 0.0, True, None)
    with pytest.raises(InputError, match=r"40 of size 1.*continuous"):
        decide(np.linspace(0, 1, 40).astype(str), None, 0.0, True, None)


def test_a_shift_of_every_feature_is_measured():
    noise = np.random.default_rng(0).normal(size=(120, 200))
    assert between_batch_share(noise, BATCH) < 0.005
    assert between_batch_share(noise + 2 * SAME[:, None], BATCH) == pytest.approx(0.5, abs=0.02)
