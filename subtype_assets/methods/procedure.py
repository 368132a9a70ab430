"""The one procedure from harmonised views to subtypes: prepare, partition, combine, choose k.

A study's assets cache its stages one by one. Folds, benchmarks and estimators call `fit`, which
composes the same stages, so all of them give the same labels.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, number_by_size
from subtype_assets.methods.ensembles.base import Consensus, Ensemble, Voter
from subtype_assets.methods.ensembles.least_size import (
    for_everyone,
    least_size,
    strays,
    without_small,
)
from subtype_assets.methods.extension import choose_fitted
from subtype_assets.methods.learners.base import Learner, Partitions
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.registry import make
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.views import View, Views

if TYPE_CHECKING:
    from subtype_assets.methods.follow_up import FollowUp

_ENOUGH_COMPLETE = 50
_MOST_REFITS, _MOST_SET_ASIDE = 3, 0.2


@dataclass(frozen=True)
class FeatureRule(Fitted):
    """How one view's features are chosen and scaled.

    Attributes
    ----------
    columns
        The only columns that may be used; None for all.
    cox_p, cox_top
        Outcome-guided selection, by the score test of each feature alone.
    """

    columns: Ints | None = None
    most_variable: int | None = None
    cox_p: float | None = None
    cox_top: int | None = None
    standardise: bool = False
    variance_share: float | None = None
    balance: bool = False

    @property
    def reads_outcome(self) -> bool:
        return self.cox_p is not None or self.cox_top is not None


@dataclass(frozen=True)
class Subtypes:
    """A consensus at each k, and the k chosen, at which no cluster is smaller than `least`.

    Attributes
    ----------
    voters
        The runs behind the chosen consensus. They give no label to a patient who was set aside.
    set_aside
        How many patients the learners were run again without, as their clusters were too small.
    too_few
        How many were in clusters that stayed too small, and were then dissolved or filled up.
    """

    consensus: dict[int, Consensus]
    k: int
    voters: list[Voter]
    least: int
    set_aside: int
    too_few: int

    @property
    def labels(self) -> Ints:
        return self.consensus[self.k].labels


@dataclass(frozen=True)
class Discovery(Subtypes):
    """What the whole procedure found, and the prepared `views` that it was found in."""

    preparations: dict[str, Preparation]
    views: Views


@dataclass(frozen=True)
class ConsensusProcedure:
    """Every setting between harmonised views and labels."""

    rules: Mapping[str, FeatureRule]
    learners: Mapping[str, Learner]
    ensemble: Ensemble
    ks: Sequence[int]
    seeds: int = 3
    seed: int = 1
    min_size: int | None = None

    @classmethod
    def of_study(cls, settings: Mapping[str, Any]) -> Self:
        """From a study's keys, without `rules`. Labels from a file are no learner."""
        learners = {
            name: make(own.get("method", name), {key: own[key] for key in own if key != "method"})
            for name, own in settings["learners"].items()
            if "labels" not in own
        }
        [ensemble] = (make(name, own) for name, own in settings["ensemble"].items())
        ks, least = sorted(set(settings["k"])), settings["min_subtype_size"]
        return cls({}, learners, ensemble, ks, settings["seeds"], settings["seed"], least)

    def fit(
        self, harmonised: Views, guide: Ints | None = None, follow_up: "FollowUp | None" = None
    ) -> Discovery:
        """Run every stage. `follow_up` is read only by a rule that `reads_outcome`."""
        preparations = {
            view.name: prepare(view, self.rules[view.name], follow_up, self.seed)
            for view in harmonised
        }
        views = apply_preparations(harmonised, preparations)
        found = self.conclude(views, self._runs(views), guide, self.ks)
        return Discovery(**vars(found), preparations=preparations, views=views)

    def own_k(self, views: Views, names: Collection[str], candidates: Sequence[int]) -> int | None:
        """The choice of the only learner, if its method makes one."""
        if len(candidates) == 1 or len(names) > 1 or not self.learners:
            return None
        [learner] = self.learners.values()
        return learner.choose_k(views, candidates, derive_seed(self.seed, "run", 0))

    def conclude(
        self,
        views: Views,
        runs: Mapping[str, Sequence[Partitions]],
        guide: Ints | None,
        candidates: Sequence[int],
    ) -> Subtypes:
        """Combine the runs and choose k, so that no subtype is smaller than the least size.

        A few outliers with a cluster of their own force two real groups to share one. They are
        set aside, and the learners run again. `runs` may also hold a user's own labels.
        """
        n, passes = views.n_patients, []
        least, rows, part = least_size(n, self.min_size), np.arange(n), views
        while True:
            voters = {k: voters_at(runs, k) for k in self.ks}
            own_guide = None if guide is None else guide[rows]
            consensus = combine(part, voters, self.ensemble, own_guide, self.seed)
            k = self.own_k(part, runs, candidates) or choose(
                part, consensus, candidates, self.min_size, self.seed
            )
            passes.append(_subtypes(views, rows, consensus, k, voters[k], least))
            stays = ~strays(part, {at: consensus[at] for at in candidates}, k, least)
            needed = max((1 - _MOST_SET_ASIDE) * n, k * least)
            is_possible = stays.sum() >= needed and part.complete[stays].sum() > max(self.ks)
            if stays.all() or not is_possible or len(passes) > _MOST_REFITS:
                # Nobody stays aside whom this k can do with.
                return next((p for p in passes if p.k == k and not p.too_few), passes[-1])
            rows = rows[stays]
            part = views.take(rows)
            runs = {name: [_among(run, stays) for run in runs[name]] for name in runs}
            runs |= self._runs(part)

    def _runs(self, views: Views) -> dict[str, list[Partitions]]:
        return {
            name: partition(views, learner, self.ks, self.seeds, self.seed)
            for name, learner in self.learners.items()
        }


