"""A cohort's YAML: where its files are and how to read them."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from subtype_assets.specs.base import NAME_PATTERN, Spec

Scale = Literal["counts", "tpm", "log2", "beta", "numeric", "binary", "mixed", "qlq_items"]
Orientation = Literal["features_in_rows", "samples_in_rows"]
Unit = Literal["days", "months", "years"]

RESERVED_NAMES = ("samples", "clinical", "endpoints", "mutations", "version")


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [] if given is None else [given]


def _worded(given: Any) -> Any:
    """YAML reads a bare yes or no as a boolean, where the user meant a cell's text."""
    return ("yes" if given else "no") if isinstance(given, bool) else given


def _from_path(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


def _from_cuts(given: Any) -> Any:
    if isinstance(given, dict | Group):
        return given
    return {"to": given} if isinstance(given, str) else {"at": given}


Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Value = Annotated[str, BeforeValidator(_worded)]
Values = Annotated[list[Value], BeforeValidator(_listed)]
OrPath = BeforeValidator(_from_path)


class Layout(Spec):
    """How to read a table. `id` and `rows` use the file's own column names."""

    id: str | None = Field(default=None, description="The column of ids. Default: the first.")
    rows: str | None = Field(default=None, description="A SQL condition that selects rows.")
    sheet: str | None = Field(default=None, description="The sheet of an Excel workbook.")
    decimal: Literal[".", ","] | None = Field(default=None, description="Settles what 1,234 means.")


class Table(Layout):
    """A file, folder or archive."""

    path: str = Field(min_length=1, description="Relative to this file; ${VARIABLES} expand.")


class GeneTable(Table):
    """Annotation of a view's features: ids, symbols, biotype, length."""

    symbol: str | None = Field(
        default=None, description="The column of symbols, if there are several."
    )


class PatientTable(Table):
    """Measurements of patients: wide, long, or with a row for each visit."""

    columns: Values = Field(
        default=[], description="The columns to keep, after renaming. Default: all."
    )
    parameter: str | None = Field(
        default=None, description="Long form: the column that names a measure."
    )
    value: str | None = Field(
        default=None, description="Long form: the column that holds its value."
    )
    visit: str | None = Field(
        default=None, description="Keep each patient's lowest visit in this column."
    )
    by_visit: str | None = Field(
        default=None, description="Keep every visit in this column: fev1 gives fev1_1 and fev1_2."
    )

    @model_validator(mode="after")
    def _check_long_form(self) -> Self:
        if (self.parameter is None) != (self.value is None):
            raise ValueError("a table in long form needs both `parameter` and `value`")
        if self.visit and self.by_visit:
            raise ValueError("give `visit` for the first visit or `by_visit` for all, not both")
        return self


class ViewSpec(PatientTable):
    """One kind of measurement."""

    scale: Scale
    genes: Annotated[GeneTable, OrPath] | None = None
    orientation: Orientation | None = None
    layer: str | None = Field(
        default=None, description="An AnnData layer, a STAR column or a cBioPortal profile."
    )
    modality: str | None = Field(default=None, description="The modality of a MuData file.")

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.scale == "mixed" and not self.columns:
            raise ValueError("a mixed view needs `columns`: only those become features")
        return self

    @property
    def is_table(self) -> bool:
        """Whether its features are variables, to which rename, recode and group apply."""
        is_selected = self.columns or self.parameter or self.visit or self.by_visit or self.rows
        is_variables = bool(is_selected) or self.scale == "qlq_items"
        return is_variables and self.orientation != "features_in_rows"


class Endpoint(Layout):
    """Time to an event, from the clinical data or from a table of its own."""

    path: str | None = None
    time: str
    unit: Unit
    event: str | None = Field(default=None, description="A column in which 1 is an event.")
    censored: str | None = Field(
        default=None, description="A column in which 0 is an event, as CNSR."
    )
    event_value: Values = Field(default=[], description="The values of `event` that mean an event.")

    @model_validator(mode="after")
    def _check_status(self) -> Self:
        if (self.event is None) == (self.censored is None):
            raise ValueError("give one of `event` and `censored`")
        if self.event_value and self.censored:
            raise ValueError("`event_value` goes with `event`, not with `censored`")
        return self

    @property
    def status(self) -> str:
        return self.event or self.censored or ""


class Mutations(Table):
    """A MAF, or a folder or archive that holds some."""

    sequenced: str | None = Field(
        default=None, description="A list of the samples that were sequenced."
    )


class Treatment(Spec):
    """A trial's arms, and the columns from which clinical benefit is derived."""

    arm: str
    control: Value | None = Field(default=None, description="Leave it out for a single arm.")
    strata: Values = Field(default=[])
    randomised: bool = True
    response: str | None = Field(
        default=None, description="Best RECIST response: CR, PR, SD or PD."
    )
    duration: str | None = Field(default=None, description="How long the response lasted.")
    unit: Unit | None = Field(default=None, description="The unit of `duration`.")

    @model_validator(mode="after")
    def _check_duration(self) -> Self:
        if self.duration and not (self.unit and self.response):
            raise ValueError("`duration` needs `response` and `unit`")
        return self


class Group(Spec):
    """Numbers cut into ranges, or stages reduced to I-IV."""

    column: str | None = Field(
        default=None, description="The column to group. Default: the same name."
    )
    at: Annotated[list[float], BeforeValidator(_listed)] = Field(default=[])
    to: Literal["stage"] | None = None

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if bool(self.at) == bool(self.to):
            raise ValueError("give one of `at: 65` and `to: stage`")
        return self


class Part(NamedTuple):
    """All that one of a cohort's tables depends on: paths as written, and settings."""

    paths: tuple[str, ...]
    settings: dict[str, Any]


class CohortSpec(Spec):
    """Patients measured together, and the files that describe them."""

    views: dict[Name, ViewSpec] = Field(default={})
    clinical: Annotated[list[Annotated[PatientTable, OrPath]], BeforeValidator(_listed)] = Field(
        default=[]
    )
    samples: Annotated[Table, OrPath] | None = None
    rename: dict[str, str] = Field(default={}, description="The file's name, then the new one.")
    recode: dict[str, dict[Value, Value | None]] = Field(default={})
    group: dict[str, Annotated[Group, BeforeValidator(_from_cuts)]] = Field(default={})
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
        ids = {"roster": [_dump(table) for table in roster], "has_samples": bool(self.samples)}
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
