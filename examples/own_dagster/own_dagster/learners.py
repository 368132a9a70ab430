"""A learner from outside. pyproject.toml offers it to studies as `quantiles`."""

from dataclasses import dataclass
from typing import ClassVar

from subtype_assets.methods.learners.base import Learner


@dataclass(frozen=True, kw_only=True)
class Quantiles(Learner):
    """Groups of equal size along one principal component."""

    component: int = 0

    is_stochastic: ClassVar[bool] = False

    def cluster(self, views, ks, seed):
        ranks = views.scores[:, self.component].argsort().argsort()
        return {k: ranks * k // len(ranks) for k in ks}
