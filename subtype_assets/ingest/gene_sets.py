"""Gene sets in GMT form, and plain lists of genes."""

import re
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.files import File, open_file
from subtype_assets.ingest.formats import grids
from subtype_assets.ingest.ids import shape
from subtype_assets.ingest.table_files import read_cells
from subtype_assets.ingest.text import split

_MEMBERS = ("symbol", "gene_symbol", "gene")
_SETS = ("category", "gene_set", "gs_name", "pathway", "term")
_GENE = re.compile(r"[A-Z][A-Z\d.-]*(orf\d+)?|[A-Z][a-z]+\d[a-z\d]*|\d+")


def read_gene_sets(path: Path, name: str | None = None) -> dict[str, list[str]]:
    """Each set's genes, sorted and without repeats. A second set of one name is `NAME (2)`.

    The file is a GMT, or a table with a row for each gene and set, as ImmPort's is.
    """
    file = open_file(path, name)
    if _is_table(file):
        return _read_members(file)
    sets: dict[str, list[str]] = {}
    rows = {}
    for number, row in enumerate(split(file.lines(), "\t"), 1):
        cells = [cell.strip() for cell in row]
        if any(cells) and not cells[0].startswith("#"):
            rows[number] = cells
            if len(cells) < 2 or not cells[0]:
                raise InputError(
                    f"{file.name}, row {number}: a GMT row is a name, a description and genes, "
                    "separated by tabs."
                )
    first = 2 if _has_descriptions(list(rows.values())) else 1
    for name, *genes in sorted([row[0], *sorted({*row[first:]} - {""})] for row in rows.values()):
        names = (f"{name} ({number})" if number > 1 else name for number in count(1))
        if genes:
            sets[next(name for name in names if sets.get(name, genes) == genes)] = genes
    if not sets:
        raise InputError(f"{file.name} holds no gene set. Check that it is a GMT file.")
    return dict(sorted(sets.items()))


def _is_table(file: File) -> bool:
    if grids.is_grid(file):
        return True
    first = (re.split(r"[\t,;]", line.replace('"', "")) for line in islice(file.lines(), 10))
    return any(find_column(row, *_MEMBERS) and find_column(row, *_SETS) for row in first)


def _read_members(file: File) -> dict[str, list[str]]:
    cells = read_cells(file)
    gene, group = find_column(cells, *_MEMBERS), find_column(cells, *_SETS)
    if not (gene and group) or (rows := cells[[gene, group]].dropna()).empty:
        raise InputError(f'{file.name} needs the columns "Symbol" and "Category", or to be a GMT.')
    return {name: sorted(set(genes)) for name, genes in rows.groupby(group)[gene]}


def _has_descriptions(rows: list[list[str]]) -> bool:
    """Whether the second cells are anything but names like those of the genes beside them."""
    genes = {gene for row in rows for gene in row[2:]}
    is_gene = [
        bool(_GENE.fullmatch(row[1])) and row[1] not in (row[0], "NA", "NULL", "NONE")
        for row in rows
    ]
    is_constant = len(rows) > 3 and len({row[1] for row in rows}) == 1 and rows[0][1] not in genes
    return is_constant or sum(is_gene) < 0.9 * len(rows)


def read_gene_list(path: Path, name: str | None = None) -> list[str]:
    """The genes of a list, of a table of sets, or of a table's first column; sorted, each once."""
    file = open_file(path, name)
    if not grids.is_grid(file) and _is_table(file):
        cells = read_cells(file)
        if column := find_column(cells, *_MEMBERS):
            return sorted(set(cells[column].dropna()))
    return read_names(file, (*ANNOTATION_COLUMNS, "id", "name", "x"))


def read_names(file: File, headings: Iterable[str]) -> list[str]:
    """A list of names, one or several on a line; or the first column of a table.

    A first line that starts with one of `headings` is a header, and makes the file a table.
    """
    if grids.is_grid(file):
        cells = read_cells(file)
        names = [cells.columns[0], *cells.iloc[:, 0].dropna()]
    else:
        lines = [line.strip() for line in file.lines()]
        rows = [
            [name for cell in re.split(r"[\t,;]", line) if (name := cell.strip("\"' "))]
            for line in lines
            if line.strip("\t,;\"' ") and not line.startswith(("#", "sep="))
        ]
        if (
            len(rows) > 1
            and len(rows[0]) == 1
            and rows[0][0].count(" ") > 1
            and " " not in rows[1][0]
        ):
            del rows[0]  # a title
        rows = [r[0].split() if len(r) == 1 and r[0].isupper() else r for r in rows]
        others = {shape([name]) for row in rows for name in row[1:]}
        is_wrapped = others <= {shape(row[:1]) for row in rows} or all(
            _GENE.fullmatch(name) and not name.isdigit() for row in rows for name in row
        )
        is_table = len(rows) > 1 and (not is_wrapped or find_column(rows[0][:1], *headings))
        names = [name for row in rows for name in (row[:1] if is_table else row)]
    if names and find_column(names[:1], *headings):
        names = names[1:]
    if not names:
        raise InputError(f"{file.name} lists nothing. Write one name on each line.")
    return sorted(set(names))
