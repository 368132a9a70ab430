"""What the report's look-up holds: each feature and gene set, summarised in every group."""

import json
from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.transfer.model import LEAST_LOCKED
from subtype_assets.report.results import Results

MOST_FEATURES, MOST_CELLS = 65_000, 800_000  # in a view; and features by groups, in all views

_IDS = ["symbol", "ensembl", "entrez"]
_SET_TESTS = {"enrichment": "Gene set enrichment", "preranked": "Preranked enrichment"}


def lookup_json(results: Results) -> str | None:
    """Sheets of names by groups. A column's values go name by name, and group by group in each."""
    sheets = [*_features(results), *_mutations(results), *_gene_sets(results)]
    content = {"groups": results.groups, "colours": results.colours, "sheets": sheets}
    return json.dumps(content, separators=(",", ":"), allow_nan=False) if sheets else None


def _features(results: Results) -> Iterator[dict[str, Any]]:
    if not results.has("feature_tests"):
        return
    views = dict(list(results.table("feature_tests").groupby("view")))
    most = _most_features([rows["feature"].nunique() for rows in views.values()], results.groups)
    for view, rows in views.items():
        least_fdr = rows.groupby("feature")["fdr"].min()
        kept = least_fdr.sort_values(kind="stable").index[:most]
        rows = rows[rows["feature"].isin(kept)]
        # The effects of the others would give a withheld mean away, since it is in their "rest".
        hidden = rows["patients"].where(rows["mean"].isna(), 0).groupby(rows["feature"])
        is_shown = rows["mean"].notna() & ~hidden.transform("sum").between(1, LEAST_LOCKED - 1)
        rows = rows.assign(**{c: rows[c].where(is_shown) for c in ("effect", "fdr")})
        headings = {"patients": "Patients", "mean": "Mean", "sd": "SD"}
        headings |= {"effect": f"Effect ({rows['unit'].iloc[0]})", "fdr": "FDR"}
        sheet = _sheet(results, rows, "feature", headings)
        known = results.table("harmonised_features", view=view).set_index("feature")
        ids = known.reindex(sheet["names"])[_IDS].astype("string")
        if results.has("feature_aliases"):
            ids = ids.join(
                results.table("feature_aliases", view=view).set_index("feature")["aliases"]
            )
        titles = results.titles(view, sheet["names"])
        yield sheet | {
            "title": view,
            "names": titles,
            "note": "The effect and FDR are against the rest, and descriptive. A dash is a feature "
            "with too little signal to test, or a figure that would tell of a few patients.",
            "axis": f"{results.unit(view, known['scale'].iloc[0]) or view}: mean and SD",
            "drawn": [1, 2],
            "ids": list(map(_others, titles, ids.fillna("").to_numpy())),
            "left_out": len(least_fdr) - len(kept),
        }


def _others(title: str, ids: np.ndarray) -> str:
    return " ".join(name for name in dict.fromkeys(" ".join(ids).split()) if name != title)


def _most_features(widths: list[int], groups: list[str]) -> int:
    """For each view. What a narrow view leaves of its share goes to the wider ones."""
    room = MOST_CELLS // len(groups)
    for place, width in enumerate(sorted(widths)):
        if width > (share := room // (len(widths) - place)):
            return min(share, MOST_FEATURES)
        room -= width
    return MOST_FEATURES


def _mutations(results: Results) -> Iterator[dict[str, Any]]:
    if results.has("mutation_tests"):
        rows = results.table("mutation_tests")
        rows = rows.assign(percent=100 * rows["observed"] / rows["patients"])
        headings = {"patients": "Sequenced", "observed": "Mutated", "percent": "%", "fdr": "FDR"}
        yield _sheet(results, rows, "gene", headings) | {
            "title": "Mutations",
            "note": "The FDR is of each group against the rest.",
            "axis": "Mutated (%)",
            "drawn": [2],
        }


def _gene_sets(results: Results) -> Iterator[dict[str, Any]]:
    for table, title in _SET_TESTS.items():
        if results.has(table):
            headings = {"size": "Genes", "nes": "NES", "fdr": "FDR"}
            yield _sheet(results, results.table(table), "gene_set", headings) | {
                "title": title,
                "note": "Each group against the rest; descriptive. An FDR of 0 means that no "
                "permutation was as extreme.",
                "axis": "Normalised enrichment score (NES)",
                "drawn": [1],
            }


def _sheet(
    results: Results, rows: pd.DataFrame, by: str, headings: dict[str, str]
) -> dict[str, Any]:
    names = sorted(set(rows[by]))
    grid = rows.set_index([by, "subtype"]).reindex(
        pd.MultiIndex.from_product([names, results.groups])
    )
    columns = [
        _short(grid[column].to_numpy(float, na_value=np.nan), 2 if column == "fdr" else 3)
        for column in headings
    ]
    return {"names": names, "headings": list(headings.values()), "columns": columns}


def _short(values: np.ndarray, digits: int) -> list[float | None]:
    """To so many significant digits, or to the unit if that is finer."""
    return [
        None
        if not isfinite(v)
        else round(v)
        if v % 1 == 0 or abs(v) >= 100
        else float(f"{v:.{digits}g}")
        for v in values.tolist()
    ]
