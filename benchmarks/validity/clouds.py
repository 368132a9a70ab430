"""Simulated cohorts: clouds that hold no subtypes, and planted groups."""

import numpy as np


def _factors(rng, n, p, count=3):
    return rng.normal(size=(n, count)) @ rng.normal(0, 0.6, (count, p)) + rng.normal(size=(n, p))


def _severity(rng, factor, p):
    return np.outer(factor, rng.uniform(0.5, 1.5, p)) + rng.normal(size=(len(factor), p))


def gaussian(rng, n):
    return _factors(rng, n, 100)


def log_normal(rng, n):
    return np.exp(0.7 * _factors(rng, n, 100))


def uniform_factor(rng, n):
    return _severity(rng, rng.uniform(-3, 3, n), 50)


def skewed_factor(rng, n):
    return _severity(rng, rng.exponential(1.5, n), 50)


def ordinal_with_floor(rng, n):
    """Thirty answers from 0 to 3, of which about half are 0."""
    latent = _severity(rng, rng.normal(size=n), 30) + rng.normal(0, 0.4, 30)
    return np.digitize(latent, [0, 1, 2]).astype(float)


def few_ordinal_items(rng, n):
    return np.digitize(_severity(rng, rng.normal(size=n), 3), [0, 1, 2]).astype(float)


def squared_residuals(rng, n):
    return _factors(rng, n, 200) ** 2


def mixed_clinical(rng, n):
    """Three measurements, sex, a rarer flag and a three-level category, all standardised."""
    sex = rng.random(n) < 0.5
    measured = _factors(rng, n, 3, 1) + np.outer(sex, [1, 0, 0])
    values = np.column_stack([measured, sex, rng.random(n) < 0.2, np.eye(3)[rng.choice(3, n)]])
    return values / values.std(axis=0)


def outliers(rng, n):
    """A Gaussian cloud in which 2% of patients are ten times as far out."""
    return _factors(rng, n, 100) * np.where(np.arange(n) < 0.02 * n, 10, 1)[:, None]


def uniform_square(rng, n):
    """Flat in two directions: the most freedom to pick a line on which the dip is not cautious."""
    return rng.random((n, 2))


def curved(rng, n):
    """A continuum along a half circle."""
    angle = rng.normal(0, 0.8, n)
    return 8 * np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(size=(n, 2))


NULL_CLOUDS = {
    "Correlated Gaussian": gaussian,
    "Log-normal": log_normal,
    "Uniform severity factor": uniform_factor,
    "Skewed severity factor": skewed_factor,
    "Ordinal answers with a floor": ordinal_with_floor,
    "Three ordinal answers": few_ordinal_items,
    "Squared residuals": squared_residuals,
    "Mixed clinical features": mixed_clinical,
    "Gaussian with outliers": outliers,
    "Uniform square": uniform_square,
    "Curved continuum": curved,
}
LAYOUTS = ("equidistant", "random", "collinear")


def planted(rng, k, features, distance, layout="equidistant", size=40):
    """Values and labels of k groups with unit noise; the nearest centres are `distance` apart."""
    if layout == "equidistant":
        centres = np.linalg.qr(rng.normal(size=(features, k)))[0].T
    elif layout == "random":
        centres = rng.normal(size=(k, features))
    else:
        centres = np.outer(np.arange(k), rng.normal(size=features))
    nearest = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()
    labels = np.repeat(np.arange(k), size)
    return centres[labels] * distance / nearest + rng.normal(size=(len(labels), features)), labels
