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
    """A clustering method. Subclasses are frozen dataclasses whose fields are its settings."""

    is_stochastic: ClassVar[bool] = True
    takes_partial_views: ClassVar[bool] = False
    min_views: ClassVar[int] = 1
    max_patients: ClassVar[int] = 2500
    # A slow learner names what it can do in separate tasks, "seed" or "k", without repeating work.
    task_per: ClassVar[tuple[str, ...]] = ()

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        """The method itself: labels for each k, which do not depend on the other ks asked for."""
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
        """Cluster the patients that the method can take, and assign the rest."""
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
