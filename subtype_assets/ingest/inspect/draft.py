"""The choices that a user can make for `subtype add`, and the YAML that is being worked out."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, get_args

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.dates import Order
from subtype_assets.ingest.files import Locate
from subtype_assets.ingest.views import ViewData
from subtype_assets.specs.base import validate
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import Orientation, Scale, Unit

Several = tuple[str, ...]

_CHOICES = {
    "scale": get_args(Scale),
    "unit": get_args(Unit),
    "orientation": get_args(Orientation),
    "dates": get_args(Order),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class Options:
    """Each field is the command-line option of the same name. One value stands for a tuple of one.

    A value of `unit`, `event`, `censored`, `competing`, `responder` or `entry` may start with
    `ENDPOINT=`, one of `scale` with `FILE=`, and one of `missing` with `FILE=` or `COLUMN=`. It
    then holds for that alone.
    """

    scale: Several = ()
    unit: Several = ()
    event: Several = ()
    censored: Several = ()
    competing: Several = ()
    responder: Several = ()
    entry: Several = ()
    endpoint: Several = ()
    columns: Several = ()
    missing: Several = ()
    ignore: Several = ()
    tumour: Several = ()
    silent: Several = ()
    non_silent: Several = ()
    orientation: str | None = None
    id: str | None = None
    dates: str | None = None
    sample_type: str | None = None
    arm: str | None = None
    control: str | None = None
    rows: str | None = None
    layer: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for option in fields(self):
            if (given := getattr(self, option.name)) is not None:
                values = tuple(map(str, given if isinstance(given, list | tuple) else [given]))
                object.__setattr__(
                    self, option.name, values if option.default == () else values[-1]
                )
                for value in (v.rpartition("=")[2] for v in values if option.name in _CHOICES):
                    if value not in (allowed := _CHOICES[option.name]):
                        advice = suggest(value, allowed)
                        raise InputError(f'--{option.name} cannot be "{value}". {advice}')
        if any(text.isdecimal() and int(text) for text in self.missing):
            raise InputError("That number may be a true value elsewhere: --missing COLUMN=NUMBER.")

    def given(self, *names: str) -> dict[str, Any]:
        found = {name: value for name in names if (value := getattr(self, name))}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in found.items()}

    def aimed(self, option: str, target: str) -> list[str]:
        """The values given as TARGET=VALUE."""
        start = f"{target.lower()}="
        return [v[len(start) :] for v in getattr(self, option) if v.lower().startswith(start)]

    def bare(self, option: str, targets: Collection[str]) -> list[str]:
        """The values that are aimed at none of these."""
        starts = tuple(f"{target.lower()}=" for target in targets)
        return [value for value in getattr(self, option) if not value.lower().startswith(starts)]

    def scale_of(self, path: str) -> str | None:
        pairs = [value.rpartition("=") for value in self.scale]
        own = [scale for file, _, scale in pairs if file and path.endswith(file)]
        return next(reversed(own or [scale for file, _, scale in pairs if not file]), None)


@dataclass
class Draft:
    """`tables` pairs each clinical table's settings with its cells; `ids` holds all their ids."""

    options: Options
    locate: Locate
    cohort: dict[str, Any] = field(default_factory=lambda: {"views": {}})
    said: list[str] = field(default_factory=list)
    tables: list[tuple[dict[str, Any], pd.DataFrame]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    matrices: dict[str, ViewData] = field(default_factory=dict)

    @property
    def spec(self) -> CohortSpec:
        return validate(CohortSpec, self.cohort, "The cohort")

    def set_once(self, key: str, settings: dict[str, Any], what: str) -> None:
        if key in self.cohort:
            raise InputError(
                f"{settings['path']} is a second file of {key}. Join them, or give only one."
            )
        self.cohort[key] = settings
        self.said.append(f"{settings['path']}: {what}.")

    def add_view(self, name: str, settings: dict[str, Any], what: str) -> str:
        views, stem, number = self.cohort["views"], name, 1
        while name in views:
            number += 1
            name = f"{stem}_{number}"
        views[name] = settings
        self.said.append(f'{settings["path"]}: the view "{name}", {what}.')
        return name

    def recode(self, column: str, old: str, new: str | None) -> None:
        self.cohort.setdefault("recode", {}).setdefault(column, {})[old] = new
