"""A cohort's or study's settings, as the table that keeps them with their conditions."""

import json
from typing import Any

import pandas as pd

from subtype_assets.store.records import blind, is_private
from subtype_assets.store.salt import salt_of
from subtype_assets.store.step import Inputs


def definition_row(inputs: Inputs, definition: dict[str, Any]) -> pd.DataFrame:
    """Bundles give the table's hash and every other setting, so a condition needs a salt."""
    row = {"json": json.dumps(definition)}
    if is_private(definition):
        row["salt"] = blind(row["json"], salt_of(inputs.objects.layout))
    return pd.DataFrame([row])
