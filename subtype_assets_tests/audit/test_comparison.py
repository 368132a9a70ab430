"""Replay's verdicts, on copies of a real commit with one table changed."""

import json
from dataclasses import replace

import numpy as np
import pytest

from subtype_assets.audit.comparison import Side, compare
from subtype_assets.audit.lineage import Lineage
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Matrix, Objects
from subtype_assets.store.tables import redeclare


def verdict(lake, asset, name, change):
    objects, lineage = Objects(lake.layout), Lineage.named(Ledger(lake.layout), "small@1")
    key = f"studies/small/{asset}"
    made = lineage.study.artefacts[key]
    stored = made.tables[name]
    content = change((objects.matrix if stored.is_matrix else objects.frame)(stored.hash))
    table = redeclare(name, stored)
    values = content.values if stored.is_matrix else None
    copy = replace(
        made, tables=made.tables | {name: table.store(objects, table.to_arrow(content), values)}
    )
    study = replace(lineage.study, artefacts=lineage.study.artefacts | {key: copy})
    found = compare(Side(lineage, objects), Side(replace(lineage, study=study), objects))
    [changed] = [artefact for artefact in found if artefact.verdict != "identical"]
    assert (changed.asset, changed.tables) == (key, [name])
    return changed.verdict


@pytest.mark.parametrize(("factor", "expected"), [(1 + 1e-6, "equal"), (1.001, "different")])
def test_numbers_in_tables_matrices_and_states(lake, factor, expected):
    def scaled_state(frame):
        def scale(text):
            fitted = Preparation.from_state(json.loads(text))
            floats = {n: v for n, v in vars(fitted).items() if np.ndim(v) and v.dtype.kind == "f"}
            return json.dumps(
                replace(fitted, **{n: v * factor for n, v in floats.items()}).to_state()
            )

        rows = frame.to_numpy()
        return frame.assign(json=[scale(t) if n == "preparation" else t for n, t in rows])

    changes = {
        ("survival", "hazard_ratios"): lambda frame: frame.assign(hr=frame["hr"] * factor),
        ("harmonised/mrna", "harmonised_values"): lambda m: Matrix(m.rows, m.values * factor),
        ("prepared/mrna", "state"): scaled_state,
    }
    assert [verdict(lake, *where, change) for where, change in changes.items()] == [expected] * 3


@pytest.mark.parametrize("asset", ["labels", "publish"])
def test_one_changed_label_is_different(lake, asset):
    def relabel(frame):
        frame.loc[0, "subtype"] = frame["subtype"][frame["subtype"] != frame["subtype"][0]].iloc[0]
        return frame

    assert verdict(lake, asset, "labels", relabel) == "different"
