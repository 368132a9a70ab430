"""The numerical parts of the latent-variable learners, against plain formulas and SciPy."""

import numpy as np
import pytest
from scipy.optimize import brentq, nnls
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

from subtype_assets.methods.learners._cimlr_graph import diffuse
from subtype_assets.methods.learners._nnls import solve_nonnegative
from subtype_assets.methods.learners._simplex import project_rows
from subtype_assets.methods.learners._tsne import divergence_gradient


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("k", [1, 4, 12])
def test_non_negative_least_squares_match_scipy(random, k):
    design, targets = random.random((30, k)) + 1, random.normal(1, 2, size=(200, 30))
    solution = random.integers(2, size=(200, k)).astype(np.float32)
    solve_nonnegative(design.T @ design, (targets @ design).astype(np.float32), solution)
    np.testing.assert_allclose(solution, [nnls(design, b)[0] for b in targets], atol=1e-4)


@pytest.mark.parametrize("spread", [0.01, 1, 100])
def test_simplex_projection_matches_root_finding(random, spread):
    rows = random.normal(size=(5, 50)).astype(np.float32) * spread
    rows[:, 0] = -np.inf
    projected = rows.copy()
    project_rows(projected)
    for row, found in zip(rows.astype(float), projected, strict=True):
        cut = brentq(lambda cut, row=row: np.maximum(row - cut, 0).sum() - 1, -1e3, 1e3)
        np.testing.assert_allclose(found, np.maximum(row - cut, 0), atol=1e-5)


def test_diffusion_matches_its_definition_by_eigenvalues(random):
    affinity = random.random((40, 40))
    np.fill_diagonal(affinity, 0)
    links = np.where(affinity >= np.sort(affinity)[:, [-5]], affinity, 0)
    links = (links + links.T) / 2
    degrees = links.sum(axis=1)
    walk = (links + np.diag(degrees + 1)) / (2 * degrees + 1)[:, None]
    walk /= np.sqrt(walk.sum(axis=0))
    values, vectors = np.linalg.eigh(walk @ walk.T)
    spread = vectors * (0.2 * values / (1 - 0.8 * values**2)) @ vectors.T
    spread = (spread - np.diag(np.diag(spread))) * (degrees / (1 - np.diag(spread)))[:, None]
    found = diffuse(affinity.astype(np.float32), 5)
    np.testing.assert_allclose(found, (spread + spread.T) / 2, atol=1e-5)


def test_tsne_gradient_matches_finite_differences(random):
    joint = np.tril(random.random((64, 64)), -1)
    joint /= 2 * joint.sum()
    points, direction = random.normal(size=(2, 3, 64))

    def divergence(at):
        affinities = 1 / (1 + cdist(at.T, at.T, "sqeuclidean")) - np.eye(64)
        return rel_entr(joint + joint.T, affinities / affinities.sum()).sum()

    slope = (divergence(points + 1e-5 * direction) - divergence(points - 1e-5 * direction)) / 2e-5
    single = joint.astype(np.float32)
    gradient = divergence_gradient(single, points.astype(np.float32), np.zeros_like(single))
    assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-3)
