"""The blocks of a cohort's YAML: tables, views, endpoints, treatment and groups."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from subtype_assets.specs.base import NAME_PATTERN, Spec, listed

Scale = Literal["counts", "tpm", "log2", "beta", "numeric", "binary", "mixed", "qlq_items"]
Orientation = Literal["features_in_rows", "samples_in_rows"]
Unit = Literal["days", "weeks", "months", "years"]

TYPE_COLUMNS = ("sample_type", "tissue_type", "sample_type.samples", "tissue_type.samples")
FFPE_COLUMNS = ("is_ffpe", "ffpe", "preservation_method")
RESERVED_NAMES = (
    "samples",
    "clinical",
    "endpoints",
    "mutations",
    "qol_scores",
    "version",
    "definition",
    "download",
    "removals",
)


def _worded(given: Any) -> Any:
    """YAML reads a bare yes or no as a boolean, where the user meant a cell's text."""
    return ("yes" if given else "no") if isinstance(given, bool) else given


def _from_path(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


def from_cuts(given: Any) -> Any:
    if isinstance(given, dict | Group):
        return given
    return {"to": given} if isinstance(given, str) else {"at": given}


Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Value = Annotated[str, BeforeValidator(_worded)]
Values = Annotated[list[Value], BeforeValidator(listed)]
OrPath = BeforeValidator(_from_path)


class TableLayout(Spec):
    """How to read a table. `id` and `rows` use the file's own column names."""

    id: str | None = Field(default=None, description="The column of ids. Default: the first.")
    rows: str | None = Field(default=None, description="A SQL condition that selects rows.")
    sheet: str | None = Field(default=None, description="The sheet of an Excel workbook.")
    decimal: Literal[".", ","] | None = Field(default=None, description="Settles what 1,234 means.")


class TableSpec(TableLayout):
    """A file, folder or archive."""

    path: str = Field(min_length=1, description="Relative to this file; ${VARIABLES} expand.")


class GeneTable(TableSpec):
    """Annotation of a view's features: ids, symbols, biotype, length."""

    symbol: str | None = Field(
        default=None, description="The column of symbols, if there are several."
    )


class PatientTable(TableSpec):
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
        default=None, description="Keep each patient's lowest visit in this column, at baseline."
    )
    baseline_visit: float | None = Field(
        default=None, description="The last visit before treatment. Default: 0, or else 1."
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
        default=None, description="An AnnData layer, a file's measure or a cBioPortal profile."
    )
    missing: Values = Field(
        default=[], description="Text or numbers, such as 0, that mean not measured."
    )
    ignore: Values | None = Field(
        default=None, description="A matrix's rows and columns to leave out; * stands for any text."
    )
    modality: str | None = Field(default=None, description="The modality of a MuData file.")
    before_treatment: bool | None = Field(
        default=None, description="Whether it was measured then, where the file names no visit."
    )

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


