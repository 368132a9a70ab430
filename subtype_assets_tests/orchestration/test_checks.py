"""Each scientific check passes on sound data, and warns of the fault that it is for."""

import numpy as np
import pandas as pd

from subtype_assets_tests.lakes import DISEASE, add_cohort, build, edit, write
from subtype_assets_tests.orchestration.deployment import Deployment
from subtype_assets_tests.orchestration.edits import POOL, change_clinical, deliver


def warnings_of(lake):
    """By asset and check. Only the assets with a scientific check are asked for."""
    team = Deployment(lake)
    checks = [check for asset in team.defs.assets for check in asset.check_keys]
    result = team.materialise(*{c.asset_key.to_user_string() for c in checks if c.name != "schema"})
    assert result.success
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    assert all(c.severity.value == "WARN" and "north-0" not in c.description for c in failed)
    return {(c.asset_key.path[2], c.check_name): c.description for c in failed}


def test_sound_data_pass(lake):
    deliver(lake, range(POOL))
    assert warnings_of(lake) == {}


def test_noise_with_a_copy_and_few_patients(lake):
    like = DISEASE.batch("north", POOL, 0.0).counts.iloc[:, :50]
    noise = pd.DataFrame(
        np.random.default_rng(0).poisson(200, like.shape), like.index, like.columns
    )
    noise.iloc[:, 1] = noise.iloc[:, 0]
    write(lake, "data/demo/north.counts.tsv", noise.reset_index())
    write(lake, "studies/tree.yaml", {"discovery": ["north"]})
    found = warnings_of(lake)
    assert "no_evidence" in found["structure", "verdict"] == found["labels", "verdict"]
    assert "duplicate" in found["sample_checks", "samples"]
    assert "patients fell from 70 to 50" in found["version", "sudden_change"]


def test_groups_that_are_batches(lake):
    add_cohort(lake, "south", 70, batch_effect=3.0)
    edit(lake, "studies/small.yaml", discovery=["north", "south"], correct=False, k=2)
    assert "follow batch" in warnings_of(lake)["structure", "batch"]


def test_curves_that_cross_in_discovery_and_in_validation(lake):
    add_cohort(lake, "south", 120)
    edit(lake, "studies/small.yaml", validation=["south"])
    build(lake, draws=False)
    calls = "select patient, subtype from labels union select patient, subtype from assignments"
    subtype = lake.sql(calls).set_index("patient")["subtype"]
    chance = np.random.default_rng(0)

    def days(table):
        is_spread = table.iloc[:, 0].map(subtype).eq("A")
        extreme = chance.choice([10, 2000], len(table)) + chance.integers(0, 90, len(table))
        return np.where(is_spread, extreme, chance.integers(400, 600, len(table)))

    for cohort in ("north", "south"):
        change_clinical(lake, cohort, pfi_days=days, pfi_event=1)
    found = warnings_of(lake)
    for asset in ("survival", "validation"):
        assert "changes over time" in found[asset, "proportional_hazards"]
