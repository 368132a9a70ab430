"""The patients of one trial, or of several that are analysed together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from subtype_assets.ingest.cells import as_text
from subtype_assets.methods.survival.adjustment import with_missing_indicators
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.steps import tables
from subtype_assets.steps.graph.outcome_names import OUTCOME, UNKNOWN_ORIGIN
from subtype_assets.steps.loading import KEY, load_follow_up, load_response, stack
from subtype_assets.steps.trials.patients import TRIAL_PATIENTS, TRIALS
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import Table

TableRows = Iterator[tuple[Table, pd.DataFrame]]


@dataclass(frozen=True)
class TrialData:
    """Patients with an arm, and their baseline variables under the same index.

    Attributes
    ----------
    patients
        Rows of `trial_patients`. `is_compared` marks those whose arms may be compared: among
        several trials, only the randomised ones.
    control
        The name that all control arms now share.
    is_before_treatment
        Whether every view is known or declared to have been measured then.
    has_competing
        Whether the endpoint has competing events, be they among these patients or not.
    """

    patients: pd.DataFrame
    variables: pd.DataFrame
    control: str
    is_randomised: bool
    is_before_treatment: bool
    has_competing: bool = False

    @classmethod
    def load(cls, inputs: Inputs) -> Self:
        """From the inputs named trial/COHORT. A person who is in several counts in the first."""
        trials = stack(inputs, "trial", TRIALS).set_index("cohort")
        patients = stack(inputs, "trial", TRIAL_PATIENTS).dropna(subset="arm")
        patients = patients.astype(dict.fromkeys(("arm", "subtype", "held_out_subtype"), object))
        spaces = patients["cohort"].map(trials["id_space"])
        patients = patients[~patients.assign(cohort=spaces).duplicated(KEY)]
        designs = trials["design"]
        compared = designs.eq("randomised") if len(trials) > 1 else designs.ne("single_arm")
        controls = trials.loc[compared, "control"]
        control = controls.iloc[0] if controls.nunique() == 1 else "control"
        own_control = patients["cohort"].map(controls.to_dict())
        patients = patients.assign(
            arm=patients["arm"].mask(patients["arm"] == own_control, control),
            is_compared=own_control.notna(),
        )
        is_randomised = bool(designs[compared].eq("randomised").all())
        is_before = bool(trials.loc[compared, "is_before_treatment"].all())
        variables = _variables(inputs).loc[patients.index]
        return cls(patients, variables, control, is_randomised, is_before)

    def __len__(self) -> int:
        return len(self.patients)

    def where(self, is_kept: pd.Series | np.ndarray) -> Self:
        return replace(self, patients=self.patients[is_kept], variables=self.variables[is_kept])

    def followed(self, inputs: Inputs, endpoint: str) -> Self:
        """Those with follow-up, which joins their table as `time` and `event`."""
        found = load_follow_up(inputs, self.patients, endpoint, self.patients["cohort"])
        patients = self.patients.assign(
            time=found.time, event=found.event, entry=found.entry, competing=found.competing
        )
        followed = replace(self, patients=patients, has_competing=bool(patients["competing"].any()))
        return followed.where(patients["time"].notna())

    def assessed(self, inputs: Inputs, endpoint: str) -> Self:
        """As `responding`, for a binary endpoint."""
        found = load_response(inputs, self.patients, endpoint)
        return self.responding(pd.Series(found, self.patients.index))

    def responding(self, responded: pd.Series) -> Self:
        """Those whose response is known, which joins their table as `event`."""
        patients = self.patients.assign(event=responded.astype(float).eq(1))
        return replace(self, patients=patients).where(responded.notna())

    def knowing(self, names: Iterable[str]) -> Iterator[tuple[str, Self]]:
        """Each of these variables that someone has, with the patients who have it."""
        for name, values in self.variables.filter(names).items():
            if values.count():
                yield str(name), self.where(values.notna())

    def covariates(self, names: Iterable[str]) -> pd.DataFrame:
        """Those of these variables that the trials have, made complete for a model."""
        return with_missing_indicators(self.variables.filter(names))

    def labelled(self, column: str) -> Self:
        """Those with a label in this column, which becomes their `subtype`."""
        patients = self.patients.assign(subtype=self.patients[column])
        return replace(self, patients=patients).where(patients["subtype"].notna())

    def populations(self) -> Iterator[tuple[dict[str, str], Self]]:
        """Everyone with an arm, those with a subtype and those without; each with its key."""
        has_subtype = self.patients["subtype"].notna()
        parts = {"evaluable": self.where(has_subtype), "not_evaluable": self.where(~has_subtype)}
        for name, part in ({"itt": self} | parts).items():
            if len(part):
                yield {"population": name}, part

    def subtypes(self) -> Iterator[tuple[dict[str, str], Self]]:
        """The patients of each subtype, with its key."""
        for name in sorted(self.patients["subtype"].dropna().unique()):
            key = {"population": "evaluable", "subtype": name}
            yield key, self.where(self.patients["subtype"] == name)

    @property
    def described(self) -> Self:
        """Those whom tables by arm show: the compared or, if there are none, everyone."""
        return self.compared or self

    @property
    def compared(self) -> Self:
        """Those whose arms may be compared; nobody unless a control and another arm remain."""
        is_control = self.patients["arm"] == self.control
        share = is_control.groupby(self.patients["cohort"]).transform("mean")
        return self.where(self.patients["is_compared"] & (share > 0) & (share < 1))

    @property
    def trials(self) -> list[str]:
        return list(self.patients["cohort"].unique())

    def column(self, name: str) -> np.ndarray:
        return self.patients[name].to_numpy()

    def strata(self, *columns: str) -> np.ndarray:
        """A number for each combination of trial and these columns."""
        return self.patients.groupby(["cohort", *columns]).ngroup().to_numpy()

    def outcome(self, *strata: str) -> Outcome:
        """The follow-up, stratified by trial and by these columns."""
        others = self.patients.get("entry"), self.patients.get("competing")
        return Outcome(self.column("time"), self.column("event"), self.strata(*strata), *others)


def labellings(inputs: Inputs, data: TrialData, is_discovery: bool) -> tuple[str, dict[str, str]]:
    """The evidence level of what uses no subtype; and for each level, its column of subtypes."""
    if not is_discovery:
        return "independent", {"independent": "subtype"}
    if any(OUTCOME in inputs.artefacts[f"trial/{cohort}"].marks for cohort in data.trials):
        return "blind", {"cross_validated": "held_out_subtype", "apparent": "subtype"}
    return "blind", {"unverified" if UNKNOWN_ORIGIN in inputs.marks else "blind": "subtype"}


class RowCollector:
    """The rows of a step's tables. A column that a row lacks is missing."""

    def __init__(self, written: Iterable[Table]) -> None:
        self._rows: dict[Table, list[dict[str, Any]]] = {table: [] for table in written}

    def add(self, rows: TableRows, **fixed: Any) -> None:
        """`fixed` fills the columns that the rows do not have."""
        for table, frame in rows:
            self._rows[table] += (fixed | row for row in frame.to_dict("records"))

    def frames(self) -> dict[Table, pd.DataFrame]:
        return {t: pd.DataFrame(rows, columns=list(t.columns)) for t, rows in self._rows.items()}


def _variables(inputs: Inputs) -> pd.DataFrame:
    """The trials end to end. A variable that is text in any of them is text in all."""
    frames = [
        inputs.frame(f"trial/{cohort}", tables.COLUMNS).drop(columns=KEY)
        for cohort in inputs.under("trial")
    ]
    texts = {name for frame in frames for name in frame.select_dtypes(exclude="number")}
    return pd.concat(
        [frame.assign(**{n: as_text(frame[n]) for n in frame if n in texts}) for frame in frames],
        ignore_index=True,
    )
