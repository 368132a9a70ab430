"""A questionnaire that was answered at several visits, as scale scores."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_column, require_numbers, typed
from subtype_assets.ingest.files import Locate, Notes
from subtype_assets.ingest.questionnaire import scale_scores
from subtype_assets.ingest.sample_map import read_sample_map
from subtype_assets.ingest.sources import Rows, collapse, read_rows
from subtype_assets.ingest.visits import after_baseline, require_baseline
from subtype_assets.methods.prepare.questionnaire import is_scored_name
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import QualityOfLife
from subtype_assets.units import DAYS

_ASSESSMENT = ["patient", "visit", "time_days", "is_baseline"]


def read_qol_scores(spec: CohortSpec, locate: Locate, notes: Notes) -> pd.DataFrame:
    """patient, visit, time_days, is_baseline, scale, score; a score that is missing has no row."""
    assert spec.quality_of_life
    settings, sample_map = spec.quality_of_life, read_sample_map(spec, locate)
    rows = read_rows(settings, locate)[0]
    visits, times = (_numbers(rows, name) for name in (settings.visit, settings.time))
    is_baseline = ~after_baseline(rows.cells, visits, settings.baseline_visit) | (times <= 0)
    is_kept = visits.notna()
    if derived := find_column(rows.cells, "DTYPE"):  # carried forward, or otherwise imputed
        is_kept &= rows.cells[derived].isna()
    require_baseline(rows, is_baseline & is_kept, settings.visit)
    if lost := int((~is_kept).sum()):
        notes["imputed rows, or rows with no visit, left out"] = lost
    described = sample_map.describe(rows.ids)
    sample_map.require_overlap(described, rows.name)
    assessments = pd.DataFrame(
        {
            "patient": rows.ids.map(described.set_index("sample")["patient"]),
            "visit": visits,
            "time_days": times * DAYS[settings.unit],
            "is_baseline": is_baseline,
        }
    )
    answers = (
        _answers(rows, settings).join(assessments[is_kept], how="inner").dropna(subset="value")
    )
    answers["assessment"] = answers.groupby(_ASSESSMENT, dropna=False).ngroup()
    answers["cell"] = answers.groupby(["assessment", "item"]).ngroup()
    answers = collapse(answers, "cell", rows.name)
    wide = answers.pivot(index="assessment", columns="item", values="value")
    scores = scale_scores(wide.to_numpy(float), list(wide), rows.name)
    scored = pd.DataFrame(scores.values, wide.index, scores.scales)
    scored = scored.melt(var_name="scale", value_name="score", ignore_index=False).dropna()
    table = answers.groupby("assessment")[_ASSESSMENT].first().join(scored, how="inner")
    return table.sort_values([*_ASSESSMENT, "scale"], ignore_index=True)


def _answers(rows: Rows, settings: QualityOfLife) -> pd.DataFrame:
    """item and value, indexed by the file's row, from long form or wide."""
    cells = rows.cells
    parameter, value = settings.parameter, settings.value
    if not parameter and find_column(cells, "PARAMCD") and find_column(cells, "AVAL"):
        parameter, value = "PARAMCD", "AVAL"
    if parameter and value:
        items = cells[require_column(cells, parameter, rows.name)].dropna()
        items = items[items.isin(list(filter(is_scored_name, items.unique())))]
        answers = pd.DataFrame({"item": items, "value": _numbers(rows, value, items.index)})
    else:
        wide = pd.DataFrame({name: _numbers(rows, name) for name in cells if is_scored_name(name)})
        answers = wide.melt(var_name="item", value_name="value", ignore_index=False)
    if answers.empty:
        raise InputError(
            f"{rows.name} has no questionnaire item. Name them q1 to q30, and q31 to q43 for "
            "LC13; or name ready scores QL2, PF2, FA and so on."
        )
    return answers


def _numbers(rows: Rows, name: str, among: pd.Index | None = None) -> pd.Series:
    column = rows.cells[require_column(rows.cells, name, rows.name)]
    column = column if among is None else column[among]
    return require_numbers(typed(column, rows.mark, rows.name), rows.name).astype(np.float64)
