"""How a study has departed from the plans that its releases locked."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from subtype_assets.audit.plans.definitions import WITHHELD, withhold
from subtype_assets.audit.plans.plan import (
    MODEL,
    PARTICULAR,
    PRIMARY,
    ROLE,
    TESTED,
    Change,
    Plan,
    PlanSettings,
    Setting,
    as_text,
    changes,
)
from subtype_assets.store.history import Released
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Manifest

_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Deviation(Change):
    """A change to the plan that `locked_in` holds. `released_in` first locked the new value."""

    locked_in: str
    released_in: str | None

    @property
    def values(self) -> list[str]:
        """Before and after, as a report may show them."""
        return [as_text(withhold(self.setting.leaf, v)) for v in (self.before, self.after)]

    @property
    def text(self) -> str:
        cohort, key = self.setting
        if cohort and key == ROLE and self.after is None:
            return f"the cohort {cohort} was dropped"
        if self.setting == Setting("", MODEL):
            return "the model changed"
        name = f"the {key}" if key in (PRIMARY, TESTED) else f"`{key}`"
        name += f" of {cohort}" if cohort else ""
        before, after = self.values
        if WITHHELD in before + after or max(len(before), len(after)) > _LONGEST_VALUE:
            return f"{name} was edited"
        if key == TESTED and self.before is None:
            return f"validation lacks the primary endpoint, and tests {after}"
        return f"{name} was {before} and is now {after}"


def locks_of(plan: Plan, releases: Sequence[Released]) -> list[Released]:
    """The releases that bind a study, oldest first.

    They are its own, after the one that it set out to validate and those which that one replaced.
    """
    own = [lock for lock in releases if lock.commit.name == plan.study]
    validated = Plan.of(own[0].commit).release if own else plan.release
    study = (validated or "").partition("@")[0]
    theirs = [lock for lock in releases if lock.commit.name == study != plan.study]
    names = [lock.name for lock in theirs]
    return [*theirs[: names.index(validated) + 1 if validated in names else 0], *own]


def deviations(
    layout: Layout, plan: Plan, locks: Sequence[Released], history: Sequence[Manifest]
) -> list[Deviation]:
    """From each lock to the next, and from the last to `plan`. `history` is the study's own."""
    found: list[Deviation] = []
    for lock, following in zip(locks, [*locks[1:], None], strict=False):
        locked = Plan.of(lock.commit, layout)
        reached = Plan.of(following.commit, layout) if following else plan
        first = (lock if locked.study == reached.study else locks[0]).entry["number"]
        last = following.entry["number"] if following else inf
        since = [
            Plan.of(m, layout)
            for m in history
            if m.name == reached.study and first < m.number < last
        ]
        expected, actual = _expected(locked, [*since, reached]), reached.settings
        if locked.study != reached.study:
            expected, actual = _inherited(expected), _inherited(actual)
        found += [
            Deviation(
                c.setting, c.before, c.after, lock.name, following.name if following else None
            )
            for c in changes(expected, actual)
        ]
    return found


def declares_endpoints(settings: PlanSettings, cohort: str) -> bool:
    return any(setting.cohort == cohort and setting.block == "endpoints" for setting in settings)


def _expected(locked: Plan, later: list[Plan]) -> PlanSettings:
    """The locked settings. What they leave open is fixed by the first commit that states it.

    That is a cohort that had not come yet, and the blocks that come with a cohort's outcomes.
    """
    is_own = locked.study == later[-1].study
    expected = {s: value for s, value in locked.settings.items() if is_own or not s.cohort}
    for plan in later:
        if plan.endpoints:
            expected.setdefault(Setting("", PRIMARY), plan.endpoints[0])
        for cohort in plan.cohorts:
            stated = _of(cohort, plan.settings)
            known = _of(cohort, expected) or _of(cohort, locked.settings) or stated
            if declares_endpoints(stated, cohort) and not declares_endpoints(known, cohort):
                blocks = {setting.block for setting in known}
                known |= {s: value for s, value in stated.items() if s.block not in blocks}
            expected |= known
    return expected


def _of(cohort: str, settings: PlanSettings) -> PlanSettings:
    return {setting: value for setting, value in settings.items() if setting.cohort == cohort}


def _inherited(settings: PlanSettings) -> PlanSettings:
    """Those by which a release binds another study."""
    free = {*PARTICULAR, MODEL}
    return {s: value for s, value in settings.items() if s.cohort or s.block not in free}
