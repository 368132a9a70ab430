"""Calls for held-out breast cancers whose other views are hidden."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.transfer.cohorts import read
from benchmarks.validity.suite import markdown
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import deal_folds
from subtype_assets.methods.transfer.caller import Training
from subtype_assets.methods.transfer.cross_validation import CONFIDENT, call_held_out
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.rules import RULES

VIEWS = ("mrna", "methylation", "mirna")


def views_table(seed):
    """Half of `brca_769` trains a classifier of PAM50, and the other half is called."""
    classes = read("multiomics/brca_769/clinical.tsv")["pam50"].dropna()
    frames = [read(f"multiomics/brca_769/{view}.tsv.gz") for view in VIEWS]
    classes = classes[[all(patient in frame for frame in frames) for patient in classes.index]]
    labels, rule = pd.factorize(classes, sort=True)[0], RULES["discriminant"]
    is_new = deal_folds(labels, 2, generator(seed, "views")) == 1
    parts = [frame[classes.index].to_numpy(np.float32).T for frame in frames]
    parts = [Preparation.fit(x[~is_new], standardise=True).transform(x) for x in parts]
    values, view_of = np.hstack(parts), np.repeat(VIEWS, [x.shape[1] for x in parts])
    known = values[~is_new], labels[~is_new]
    whole = call_held_out(*known, rule, seed)[0]
    training = Training(*known, views={view: np.flatnonzero(view_of == view) for view in VIEWS})
    model = LockedClassifier.fit(*known, seed, rule).with_fallbacks(training, whole, seed)
    rows = []
    for kept in (own for size in (3, 2, 1) for own in combinations(VIEWS, size)):
        calls = model.predict(
            np.where(np.isin(view_of, kept), values[is_new], np.nan), whole.temper
        )
        is_right, is_called = calls.labels == labels[is_new], calls.labels >= 0
        is_sure = calls.confidence >= CONFIDENT
        shares = [is_called, is_right[is_called], is_sure, is_right[is_sure]]
        rows.append([", ".join(kept), *(f"{own.mean():.0%}" if len(own) else "" for own in shares)])
    return markdown(
        [f"{is_new.sum()} patients with", "Called", "Right", "Confident", "Right"], rows
    )
