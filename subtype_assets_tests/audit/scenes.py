"""Simulated lakes with a planted id, and a search for it that shares no code with the product's."""

import gzip
import io
import re
import shutil
import zipfile
import zlib
from contextlib import suppress

import pyarrow.parquet as pq

from subtype_assets import Lake
from subtype_assets_tests.lakes import DISEASE, add_cohort, build, edit, small_lake, write

PLANTED = "ZQ-77XK-4Q"
ANY_SPELLING = re.compile(rb"ZQ[-._]77XK", re.IGNORECASE)
REASON = "request 14"


def rename(lake, cohort, old, new):
    for path in (lake.layout.root / "data/demo").glob(f"{cohort}.*"):
        path.write_text(path.read_text().replace(old, new))


def released_lake(root):
    """The release small@1, found in "north" and validated in "east".

    The planted patient is also spelled with dots in the matrix, named in a relative's row, and
    named in the study's condition.
    """
    lake = small_lake(root, validation=["east"], gene_sets=["../data/sets.gmt"], permutations=20)
    add_cohort(lake, "east", 50)
    sets = list(DISEASE.gene_sets().items())[:3]
    write(lake, "data/sets.gmt", "".join("\t".join([n, "x", *g]) + "\n" for n, g in sets))
    rename(lake, "north", "north-00007", PLANTED)
    counts, clinical = (root / f"data/demo/north.{part}.tsv" for part in ("counts", "clinical"))
    counts.write_text(counts.read_text().replace(PLANTED, PLANTED.replace("-", ".")))
    rows = clinical.read_text().splitlines()
    notes = ["note", *(f"remark {n}" for n in range(1, len(rows)))]
    notes[2] = f"sister of {PLANTED.lower()}_T1"
    clinical.write_text("".join(f"{row}\t{note}\n" for row, note in zip(rows, notes, strict=True)))
    edit(lake, "studies/small.yaml", where=f"patient <> 'north-00009' or patient = '{PLANTED}'")
    build(lake)
    lake.release("small")
    return lake


def copy_of(lake, folder):
    return Lake(shutil.copytree(lake.layout.root, folder / "copy"))


def _contents(content):
    yield content
    with suppress(ValueError, OSError, EOFError, zlib.error, zipfile.BadZipFile):  # it is damaged
        yield from _unpacked(content)


def _unpacked(content):
    if content.startswith(b"PAR1"):
        table = pq.read_table(io.BytesIO(content))
        yield repr(
            table.select([n for n in table.column_names if n != "values"]).to_pydict()
        ).encode()
    elif content.startswith(b"\x1f\x8b"):
        yield from _contents(gzip.decompress(content))
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        for name in archive.namelist():
            yield from _contents(archive.read(name))


def holders(*paths, pattern=ANY_SPELLING):
    """The files at or under these paths whose name or content matches."""
    files = [file for path in paths for file in [path, *path.rglob("*")] if file.is_file()]
    return [f for f in files if any(map(pattern.search, [bytes(f), *_contents(f.read_bytes())]))]


def written(lake):
    """The folders that the product writes."""
    return [lake.layout.root / name for name in ("store", "reports", "releases", "exports")]
