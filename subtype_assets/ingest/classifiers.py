"""A published classifier's table: centroids, or the marker genes of each class."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import require_numbers
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.gene_sets import read_gene_sets
from subtype_assets.ingest.genes import FeatureNames, match_features
from subtype_assets.ingest.table_files import read_cells, read_table

MOST_CLASSES = 26

_ID = re.compile(r"(?i).*(entrez|ensembl|symbol|probe|gene|feature).*|id")
_CLASS = re.compile(r"(?i)(sub)?(class|type|group)|label|cluster|template")


@dataclass(frozen=True)
class ClassProfiles:
    """`values` are classes by genes, and `ids` has a column for each way of naming the genes."""

    classes: list[str]
    values: np.ndarray
    ids: pd.DataFrame

    def columns_in(self, features: FeatureNames) -> np.ndarray:
        """For each gene its place among the features, by the first id that finds it; or -1."""
        found = np.full(len(self.ids), -1)
        for _, ids in self.ids.items():
            names = sorted(set(ids[found < 0].dropna()))
            places = dict(zip(names, match_features(names, features) if names else [], strict=True))
            found = np.where(found < 0, [places.get(name, -1) for name in ids], found)
        return found


def read_centroids(path: Path, name: str) -> ClassProfiles:
    """A row for each gene, with one or more columns of ids, and a column for each class."""
    cells = read_cells(open_file(path, name))
    ids = [cells.columns[0], *(c for c in cells.columns[1:] if _ID.fullmatch(c))]
    table = read_table(path, name, text=ids)
    classes = [c for c in table.columns.drop(ids) if pd.api.types.is_numeric_dtype(table[c])]
    for column in table.columns.drop(ids + classes):  # A stray word must not cost a class.
        if pd.to_numeric(table[column], errors="coerce").notna().mean() > 0.5:
            require_numbers(table[column], name)
    table = table.dropna(subset=classes)
    if not 2 <= len(classes) <= MOST_CLASSES or len(table) < 3:
        raise InputError(
            f"{name} has {len(table)} complete rows and {len(classes)} columns of numbers. "
            f"Centroids need a row for each gene, and a column for each of 2 to {MOST_CLASSES} "
            "classes. Give lists of marker genes as `templates`."
        )
    return ClassProfiles(classes, table[classes].to_numpy(np.float64).T, table[ids])


def read_templates(path: Path, name: str) -> ClassProfiles:
    """A GMT file; or a table with a row for each marker, its ids, and its class."""
    if ".gmt" in name.lower():
        rows = [(gene, own) for own, genes in read_gene_sets(path, name).items() for gene in genes]
        cells = pd.DataFrame(rows, columns=["gene", "class"])
    else:
        cells = read_cells(open_file(path, name))
    column = next(filter(_CLASS.fullmatch, cells.columns), cells.columns[-1])
    cells = cells.dropna(subset=column)
    classes, others = sorted(set(cells[column])), cells.columns.drop(column)
    if not 2 <= len(classes) <= MOST_CLASSES or not len(others):
        raise InputError(
            f'{name} has {len(classes)} values in "{column}". Templates need a row for each marker '
            f'gene, and a column "class" that names 2 to {MOST_CLASSES} classes.'
        )
    ids = [others[0], *filter(_ID.fullmatch, others[1:])]
    members = cells[column].to_numpy(str) == np.array(classes)[:, None]
    return ClassProfiles(classes, members.astype(np.float64), cells[ids])
