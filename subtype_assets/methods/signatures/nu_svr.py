"""Linear ν-support-vector regression (Schölkopf et al. 2000) for many targets at once.

With few columns and many rows, the primal problem is small: an interior-point step costs
rows × columns², where libsvm works on the rows-by-rows dual. With 547 genes and 22 cell types,
scikit-learn's `NuSVR` takes 0.21 s for a sample against 0.01 s: 200 s more for the lung tumours.
"""

import numpy as np

from subtype_assets.methods.arrays import Floats


def nu_svr(x: Floats, targets: Floats, nu: float) -> Floats:
    """The weights for each row of `targets`, as libsvm's with C = 1.

    Minimises |w|²/2 + νnε + Σ excess, where excess is the error beyond ε on either side, by
    Mehrotra's predictor-corrector method. The unknowns are (w, intercept, ε).
    """
    rows, width = x.shape
    ones = np.ones((rows, 1))
    sides = np.block([[x, ones, ones], [-x, -ones, ones]])
    bounds = np.hstack([targets, -targets])
    ridge, cost = np.append(np.ones(width), [0, 0]), np.append(np.zeros(width + 1), nu * rows)
    point, weights = np.zeros((len(targets), width + 2)), np.empty((len(targets), width))
    primal = np.array([np.maximum(-bounds, 0), np.maximum(bounds, 0)]) + 0.3  # slack, excess
    dual = np.array([np.full(bounds.shape, share) for share in (nu / 2, 1 - nu / 2)])
    unsolved = np.arange(len(targets))
    for _ in range(100):
        shortfall = bounds - point @ sides.T + primal[0] - primal[1]
        gradient = point * ridge + cost - dual[0] @ sides
        point, primal, dual = _step(sides, ridge, shortfall, gradient, point, primal, dual)
        weights[unsolved] = point[:, :width]
        is_open = (primal * dual).sum(axis=(0, 2)) > 1e-7
        if not is_open.any():
            break
        unsolved, bounds, point = unsolved[is_open], bounds[is_open], point[is_open]
        primal, dual = primal[:, is_open], dual[:, is_open]
    return weights


def _step(
    sides: Floats,
    ridge: Floats,
    shortfall: Floats,
    gradient: Floats,
    point: Floats,
    primal: Floats,
    dual: Floats,
) -> tuple[Floats, Floats, Floats]:
    ratio = primal / dual
    stiffness = 1 / ratio.sum(axis=0)
    normal = (sides.T * stiffness[:, None]) @ sides
    normal += np.eye(len(ridge)) * (ridge + 1e-14 * normal[:, -1:, -1:])

    def direction(wanted: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        pull = shortfall + wanted[0] - wanted[1]
        right = (stiffness * pull) @ sides - gradient
        move = np.linalg.solve(normal, right[..., None])[..., 0]
        change = stiffness * (pull - move @ sides.T)
        dual_move = np.array([change, -change])
        primal_move = wanted - ratio * dual_move
        steepest = -np.minimum(primal_move / primal, dual_move / dual).min(axis=(0, 2))
        return move, primal_move, dual_move, 0.99 / np.maximum(steepest, 0.99)[:, None]

    _, primal_move, dual_move, length = direction(-primal)
    gap = (primal * dual).mean(axis=(0, 2))
    reachable = ((primal + length * primal_move) * (dual + length * dual_move)).mean(axis=(0, 2))
    centre = (reachable**3 / gap**2)[:, None]
    wanted = (centre - length * primal_move * dual_move) / dual - primal
    move, primal_move, dual_move, length = direction(wanted)
    return point + length * move, primal + length * primal_move, dual + length * dual_move
