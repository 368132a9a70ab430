"""The split of one node, and its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.tree.held_out import Evidence, hold_out, holds_in, with_markers
from subtype_assets.methods.tree.lines import Line, find_lines, line_between
from subtype_assets.methods.tree.measurements import MANY_FEATURES, Measurements
from subtype_assets.methods.tree.nuisance import Cause, find_cause
from subtype_assets.methods.tree.spaces import Space, node_spaces

_LINE_SHARES = (0.7, 0.2, 0.1)  # of a node's error rate, for its lines in the search's order
_MAX_SET_ASIDE = 6

SplitVerdict: TypeAlias = Literal["gap", "stratum", "forced", "set_aside"]


@dataclass(frozen=True)
class Split:
    """A node's patients in two.

    Attributes
    ----------
    side
        Which of them form the second, smaller group.
    verdict
        A "gap" in held-out patients; a "stratum" that they reproduce; "forced", which is neither,
        and is made only if more groups are asked for; or "set_aside", which is never made.
    p_value
        For "no gap", adjusted for the whole search. NaN where no gap was sought.
    view
        The view that shows it best; None for several together.
    follows, feature
        The factor that it coincides with; or a view, and the column there of a single feature.
    """

    side: Bools
    verdict: SplitVerdict
    p_value: float
    evidence: Evidence
    view: str | None
    follows: str | None = None
    feature: int | None = None


@dataclass(frozen=True)
class Examined:
    """The best split of a node, if it has any; those set aside first; and the views less these."""

    split: Split | None
    set_aside: list[Split]
    views: Sequence[Measurements]


def examine(
    views: Sequence[Measurements],
    patients: Ints,
    factors: Mapping[str, Ints | Floats],
    share: float,
    least: int,
    rng: np.random.Generator,
) -> Examined:
    """Search a node, with `share` of the error rate, for groups of at least `least` patients."""
    set_aside: list[Split] = []
    while True:
        spaces = node_spaces(views, patients, 2 * least, rng)
        if not (lines := _lines(spaces, len(patients), least, rng)):
            return Examined(None, set_aside, views)
        judged = []
        ranked: list[Space] = []
        tests = hold_out(spaces, lines, rng)
        for line, evidence, own in zip(lines, tests, _LINE_SHARES, strict=False):
            p_value = np.nan
            if share:
                evidence = _sharpened(evidence, line.space.view, views, spaces, patients)
                p_value = min(1.0, evidence.p_value(least) / (share * own))
            if p_value < ALPHA:
                ranked = ranked or node_spaces(views, patients, 2 * least, rng, is_ranked=True)
                p_value = p_value if holds_in(ranked, evidence, least) else 1.0
            judged.append((line, _judge(line, evidence, p_value)))
        judged.sort(key=lambda pair: ("gap", "stratum", "forced").index(pair[1].verdict))
        # A nuisance is taken out even if a better split was found, which it may have bent.
        suspects = judged[:1] + [pair for pair in judged[1:] if pair[1].verdict == "gap"]
        causes = [(s, find_cause(line, patients, views, factors)) for line, s in suspects]
        split, cause = next((p for p in causes if p[1] and p[1].rest is not None), causes[0])
        if not cause or cause.rest is None or split.verdict == "forced":
            return Examined(_named(split, cause, split.verdict), set_aside, views)
        is_last = len(set_aside) >= _MAX_SET_ASIDE + len(factors)
        if is_last and len(patients) == len(views[0].rows):
            causes = [(s, find_cause(line, patients, views, factors)) for line, s in judged]
            return Examined(_last_resort(causes), set_aside, views)
        set_aside.append(_named(split, cause, "set_aside"))
        views = cause.rest
        if is_last:
            return Examined(None, set_aside, views)


def _last_resort(causes: Sequence[tuple[Split, Cause | None]]) -> Split:
    """For a root with more nuisances than can be set aside, since a study needs two groups.

    It is the best split that follows none; or else the best of all, which then shows nothing.
    """
    for split, cause in causes:
        if not cause or cause.rest is None:
            return _named(split, cause, split.verdict)
    return replace(_named(*causes[0], "forced"), p_value=1.0)


def _lines(spaces: Sequence[Space], n: int, least: int, rng: np.random.Generator) -> list[Line]:
    """Those that leave `least` patients each side; failing any, the first component halved."""
    everyone = np.ones(n, dtype=bool)
    found = find_lines(spaces, everyone, rng)
    if lines := [line for line in found if least <= line.side.sum() <= n - least]:
        return lines
    if not spaces:
        return []
    upper = np.argsort(np.argsort(spaces[0].scores[:, 0], kind="stable")) >= n // 2
    line = line_between(spaces, everyone, upper)
    return [replace(line, places=upper * 1.0, cut=0.5)] if line else []


def _sharpened(
    evidence: Evidence,
    name: str | None,
    views: Sequence[Measurements],
    spaces: Sequence[Space],
    patients: Ints,
) -> Evidence:
    """With markers, if the split shows best in one view, and that has many features."""
    widest = {space.view: space.features for space in spaces}[name]
    view = next((view for view in views if view.name == name and view.is_panel), None)
    if view is None or len(widest) < MANY_FEATURES:
        return evidence
    return with_markers(evidence, view, patients, widest)


def _judge(line: Line, evidence: Evidence, p_value: float) -> Split:
    verdict: SplitVerdict = (
        "gap" if p_value < ALPHA else "stratum" if evidence.reproduces else "forced"
    )
    if line.side.mean() <= 0.5:
        return Split(line.side, verdict, p_value, evidence, line.space.view)
    return Split(~line.side, verdict, p_value, evidence.flipped(), line.space.view)


def _named(split: Split, cause: Cause | None, verdict: SplitVerdict) -> Split:
    if not cause:
        return split
    return replace(split, verdict=verdict, follows=cause.name, feature=cause.feature)
