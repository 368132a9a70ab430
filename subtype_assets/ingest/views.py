"""A view in canonical form: samples by features, both sorted, with no name repeated."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, clean, require_numbers, to_number
from subtype_assets.ingest.features import describe, describe_names
from subtype_assets.ingest.files import Notes, warn
from subtype_assets.ingest.ids import TOTALS, canonical, is_total
from subtype_assets.ingest.limits import require_shape
from subtype_assets.ingest.matrix import FileMatrix
from subtype_assets.ingest.scales import raise_negatives
from subtype_assets.ingest.sorting import take

MAX_LEVELS = 50

_BLOCK_VALUES = 500_000


@dataclass(frozen=True)
class ViewData:
    """`values` is float32, samples by features, with NaN for missing.

    `positions` gives each sample's row or column in the file, from 1, as `notes["samples in"]`
    says. Neither belongs to the view's content. `probes` gives the gene that each went into.
    """

    samples: np.ndarray
    features: pd.DataFrame
    values: np.ndarray
    scale: str
    notes: Notes
    positions: dict[str, int]
    probes: dict[str, str] = field(default_factory=dict)


def orient(matrix: FileMatrix, orientation: str, scale: str) -> ViewData:
    """A matrix as samples by features, not yet sorted."""
    notes = dict(matrix.notes)
    if orientation == "features_in_rows":
        start = matrix.labels.shape[1] + 1
        numbers = matrix.positions or list(range(start, start + len(matrix.header)))
        ids, labels, values = matrix.header, matrix.labels, matrix.values.T
    else:
        numbers = list(matrix.labels.index)
        ids, values = list(matrix.labels.iloc[:, 0]), matrix.values
        labels = pd.DataFrame({"feature": matrix.header})
        notes["columns of text left out"] = matrix.labels.shape[1] - 1
    notes["samples in"] = "columns" if orientation == "features_in_rows" else "rows"
    features = describe(labels)
    nameless = labels.iloc[:, 0][features["feature"].isna().to_numpy()].dropna().astype(str)
    if dated := sorted({name for name in nameless if re.search(r"(?i)-mar|-03-", name)}):
        warn(
            notes,
            f"The features {', '.join(dated)} are left out: a spreadsheet made dates of their "
            "names, which could be MARC or MARCH genes.",
        )
    if any(map(is_total, ids)):
        kept = [n for n, name in enumerate(ids) if not is_total(name)]
        ids, numbers, values = [ids[n] for n in kept], [numbers[n] for n in kept], values[kept]
        notes["totals left out"] = 1
    if orientation == "features_in_rows":
        names = features["feature"].tolist()
        totals = [n for n, name in enumerate(names) if name is not pd.NA and name.lower() in TOTALS]
        features.loc[totals, "feature"] = pd.NA
    samples = np.array([canonical(clean(i) or "") for i in ids], dtype=object)
    positions = dict(zip(samples[::-1], map(int, numbers[::-1]), strict=True))
    return ViewData(samples, features, values, scale, notes, positions)


def from_variables(variables: pd.DataFrame, ids: pd.Series, scale: str, where: str) -> ViewData:
    """A table of variables as a view. Under `mixed`, text becomes an indicator for each level."""
    columns: dict[str, np.ndarray] = {}
    for name, column in variables.items():
        if scale == "mixed" and column.dtype != float:
            columns |= _indicators(column, where)
        else:
            columns[name] = require_numbers(_flags_as_numbers(column), where).to_numpy()
    values = np.array(list(columns.values()), np.float32).reshape(len(columns), len(ids)).T
    features = describe_names(list(columns)).assign(feature=pd.array(list(columns), "string"))
    positions = dict(zip(ids[::-1], map(int, ids.index[::-1]), strict=True))
    return ViewData(
        ids.to_numpy(object), features, values, scale, {"samples in": "rows"}, positions
    )


def tidy(view: ViewData, where: str) -> ViewData:
    """Sort a view, and settle repeated names by rules that depend on no order or other sample.

    The values of a very large view are sorted where they lie, which leaves `view` unusable.
    """
    notes = dict(view.notes)
    rows = _distinct_samples(view, where)
    notes["repeated or unnamed empty samples left out"] = len(view.samples) - len(rows)
    features = view.features.reset_index(drop=True)
    notes["summary, unnamed or ambiguous features left out"] = int(features["feature"].isna().sum())
    features = features.dropna(subset="feature")
    if not len(rows) or features.empty:
        raise InputError(f"{where} has no named sample or no named feature. Check its header.")
    require_shape(len(rows), len(features), where)
    names = features["feature"].to_numpy(object)
    is_repeated = features["feature"].duplicated(keep=False)
    features = (
        features.sort_values(list(features))
        if is_repeated.any()
        else features.iloc[np.argsort(names, kind="stable")]
    )
    kept = features.drop_duplicates("feature") if is_repeated.any() else features
    is_summed, merged = view.scale in ("counts", "tpm"), {}
    place = pd.Index(kept["feature"])
    for name, group in features[is_repeated.reindex(features.index)].groupby("feature"):
        copies = view.values[np.ix_(rows, group.index)]
        merged[place.get_loc(name)] = _sum(copies) if is_summed else np.fmax.reduce(copies, 1)
    values = take(view.values, rows, kept.index.to_numpy(), where)
    for column, own in merged.items():
        values[:, column] = own
    if view.scale == "tpm":
        notes["negative intensities raised to 0"] = raise_negatives(values)
    rule = "summed" if is_summed else "merged by each sample's highest value"
    notes[f"repeated features {rule}"] = len(features) - len(kept)
    notes["missing values"] = sum(int(np.isnan(row).sum()) for row in _blocks(values))
    samples = view.samples[rows]
    positions = {sample: view.positions[sample] for sample in samples}
    notes = {what: count for what, count in notes.items() if count}
    return ViewData(samples, kept.reset_index(drop=True), values, view.scale, notes, positions)


def by_gene(view: ViewData, genes: pd.Series) -> ViewData:
    """Each sample's highest value among a gene's probes. `genes` gives the gene of each probe.

    The probe with the highest mean would make a sample's value depend on the others.
    """
    probes = view.features.reset_index(drop=True)
    probes = probes.assign(gene=probes["feature"].map(genes)).dropna(subset="gene")
    probes = probes.sort_values(["gene", "feature"])
    starts = np.flatnonzero(~probes["gene"].duplicated())
    values = np.fmax.reduceat(view.values.take(probes.index, axis=1), starts, axis=1)
    first = probes.iloc[starts].reset_index(drop=True)
    names = first["gene"].astype("string")
    features = first[view.features.columns].assign(feature=names, symbol=names)
    counts = {
        "probes of no gene or of several left out": len(view.features) - len(probes),
        "probes merged by each sample's highest value": len(probes) - len(features),
    }
    notes = view.notes | {what: count for what, count in counts.items() if count}
    listed = dict(zip(probes["feature"], probes["gene"], strict=True))
    return replace(view, features=features, values=values, notes=notes, probes=listed)


def _sum(columns: np.ndarray) -> np.ndarray:
    total = np.nansum(np.sort(columns, axis=1), axis=1, dtype=float)
    return np.where(np.isnan(columns).all(axis=1), np.nan, total)


def _blocks(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, max(1, min(len(values), values.size // _BLOCK_VALUES)))


def _distinct_samples(view: ViewData, where: str) -> np.ndarray:
    """The rows of the samples, sorted by id. Identical repeats collapse; others are refused."""
    first: dict[str, int] = {}
    side = view.notes["samples in"]
    for row, sample in enumerate(view.samples):
        if not sample:
            if not np.isnan(view.values[row]).all():
                raise InputError(f"{where}: one of its {side} has values but no id. Give it one.")
            continue
        earlier = first.setdefault(sample, row)
        if earlier != row and not np.array_equal(
            view.values[earlier], view.values[row], equal_nan=True
        ):
            raise InputError(
                f"{where}: the id in {str(side)[:-1]} {view.positions[sample]} comes again "
                "with other values. Give each sample its own id, or select with `rows`."
            )
    return np.array([first[sample] for sample in sorted(first)], dtype=int)


def _flags_as_numbers(column: pd.Series) -> pd.Series:
    is_flags = column.dtype != float and column.dropna().isin(["true", "false"]).all()
    return column.map({"true": 1.0, "false": 0.0}).astype(float) if is_flags else column


def _indicators(column: pd.Series, where: str) -> dict[str, np.ndarray]:
    text = as_text(column).to_numpy()
    levels = sorted(column.dropna().unique())
    if sum(to_number(level, ".") is not None for level in levels) > max(10, len(levels) / 2):
        return {str(column.name): require_numbers(column, where).to_numpy()}
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f'{where}: column "{column.name}" has {len(levels):,} levels, and a feature may have '
            f"{MAX_LEVELS}. Merge them with `recode`, or leave the column out."
        )
    return {f"{column.name}={lv}": np.where(pd.isna(text), np.nan, text == lv) for lv in levels}
