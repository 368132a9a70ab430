"""A bare file of one sample or many, read for the features that a model knows."""

from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_numbers
from subtype_assets.ingest.files import File, open_path
from subtype_assets.ingest.genes import Dictionary, Features, as_table, match_features
from subtype_assets.ingest.ids import canonical, id_column
from subtype_assets.ingest.matrix_files import open_matrix
from subtype_assets.ingest.scales import require_scale
from subtype_assets.ingest.table_files import file_mark, read_cells, type_columns
from subtype_assets.ingest.views import ViewData, from_variables, orient, tidy


def read_new_samples(
    path: Path, known: Features, scale: str, dictionary: Dictionary = None, name: str | None = None
) -> ViewData:
    """Everything that a file measures, whichever way round it has the `known` features.

    `genes.align_values` then puts the values in the model's order.
    """
    source = open_path(path, name)
    if scale in ("mixed", "qlq_items") and isinstance(source, File):
        view = _read_variables(source, as_table(known), scale)
    else:
        matrix = open_matrix(source, scale)
        sides = (
            [matrix.orientation] if matrix.orientation else ["features_in_rows", "samples_in_rows"]
        )
        if len(sides) > 1 and len(matrix.labels) < len(matrix.header):
            sides.reverse()
        view = orient(matrix, sides[0], scale)
        if len(sides) > 1 and (matched := _matched(known, view, dictionary)) * 2 < len(known):
            turned = orient(matrix, sides[1], scale)
            other = _matched(known, turned, dictionary)
            if not matched and not other:
                examples = ", ".join(as_table(known)["feature"][:3])
                raise InputError(
                    f"{source.name} has 0 of the model's {len(known):,} features in its header or "
                    f"its first column. Name them as the model does: {examples}."
                )
            view = turned if other > matched else view
    view = tidy(view, source.name)
    require_scale(view.values, scale, source.name)
    return view


def _matched(known: Features, view: ViewData, dictionary: Dictionary) -> int:
    same = set(as_table(known)["feature"].tolist()).intersection(view.features["feature"].tolist())
    if len(same) * 2 >= len(known):
        return len(same)
    offered = view.features.dropna(subset="feature")
    return int(np.count_nonzero(match_features(known, offered, dictionary) >= 0))


def _read_variables(file: File, known: pd.DataFrame, scale: str) -> ViewData:
    """A column that the model knows by its levels stays text, even if these rows hold digits."""
    cells = read_cells(file)
    key = id_column(cells, None, file.name)
    cells = cells[cells[key].notna()]
    has_levels = {name.partition("=")[0]: "=" in name for name in known["feature"]}
    found = {name: column for name in has_levels if (column := find_column(cells, name))}
    if not found:
        raise InputError(
            f"{file.name} has none of the model's columns ({', '.join(list(has_levels)[:5])}). "
            "Give a table with a row for each patient."
        )
    chosen = pd.DataFrame({name: cells[column] for name, column in found.items()})
    text = [name for name in found if has_levels[name]]
    variables = type_columns(chosen, file.name, file_mark(cells), text)
    for name in found.keys() - text:
        variables[name] = require_numbers(variables[name], file.name)
    return from_variables(variables, cells[key].map(canonical), scale, file.name)
