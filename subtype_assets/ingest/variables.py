"""A patient's variables: long form made wide, then renamed, recoded, typed and grouped."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import (
    as_text,
    clean,
    each,
    find_column,
    level_key,
    require_column,
    require_numbers,
    typed,
)
from subtype_assets.ingest.limits import require_memory
from subtype_assets.ingest.sources import Rows, collapse
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import Group, PatientTable

_STAGE = re.compile(
    r"(?:(?:ajcc|figo|pathologic(?:al)?|clinical) )?[pc]?(?:stage|stg|st\.)?[\s_:-]*"
    r"(IV|I{1,3}|[0-4])[\s-]*(?:[A-D]E?\d?i{0,2}|S|E|(?<=0)is)?,?\s*(?:\(.*\)|NOS)?",
    re.IGNORECASE,
)
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}


def widen(rows: Rows, table: PatientTable) -> Rows:
    """Keep each patient's first visit, and give each parameter or visit its own column."""
    if table.visit:
        visits = rows.cells[require_column(rows.cells.columns, table.visit, rows.name)]
        visits = require_numbers(typed(visits, rows.mark, rows.name), rows.name).fillna(np.inf)
        rows = replace(rows, cells=rows.cells[visits == visits.groupby(rows.ids).transform("min")])
    if table.parameter and table.value:
        cells = rows.cells if table.rows or table.visit or table.by_visit else _at_baseline(rows)
        parameter, value = (
            require_column(cells, name, rows.name) for name in (table.parameter, table.value)
        )
    elif table.by_visit:
        parameter, value = "(measure)", "(value)"
        kept = [rows.id, require_column(rows.cells, table.by_visit, rows.name)]
        cells = rows.cells.melt(kept, None, parameter, value, ignore_index=False)
    else:
        return rows
    if table.by_visit:
        visits = cells[require_column(cells, table.by_visit, rows.name)].astype("string")
        suffixes = visits.str.replace(r"\W+", "_", regex=True)
        cells = cells.assign(**{parameter: cells[parameter].astype("string") + "_" + suffixes})
    long = cells[[rows.id, parameter, value]].dropna()
    require_memory(24 * long[rows.id].nunique() * long[parameter].nunique(), rows.name)
    pairs = long.groupby([rows.id, parameter], sort=False).ngroup()
    long = collapse(long.assign(_pair=pairs), "_pair", rows.name)
    wide = long.pivot(index=rows.id, columns=parameter, values=value).rename_axis(columns=None)
    first_rows = long.index.to_series().groupby(long[rows.id]).min()
    wide = wide.reset_index().set_axis(first_rows[wide.index].to_numpy())
    return replace(rows, cells=wide.astype(object).where(wide.notna(), None))


def read_variables(rows: Rows, spec: CohortSpec, wanted: Collection[str] = ()) -> pd.DataFrame:
    """Every column but the id, or those of `wanted` that the table has, spelled as they are."""
    cells = _renamed(rows, spec.rename)
    groups = {
        name: (source, group)
        for name, group in spec.group.items()
        if (source := find_column(cells, group.column or name))
    }
    made = [name for name in groups if not find_column(cells, name)]
    available = [*cells, *made]
    chosen = {name: find_column(available, name) for name in wanted or available}
    recodes = {find_column(cells, name): codes for name, codes in spec.recode.items()}
    grouped = {find_column(available, name): rule for name, rule in groups.items()}
    columns = {}
    for name, found in chosen.items():
        if found:
            source, group = grouped.get(found, (found, None))
            column = typed(recoded(cells[source], recodes.get(source, {})), rows.mark, rows.name)
            if group:
                column = _grouped(column, group, rows.name)
            elif name.lower() == "stage" and source not in recodes and _is_stages(column):
                column = _grouped(column, Group(to="stage"), rows.name)
            columns[name] = column
    return pd.DataFrame(columns, cells.index)


