"""The tree of subtypes as a scikit-learn estimator, for use without a lake."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.checks.usable import usable_samples
from subtype_assets.methods.frames import ViewsLike, by_patient, frames_of, line_up, read_like
from subtype_assets.methods.hierarchy.factors import informative, measured_factors
from subtype_assets.methods.hierarchy.procedure import FEWEST, TreeProcedure
from subtype_assets.methods.hierarchy.results import Hierarchy
from subtype_assets.methods.prepare.features import needs_standardising
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.procedure import FeatureRule
from subtype_assets.methods.transfer.held_out import Refit
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.methods.tree.growth import LEAST_SIZE
from subtype_assets.methods.views import View, Views

_ANY_K = range(2, 27)


class SubtypeTree(ClusterMixin, BaseEstimator):
    """Nested subtypes, with a held-out test of each split: the procedure of `preset: tree`.

    Parameters
    ----------
    n_clusters
        k, or those that the labels may have. Default: 2 to 26.
    scale
        As a cohort's view declares it, such as "counts" or "log2"; or a dict of them by view.
    standardise
        Give each feature unit variance. Default: in views with no common unit.
    min_size
        The fewest patients in a group.
    check_samples
        Leave out failed samples, and all but one of each set of copies.
    rule
        The classifier behind `predict`.
    random_state
        The seed. With None, each fit draws its own.

    Attributes
    ----------
    patients_, labels_
        The ids, and each one's group from 0 for the largest; -1 for one who was left out.
    n_clusters_, confidence_
        The number of groups, and the share of the folds' searches that agree with each label.
    verdict_, p_value_
        "subtypes", "no_evidence" or "follows_batch"; and the p-value for "no gap anywhere".
    splits_, memberships_
        The tables of those names, with numbers in place of letters.

    Examples
    --------
    >>> tree = SubtypeTree().fit(expression)
    >>> tree.verdict_, tree.n_clusters_
    ('subtypes', 2)
    >>> tree.predict(expression.iloc[[0, -1]])
    array([0, 1])
    """

    def __init__(
        self,
        n_clusters: int | Sequence[int] | None = None,
        *,
        scale: str | Mapping[str, str] = "numeric",
        standardise: bool | None = None,
        min_size: int = LEAST_SIZE,
        check_samples: bool = True,
        rule: str = "discriminant",
        random_state: int | None = 1,
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.standardise = standardise
        self.min_size = min_size
        self.check_samples = check_samples
        self.rule = rule
        self.random_state = random_state

    def fit(
        self,
        X: ViewsLike,
        y: object = None,
        technical: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
        guide: ArrayLike | None = None,
    ) -> Self:
        """Grow the tree, and test each split.

        Parameters
        ----------
        X
            Patients by features: a data frame, an array, or a dict of either by view. Data frames
            are matched by index, and patients may lack views.
        y
            Ignored.
        technical
            Columns such as sex, plate and scan date. A split that follows one is set aside.
        guide
            A known grouping. A technical column that goes with it is checked within its levels.

        Returns
        -------
        SubtypeTree
            Itself, with `verdict_` and `labels_`.
        """
        ks, seed = self._ks(), self.random_state
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        self._columns = {name: frame.columns for name, frame in frames_of(X).items()}
        self.patients_, rows, delivered = line_up(X)
        scales = self._scales()
        if self.check_samples:
            kept, delivered = _checked(delivered, scales)
            rows = rows[kept]
        self._normalisers = {v.name: Normaliser.fit(v.values, scales[v.name]) for v in delivered}
        views = self._normalised(delivered)
        rules = {
            view.name: FeatureRule(standardise=self._standardises(view, scales[view.name]))
            for view in views
        }
        factors = self._factors(delivered, scales, rows, technical, guide)
        grown = TreeProcedure(rules, ks, seed, self.min_size).fit(views, factors)
        self._model = Refit.of(grown, grown.preparations, views, seed, RULES[self.rule])
        features = {
            name: self._columns[name][how.kept].map(str).tolist()
            for name, how in grown.preparations.items()
        }
        names = [str(label) for label in range(len(grown.tree.groups))]
        self._report(Hierarchy(grown.tree, names, features), rows)
        return self

    def predict(self, X: ViewsLike) -> Ints:
        """Assign patients, who get the same call alone or in any company.

        Parameters
        ----------
        X
            As for `fit`. Features are matched by column name.

        Returns
        -------
        array of int
            Each patient's group, or -1 where no call can be made. Patients are in the order met, as
            in `patients_`.
        """
        check_is_fitted(self)
        return self._model.predict(self._normalised(read_like(X, self._columns)))

    def _ks(self) -> list[int]:
        """They are given once every other parameter has been checked too."""
        ks = np.unique(_ANY_K if self.n_clusters is None else self.n_clusters)
        if ks.dtype.kind not in "iu" or ks[0] < 2:
            raise InputError("n_clusters must be a whole number from 2, or a list of them.")
        if self.min_size < FEWEST:
            raise InputError(f"min_size must be at least {FEWEST}.")
        if self.rule not in RULES:
            raise InputError(f'There is no rule "{self.rule}". {suggest(self.rule, RULES)}')
        return ks.tolist()

    def _scales(self) -> dict[str, str]:
        if isinstance(self.scale, str):
            return dict.fromkeys(self._columns, self.scale)
        for name in self.scale.keys() - self._columns.keys():
            raise InputError(f'`scale` names no view "{name}". {suggest(name, self._columns)}')
        return dict.fromkeys(self._columns, "numeric") | dict(self.scale)

    def _standardises(self, view: View, scale: str) -> bool:
        if self.standardise is None:
            return needs_standardising(scale, view.values)
        return self.standardise

    def _normalised(self, views: Views) -> Views:
        return Views(
            [
                View(v.name, self._normalisers[v.name].transform(v.values), v.present, v.is_binary)
                for v in views
            ]
        )

    def _factors(
        self,
        views: Views,
        scales: Mapping[str, str],
        rows: Ints,
        technical: pd.DataFrame | Mapping[str, ArrayLike] | None,
        guide: ArrayLike | None,
    ) -> pd.DataFrame:
        given = {} if technical is None else technical
        if not isinstance(given, Mapping | pd.DataFrame):
            raise InputError("`technical` must be a data frame, or a dict of columns by name.")
        columns = {
            str(name): by_patient(column, self.patients_, "technical")
            for name, column in given.items()
            if pd.Series(column).count()
        }
        factors = pd.DataFrame(columns, pd.RangeIndex(len(self.patients_)))
        factors = factors.take(rows).reset_index(drop=True)
        for view in views:
            for name, values in measured_factors(view.name, view.values, scales[view.name]).items():
                factors[name] = pd.Series(values, np.flatnonzero(view.present))
        if guide is None:
            return factors
        return informative(factors, by_patient(guide, self.patients_, "guide").factorize()[0][rows])

    def _report(self, found: Hierarchy, rows: Ints) -> None:
        self.labels_: Ints = np.full(len(self.patients_), NO_LABEL)
        self.confidence_: Floats = np.full(len(self.patients_), np.nan)
        self.labels_[rows], self.confidence_[rows] = found.tree.labels, found.confidence()
        self.n_clusters_: int = len(found.names)
        verdict = found.verdict()
        self.verdict_: str = verdict["verdict"]
        self.p_value_: float = verdict["p_value"]
        self.splits_: pd.DataFrame = found.splits()
        members = found.memberships()
        members = members.assign(row=rows[members["row"]]).sort_values("row", kind="stable")
        self.memberships_ = pd.DataFrame(
            {"patient": list(self.patients_[members["row"]]), "node": members["node"].to_numpy()}
        )


def _checked(views: Views, scales: Mapping[str, str]) -> tuple[Ints, Views]:
    """The patients who have a sample that passes the checks, and their views with no other."""
    checked = []
    for view in views:
        is_usable, present = usable_samples(view.values, scales[view.name]), view.present.copy()
        present[view.present] = is_usable
        values = view.values if is_usable.all() else view.values[is_usable]
        checked.append(View(view.name, values, present, view.is_binary))
    kept = np.flatnonzero(np.any([view.present for view in checked], axis=0))
    return kept, Views(checked).take(kept)
