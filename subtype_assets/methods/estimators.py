"""The tree, and every learner and ensemble, as scikit-learn estimators, for use without a lake."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.ensembles.base import Ensemble
from subtype_assets.methods.ensembles.vote import Vote
from subtype_assets.methods.frames import ViewsLike, by_patient, line_up
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.learners.scikit import ScikitClusterer
from subtype_assets.methods.procedure import ConsensusProcedure, Discovery, FeatureRule
from subtype_assets.methods.registry import ENSEMBLES, all_learners, make
from subtype_assets.methods.tree_estimator import SubtypeTree

__all__ = ["EnsembleClustering", "LearnerClustering", "SubtypeTree"]

AnyLearner: TypeAlias = str | Learner | BaseEstimator

_DEFAULT_LEARNERS = (
    "kmeans",
    "hierarchical",
    "spectral",
    "som_kmeans",
    "som_hierarchical",
    "som_spectral",
    "iclusterplus",
    "snf",
)


class _Clustering(ClusterMixin, BaseEstimator):
    n_clusters: int | Sequence[int]
    standardise: bool
    min_size: int | None
    random_state: int | None

    def _fit(
        self,
        tables: ViewsLike,
        learners: Mapping[str, Learner],
        ensemble: Ensemble,
        seeds: int,
        guide: ArrayLike | None = None,
    ) -> tuple[Ints, Discovery]:
        """Set what both estimators learn; return it with the positions of the patients used."""
        ks = np.unique(self.n_clusters)
        if ks.dtype.kind not in "iu" or ks[0] < 1:
            raise InputError("n_clusters must be a whole number from 1, or a list of them.")
        patients, rows, views = line_up(tables)
        rule = FeatureRule(standardise=self.standardise, balance=len(views) > 1)
        seed = self.random_state
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        rules = {view.name: rule for view in views}
        procedure = ConsensusProcedure(
            rules, learners, ensemble, ks.tolist(), seeds, seed, self.min_size
        )
        known = None if guide is None else by_patient(guide, patients, "guide").factorize()[0][rows]
        found = procedure.fit(views, known)
        self.patients_: pd.Index = patients
        self.labels_: Ints = np.full(len(patients), NO_LABEL)
        self.labels_[rows] = found.labels
        self.n_clusters_: int = int(found.labels.max()) + 1
        return rows, found


class LearnerClustering(_Clustering):
    """One learner on one or several views.

    Parameters
    ----------
    learner
        A name, such as "snf"; a learner, such as `SNF(neighbours=30)`; or a scikit-learn clusterer.
    settings
        For a learner given by name, as a study would write them.
    n_clusters
        k, or several to choose from.
    standardise
        Give each feature unit variance. Several views are always scaled to equal total variance.
    min_size
        The fewest patients in a cluster, up to half of them. Default: 3%, and from ten patients on
        at least five. With 1, a learner's clusters are left as they are.
    random_state
        The seed. With None, each fit draws its own.

    Attributes
    ----------
    patients_
        The ids of the first view, then those that only later views hold.
    labels_
        Each of those patients' cluster, from 0 for the largest; -1 for one with no usable view.
    n_clusters_
        How many clusters were found.

    Examples
    --------
    >>> views = {"mrna": [[0, 1], [1, 1], [0, 0], [9, 8], [8, 9]], "age": [[50]] * 3 + [[70]] * 2}
    >>> LearnerClustering("kmeans", n_clusters=2).fit_predict(views)
    array([0, 0, 0, 1, 1])
    """

    def __init__(
        self,
        learner: AnyLearner = "kmeans",
        *,
        settings: dict[str, Any] | None = None,
        n_clusters: int | Sequence[int] = 2,
        standardise: bool = False,
        min_size: int | None = None,
        random_state: int | None = 1,
    ) -> None:
        self.learner = learner
        self.settings = settings
        self.n_clusters = n_clusters
        self.standardise = standardise
        self.min_size = min_size
        self.random_state = random_state

    def fit(self, X: ViewsLike, y: object = None) -> Self:
        """Cluster the patients.

        Parameters
        ----------
        X
            Patients by features: a data frame, an array, or a dict of either by view. Data frames
            are matched by index. A patient who is absent from a view, or misses over 20% of its
            features, lacks that view; other missing cells are imputed.
        y
            Ignored.

        Returns
        -------
        LearnerClustering
            Itself, with `labels_`.

        Examples
        --------
        >>> LearnerClustering("snf", n_clusters=[2, 3]).fit(expression).n_clusters_
        2
        """
        name, learner = _learner(self.learner, self.settings)
        self._fit(X, {name: learner}, Vote(), seeds=1)
        return self


class EnsembleClustering(_Clustering):
    """Several learners, combined. It also has the attributes of `LearnerClustering`.

    Parameters
    ----------
    ensemble
        A name, such as "weslr"; or an ensemble, such as `Vote(alignment="mode")`.
    settings
        For an ensemble given by name, as a study would write them.
    learners
        A list of whatever `LearnerClustering` takes, or a dict from names to their settings. The
        default is the eight of the consensus study.
    n_clusters, standardise, min_size
        As for `LearnerClustering`.
    n_seeds
        Runs of each learner that draws random numbers.
    random_state
        The seed. With None, each fit draws its own.

    Attributes
    ----------
    confidence_
        The share of learners that agree with each label.
    view_weights_, learner_weights_
        What "weslr" learned; empty for the other ensembles.

    Examples
    --------
    >>> model = EnsembleClustering(learners=["kmeans", "hierarchical", "snf"]).fit(expression)
    >>> np.bincount(model.labels_), float(model.confidence_.min())
    (array([36, 24]), 1.0)
    """

    def __init__(
        self,
        ensemble: str | Ensemble = "vote",
        *,
        settings: dict[str, Any] | None = None,
        learners: Sequence[AnyLearner] | Mapping[str, dict[str, Any]] = _DEFAULT_LEARNERS,
        n_clusters: int | Sequence[int] = 2,
        n_seeds: int = 3,
        standardise: bool = False,
        min_size: int | None = None,
        random_state: int | None = 1,
    ) -> None:
        self.ensemble = ensemble
        self.settings = settings
        self.learners = learners
        self.n_clusters = n_clusters
        self.n_seeds = n_seeds
        self.standardise = standardise
        self.min_size = min_size
        self.random_state = random_state

    def fit(self, X: ViewsLike, y: object = None, guide: ArrayLike | None = None) -> Self:
        """Run every learner, and combine their clusters.

        Parameters
        ----------
        X
            As for `LearnerClustering.fit`.
        y
            Ignored.
        guide
            A known grouping, never an outcome, that picks the vote's reference: a series indexed by
            patient, or one value for each of `patients_`.

        Returns
        -------
        EnsembleClustering
            Itself, with `labels_` and `confidence_`.
        """
        ensemble = _method(self.ensemble, self.settings, ENSEMBLES)
        if not isinstance(ensemble, Ensemble):
            raise InputError(f"`ensemble` must be an ensemble or one of: {', '.join(ENSEMBLES)}.")
        if not self.learners or isinstance(self.learners, str) or self.n_seeds < 1:
            raise InputError("An ensemble needs a list of learners, and n_seeds of at least 1.")
        rows, found = self._fit(X, self._named_learners(), ensemble, self.n_seeds, guide)
        consensus = found.consensus[found.k]
        self.confidence_: Floats = np.full(len(self.patients_), np.nan)
        self.confidence_[rows] = consensus.confidence
        self.view_weights_ = consensus.view_weights
        self.learner_weights_ = consensus.learner_weights
        return self

    def _named_learners(self) -> dict[str, Learner]:
        named: dict[str, Learner] = {}
        for given in self.learners:
            settings = self.learners[str(given)] if isinstance(self.learners, Mapping) else None
            name, learner = _learner(given, settings)
            named[f"{name}_{len(named) + 1}" if name in named else name] = learner
        return named


def _method(given: Any, settings: dict[str, Any] | None, known: Mapping[str, str]) -> Any:
    if not isinstance(given, str):
        if settings:
            raise InputError("`settings` go with a name. Set them on the object instead.")
        return given
    if given not in known:
        raise InputError(f'There is no method "{given}" of that kind. {suggest(given, known)}')
    return make(given, settings or {})


def _learner(given: AnyLearner, settings: dict[str, Any] | None) -> tuple[str, Learner]:
    """The learner, and the name under which its weight is reported."""
    method = _method(given, settings, all_learners())
    names = {target.rpartition(":")[2]: name for name, target in all_learners().items()}
    kind = type(method).__name__
    if isinstance(method, Learner):
        return names.get(kind, kind), method
    return kind, ScikitClusterer(estimator=method)
