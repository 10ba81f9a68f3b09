"""What views that were left out of the fit say about it."""

from dataclasses import replace
from itertools import product

import numpy as np

from stereoface.arrays import Array
from stereoface.calibration.adjustment import (
    LEAST_DAMPING,
    SHAPE,
    UNKNOWNS,
    Fit,
    adjust,
    inverse,
    unknowns,
)
from stereoface.geometry.board import SHAPE_TERMS
from stereoface.geometry.rig import PARAMETERS, Rig
from stereoface.geometry.triangulation import triangulate

_RADIAL = [("k1",), ("k1", "k2"), ("k1", "k2", "k3")]
_LENS_TERMS = [(), *_RADIAL, *((*radial, "p1", "p2") for radial in _RADIAL)]
_SHAPE_TERMS = [(), SHAPE_TERMS[:3], SHAPE_TERMS]
_GAIN_PER_TERM = 1.0  # in held-out chi-square, which already charges for each term's noise
_MOST_FOLDS = 10
_ALL = np.ones(len(UNKNOWNS), bool)


def with_supported_terms(fit: Fit) -> Fit:
    """Refit with the distortion and shape terms that best predict each view from the others."""
    always = ~unknowns(*_LENS_TERMS[-1], *SHAPE_TERMS)
    options = [
        always | unknowns(*(f"{n}_1" for n in first), *(f"{n}_2" for n in second), *shape)
        for first, second, shape in product(_LENS_TERMS, _LENS_TERMS, _SHAPE_TERMS)
    ]
    blocks = fit.blocks
    others = fit.information - blocks.information, fit.gradient - blocks.gradient
    free = min(options, key=lambda f: _held_out_cost(fit, f, *others) + _GAIN_PER_TERM * f.sum())
    return adjust(replace(fit, free=free, values=fit.values * free))


def covariance(fit: Fit) -> Array:
    """Of the rig's PARAMETERS. A term that was left out is not known to be zero, so it counts."""
    whole = inverse(fit.information, _ALL)[: len(PARAMETERS), : len(PARAMETERS)]
    return (whole + whole.T) / 2 * overdispersion(fit)


def overdispersion(fit: Fit) -> float:
    """How many times more the views disagree, in variance, than independent corners would.

    A trembling hand or a flexing board moves all of a view's corners together. Their number then
    promises more than they hold, and only the scatter between views shows it.
    """
    blocks, spread = fit.blocks, inverse(fit.information, fit.free)
    leverage = spread @ blocks.information
    expected = np.einsum("vii->", leverage) - np.einsum("vij,vji->", leverage, leverage)
    return max(
        1.0, float(np.einsum("vi,ij,vj->", blocks.gradient, spread, blocks.gradient) / expected)
    )


def held_out_length_errors(fit: Fit) -> tuple[Array, Array]:
    """Each pair's corner-to-corner lengths and their errors, by a fit without that pair."""
    pairs = np.flatnonzero(fit.in_both)
    results = []
    for fold in range(min(len(pairs), _MOST_FOLDS)):
        left_out = pairs[fold::_MOST_FOLDS]
        rest = adjust(fit.views(np.setdiff1d(range(len(fit.seen)), left_out)), tolerance=3)
        board_mm = fit.board.warped_corners_mm(rest.values[SHAPE])
        results += [length_errors(rest.rig, board_mm, fit.corners_px[view]) for view in left_out]
    lengths_mm, errors_mm = np.concatenate(results, axis=1)
    return lengths_mm, errors_mm


def length_errors(rig: Rig, board_mm: Array, corners_px: Array) -> Array:
    """The length on the board between every two corners, and the measured less that."""
    both = np.flatnonzero(np.isfinite(corners_px[..., 0]).all(axis=0))
    both = both[:: len(both) // 150 + 1]
    if len(both) < 2:
        return np.empty((2, 0))
    points_mm = np.stack([board_mm[both], triangulate(rig, corners_px[:, both])])
    start, end = np.triu_indices(len(both), 1)
    true_mm, measured_mm = np.linalg.norm(points_mm[:, start] - points_mm[:, end], axis=-1)
    return np.stack([true_mm, measured_mm - true_mm])


def _held_out_cost(fit: Fit, free: Array, information: Array, gradient: Array) -> float:
    """The sum of each view's cost under the fit to the others, whose equations are given."""
    steps = np.tile(-fit.values * ~free, (len(gradient), 1))
    pull = (gradient - information @ steps[0])[:, free, None]
    scale = (np.abs(np.einsum("vii->vi", information)[:, free, None]) + 1e-30) ** -0.5
    scaled = information[:, free][..., free] * scale * scale.swapaxes(1, 2)
    scaled += LEAST_DAMPING * np.eye(free.sum())
    steps[:, free] = (scale * np.linalg.solve(scaled, scale * pull))[..., 0]
    blocks = fit.blocks
    curved = (blocks.information @ steps[..., None])[..., 0]
    return float(np.sum(steps * (curved - 2 * blocks.gradient)))
