"""A view's features as the feature-wise learners model them."""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.views import Geometry, View


def varying(view: Geometry) -> Floats:
    """The view's columns that are not constant."""
    varies = np.ptp(view.values, axis=0) > 0
    return view.values if varies.all() else view.values[:, varies]


def standardised(view: Geometry, dtype: type[np.floating] = np.float64) -> Floats:
    """The view's varying columns as z-scores."""
    given = varying(view)
    # Shifted first, so that single precision does not lose a small spread around a large mean.
    values = np.subtract(given, given[0], dtype=np.result_type(given, dtype))
    values = values.astype(dtype, copy=False)
    values -= values.mean(axis=0)
    values /= np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    return values


def is_yes(view: View) -> Floats:
    """A binary view's varying columns as 0 and 1, however they were scaled."""
    values = varying(view)
    return (values == values.max(axis=0)).astype(np.float64)
