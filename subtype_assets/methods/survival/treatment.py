"""Treatment effects within subtypes and subgroups, each led by its interaction test.

Models are fitted by lifelines, unless `fit` is the kernel: for resamples, and a second opinion.
`covariates` are complete, and match the outcome by position.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.survival.adjustment import MAX_NUMERIC_LEVELS
from subtype_assets.methods.survival.covariates import MAX_LEVELS
from subtype_assets.methods.survival.inference import RATIO_COLUMNS, hazard_ratio
from subtype_assets.methods.survival.newton import CoxFit, fit_newton, likelihood_ratio
from subtype_assets.methods.survival.outcome import Outcome, code_groups
from subtype_assets.methods.survival.proportional_hazards import proportional_hazards
from subtype_assets.methods.survival.reported import fit_reported
from subtype_assets.methods.survival.terms import (
    Term,
    design,
    encode,
    encode_table,
    interact,
    is_factor,
)

EFFECT_COLUMNS = ["level", "reference", *RATIO_COLUMNS, "patients", "events"]
EVENTS_PER_COEFFICIENT = 10  # with fewer, the interaction test rejects too often
MAX_PERIODS = 4
_EVENTS_PER_PERIOD = 30  # for each subtype

Fitter = Callable[[Floats, Outcome], CoxFit]


@dataclass(frozen=True, eq=False)
class TreatmentEffects:
    """What a trial, or several as strata, says about subtypes and treatment.

    Attributes
    ----------
    tests
        Likelihood-ratio tests (test, statistic, df, p_value): `interaction`, then `subtype` and
        `treatment`, each adjusted for the other. Last, the score test of the arms'
        `proportional_hazards` within subtypes.
    within_subtypes
        One row per subtype and arm against control: subtype, level (the arm), reference, hr,
        lower, upper, p_value, log_hr, se, and the patients and events of the two arms.
    interactions
        The same for the ratio of a subtype's hazard ratio to that of `other`, the commonest.
    """

    tests: pd.DataFrame
    within_subtypes: pd.DataFrame
    interactions: pd.DataFrame

    @property
    def interaction_p(self) -> float:
        """The one test that can make subtypes predictive."""
        return float(self.tests["p_value"].iloc[0])


def overall_effects(
    outcome: Outcome,
    arms: ArrayLike,
    control: object,
    covariates: pd.DataFrame | None = None,
    fit: Fitter = fit_reported,
) -> pd.DataFrame:
    """One row of `EFFECT_COLUMNS` per arm against control, within the outcome's strata."""
    values = _factor(arms)
    known = values.notna().to_numpy()
    outcome = outcome.take(known)
    arm = _contrast(values[known], outcome, control)
    model = _fit([arm, *_terms(covariates, known, outcome)], outcome, fit)
    rows = _effects(arm, model, np.eye(len(arm.levels)), known[known], outcome)
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def effects_by_period(
    outcome: Outcome, arms: ArrayLike, control: object, cuts: Sequence[float]
) -> pd.DataFrame:
    """`overall_effects` in each period from `start` to `end`, among those still at risk in it.

    An event at a cut belongs to the earlier period, and the last period has no end.
    """
    values, rows = _factor(arms), []
    arm = encode(values, outcome.event, control)
    for start, end in pairwise([-np.inf, *cuts, np.inf]) if arm.reference == str(control) else ():
        is_in = (outcome.time > start) & (outcome.entry < end)
        time, event = np.minimum(outcome.time, end), outcome.event & (outcome.time <= end)
        period = Outcome(*(c[is_in] for c in (time, event, outcome.strata, outcome.entry)))
        ends = max(start, 0), end if end < np.inf else np.nan
        if len(period):
            rows += [(*ends, *row) for row in _refit(arm.take(is_in), period, is_in[is_in])]
    return pd.DataFrame(rows, columns=["start", "end", *EFFECT_COLUMNS])


def arm_proportionality(outcome: Outcome, arms: ArrayLike) -> tuple[float, int, float]:
    """The score test that the arms' hazards are proportional, within the outcome's strata."""
    arm = encode(_factor(arms), outcome.event)
    return proportional_hazards([arm], _fit([arm], outcome))[0]


def has_enough_events(events: int, arms: np.ndarray, subtypes: np.ndarray) -> bool:
    """Whether the interaction test can be trusted to keep its size."""
    return events >= EVENTS_PER_COEFFICIENT * (len(set(arms)) * len(set(subtypes)) - 1)


