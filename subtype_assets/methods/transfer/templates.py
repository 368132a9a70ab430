"""The p-value of nearest template prediction (Hoshida 2010)."""

from functools import lru_cache

import numpy as np

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.seeds import generator

DRAWS = 1000


def template_p_values(markers: Floats, templates: Floats, background: Floats) -> Floats:
    """For each patient, the chance that random features of theirs fit a template as well.

    Every patient gets the same draws, so a p-value does not depend on the other rows.

    Parameters
    ----------
    markers, background
        Patients by standardised features: the templates', and those that are drawn from. NaN is
        unmeasured.
    templates
        Classes by markers.
    """
    p_values = np.full(len(markers), np.nan)
    for row, (own, pool) in enumerate(zip(markers, background, strict=True)):
        is_measured, pool = ~np.isnan(own), pool[~np.isnan(pool)]
        if not own[is_measured].any():
            continue
        profiles = np.vstack([own[is_measured], pool[_draws(len(pool), int(is_measured.sum()))]])
        used = templates[:, is_measured]
        cosines = profiles @ used.T / np.maximum(np.linalg.norm(used, axis=1), 1)
        best = cosines.max(axis=1) / np.maximum(np.linalg.norm(profiles, axis=1), 1e-300)
        p_values[row] = np.mean(best >= best[0] - 1e-12)
    return p_values


@lru_cache(maxsize=4)
def _draws(pool: int, size: int) -> Ints:
    rng = generator(0, "templates")
    return np.array([rng.choice(pool, size, replace=size > pool) for _ in range(DRAWS)])
