"""CDISC Dataset-JSON: versions 1.0 and 1.1, and the latter with a row on each line."""

import json

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File


def is_dataset(file: File) -> bool:
    with file.open() as stream:
        start = stream.read(100_000)
    return any(key in start for key in (b'"datasetJSONVersion"', b'"itemGroupData"', b'"itemOID"'))


def read(file: File, sheet: str | None) -> pd.DataFrame:
    if file.suffix == ".ndjson":
        dataset, *rows = map(json.loads, filter(str.strip, file.lines()))
        dataset["rows"] = rows
    else:
        dataset = json.loads(file.read())
    if "columns" not in dataset:
        data = dataset.get("clinicalData") or dataset["referenceData"]
        [group] = data["itemGroupData"].values()
        dataset = group | {"columns": group["items"], "rows": group["itemData"]}
    rows = dataset.get("rows", [])
    if dataset.get("records", len(rows)) != len(rows):
        raise InputError(f"{file.name} does not hold as many rows as it declares. Copy it again.")
    table = pd.DataFrame(rows, columns=[c["name"] for c in dataset["columns"]], dtype=object)
    return table.drop(columns="ITEMGROUPDATASEQ", errors="ignore")
