"""Letters for a study's clusters, carried over from its earlier commits."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.naming import carry_names
from subtype_assets.report.changes import under_new_names
from subtype_assets.steps.groups import is_placeholder, put_names
from subtype_assets.steps.loading import KEY
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest
from subtype_assets.store.tables import TEXT, Table, name_column


def choose_names(
    labels: pd.DataFrame, history: Sequence[Manifest], objects: Objects
) -> dict[str, str]:
    """A name for each placeholder. A partition seen before regains the names that it had."""
    labels = labels.dropna(subset="subtype")
    groups = sorted(labels["subtype"].unique())
    if not all(map(is_placeholder, groups)):
        return {group: group for group in groups}
    earlier = [manifest for manifest in reversed(history) if manifest.has_letters]
    used = {name for manifest in earlier for name in manifest.summary["names"].values()}
    current, previous = _by_patient(labels), None
    for old in _committed_labels(earlier, objects):
        if previous is not None and len(old) != len(labels):
            continue
        named = _by_patient(under_new_names(old, labels))
        if _is_same_partition(current, named):
            return carry_names(current, named, used)
        previous = previous or named
    return carry_names(current, previous or {}, used)


def _committed_labels(commits: list[Manifest], objects: Objects) -> Iterator[pd.DataFrame]:
    """Each distinct table of labels under its letters. A commit has it with them and without."""
    seen = set()
    for commit in commits:
        copies = (commit.own[key].tables.get("labels") for key in reversed(commit.in_order))
        kept = [copy.hash for copy in copies if copy and copy.hash not in objects.checksums.lost]
        if kept and kept[0] not in seen:
            seen.add(kept[0])
            labels = objects.frame(kept[0]).dropna(subset="subtype")
            yield labels.assign(subtype=put_names(labels["subtype"], commit.summary["names"]))


def _is_same_partition(one: dict, other: dict) -> bool:
    if one.keys() != other.keys():
        return False
    pairs = {(group, other[patient]) for patient, group in one.items()}
    return len(pairs) == len(set(one.values())) == len(set(other.values()))


def _by_patient(labels: pd.DataFrame) -> dict:
    return labels.set_index(KEY)["subtype"].to_dict()


def given_names(
    asked: Mapping[str, str], letters: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """What each letter is shown as, if any has a name; and a warning for each name that is dropped.

    A letter is never used again, so a name cannot pass to another group.
    """
    shown = {letter: asked.get(letter, letter) for letter in letters}
    if len(set(shown.values())) < len(shown):
        raise InputError("`names` would give two subtypes the same name. Give each its own.")
    warnings = [
        f'The name "{name}" is dropped, since no subtype is {letter}. A group that splits or '
        f"merges gets a new letter. Under `names`, use {', '.join(sorted(letters))}."
        for letter, name in asked.items()
        if letter not in letters
    ]
    return shown if asked else {}, warnings


def with_names(
    table: Table, frame: pd.DataFrame, names: Mapping[str, pd.Series]
) -> tuple[Table, pd.DataFrame]:
    """With a column of given names after each of those that `names` has one for."""
    columns = {}
    for column, kind in table.columns.items():
        columns[column] = kind
        if column in names:
            beside = name_column(column, ["subtype_name"] if "name" in table.columns else [])
            columns[beside], frame = TEXT.optional, frame.assign(**{beside: names[column]})
    return replace(table, columns=columns), frame
