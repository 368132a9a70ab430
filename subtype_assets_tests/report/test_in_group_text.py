"""The in-group proportion's test can miss the clearest of groups, and the finding allows for it."""

import numpy as np
import pandas as pd

from subtype_assets.methods.transfer.in_group import check_recurrence
from subtype_assets.report.findings.elsewhere import in_group_text


def test_two_groups_far_apart_do_not_read_as_a_failure():
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    one, other = rng.normal(size=(2, 100, 200)) + 6 * (np.arange(200) // 20 == labels[:, None])
    found = check_recurrence(one, labels, other, labels, 0)
    assert (found.p_value > 0.05).all()
    tested = pd.DataFrame({"in_group_proportion": found.proportion, "fdr": found.p_value})
    text = in_group_text(tested)
    assert text.startswith("Of a group's patients, 100% have") and "0 of 2" not in text
    assert "does not count against the groups" in text
    text = in_group_text(tested.assign(in_group_proportion=[0.9, 0.6], fdr=[0.01, 0.3]))
    assert "60% to 90%" in text and "in 1 of 2 checks" in text and "The rest do not" in text
    assert "against" not in in_group_text(tested.assign(fdr=0.01))
