"""The size of a study that would validate these results, and the assumptions behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.survival.power import interaction_patients, logrank_patients, shrunk
from subtype_assets.report import words
from subtype_assets.report.results import Results

_COLUMNS = ["test", "arm", "endpoint", "events", "patients", "ratios", "event_share", "basis"]
_HONEST = ("blind", "cross_validated")
_GIVEN = "the ratios given"


@dataclass(frozen=True)
class Assumptions:
    """What the user states. Ratios and an event share that are left out are discovery's."""

    power: float
    alpha: float
    treated: float
    event_share: float | None
    hazard_ratios: Mapping[str, float] | None
    treatment_ratios: Mapping[str, float] | None

    def __post_init__(self) -> None:
        if not 1e-9 <= self.alpha < self.power < 1:
            raise InputError("Alpha and power are shares, such as 0.05 and 0.8, in that order.")
        if not 0.01 <= self.treated <= 0.99:
            raise InputError("The share treated lies between 0.01 and 0.99. For 2:1, give 0.67.")
        if self.event_share is not None and not 0.0001 <= self.event_share <= 1:
            raise InputError("The share of patients with an event lies between 0.0001 and 1.")


def sample_sizes(results: Results, assumed: Assumptions) -> pd.DataFrame:
    """A row for the prognostic test, and one for the interaction with each treatment."""
    return pd.DataFrame(_Design(results, assumed).rows(), columns=_COLUMNS).astype(
        {"events": "Int64", "patients": "Int64"}
    )


class _Design:
    def __init__(self, results: Results, assumed: Assumptions) -> None:
        self.results, self.assumed = results.shown(), assumed
        self.letters, self.groups = results.groups, self.results.groups
        sizes = self.results.table("subtypes").set_index("subtype")["patients"][self.groups]
        if len(sizes) < 2 or not sizes.all():
            raise InputError(f'"{results.study}" needs two or more groups, each with patients.')
        self.shares = sizes.to_numpy(float) / sizes.sum()
        tests = self._rows("survival_tests", test="logrank")
        self.endpoint = None
        if len(tests):
            self.endpoint = tests.sort_values("is_primary", ascending=False)["endpoint"].iloc[0]
            tests = tests[tests["endpoint"] == self.endpoint]
        seen = tests["events"].sum() / tests["patients"].sum() if len(tests) else 0
        if not (share := assumed.event_share or seen):
            release = results.settings["release"]
            raise InputError(
                f'"{results.study}" has no events in discovery. Give the share of patients who '
                "will have one by the analysis, with --event-share"
                + (f", or name {release}, which it validates." if release else ".")
                + " A response cannot be sized." * results.has("response_rates")
            )
        self.event_share = float(share)

    def rows(self) -> Iterator[dict[str, Any]]:
        assumed = self.assumed
        rest = self.event_share, assumed.power, assumed.alpha
        ratios, basis = self._seen("logrank", "unadjusted", "subtype", "--hazard-ratios")
        if assumed.hazard_ratios:
            ratios, basis = self._given(assumed.hazard_ratios), _GIVEN
        needed = None if ratios is None else logrank_patients(self.shares, ratios, *rest)
        yield self._row("prognostic", None, needed, ratios, basis)

        control = np.ones(len(self.groups)) if ratios is None else ratios
        for arm, effects, basis in self._treatments():
            needed = None
            if effects is not None:
                needed = interaction_patients(self.shares, control, effects, assumed.treated, *rest)
            yield self._row("interaction", arm, needed, effects, basis)

    def _treatments(self) -> Iterator[tuple[str | None, Floats | None, str]]:
        model, option = "treatment_in_subtype", "--treatment-ratios"
        if given := self.assumed.treatment_ratios:
            yield None, self._given(given), _GIVEN
            return
        for arm in self._rows("hazard_ratios", model=model)["variable"].unique().tolist() or [None]:
            yield arm, *self._seen("interaction", model, arm, option)

    def _seen(
        self, test: str, model: str, variable: str | None, option: str
    ) -> tuple[Floats | None, str]:
        """Discovery's ratios less their noise, if outcomes did not shape them; else why not."""
        advice = f"; give the ratios worth detecting, with {option}"
        tests = self._rows("survival_tests", test=test, endpoint=self.endpoint)
        tests = tests[tests["evidence"].isin(_HONEST) & tests["p_value"].notna()]
        if tests.empty:
            return None, f"discovery has no unbiased test of this{advice}"
        found = tests.iloc[0]
        if found["p_value"] >= ALPHA:
            return None, f"discovery did not show it ({words.p_text(found['p_value'])}){advice}"
        same = found[["endpoint", "evidence"]].to_dict()
        rows = self._rows("hazard_ratios", model=model, variable=variable, **same)
        ratios = dict.fromkeys(rows["reference"], 1.0) if variable == "subtype" else {}
        ratios |= dict(zip(rows["level"], rows["hr"], strict=True))
        seen = pd.Series(ratios, dtype=float).reindex(self.groups).to_numpy()
        if np.isnan(seen).any():
            return None, f"discovery has no ratio for some group{advice}"
        basis = f"discovery's {found['evidence'].replace('_', '-')} ratios, less their noise"
        return shrunk(seen, self.shares, found["statistic"], found["df"]), basis

    def _given(self, ratios: Mapping[str, float]) -> Floats:
        """A group that is not named has the ratio 1."""
        places = {
            name: at for names in (self.letters, self.groups) for at, name in enumerate(names)
        }
        values = np.ones(len(self.groups))
        for name, ratio in ratios.items():
            if name not in places:
                raise InputError(f'There is no group "{name}", only {words.join(self.groups)}.')
            if not 0.01 <= ratio <= 100:
                raise InputError(f"The hazard ratio of {name} must lie between 0.01 and 100.")
            values[places[name]] = ratio
        if np.ptp(values) == 0:
            raise InputError("The groups' ratios are all equal, so there is nothing to detect.")
        return values

    def _rows(self, name: str, **equal: Any) -> pd.DataFrame:
        if self.results.has(name):
            return self.results.table(name, cohort="discovery", **equal)
        return pd.DataFrame(columns=["variable", "evidence", "p_value"])

    def _row(
        self, test: str, arm: str | None, needed: float | None, ratios: Floats | None, basis: str
    ) -> dict[str, Any]:
        row = {"test": test, "arm": arm, "endpoint": self.endpoint, "basis": basis}
        if needed is None or ratios is None:
            return row
        return row | {
            "events": ceil(needed * self.event_share),
            "patients": ceil(needed),
            "ratios": ", ".join(f"{g} {r:.2f}" for g, r in zip(self.groups, ratios, strict=True)),
            "event_share": self.event_share,
        }
