"""Four simulated trials of the paper's sizes, each delivering its questionnaires another way."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import yaml

from subtype_assets.methods.prepare.questionnaire import score
from subtype_assets.methods.simulate.trials import CONTROL, SimulatedTrial, Truth, simulate_trial

_STUDY = f"""\
# A study of simulated trials. Two subtypes were planted, and only the larger gains from treatment
# (hazard ratio 0.6, against 1.0).
title: Quality-of-life subtypes in simulated trials
preset: quality_of_life
discovery: [qol_first_line]
where: "arm <> '{CONTROL}'"
validation: ["qol_*"]
endpoints: [os, pfs]
covariates: [age, sex, ecog, pd_l1]
compare_with: [planted_subtype]
"""

_DRUG = "immunotherapy"
_C30 = [f"q{number}" for number in range(1, 31)]
_ENDPOINTS = ("os", "pfs")


def files() -> dict[str, str]:
    def trial(name: str, arms: Mapping[str, int]) -> SimulatedTrial:
        return simulate_trial(name, arms, Truth())

    first_line = trial("first", {_DRUG: 360, f"{_DRUG} plus": 359, CONTROL: 350})
    return {
        "studies/quality_of_life.yaml": _STUDY,
        **wide_files("qol_first_line", first_line, has_lc13=True),
        **_adam_files("qol_phase3", trial("phase3", {_DRUG: 583, CONTROL: 550})),
        **wide_files("qol_phase2", trial("phase2", {_DRUG: 138, CONTROL: 130})),
        **_score_files("qol_single_arm", trial("single", {_DRUG: 600})),
    }


def wide_files(name: str, trial: SimulatedTrial, has_lc13: bool = False) -> dict[str, str]:
    """A cohort with a column for each item."""
    lc13 = {"lc13": trial.items.drop(columns=_C30)} if has_lc13 else {}
    return _cohort(name, trial, {"c30": trial.items[_C30]} | lc13)


def _score_files(name: str, trial: SimulatedTrial) -> dict[str, str]:
    """A cohort that delivers scale scores, not items."""
    answers = trial.items[_C30].to_numpy(float, na_value=float("nan"))
    scores = score(answers, _C30)
    frame = pd.DataFrame(scores.values.round(2), trial.items.index, scores.scales)
    return _cohort(name, trial, {"c30": frame})


def _adam_files(name: str, trial: SimulatedTrial) -> dict[str, str]:
    """ADSL, ADTTE and ADQS. ADQS also holds a later visit, which must not be read."""
    subjects = trial.subjects.rename_axis("USUBJID")
    baseline = trial.items[_C30].rename(columns=lambda item: f"QS{int(item[1:]):02d}")
    baseline = baseline.rename_axis("USUBJID").melt(
        var_name="PARAMCD", value_name="AVAL", ignore_index=False
    )
    later = baseline.assign(AVISIT="Week 6", AVAL=(baseline["AVAL"] - 1).clip(lower=1))
    adqs = pd.concat([baseline.assign(AVISIT="Baseline", ABLFL="Y"), later])
    adtte = pd.concat(
        pd.DataFrame(
            {
                "PARAMCD": e.upper(),
                "AVAL": subjects[f"{e}_days"],
                "CNSR": 1 - subjects[f"{e}_event"],
            }
        )
        for e in _ENDPOINTS
    )
    adsl = subjects.drop(columns=["os_days", "os_event", "pfs_event"])
    times = {"path": f"../{_path(name, 'adtte')}", "time": "AVAL", "censored": "CNSR"}
    settings = _settings(name, trial, {"c30": "adqs"}, "adsl") | {
        "rename": {"TRT01P": "arm"},
        "endpoints": {
            e: times | {"rows": f"PARAMCD = '{e.upper()}'", "unit": "days"} for e in _ENDPOINTS
        },
    }
    tables = {"adsl": adsl.rename(columns={"arm": "TRT01P"}), "adtte": adtte, "adqs": adqs}
    return _written(name, tables, settings)


def _cohort(name: str, trial: SimulatedTrial, views: dict[str, pd.DataFrame]) -> dict[str, str]:
    settings = _settings(name, trial, {view: view for view in views}, "clinical")
    return _written(name, views | {"clinical": trial.subjects}, settings)


def _settings(
    name: str, trial: SimulatedTrial, views: dict[str, str], clinical: str
) -> dict[str, Any]:
    has_control = CONTROL in set(trial.subjects["arm"])
    return {
        "views": {
            view: {"path": f"../{_path(name, table)}", "scale": "qlq_items"}
            for view, table in views.items()
        },
        "clinical": f"../{_path(name, clinical)}",
        "endpoints": {
            e: {"time": f"{e}_days", "event": f"{e}_event", "unit": "days"} for e in _ENDPOINTS
        },
        "treatment": {"arm": "arm"}
        | ({"control": CONTROL, "strata": ["pd_l1"]} if has_control else {})
        | {"response": "best_response", "duration": "pfs_days", "unit": "days"},
    }


def _written(
    name: str, tables: dict[str, pd.DataFrame], settings: dict[str, Any]
) -> dict[str, str]:
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=100)
    written = {_path(name, table): frame.to_csv() for table, frame in tables.items()}
    return written | {f"cohorts/{name}.yaml": f"# Simulated patients.\n{text}"}


def _path(name: str, table: str) -> str:
    return f"data/demo/{name}.{table}.csv"
