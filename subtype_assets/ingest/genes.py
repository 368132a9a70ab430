"""Finding the same gene under Ensembl ids, Entrez ids, symbols and aliases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import each
from subtype_assets.ingest.features import describe_names
from subtype_assets.ingest.nomenclature import are_genes, fold, keys_of, other_names

FeatureNames: TypeAlias = pd.DataFrame | Sequence[str]
Dictionary: TypeAlias = pd.DataFrame | Sequence[pd.DataFrame] | None

OTHER_NAMES = "other_names"

_IDS = ("ensembl", "entrez", "symbol")


def match_features(
    wanted: FeatureNames, offered: FeatureNames, dictionary: Dictionary = None
) -> np.ndarray:
    """For each wanted feature, its row in `offered`, or -1. No row is given twice.

    Either side is a features table or a list of names. Names are tried first, then Ensembl ids,
    Entrez ids and symbols, then a name that differs only in case or by R's make.names, and last a
    human gene's other names. Those are the installed ones, unless `wanted` has `OTHER_NAMES`.

    Parameters
    ----------
    dictionary
        Other features tables, which supply the ids that one side lacks.
    """
    left, right = _completed(wanted, dictionary), _completed(offered, dictionary)
    found = np.full(len(left), -1)
    is_free = np.ones(len(right), dtype=bool)
    attempts: list[tuple[str, Callable[[str], str] | None]] = [
        ("feature", None), ("ensembl", None), ("entrez", None), ("symbol", None),
        ("symbol", fold), ("feature", fold),
    ]  # fmt: skip
    for column, loosen in attempts:
        if (found >= 0).all() or not is_free.any():
            return found
        seekers = _owners(left, column, found < 0, loosen)
        owners = _owners(right, column, is_free, loosen)
        pairs = [(row, owners[key]) for key, row in seekers.items() if key in owners]
        rows, matches = np.array(pairs, dtype=int).reshape(-1, 2).T
        found[rows], is_free[matches] = matches, False
    return _with_other_names(left, right, found, is_free)


def find_genes(names: Sequence[str], features: pd.DataFrame) -> np.ndarray:
    """As `match_features`, for names from many lists: a gene may be there under two of them."""
    found = match_features(names, features)
    if (left := np.flatnonzero(found < 0)).size:
        found[left] = match_features([names[at] for at in left.tolist()], features)
    return found


def _with_other_names(
    wanted: pd.DataFrame, offered: pd.DataFrame, found: np.ndarray, is_free: np.ndarray
) -> np.ndarray:
    """A present name goes before an alias. Where two features have equal claims, neither wins."""
    if (found >= 0).all() or not is_free.any():
        return found
    if not any(keys := keys_of(offered)):
        return found
    if OTHER_NAMES in wanted:
        known = wanted[OTHER_NAMES].tolist()
    elif any(own := keys_of(wanted)) and (are_genes(keys) or are_genes(own)):
        known = other_names(own)
    else:
        return found
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    for at in np.flatnonzero(found < 0):
        claims = ([r for n in names.split() for r in rows[n]] for names in known[at].split(";"))
        best = next(filter(None, claims), [])
        if len(best) == 1 and is_free[best[0]]:
            found[at], is_free[best[0]] = best[0], False
    return found


def require_overlap(
    wanted: FeatureNames,
    offered: FeatureNames,
    found: np.ndarray,
    wanted_name: str,
    offered_name: str,
) -> None:
    """Stop, with examples from both sides, if `match_features` found nothing."""
    if (found < 0).all():
        left, right = (", ".join(as_table(side)["feature"][:3]) for side in (wanted, offered))
        raise InputError(
            f"{offered_name} has 0 of the {len(found):,} features of {wanted_name}. It has names "
            f"such as {right}, where {left} are needed. Unless both are human genes, give the view "
            "a `genes` table that holds both kinds of id."
        )


def align_values(wanted: FeatureNames, offered: FeatureNames, values: np.ndarray) -> np.ndarray:
    return aligner(wanted, offered)(values)


def aligner(
    wanted: FeatureNames, offered: FeatureNames, dictionary: Dictionary = None
) -> Callable[[np.ndarray], np.ndarray]:
    """Gives values the wanted features as their columns, with NaN for those not offered.

    An indicator `column=level` is 0, not missing, where the column is there without that level.
    """
    found = match_features(wanted, offered, dictionary)
    variables = {
        name.partition("=")[0].lower(): n
        for n, name in enumerate(as_table(offered)["feature"].tolist())
        if "=" in name
    }
    names, absent, siblings = as_table(wanted)["feature"].tolist(), np.flatnonzero(found < 0), {}
    for n in absent:
        variable, equals, _ = names[n].partition("=")
        if equals and variable.lower() in variables:
            siblings[n] = variables[variable.lower()]

    def align(values: np.ndarray) -> np.ndarray:
        aligned = values.take(found, axis=1)
        aligned[:, absent] = np.nan
        aligned[:, list(siblings)] = values[:, list(siblings.values())] * 0
        return aligned

    return align


def display_names(features: pd.DataFrame) -> list[str]:
    """A unique name for each feature: its symbol where it has one, and else its id.

    Where features share a symbol, a protein-coding gene keeps it, then the first id in sort order.
    """
    ids = features["feature"].tolist()
    names, taken = list(ids), set(ids)
    for symbol, row in _owners(features, "symbol", np.ones(len(ids), dtype=bool), None).items():
        if symbol not in taken:
            names[row] = symbol
    return names


def as_table(features: FeatureNames) -> pd.DataFrame:
    return features if isinstance(features, pd.DataFrame) else describe_names(list(features))


def _owners(
    table: pd.DataFrame, column: str, is_open: np.ndarray, loosen: Callable[[str], str] | None
) -> dict[str, Any]:
    """The row that stands for each value of a column. A loose value must have only one."""
    rows = np.flatnonzero(is_open & table[column].notna().to_numpy())
    keys = table[column].to_numpy(object)[rows]
    if loosen:
        keys = each(keys, loosen)
        counts = Counter(keys)
        return {key: row for key, row in zip(keys, rows, strict=True) if counts[key] == 1}
    owners = dict(zip(keys.tolist(), rows.tolist(), strict=True))
    if len(owners) < len(rows):
        is_other = table["biotype"].to_numpy(object, na_value="")[rows] != "protein_coding"
        order = np.lexsort((table["feature"].to_numpy(str)[rows], is_other))[::-1]
        owners = dict(zip(keys[order], rows[order], strict=True))
    return owners


def _completed(features: FeatureNames, dictionary: Dictionary) -> pd.DataFrame:
    """A features table with the ids that it lacks looked up by those that it has."""
    table = as_table(features).reset_index(drop=True)
    known = [dictionary] if isinstance(dictionary, pd.DataFrame) else list(dictionary or ())
    if not known:
        return table
    entries = pd.concat(known, ignore_index=True)
    for target in _IDS:
        for key in _IDS:
            if key != target and (table[target].isna() & table[key].notna()).any():
                owners = _owners(entries, key, entries[target].notna().to_numpy(), None)
                targets = entries[target].to_numpy(object)
                looked_up = table[key].map({name: targets[row] for name, row in owners.items()})
                table[target] = table[target].fillna(looked_up.astype("string"))
    return table
