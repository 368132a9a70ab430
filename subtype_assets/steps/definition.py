"""A cohort's or study's settings, as the table that keeps them with their conditions."""

import json
from typing import Any

import pandas as pd

from subtype_assets.store.records import blind, is_private
from subtype_assets.store.salt import salt_of
from subtype_assets.store.step import Inputs


def definition_rows(inputs: Inputs, *definitions: dict[str, Any]) -> pd.DataFrame:
    """Bundles give the table's hash and every other setting, so a condition needs a salt."""
    rows = pd.DataFrame({"json": list(map(json.dumps, definitions))})
    if is_private(definitions):
        rows["salt"] = blind(list(rows["json"]), salt_of(inputs.objects.layout))
    return rows