def _subtypes(
    views: Views,
    rows: Ints,
    consensus: Mapping[int, Consensus],
    k: int,
    voters: Sequence[Voter],
    least: int,
) -> Subtypes:
    """Everyone's subtypes, from the consensus and the voters of the patients at `rows`."""
    n = views.n_patients
    labels = np.full((len(voters), n), NO_LABEL)
    labels[:, rows] = [voter.labels for voter in voters]
    widened = [Voter(voter.learner, own) for voter, own in zip(voters, labels, strict=True)]
    whole = {at: for_everyone(found, views, rows) for at, found in consensus.items()}
    sizes = np.bincount(whole[k].labels)
    whole[k] = without_small(whole[k], widened, views, least)
    return Subtypes(whole, k, widened, least, n - len(rows), int(sizes[sizes < least].sum()))


def _among(run: Partitions, stays: Bools) -> Partitions:
    labels = {k: number_by_size(found[stays]) for k, found in run.labels.items()}
    return Partitions(labels, run.is_fitted[stays])


class NoFeatureSelected(InputError):
    """No feature passed the outcome-guided filter, as is likely when outcomes are noise."""


def prepare(view: View, rule: FeatureRule, follow_up: "FollowUp | None", seed: int) -> Preparation:
    """Learn which features of a view to use, and how to fill and scale them. It may keep none."""
    columns = rule.columns
    if rule.reads_outcome:
        assert follow_up
        usable = Preparation.fit(view.values, most_variable=rule.most_variable, columns=columns)
        chosen = _prognostic(usable.transform(view.values), rule, follow_up.take(view.present))
        columns = usable.kept[chosen]
        if not len(columns):
            return replace(usable, kept=columns, fills=usable.fills[chosen], n_imputed=0)
    return Preparation.fit(
        view.values,
        most_variable=rule.most_variable,
        columns=columns,
        standardise=rule.standardise,
        pca_share=rule.variance_share,
        balance=rule.balance,
        seed=seed,
    )


def _prognostic(values: Floats, rule: FeatureRule, follow_up: "FollowUp") -> Ints:
    # Every step that loads views imports this module, and few need numba.
    from subtype_assets.methods.survival.screen import univariate_cox

    p_values = univariate_cox(values[follow_up.known], follow_up.outcome)["score_p"].to_numpy()
    best = np.argsort(p_values, kind="stable")[: rule.cox_top]
    return best[p_values[best] <= (rule.cox_p or 1)]


