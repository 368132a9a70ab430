"""A cohort's YAML: where its files are and how to read them."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from subtype_assets.specs.base import Spec, listed
from subtype_assets.specs.cohort_blocks import (
    FFPE_COLUMNS,
    RESERVED_NAMES,
    TYPE_COLUMNS,
    Endpoint,
    Group,
    Layout,
    Mutations,
    Name,
    OrPath,
    PatientTable,
    Table,
    Treatment,
    Value,
    ViewSpec,
    from_cuts,
)


class Part(NamedTuple):
    """All that one of a cohort's tables depends on: paths as written, and settings."""

    paths: tuple[str, ...]
    settings: dict[str, Any]


class CohortSpec(Spec):
    """Patients measured together, and the files that describe them."""

    views: dict[Name, ViewSpec] = Field(default={})
    clinical: Annotated[list[Annotated[PatientTable, OrPath]], BeforeValidator(listed)] = Field(
        default=[]
    )
    samples: Annotated[Table, OrPath] | None = None
    rename: dict[str, str] = Field(default={}, description="The file's name, then the new one.")
    recode: dict[str, dict[Value, Value | None]] = Field(default={})
    group: dict[str, Annotated[Group, BeforeValidator(from_cuts)]] = Field(default={})
    endpoints: dict[Name, Endpoint] = Field(default={})
    mutations: Annotated[Mutations, OrPath] | None = None
    treatment: Treatment | None = None
    batch: str | None = Field(default=None, description="Cohorts measured together share one.")
    id_space: str | None = Field(
        default=None, description="The same id is one person only within one."
    )
    refresh: str | None = Field(default=None, description="A cron schedule, such as 0 3 * * 1.")
    source: str | None = Field(
        default=None, description="Where to download from: gdc:TCGA-LUAD, a URL."
    )

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not self.views and not self.source:
            raise ValueError('the key "views" is required')
        names = [name.lower() for name in (*self.views, *RESERVED_NAMES)]
        for name, view in self.views.items():
            if names.count(name.lower()) > 1:
                raise ValueError(f'the name "{name}" is taken. Give the view another')
            if problem := self.outcome_among(name, view.columns):
                raise ValueError(problem)
        needs_clinical = self.treatment or any(not e.path for e in self.endpoints.values())
        if needs_clinical and not self.clinical and not self.source:
            raise ValueError("`endpoints` and `treatment` name clinical columns. Add `clinical`")
        if self.refresh and not _is_cron(self.refresh):
            raise ValueError('`refresh` takes five cron fields, such as "0 3 * * 1"')
        return self

    def outcome_columns(self) -> list[str]:
        """Columns that tell what became of a patient, and groups made of them; after renaming."""
        names = [name for e in self.endpoints.values() for name in (e.time, e.status)]
        if self.treatment:
            names += filter(None, (self.treatment.response, self.treatment.duration))
        return self._with_groups(names)

    def treatment_columns(self) -> list[str]:
        """The arm's column, and groups made of it; after renaming."""
        return self._with_groups([self.treatment.arm] if self.treatment else [])

    def outcome_among(self, view: str, features: Iterable[str]) -> str | None:
        """Why a view with these features is refused, if it is."""
        barred = {name.lower() for name in self.outcome_columns() + self.treatment_columns()}
        for feature in features:
            if feature.lower() in barred:
                return (
                    f'the view "{view}" holds "{feature}", an endpoint or treatment column, which '
                    "must not shape subtypes. List only baseline features under `columns`"
                )
        return None

    def endpoint_table(self, name: str) -> PatientTable | None:
        """An endpoint's own table, or None if it reads the joined clinical data."""
        endpoint = self.endpoints[name]
        own = endpoint.model_dump(include={"path", *Layout.model_fields}, exclude_none=True)
        if not own:
            return None
        if not endpoint.path:
            own = self.clinical[0].model_dump(include={"path", "id", "sheet", "decimal"}) | own
        return PatientTable(**own)

    def parts(self) -> dict[str, Part]:
        """What each table depends on, so that an edit rebuilds only the tables it affects."""
        # Without a samples file, the clinical tables say whose each sample is.
        roster: list[Table] = [self.samples] if self.samples else [*self.clinical]
        ids: dict[str, Any] = {
            "roster": [_dump(table) for table in roster],
            "has_samples": bool(self.samples),
        }
        ids["sample_types"] = self._edits([*TYPE_COLUMNS, *FFPE_COLUMNS])
        clinical = ids | {"tables": [_dump(table) for table in self.clinical]}
        control = self.treatment and [self.treatment.arm, self.treatment.control]
        spelling = {"named": self.named_columns(), "control": control}
        parts = {
            "samples": _part(roster, ids | (self._edits(None) if self.samples else {})),
            "clinical": _part(roster + self.clinical, clinical | self._edits(None) | spelling),
        }
        parts |= {name: self._view_part(view) for name, view in self.views.items()}
        if self.endpoints:
            own = [table for name in self.endpoints if (table := self.endpoint_table(name))]
            settings: dict[str, Any] = {
                "endpoints": {name: _dump(e) for name, e in self.endpoints.items()}
            }
            settings |= clinical | self._edits(self.outcome_columns())
            parts["endpoints"] = _part(roster + self.clinical + own, settings)
        if self.mutations:
            listed = [Table(path=self.mutations.sequenced)] if self.mutations.sequenced else []
            settings = ids | _dump(self.mutations)
            parts["mutations"] = _part([*roster, self.mutations, *listed], settings)
        return parts

    def named_columns(self) -> list[str]:
        """Columns that take this file's spelling in the clinical table, whatever their case."""
        strata = self.treatment.strata if self.treatment else []
        return sorted({*self.outcome_columns(), *self.treatment_columns(), *strata})

    def _view_part(self, view: ViewSpec) -> Part:
        settings = _dump(view)
        if view.is_table:
            settings |= self._edits(view.columns or None)
        shared = [t.path for t in self.clinical] + [e.path for e in self.endpoints.values()]
        if not view.columns and view.path in shared:
            settings["barred"] = self.outcome_columns() + self.treatment_columns()
        return _part([view, *([view.genes] if view.genes else [])], settings)

    def _with_groups(self, names: list[str]) -> list[str]:
        lower = {name.lower() for name in names}
        made = [name for name, g in self.group.items() if (g.column or name).lower() in lower]
        return sorted({*names, *made})

    def _edits(self, columns: list[str] | None) -> dict[str, Any]:
        """The renames, recodes and groups that bear on some columns, or on any."""
        wanted = {name.lower() for name in columns or ()}
        wanted |= {
            g.column.lower() for n, g in self.group.items() if g.column and n.lower() in wanted
        }

        def bears(*names: str) -> bool:
            return columns is None or any(name.lower() in wanted for name in names)

        return {
            "rename": {old: new for old, new in self.rename.items() if bears(old, new)},
            "recode": {name: codes for name, codes in self.recode.items() if bears(name)},
            "group": {name: _dump(group) for name, group in self.group.items() if bears(name)},
        }


def _is_cron(text: str) -> bool:
    """Five fields whose numbers are in range, or a name such as @daily."""
    fields, highest = text.split(), (59, 23, 31, 12, 7)
    if len(fields) != len(highest):
        return text.strip() in ("@hourly", "@daily", "@weekly", "@monthly", "@yearly")
    numbers = [map(int, re.findall(r"(?<![/\d])\d+", field)) for field in fields]
    return all(n <= most for field, most in zip(numbers, highest, strict=True) for n in field)


def _dump(spec: Spec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)


def _part(tables: Iterable[Table], settings: dict[str, Any]) -> Part:
    return Part(tuple(dict.fromkeys(table.path for table in tables)), settings)