class Endpoint(TableLayout):
    """Time to an event, or a binary response, from the clinical data or from a table of its own."""

    path: str | None = None
    time: str | list[str] | None = Field(
        default=None, description="A duration. Of several columns, the first that is not missing."
    )
    unit: Unit | None = None
    start: str | None = Field(default=None, description="The dates from which time counts.")
    end: str | list[str] | None = Field(
        default=None, description="Dates. Of several columns, the first that is not missing."
    )
    dates: Literal["day_first", "month_first", "year_first"] | None = Field(
        default=None, description="Settles what 03/04/2020 means."
    )
    event: str | None = Field(default=None, description="A column in which 1 is an event.")
    censored: str | None = Field(
        default=None, description="A column in which 0 is an event, as CNSR."
    )
    event_value: Values = Field(default=[], description="The values of `event` that mean an event.")
    censored_value: Values = Field(
        default=[], description="Its other values. With these, any further value is refused."
    )
    despite: Values = Field(default=[], description="Columns that may contradict the status.")
    competing: Values = Field(
        default=[], description="The status values of events that rule this one out."
    )
    entry: str | None = Field(
        default=None, description="When each patient came under observation: as `time` or `end`."
    )
    landmark: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="Keep those who are followed past this time, and count from it. In `unit`.",
    )
    cutoff: date | None = Field(
        default=None, strict=False, description="Censor at this date, such as 2016-07-07."
    )
    response: str | None = Field(default=None, description="A column, in place of time and status.")
    responders: Values = Field(default=[], description="The values of `response` that count.")
    non_responders: Values = Field(
        default=[], description="Its other values. With these, any further value is refused."
    )
    blank: Literal["left_out", "non_responder"] = Field(
        default="left_out", description="What becomes of a patient without a `response`."
    )

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        given = self.model_dump(exclude_defaults=True, exclude={"path", *TableLayout.model_fields})
        of_response = {"response", "responders", "non_responders", "blank"}
        if not given.keys() & of_response:
            return self._check_status()
        if not (self.response and self.responders):
            raise ValueError("a binary endpoint needs `response` and `responders`")
        if others := sorted(given.keys() - of_response):
            raise ValueError(f"`{others[0]}` is for a time to an event, not for a `response`")
        if set(self.responders) & set(self.non_responders):
            raise ValueError("a value is under both `responders` and `non_responders`")
        return self

    def _check_status(self) -> Self:
        if (self.event is None) == (self.censored is None):
            raise ValueError("give one of `event` and `censored`")
        if self.event_value and self.censored:
            raise ValueError("`event_value` goes with `event`, not with `censored`")
        if self.censored_value and not self.event_value:
            raise ValueError("`censored_value` needs `event_value`")
        if set(self.competing) & {*self.event_value, *self.censored_value}:
            raise ValueError("a value under `competing` is also an event or censored value")
        if self.competing and self.status in self.times[:-1]:
            raise ValueError("`competing` needs a status column, and this `event` holds times")
        if self.cutoff and not self.start:
            raise ValueError("`cutoff` needs `start`, the dates from which time counts")
        if bool(self.time) == bool(self.end) or bool(self.start) != bool(self.end or self.cutoff):
            raise ValueError("give `time` and `unit`, or the dates `start` and `end`")
        if self.time and not self.unit:
            raise ValueError('the key "unit" is required')
        return self

    @property
    def times(self) -> list[str]:
        """The columns of durations, or of dates on which follow-up ended."""
        return listed(self.time or self.end or [])

    @property
    def status(self) -> str:
        return self.event or self.censored or self.response or ""

    @property
    def columns(self) -> list[str]:
        """All that it reads."""
        return list(dict.fromkeys(filter(None, (self.start, self.entry, *self.times, self.status))))


class Mutations(TableSpec):
    """A MAF, or a folder or archive that holds some."""

    sequenced: str | None = Field(
        default=None, description="A list of the samples that were sequenced."
    )
    silent: Values = Field(default=[], description="Further classes that do not count.")
    non_silent: Values = Field(default=[], description="Further classes that count.")


class QualityOfLife(TableSpec):
    """QLQ-C30 or QLQ-LC13 at each visit: items or ready scores, wide or long."""

    visit: str = Field(description="The column that numbers the visits.")
    time: str = Field(description="The column of time since follow-up began.")
    unit: Unit = Field(description="The unit of `time`.")
    baseline_visit: float | None = Field(
        default=None, description="The last visit before treatment. Default: 0, or else 1."
    )
    parameter: str | None = Field(default=None, description="Long form: the column of items.")
    value: str | None = Field(default=None, description="Long form: the column of answers.")

    @model_validator(mode="after")
    def _check_long_form(self) -> Self:
        if (self.parameter is None) != (self.value is None):
            raise ValueError("a table in long form needs both `parameter` and `value`")
        return self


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
    at: Annotated[list[float], BeforeValidator(listed)] = Field(default=[])
    to: Literal["stage"] | None = None

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if bool(self.at) == bool(self.to):
            raise ValueError("give one of `at: 65` and `to: stage`")
        return self
