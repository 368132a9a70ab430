"""The interface of every learner."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Ints, number_by_size
from subtype_assets.methods.extension import choose_fitted, extend_labels
from subtype_assets.methods.views import Views
from subtype_assets.native import one_native_thread


@dataclass(frozen=True)
class Partitions:
    """One run of a learner: every patient's cluster at each k, numbered by size.

    Patients who are not `is_fitted` lacked a view or lay outside the subsample, and were given
    the nearest cluster afterwards.
    """

    labels: dict[int, Ints]
    is_fitted: Bools


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A clustering method. Subclasses are frozen dataclasses whose fields are its settings.

    Attributes
    ----------
    is_stochastic
        Whether an ensemble should run it with several seeds.
    takes_partial_views
        Whether it can fit patients who lack a view.
    min_views, max_patients
        The fewest views that it needs, and the most patients that it is fitted on.

    Examples
    --------
    >>> class Quantiles(Learner):
    ...     def cluster(self, views, ks, seed):
    ...         ranks = views.scores[:, 0].argsort().argsort()
    ...         return {k: ranks * k // len(ranks) for k in ks}
    >>> found = Quantiles().partition(Views.of({"mrna": values}), ks=[3], seed=1)
    >>> np.bincount(found.labels[3])
    array([20, 20, 20])
    """

    is_stochastic: ClassVar[bool] = True
    takes_partial_views: ClassVar[bool] = False
    min_views: ClassVar[int] = 1
    max_patients: ClassVar[int] = 2500
    # A slow learner names what it can do in separate tasks, "seed" or "k", without repeating work.
    task_per: ClassVar[tuple[str, ...]] = ()

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        """The method itself, which a subclass writes.

        Parameters
        ----------
        views
            The patients' values, as `Views`.
        ks
            The numbers of clusters to try.
        seed
            Fixes the random draws.

        Returns
        -------
        dict
            Each patient's label, by k. The labels at one k do not depend on the other ks asked for.
        """
        raise NotImplementedError

    def choose_k(self, views: Views, ks: Sequence[int], seed: int) -> int | None:
        """The method's own choice, if it has one. It holds where this is the only learner."""
        return None

    def departures(self, views: int) -> str | None:
        """How this differs from the published method on so many views, for a paper's Methods."""
        return None

    def partition(
        self, views: Views, ks: Sequence[int], seed: int, subsample_seed: int = 0
    ) -> Partitions:
        """Cluster the patients that the method can take, and assign the rest.

        Parameters
        ----------
        views
            The patients' values, as `Views`.
        ks
            The numbers of clusters to try.
        seed
            Fixes the method's random draws.
        subsample_seed
            Fixes who is fitted, when there are more than `max_patients`.

        Returns
        -------
        Partitions
            The `labels` by k, numbered by size, and who `is_fitted`.
        """
        if len(views) < self.min_views:
            raise InputError(
                f"{type(self).__name__} needs at least {self.min_views} views and has "
                f"{len(views)}. Add a view, or drop this learner."
            )
        rows = choose_fitted(views, self.takes_partial_views, self.max_patients, subsample_seed)
        if max(ks) > len(rows):
            raise InputError(
                f"k = {max(ks)} is more than the {len(rows)} patients that "
                f"{type(self).__name__} can use. Lower k, or use views that more patients have."
            )
        fitted = views.subset(rows)
        # Long iterations magnify rounding, which varies with BLAS's threads. A task gets one.
        with one_native_thread() if self.task_per else nullcontext():
            found = self.cluster(fitted, ks, seed)
        labels = {k: number_by_size(extend_labels(views, rows, found[k])) for k in ks}
        return Partitions(labels, np.isin(np.arange(views.n_patients), rows))
