"""A cohort's YAML: where its files are and how to read them."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from subtype_assets.specs.base import Spec, listed
from subtype_assets.specs.cohort_blocks import (
    RESERVED_NAMES,
    Endpoint,
    Group,
    Mutations,
    Name,
    OrPath,
    PatientTable,
    QualityOfLife,
    TableLayout,
    TableSpec,
    Treatment,
    Value,
    ViewSpec,
    from_cuts,
)

_CRON_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat"
_EDITS = ("rename", "recode", "group")


class Part(NamedTuple):
    """The paths, as written, and the keys of the cohort's file that one step is given."""

    paths: tuple[str, ...]
    settings: dict[str, Any]


class CohortSpec(Spec):
    """Patients measured together, and the files that describe them."""

    views: dict[Name, ViewSpec] = Field(default={})
    clinical: Annotated[list[Annotated[PatientTable, OrPath]], BeforeValidator(listed)] = Field(
        default=[]
    )
    samples: Annotated[TableSpec, OrPath] | None = None
    sample_type: str | None = Field(
        default=None, description="The column that tells tumours from normal tissue, or none."
    )
    rename: dict[str, str] = Field(default={}, description="The file's name, then the new one.")
    recode: dict[str, dict[Value, Value | None]] = Field(default={})
    group: dict[str, Annotated[Group, BeforeValidator(from_cuts)]] = Field(default={})
    endpoints: dict[Name, Endpoint] = Field(default={})
    mutations: Annotated[Mutations, OrPath] | None = None
    treatment: Treatment | None = None
    quality_of_life: QualityOfLife | None = None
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
        if self.quality_of_life and not self.treatment:
            raise ValueError("`quality_of_life` is analysed by arm. Add `treatment`")
        if self.refresh and not _is_cron(self.refresh):
            raise ValueError('`refresh` takes five cron fields, such as "0 3 * * 1"')
        return self

    def outcome_columns(self) -> list[str]:
        """Columns that tell what became of a patient, and groups made of them; after renaming."""
        names = [name for e in self.endpoints.values() for name in (*e.times, e.status)]
        if self.treatment:
            names += filter(None, (self.treatment.response, self.treatment.duration))
        return self._with_groups(names)

    def treatment_columns(self) -> list[str]:
        """The arm's column, and groups made of it; after renaming."""
        return self._with_groups([self.treatment.arm] if self.treatment else [])

    def outcome_among(self, view: str, features: Iterable[str]) -> str | None:
        """Why a view with these features is refused, if it is."""
        barred = {name.lower() for name in self.outcome_columns() + self.treatment_columns()}
        if not self.views[view].is_table:
            barred.discard("bcor")  # Best confirmed overall response, and also a gene.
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
        own = endpoint.model_dump(include={"path", *TableLayout.model_fields}, exclude_none=True)
        if not own:
            return None
        if not endpoint.path:
            own = self.clinical[0].model_dump(include={"path", "id", "sheet", "decimal"}) | own
        return PatientTable(**own)

    def parts(self, knows_patients: bool = False) -> dict[str, Part]:
        """All that each table's step is given. `knows_patients` adds the sample map to views."""
        whole = _dump(self)
        # Without a samples file, the clinical tables say whose each sample is.
        sample_map = ["samples", "sample_type", *([] if self.samples else ["clinical"]), *_EDITS]
        patients = [*sample_map, "clinical"]

        def part(keys: list[str], *tables: TableSpec | None) -> Part:
            listed = [*tables, *(self.sample_map_tables() if "samples" in keys else [])]
            settings = {key: whole.get(key, type(self).model_fields[key].default) for key in keys}
            return Part(tuple(dict.fromkeys(table.path for table in listed if table)), settings)

        parts = {}
        for name, view in self.views.items():
            keys = ["endpoints", "treatment", *(_EDITS if view.is_table else ["group"])]
            parts[name] = part(keys + (sample_map if knows_patients else []), view, view.genes)
            parts[name].settings["views"] = {name: whole["views"][name]}
        chosen = self.population_tables()
        parts["samples"] = part([*(patients if chosen else sample_map), "views"], *chosen)
        parts["clinical"] = part([*patients, "views", "endpoints", "treatment"], *self.clinical)
        if self.endpoints:
            own = map(self.endpoint_table, self.endpoints)
            parts["endpoints"] = part([*patients, "endpoints"], *self.clinical, *own)
        if calls := self.mutations:
            sequenced = TableSpec(path=calls.sequenced) if calls.sequenced else None
            parts["mutations"] = part([*sample_map, "mutations"], calls, sequenced)
        if self.quality_of_life:
            parts["qol_scores"] = part([*sample_map, "quality_of_life"], self.quality_of_life)
        return parts

    def population_tables(self) -> list[PatientTable]:
        """Those whose `rows` may choose the patients: the first, and any by a flag like ITTFL."""
        return [
            table
            for place, table in enumerate(self.clinical)
            if table.rows and (not place or re.search(r"(?i)\b\w+FL\b", table.rows))
        ]

    def sample_map_tables(self) -> list[TableSpec]:
        return [self.samples] if self.samples else [*self.clinical]

    def named_columns(self) -> list[str]:
        """Columns that take this file's spelling in the clinical table, whatever their case."""
        strata = self.treatment.strata if self.treatment else []
        return sorted({*self.outcome_columns(), *self.treatment_columns(), *strata})

    def _with_groups(self, names: list[str]) -> list[str]:
        lower = {name.lower() for name in names}
        made = [name for name, g in self.group.items() if (g.column or name).lower() in lower]
        return sorted({*names, *made})


class Excerpt(CohortSpec):
    """Some keys of a cohort's file. Reading any other is an error, and never gives its default."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        return self

    def __getattribute__(self, name: str) -> Any:
        if name in _KEYS and name not in self.model_fields_set:
            raise LookupError(f"the step reads `{name}`, which is not among its settings")
        return super().__getattribute__(name)


_KEYS = frozenset(CohortSpec.model_fields)


def _is_cron(text: str) -> bool:
    """Five fields whose numbers are in range, or a name such as @daily."""
    fields, highest = text.split(), (59, 23, 31, 12, 7)
    if len(fields) != len(highest):
        return text.strip() in ("@hourly", "@daily", "@weekly", "@monthly", "@yearly")
    if re.search("[^-0-9*,/#?l ]", re.sub(_CRON_NAMES, "", " ".join(fields).lower())):
        return False
    numbers = [map(int, re.findall(r"(?<![/\d])\d+", field)) for field in fields]
    return all(n <= most for field, most in zip(numbers, highest, strict=True) for n in field)


def _dump(spec: Spec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)
