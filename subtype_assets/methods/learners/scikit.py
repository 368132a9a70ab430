"""Any scikit-learn clusterer as a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import cluster, mixture
from sklearn.base import clone

from subtype_assets.errors import InputError, suggest
from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.extension import label_the_rest
from subtype_assets.methods.learners.base import Learner
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class ScikitClusterer(Learner):
    """Runs `estimator`, with `params`, on the views side by side.

    `estimator` is an instance, or the name of a class in `sklearn.cluster` or `sklearn.mixture`.
    It is given k and the seed if it takes them. Patients it calls noise join the nearest cluster.
    """

    estimator: Any
    params: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._build()

    def cluster(self, views: Views, ks: Sequence[int], seed: int) -> dict[int, Ints]:
        return {k: label_the_rest(views, self._fit(views, k, seed)) for k in ks}

    def _fit(self, views: Views, k: int, seed: int) -> Ints:
        model = self._build()
        accepted = model.get_params()
        count = "n_clusters" if "n_clusters" in accepted else "n_components"
        ours = {count: k, "random_state": derive_seed(seed, "sklearn")}
        model.set_params(**{key: value for key, value in ours.items() if key in accepted})
        try:
            # Some clusterers overwrite their input, which the other learners share.
            return np.asarray(model.fit_predict(views.values.copy()), dtype=np.int64)
        except (ValueError, TypeError) as error:
            # Only a complaint about a parameter is sure not to quote the data.
            is_setting = type(error).__name__ == "InvalidParameterError"
            reason = str(error) if is_setting else "Check that its `params` suit the data."
            raise InputError(f"{type(model).__name__} failed at k = {k}. {reason}") from error

    def _build(self) -> Any:
        model = _by_name(self.estimator) if isinstance(self.estimator, str) else self.estimator
        if not (hasattr(model, "fit_predict") and hasattr(model, "get_params")):
            raise InputError('sklearn.estimator must be a clusterer, or its name, such as "Birch".')
        # `memory` names a folder of pickles to load, and a study's YAML must not run code.
        allowed = set(model.get_params()) - {"memory"}
        for key in self.params:
            if key not in allowed:
                raise InputError(f'sklearn.params cannot set "{key}". {suggest(key, allowed)}')
        return clone(model).set_params(**self.params)


def _by_name(name: str) -> Any:
    public = {key: getattr(module, key) for module in (cluster, mixture) for key in module.__all__}
    known = {key: kind for key, kind in public.items() if hasattr(kind, "fit_predict")}
    if name not in known:
        raise InputError(f'scikit-learn has no clusterer "{name}". {suggest(name, known)}')
    return known[name]()
