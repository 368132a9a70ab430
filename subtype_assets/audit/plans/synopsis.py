"""A plan as a statistician reads it: the question, and the choices that decide its answer."""

from collections.abc import Callable, Iterable
from typing import Any

from subtype_assets.audit.plans.plan import Plan, PlanSettings, Setting

Spell = Callable[[Any, Setting], str]

_LEVEL = "at the 5% level"


def question(plan: Plan, groups: str) -> str:
    """`groups` names what the model divides patients into."""
    where = ", ".join(_tested(plan)) or f"the cohorts {', '.join(plan.definition['validation'])}"
    if not plan.primary:
        is_found_here = not (plan.validation or plan.release)
        return (
            f"Are there subtypes in {where}?" if is_found_here else f"Do {groups} recur in {where}?"
        )
    effect = "the effect of treatment on " if _is_comparative(plan) else ""
    return f"Does {effect}the endpoint `{plan.primary}` differ between {groups}, in {where}?"


def leading_claims(plan: Plan) -> list[str]:
    """The kinds of finding that can answer the question, the most direct first."""
    claims = ["interaction"] * _is_comparative(plan) + ["replication"] * bool(plan.validation)
    return [*claims, "signature", "survival", "calls", "gap"]


def synopsis(plan: Plan, spell: Spell) -> dict[str, list[str]]:
    """Lines under each heading. `spell` gives a setting's value as text."""

    def own(key: str) -> Any:
        return plan.settings.get(Setting("", key))

    def by_cohort(start: str) -> list[str]:
        chosen = {s: value for s, value in plan.settings.items() if s.key.startswith(start)}
        return [
            f"{name}: {_spelled(keys, spell, start)}"
            for name in _tested(plan)
            if (keys := {s: value for s, value in chosen.items() if s.cohort == name})
        ]

    def listed(names: Iterable[str] | None) -> list[str]:
        return [", ".join(names or []) or "None"]

    lines = {"Population": [_population(plan, name, spell) for name in sorted(plan.cohorts)]}
    if not plan.primary:
        return lines | {"Endpoints": ["None"]}
    others = [name for name in plan.endpoints if name != plan.primary]
    named = f"`{plan.primary}`" + (f" (secondary: {', '.join(others)})" if others else "")
    lines["Primary endpoint"] = [named, *by_cohort(f"endpoints.{plan.primary}.")]
    lines["Test"] = [_test(plan)]
    is_by_cohort = len(_tested(plan)) > 1 and (plan.validation or not own("pool_cohorts"))
    strata = [
        f"{', '.join(columns)} in {name}"
        for name in _tested(plan)
        if (columns := plan.settings.get(Setting(name, "treatment.strata")))
    ]
    lines["Strata"] = ["; ".join(["cohort"] * bool(is_by_cohort) + strata) or "None"]
    lines["Covariates"] = listed(own("covariates"))
    if own("covariates"):
        lines["Covariates"].append("They enter secondary models. The test above is unadjusted.")
    if arms := by_cohort("treatment."):
        lines["Treatment"] = arms
        lines["Subgroups"] = listed(own("trial.subgroups") or own("covariates"))
        horizons = {s: value for s, value in plan.settings.items() if s.key.endswith("_months")}
        lines["Horizons"] = [_spelled(horizons, spell, "trial.") or "None"]
    return lines


def _tested(plan: Plan) -> list[str]:
    return plan.validation or sorted(plan.cohorts)


def _is_comparative(plan: Plan) -> bool:
    """Whether a cohort that is tested has randomised arms to compare on the primary endpoint."""

    def compares(cohort: dict[str, Any]) -> bool:
        treatment, endpoints = cohort.get("treatment") or {}, cohort.get("endpoints") or {}
        is_held = plan.primary in endpoints or not endpoints  # a blinded cohort declares none
        is_randomised = treatment.get("control") is not None and treatment.get("randomised", True)
        return is_held and is_randomised and not endpoints.get(plan.primary, {}).get("landmark")

    return any(compares(plan.cohorts[name]) for name in _tested(plan))


def _population(plan: Plan, cohort: str, spell: Spell) -> str:
    role = plan.roles[cohort]
    chosen = {s: v for s, v in plan.settings.items() if s.cohort == cohort and s.leaf == "rows"}
    if role == "discovery":
        chosen |= {Setting("", key): plan.definition.get(key) for key in ("within", "where")}
    return f"{cohort} ({role}): {_spelled(chosen, spell) or 'every patient delivered'}"


def _spelled(settings: PlanSettings, spell: Spell, start: str = "") -> str:
    given = {setting: value for setting, value in settings.items() if value not in (None, [])}
    return "; ".join(f"{s.key.removeprefix(start)} `{spell(v, s)}`" for s, v in given.items())


def _test(plan: Plan) -> str:
    def has(key: str) -> bool:
        settings = (Setting(name, f"endpoints.{plan.primary}.{key}") for name in _tested(plan))
        return any(setting in plan.settings for setting in settings)

    if _is_comparative(plan):
        model = "logistic" if has("response") else "cause-specific " * has("competing") + "Cox"
        return f"Likelihood ratio for treatment by group in a {model} model, {_LEVEL}"
    if has("response"):
        return f"Permutation Cochran-Mantel-Haenszel test between the groups, {_LEVEL}"
    name = "Gray's test" if has("competing") else "Permutation log-rank test"
    name = "Log-rank test" if has("entry") else name
    return f"{name} between the groups, {_LEVEL}"
