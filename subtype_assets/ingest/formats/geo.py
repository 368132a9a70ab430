"""GEO's series matrices and platform annotation."""

from itertools import count

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File, text_blocks
from subtype_assets.ingest.limits import require_memory
from subtype_assets.ingest.text import split

_KEPT = {"title": "title", "source_name_ch1": "source_name", "platform_id": "platform"}
_KEPT |= {"source_name_ch2": "source_name_ch2"}


def is_series(file: File) -> bool:
    with file.open() as stream:
        return next(text_blocks(stream, file.name), "").startswith(("!Series_", "!Sample_"))


def read_characteristics(file: File) -> tuple[list[str], pd.DataFrame]:
    """A row for each sample. One line may hold different keys for different samples.

    A key that comes again keeps its first value, and the second goes into `KEY_ch2` or `KEY_2`.
    """
    with file.open() as stream:
        above = ""
        for block in text_blocks(stream, file.name):
            above += block.partition("!series_matrix_table_begin")[0]
            if "!series_matrix_table_begin" in block:
                break
            require_memory(20 * len(above), file.name)
    lines = ["!" + line.replace("\n", " ") for line in f"\n{above}".split("\n!")]
    rows = split([line.strip(" ") for line in lines if line.startswith("!Sample_")], "\t")
    fields = [(row[0].removeprefix("!Sample_"), row[1:]) for row in rows]
    accessions = dict(fields).get("geo_accession")
    if not accessions:
        raise InputError(f"{file.name} has no !Sample_geo_accession line. Download it again.")
    samples = [{"geo_accession": accession} for accession in accessions]
    for field, cells in fields:
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if field.startswith("characteristics") and colon:
                key = key.strip() + ("_ch2" if key.strip() in sample and "ch2" in field else "")
                names = (f"{key}_{number}" if number > 1 else key for number in count(1))
                sample[next(name for name in names if name not in sample)] = value
            elif field in _KEPT:
                sample[_KEPT[field]] = cell
    grid = pd.DataFrame(samples, range(2, len(samples) + 2))
    return list(grid.columns), grid
