"""Gene sets in GMT form, and plain lists of genes."""

import re
from collections.abc import Iterable
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.files import File, open_file
from subtype_assets.ingest.formats import binary
from subtype_assets.ingest.tables import read_cells
from subtype_assets.ingest.text import split


def read_gene_sets(path: Path, name: str | None = None) -> dict[str, list[str]]:
    """Each set's genes, sorted and without repeats. Messages call the file `name`."""
    file = open_file(path, name)
    sets: dict[str, list[str]] = {}
    for number, row in enumerate(split(file.lines(), "\t"), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2 or not cells[0]:
            raise InputError(
                f"{file.name}, row {number}: a GMT row is a name, a description and genes, "
                "separated by tabs."
            )
        genes = sorted(set(filter(None, cells[2:])))
        if genes and sets.setdefault(cells[0], genes) != genes:
            raise InputError(f"{file.name}, row {number}: an earlier set has this name. Rename it.")
    if not sets:
        raise InputError(f"{file.name} holds no gene set. Check that it is a GMT file.")
    return dict(sorted(sets.items()))


def read_gene_list(path: Path, name: str | None = None) -> list[str]:
    """The genes of a list or of a table's first column, sorted and without repeats."""
    return read_names(open_file(path, name), (*ANNOTATION_COLUMNS, "id", "name", "x"))


def read_names(file: File, headings: Iterable[str]) -> list[str]:
    """A list with one name on each line, or all on one; a first line in `headings` is skipped."""
    if file.suffix in binary.TABLES:
        cells = read_cells(file)
        names = [cells.columns[0], *cells.iloc[:, 0].dropna()]
    else:
        lines = [line.strip() for line in file.lines()]
        rows = [re.split(r"[\t,;]", line) for line in lines if line and not line.startswith("#")]
        first = rows[0] if len(rows) == 1 else [row[0] for row in rows]
        names = [name for cell in first if (name := cell.strip('" '))]
    if names and find_column(names[:1], *headings):
        names = names[1:]
    if not names:
        raise InputError(f"{file.name} lists nothing. Write one name on each line.")
    return sorted(set(names))
