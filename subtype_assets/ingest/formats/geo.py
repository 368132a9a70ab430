"""GEO's series matrices and platform annotation."""

import re

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File
from subtype_assets.ingest.text import split

_KEPT = {"title": "title", "source_name_ch1": "source_name", "platform_id": "platform"}


def is_series(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf").startswith((b"!Series_", b"!Sample_"))


def without_end_marker(content: bytes) -> bytes:
    """A platform's annotation up to the end of its table; any other text unchanged."""
    if content.startswith((b"^", b"!")):
        return re.split(rb"(?m)^!platform_table_end", content, maxsplit=1)[0]
    return content


def read_characteristics(file: File) -> tuple[list[str], pd.DataFrame]:
    """A row for each sample. One line may hold different keys for different samples."""
    rows = split([line for line in file.lines() if line.startswith("!Sample_")], "\t")
    fields = [(row[0].removeprefix("!Sample_"), row[1:]) for row in rows]
    accessions = dict(fields).get("geo_accession")
    if not accessions:
        raise InputError(f"{file.name} has no !Sample_geo_accession line. Download it again.")
    samples = [{"geo_accession": accession} for accession in accessions]
    for field, cells in fields:
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if field.startswith("characteristics") and colon:
                sample[key.strip()] = value
            elif field in _KEPT:
                sample[_KEPT[field]] = cell
    grid = pd.DataFrame(samples, range(2, len(samples) + 2))
    return list(grid.columns), grid
