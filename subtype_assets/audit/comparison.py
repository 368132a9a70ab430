"""Whether a rebuilt artefact is the one that was released."""

import base64
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.removals import SCREEN
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Stored

RELATIVE, ABSOLUTE = 1e-4, 1e-6

Likeness = Literal["identical", "equal", "different"]

_ORDER: list[Likeness] = ["identical", "equal", "different"]
_DIGEST = re.compile("[0-9a-f]{12,64}")


@dataclass(frozen=True)
class Compared:
    """`tables` are those that earned the verdict, unless it is "identical"."""

    asset: str
    verdict: Likeness
    tables: list[str]


@dataclass(frozen=True)
class Side:
    lineage: Lineage
    objects: Objects


def compare(released: Side, rebuilt: Side) -> list[Compared]:
    """Subtype names, version numbers, figures and lists of changes depend on a lake's history."""
    old_names, new_names = (side.lineage.study.summary["names"] for side in (released, rebuilt))
    names = {name: old_names.get(group, "?") for group, name in new_names.items()}
    compared, above = [], released.lineage.parent
    if above and rebuilt.lineage.parent:
        parents = Side(above, released.objects), Side(rebuilt.lineage.parent, rebuilt.objects)
        compared = compare(*parents)
    for key, old in released.lineage.artefacts.items():
        if above and key in above.artefacts:
            continue
        is_named = key == released.lineage.study.head
        is_version = key.startswith("cohorts/") and key.endswith(("/version", f"/{SCREEN}"))
        if is_version or (old is released.lineage.study.report and not is_named):
            continue
        new = rebuilt.lineage.artefacts.get(rebuilt.lineage.study.head if is_named else key)
        verdicts: dict[str, Likeness] = {}
        for name, table in old.tables.items():
            if table.is_content and (table.groups or not is_named):
                copy = new.tables.get(name) if new else None
                pair = (released.objects, table), (rebuilt.objects, copy)
                verdicts[name] = _tables(*pair, names if is_named else {})
        worst = max(verdicts.values(), key=_ORDER.index, default=_ORDER[0])
        at_fault = [name for name, verdict in verdicts.items() if verdict == worst != "identical"]
        compared.append(Compared(key, worst, at_fault))
    return compared


def _tables(
    released: tuple[Objects, Stored], rebuilt: tuple[Objects, Stored | None], names: dict[str, str]
) -> Likeness:
    (old_objects, old), (new_objects, new) = released, rebuilt
    if not new or (old.rows, old.columns) != (new.rows, new.columns):
        return "different"
    if old.hash == new.hash and all(name == former for name, former in names.items()):
        return "identical"
    left, right = old_objects.frame(old.hash), new_objects.frame(new.hash)
    for column in old.groups if names else []:
        pattern = rf"\b({'|'.join(map(re.escape, names))})\b"
        right[column] = right[column].str.replace(pattern, lambda f: names[f[0]], regex=True)
    if old.is_matrix:
        values = old_objects.matrix(old.hash).values, new_objects.matrix(new.hash).values
        return "equal" if left.equals(right) and all(map(_is_close, *values)) else "different"
    if names and left.equals(right):
        return "identical"
    is_equal = all(_is_same_column(left[c], right[c], c in old.ids + old.groups) for c in left)
    return "equal" if is_equal else "different"


def _is_close(old: Any, new: Any) -> bool:
    return np.shape(old) == np.shape(new) and np.allclose(new, old, RELATIVE, ABSOLUTE, True)


def _is_same_column(old: pd.Series, new: pd.Series, is_exact: bool) -> bool:
    if old.dtype.kind == "f" and new.dtype.kind == "f":
        return _is_close(old.to_numpy(), new.to_numpy())
    return old.equals(new) or (not is_exact and all(map(_is_same, old, new)))


def _is_same(old: Any, new: Any) -> bool:
    """For learned state as JSON, too. A digest of numbers cannot be close, so any two pass."""
    if type(old) is not type(new):
        return False
    if isinstance(old, float):
        return _is_close(old, new)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_is_same, old, new))
    if isinstance(old, dict):
        if old.get("kind") == new.get("kind") == "array" and old["dtype"][1] == "f":
            return _is_close(_array(old), _array(new))
        return old.keys() == new.keys() and all(_is_same(old[key], new[key]) for key in old)
    if isinstance(old, str) and old != new:
        if old.startswith('{"') and new.startswith('{"'):
            return _is_same(json.loads(old), json.loads(new))
        return bool(_DIGEST.fullmatch(old) and _DIGEST.fullmatch(new))
    return old == new


def _array(state: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(base64.b64decode(state["base64"]), state["dtype"]).reshape(state["shape"])