def edit_doubts(rows: Rows, spec: CohortSpec) -> list[str]:
    """A warning for each `recode` that finds nothing, and for stages that cannot be read."""
    cells, doubts = _renamed(rows, spec.rename), []
    for name, codes in spec.recode.items():
        if column := find_column(cells, name):
            held = {level_key(text) for text in cells[column].dropna().unique()}
            if idle := [old for old in codes if clean(old) and level_key(old) not in held]:
                doubts.append(
                    f'`recode` of "{name}" names {len(idle)} of its {len(codes)} values in vain: '
                    "no cell holds them. Check their spelling."
                )
            cells[column] = recoded(cells[column], codes)
    staged = [group.column or name for name, group in spec.group.items() if group.to]
    if (own := find_column(cells, "stage")) and not find_column(spec.recode, own):
        staged += [own] if _is_stages(cells[own]) else []
    for column in {find_column(cells, name) for name in staged} - {None}:
        if lost := int(each(cells[column], _is_unread_stage, bool).sum()):
            doubts.append(
                f'"{column}" has {lost:,} cells that are not one of the stages 0 to IV, and are '
                "taken as missing. `recode` them if they are."
            )
    return [f"{rows.name}: {doubt}" for doubt in sorted(doubts)]


def _is_unread_stage(text: str) -> bool:
    return not to_stage(text) and not re.fullmatch(r"(?i)(stage )?x|(un|not ).*", text)


def to_stage(text: str) -> str | None:
    """I, II, III or IV (or 0) from such forms as `Stage IIIA` and `3b`."""
    stage = _STAGE.fullmatch(unicodedata.normalize("NFKC", text))
    return _ROMAN.get(stage[1], stage[1].upper()) if stage else None


def _is_stages(column: pd.Series) -> bool:
    """A few cells that are no stage, such as `Stage X`, do not change what the column is."""
    stages = pd.notna(each(as_text(column).dropna(), to_stage))
    return bool(len(stages)) and stages.mean() >= 0.9


def _at_baseline(rows: Rows) -> pd.DataFrame:
    """ADaM's observed baseline rows; all rows of a table without its flags."""
    cells = rows.cells
    if flag := find_column(cells, "ABLFL"):
        cells = cells[cells[flag].str.upper() == "Y"]
        if cells.empty:
            raise InputError(f"{rows.name} flags no row as baseline. Select rows with `rows`.")
    if derived := find_column(cells, "DTYPE"):
        cells = cells[cells[derived].isna()]
    return cells


def _renamed(rows: Rows, rename: dict[str, str]) -> pd.DataFrame:
    cells = rows.cells.drop(columns=rows.id)
    names = {found: new for old, new in rename.items() if (found := find_column(cells, old))}
    cells = cells.rename(columns=names)
    if (is_repeat := pd.Index([name.lower() for name in cells]).duplicated()).any():
        raise InputError(
            f'{rows.name}: `rename` makes a second column "{cells.columns[is_repeat][0]}". '
            "Rename the other one too."
        )
    return cells


def recoded(column: pd.Series, codes: dict[str, str | None]) -> pd.Series:
    if not codes:
        return column
    new = {level_key(old): value and value.strip("“”‘’") for old, value in codes.items()}
    values = each(column, lambda text: new.get(level_key(text), text))
    return pd.Series(values, column.index, object, column.name)


def _grouped(column: pd.Series, group: Group, where: str) -> pd.Series:
    if group.to:
        stages = pd.Series(each(as_text(column), to_stage), column.index, "string")
        if stages.isna().all() and column.notna().any():
            raise InputError(f'{where}: column "{column.name}" holds no stages. Use `recode`.')
        return stages
    cuts = sorted(set(group.at))
    names = [clean(cut) for cut in cuts]
    labels = [f"<{names[0]}", *(f"{a} to <{b}" for a, b in pairwise(names)), f">={names[-1]}"]
    numbers = require_numbers(column, where)
    ranges = np.array(labels, dtype=object)[np.searchsorted(cuts, numbers, side="right")]
    return pd.Series(ranges, column.index, "string").mask(numbers.isna())