def apply_preparations(harmonised: Views, preparations: Mapping[str, Preparation]) -> Views:
    """The views that learners see. One that keeps no feature is left out."""
    pairs = [(view, preparations[view.name]) for view in harmonised]
    views = [
        View(
            view.name, how.transform(view.values), view.present, view.is_binary and how.axes is None
        )
        for view, how in pairs
        if len(how.kept)
    ]
    if not views or not np.any([view.present for view in views], axis=0).all():
        raise NoFeatureSelected(
            f"No feature{' that some patients have' if views else ''} is associated with the "
            "primary endpoint at the level asked. Raise `features: cox_p`, or remove it."
        )
    return Views(views)


def partition(
    views: Views, learner: Learner, ks: Sequence[int], seeds: int, seed: int
) -> list[Partitions]:
    """A learner's runs: one for each seed, or just one if it uses no randomness.

    A run's seed is the same for every learner, so those that start from one map can share it.
    Slow learners fan out; a quick one is a single task, which stays here beside that geometry.
    """
    runs = list(range(seeds if learner.is_stochastic else 1))
    run_groups = [[run] for run in runs] if "seed" in learner.task_per else [runs]
    k_groups = [[k] for k in ks] if "k" in learner.task_per else [list(ks)]
    # Larger k take longer, and workers finish together if the long tasks go first.
    tasks = list(product(k_groups[::-1], run_groups))
    parts = list(chain.from_iterable(fan_out(_partition_task, tasks, views, learner, seed)))
    labels = {(run, k): found for run, part in parts for k, found in part.labels.items()}
    is_fitted = parts[0][1].is_fitted
    return [Partitions({k: labels[run, k] for k in ks}, is_fitted) for run in runs]


def _partition_task(
    task: tuple[list[int], list[int]], views: Views, learner: Learner, seed: int
) -> list[tuple[int, Partitions]]:
    ks, runs = task
    return [
        (run, learner.partition(views, ks, derive_seed(seed, "run", run), seed)) for run in runs
    ]


def voters_at(runs: Mapping[str, Sequence[Partitions]], k: int) -> list[Voter]:
    return [Voter(name, run.labels[k]) for name in sorted(runs) for run in runs[name]]


def combine(
    views: Views,
    voters: Mapping[int, Sequence[Voter]],
    ensemble: Ensemble,
    guide: Ints | None,
    seed: int,
) -> dict[int, Consensus]:
    return {
        k: ensemble.combine(at_k, k, views, guide, derive_seed(seed, "ensemble", k))
        for k, at_k in voters.items()
    }


def choose(
    views: Views,
    consensus: Mapping[int, Consensus],
    candidates: Sequence[int],
    min_size: int | None,
    seed: int,
) -> int:
    """The k among `candidates` that the default rule picks. It never sees an outcome."""
    if len(candidates) == 1:
        return candidates[0]
    # Every step that loads views imports this module, and few need scikit-learn.
    from subtype_assets.methods.selection.choice import choose_k

    rows, space = common_space(views, seed)
    least = min_size and max(1, round(min_size * len(rows) / views.n_patients))
    return choose_k(space.scores, {k: consensus[k].labels[rows] for k in candidates}, seed, least)


def common_space(views: Views, seed: int) -> tuple[Ints, Views]:
    """The patients on whom partitions are judged and drawn, and their views.

    They are those whom most learners were fitted on: patients with every view, thinned to a
    bound. If too few have every view, the view that most patients have stands alone.
    """
    if views.complete.sum() < min(_ENOUGH_COMPLETE, views.n_patients / 2):
        whole = views
        widest = max(whole, key=lambda view: view.present.sum())
        views = whole.share("widest", lambda: Views([widest]))
    rows = choose_fitted(views, False, Learner.max_patients, seed)
    return rows, views.subset(rows)
