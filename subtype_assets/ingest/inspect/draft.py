"""The choices that a user can make for `subtype add`, and the YAML that is being worked out."""

from dataclasses import dataclass, field
from typing import Any, get_args

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.specs.cohort_blocks import Orientation, Scale, Unit


@dataclass(frozen=True)
class Options:
    """Each field is the command-line option of the same name.

    Attributes
    ----------
    columns
        The columns of a table that become features.
    event
        The value of a status column that means an event.
    endpoint
        Endpoints that names do not reveal, each as `NAME=TIME,STATUS`.
    rows
        A SQL condition that leaves one row for each patient.
    """

    scale: str | None = None
    unit: str | None = None
    orientation: str | None = None
    id: str | None = None
    columns: tuple[str, ...] = ()
    event: str | None = None
    endpoint: tuple[str, ...] = ()
    arm: str | None = None
    control: str | None = None
    rows: str | None = None
    layer: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        choices = {"scale": get_args(Scale), "unit": get_args(Unit), "decimal": (".", ",")}
        for name, allowed in (choices | {"orientation": get_args(Orientation)}).items():
            if (value := getattr(self, name)) and value not in allowed:
                raise InputError(f'--{name} cannot be "{value}". {suggest(value, allowed)}')

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name))}


@dataclass
class Draft:
    """`tables` pairs each clinical table's settings with its cells; `ids` holds all their ids."""

    options: Options
    cohort: dict[str, Any] = field(default_factory=lambda: {"views": {}})
    said: list[str] = field(default_factory=list)
    tables: list[tuple[dict[str, Any], pd.DataFrame]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)

    def set_once(self, key: str, settings: dict[str, Any], what: str) -> None:
        if key in self.cohort:
            raise InputError(
                f"{settings['path']} is a second file of {key}. Join them, or give only one."
            )
        self.cohort[key] = settings
        self.said.append(f"{settings['path']}: {what}.")

    def add_view(self, name: str, settings: dict[str, Any], what: str) -> None:
        views, stem, number = self.cohort["views"], name, 1
        while name in views:
            number += 1
            name = f"{stem}_{number}"
        views[name] = settings
        self.said.append(f'{settings["path"]}: the view "{name}", {what}.')