def treatment_effects(
    outcome: Outcome,
    arms: ArrayLike,
    subtypes: ArrayLike,
    control: object,
    trials: ArrayLike | None = None,
    covariates: pd.DataFrame | None = None,
    fit: Fitter = fit_reported,
) -> TreatmentEffects:
    """Fit arm, subtype and their interaction, for patients who have both.

    Stratify the outcome by trial and by randomisation strata. Give arms the same name only if
    they share one effect. With `trials`, the interaction is judged within trials: each gets its
    own effects of arm and subtype. Otherwise a trial with a better drug and more of one subtype
    would look like an interaction.
    """
    arm_values, subtype_values = _factor(arms), _factor(subtypes)
    known = (arm_values.notna() & subtype_values.notna()).to_numpy()
    outcome, arm_values, subtype_values = (
        outcome.take(known),
        arm_values[known],
        subtype_values[known],
    )
    arm, subtype = _contrast(arm_values, outcome, control), encode(subtype_values, outcome.event)
    product = interact(subtype, arm)
    others = _terms(covariates, known, outcome)
    additive = _fit([arm, subtype, *others], outcome)
    full = _fit([arm, subtype, product, *others], outcome, fit)
    trials = None if trials is None else np.asarray(trials)[known]
    with_product, without = _fits_over_time(
        outcome, arm_values, subtype_values, [product, *others], trials, fit
    )
    over_time = arm_proportionality(outcome.stratified_by(subtype_values), arm_values)
    tests = [
        ("interaction", *likelihood_ratio(with_product, without)),
        ("subtype", *likelihood_ratio(additive, _fit([arm, *others], outcome))),
        ("treatment", *likelihood_ratio(additive, _fit([subtype, *others], outcome))),
        ("proportional_hazards", *over_time),
    ]
    arm_units, within, ratios = np.eye(len(arm.levels)), [], []
    for name in code_groups(subtype_values)[0]:
        unit = np.array([level == str(name) for level in subtype.levels], dtype=np.float64)
        extra, members = np.kron(unit, arm_units), (subtype_values == name).to_numpy()
        weights = np.hstack([arm_units, np.zeros((len(arm_units), len(unit))), extra])
        within += [(name, *row) for row in _effects(arm, full, weights, members, outcome)]
        if unit.any():
            weights = np.pad(extra, ((0, 0), (len(with_product.coefficients) - extra.shape[1], 0)))
            members = members | ~subtype.columns.any(axis=1)
            effects = _effects(arm, with_product, weights, members, outcome)
            ratios += [(name, subtype.reference, *row) for row in effects]
    return TreatmentEffects(
        pd.DataFrame(tests, columns=["test", "statistic", "df", "p_value"]),
        pd.DataFrame(within, columns=["subtype", *EFFECT_COLUMNS]),
        pd.DataFrame(ratios, columns=["subtype", "other", *EFFECT_COLUMNS]),
    )


def interaction_test(
    outcome: Outcome,
    arms: ArrayLike,
    subtypes: ArrayLike,
    trials: ArrayLike | None = None,
    covariates: pd.DataFrame | None = None,
    fit: Fitter = fit_reported,
) -> tuple[float, int, float]:
    """The first test of `treatment_effects` alone, for patients who all have arm and subtype."""
    arm, subtype = _factor(arms), _factor(subtypes)
    product = interact(encode(subtype, outcome.event), encode(arm, outcome.event))
    terms = [product, *_terms(covariates, np.ones(len(outcome), bool), outcome)]
    return likelihood_ratio(*_fits_over_time(outcome, arm, subtype, terms, trials, fit))


