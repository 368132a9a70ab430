"""Calls for patients who lack a view."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.methods.transfer.caller import Training
from subtype_assets.methods.transfer.cross_validation import CONFIDENT, call_held_out
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets_tests import multiview
from subtype_assets_tests.lakes import build, edit, write


@pytest.mark.parametrize("rule", ["discriminant", "euclidean"])
def test_a_weaker_view_is_less_confident_and_noise_calls_nobody(rule):
    random, truth = np.random.default_rng(0), np.arange(900) % 3
    effects = random.normal(size=(3, 180)) * np.repeat([0.7, 0.33, 0], 60)
    values = effects[truth] + random.normal(size=(900, 180))
    views = dict(zip(["strong", "weak", "noise"], np.arange(180).reshape(3, 60), strict=True))
    known = values[:150], truth[:150]
    whole = call_held_out(*known, RULES[rule], 1)[0]
    model = LockedClassifier.fit(*known, 1, RULES[rule])
    model = model.with_fallbacks(Training(*known, views=views), whole, 1)

    def called(*names):
        has = np.isin(np.arange(180), [views[name] for name in names])
        return model.predict(np.where(has, values[150:], np.nan))

    strong, weak = called("strong"), called("weak", "noise")
    assert np.mean(strong.labels == truth[150:]) > 0.98
    assert 0.75 < np.mean(weak.labels == truth[150:]) < 0.98
    assert np.nanmean(weak.confidence) < np.nanmean(strong.confidence) - 0.02
    assert np.mean((weak.labels == truth[150:])[weak.confidence >= CONFIDENT]) > 0.9
    assert set(called("noise").reasons) == {"low_coverage"}


def test_validation_and_classify_call_them_alike_and_a_file_may_be_left_out(tmp_path):
    lake, views = Lake(tmp_path), ("mirna", "flags")
    multiview.add_cohort(lake, "first", views=views)
    planted = multiview.add_cohort(lake, "second", 45, views, seed=1)["planted"].str[1].astype(int)
    for cohort in ("first", "second"):
        edit(lake, f"cohorts/{cohort}.yaml", endpoints=None, mutations=None)
    write(lake, "studies/s.yaml", {"discovery": "first", "validation": "second", "k": 3})
    build(lake)
    stored = lake.sql("select subtype, confidence from assignments order by patient")
    group_of = multiview.planted_of(lake, "s")
    assert stored["subtype"].map(group_of).tolist() == planted.tolist()  # nine lack miRNA
    assert set(lake.sql("from classifier_fallbacks")["views"]) == set(views)

    release = lake.release("s").name
    files = {view: tmp_path / f"cohorts/second.{view}.tsv" for view in views}
    both, one = (lake.classify(release, own) for own in (files, {"flags": files["flags"]}))
    pd.testing.assert_frame_equal(both[list(stored)], stored, check_dtype=False)
    pd.testing.assert_frame_equal(one[:9], both[:9])
    assert one["subtype"].map(group_of).tolist() == planted.tolist()
    with pytest.raises(InputError, match="flags=FILE mirna=FILE"):
        lake.classify(release, {"flag": files["flags"]})