def _fits_over_time(
    outcome: Outcome,
    arms: pd.Series,
    subtypes: pd.Series,
    terms: list[Term],
    trials: ArrayLike | None,
    fit: Fitter,
) -> tuple[CoxFit, CoxFit]:
    """The models with and without the interaction, in which neither main effect is proportional.

    Subtypes of different prognosis have their events at different times. So one delayed effect of
    treatment would average to different ratios in them, and pass for an interaction. Here each
    arm has its own baseline hazard, and subtype its own effect in each period of follow-up.
    The first of `terms` is the interaction, whose columns end the full model; the rest adjust it.
    """
    if trials is not None:
        outcome = outcome.stratified_by(trials)
    trial = np.zeros(len(outcome), np.int64) if trials is None else code_groups(trials)[1]
    cells = max(subtypes.nunique() * len(set(trial)), 1)
    periods = min(MAX_PERIODS, max(1, outcome.events // (_EVENTS_PER_PERIOD * cells)))
    rows, period, episodes = outcome.stratified_by(arms).in_periods(periods)
    prognosis = _by_trial(subtypes.iloc[rows], trial[rows] * periods + period, episodes)
    product, *others = (term.take(rows) for term in terms)
    nested = [prognosis, *others]
    return _fit([*nested, product], episodes, fit), _fit(nested, episodes, fit)


def treatment_verdict(interaction_p: float, prognostic_p: float) -> str:
    """`predictive`, else `prognostic`, else `no_evidence`. A missing p-value shows nothing."""
    if interaction_p < ALPHA:
        return "predictive"
    return "prognostic" if prognostic_p < ALPHA else "no_evidence"


def trial_heterogeneity(
    outcome: Outcome, arms: ArrayLike, trials: ArrayLike
) -> tuple[float, int, float]:
    """The likelihood-ratio test that an arm's effect differs between the trials that have it."""
    values = _factor(arms)
    common = _fit([encode(values, outcome.event)], outcome)
    return likelihood_ratio(_fit([_by_trial(values, trials, outcome)], outcome), common)


def subgroup_forest(
    outcome: Outcome,
    groups: ArrayLike,
    reference: object,
    variables: pd.DataFrame,
    fit: Fitter = fit_reported,
) -> pd.DataFrame:
    """Refit the contrast between groups (arms or subtypes) within each level of each variable.

    One row per variable, subgroup and group other than the reference, with the variable's
    interaction_p. The overall rows come first and have no variable. A number with more than five
    values is split at its median; text with more than 30 is passed over.
    """
    values = _factor(groups)
    known = values.notna().to_numpy()
    outcome, variables = outcome.take(known), variables[known]
    contrast = _contrast(values[known], outcome, reference)
    rows = [(None, None, *row, np.nan) for row in _refit(contrast, outcome, known[known], fit)]
    for name in variables:
        subgroups = subgroups_of(variables[name])
        levels, codes = code_groups(subgroups)
        if len(levels) > MAX_LEVELS:
            continue
        within, part = contrast.take(codes >= 0), outcome.take(codes >= 0)
        factor = encode(subgroups[codes >= 0], part.event)
        full = _fit([within, factor, interact(within, factor)], part)
        _, _, p_value = likelihood_ratio(full, _fit([within, factor], part))
        for code, level in enumerate(levels):
            effects = _refit(contrast, outcome, codes == code, fit)
            rows += [(name, level, *row, p_value) for row in effects]
    return pd.DataFrame(rows, columns=["variable", "subgroup", *EFFECT_COLUMNS, "interaction_p"])


def _factor(groups: ArrayLike) -> pd.Series:
    names, codes = code_groups(groups)
    return pd.Series(pd.Categorical.from_codes(codes, names)).astype(object)


def _by_trial(values: pd.Series, trials: ArrayLike, outcome: Outcome) -> Term:
    """A factor with a level for each trial and value."""
    codes = code_groups(trials)[1] * len(values) + code_groups(values)[1]
    return encode(pd.Series(codes, dtype=object), outcome.event)


def _contrast(values: pd.Series, outcome: Outcome, reference: object) -> Term:
    term = encode(values, outcome.event, reference)
    if term.reference != str(reference):
        raise InputError(
            f'No patient with follow-up is in the reference group "{reference}". '
            "Name the control as the data spell it."
        )
    return term


def subgroups_of(values: pd.Series) -> pd.Series:
    """Each patient's level as text. A number with over five values is split at its median."""
    if is_factor(values):
        names = values.astype(str).to_numpy()
    elif values.nunique() <= MAX_NUMERIC_LEVELS:
        names = np.char.mod("%g", values.to_numpy(dtype=np.float64, na_value=np.nan))
    else:
        median = values.median()
        is_high = values.to_numpy(dtype=np.float64, na_value=np.nan) > median
        names = np.where(is_high, f"> {median:g}", f"≤ {median:g}")
    return pd.Series(names, dtype=object).where(values.notna().to_numpy())


def _terms(covariates: pd.DataFrame | None, known: Bools, outcome: Outcome) -> list[Term]:
    """The covariates of the `known` patients, who are those of the outcome."""
    return [] if covariates is None else [*encode_table(covariates[known], outcome.event).values()]


def _fit(terms: list[Term], outcome: Outcome, fit: Fitter = fit_newton) -> CoxFit:
    return fit(design(terms, len(outcome)), outcome)


def _refit(
    contrast: Term, outcome: Outcome, members: Bools, fit: Fitter = fit_reported
) -> list[tuple]:
    within = contrast.take(members)
    model = _fit([within], outcome.take(members), fit)
    return _effects(within, model, np.eye(len(within.levels)), members[members], model.outcome)


def _effects(
    contrast: Term, fit: CoxFit, weights: Floats, members: Bools, outcome: Outcome
) -> list[tuple]:
    """A row of `EFFECT_COLUMNS` for each level, whose log ratio is its row of `weights`.

    The fit's further coefficients, which are the covariates', get no weight.
    """
    weights = np.pad(weights, ((0, 0), (0, len(fit.coefficients) - weights.shape[1])))
    in_reference = ~contrast.columns.any(axis=1)
    rows = []
    for level, column, weight in zip(contrast.levels, contrast.columns.T, weights, strict=True):
        compared = members & (in_reference | (column == 1))
        counts = int(compared.sum()), int(outcome.event[compared].sum())
        ratio = hazard_ratio(*fit.contrast(weight)).values()
        rows.append((level, contrast.reference, *ratio, *counts))
    return rows
