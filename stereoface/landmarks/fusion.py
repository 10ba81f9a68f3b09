"""The most probable mask, given both views' points, a shape prior, and the matched skin.

It is solved for in the head's frame, as a change to the sketch. A picture of a face gets a sheet's
prior, so that no depth is invented for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.geometry.rig import Rig
from stereoface.geometry.scheme import POINT_COUNT
from stereoface.landmarks.mask_model import MATCH_STEPS_MM, MaskModel
from stereoface.landmarks.matching import facing_both, match_patches
from stereoface.landmarks.pyramid import Pyramid, octave_for
from stereoface.landmarks.sketch import Sketch, smooth_slip_px
from stereoface.threads import on_two_cores

_ITERATIONS = 2  # at each level
_RISE_STEPS, _SLIP_MM, _TILT = 1.5, 0.5, 0.18  # how far a patch is expected to move
_VARIANCE_FACTOR = 3.0  # a match's residuals are neither independent nor all noise
_FLOOR_STEPS = 0.35  # a face's surface is not the mean head's, however well the views match
_COARSER_SHARE = 0.5  # coarser patches reach further from their point, so they count for less
_POINTS = np.arange(POINT_COUNT)
_HALVES = slice(32), slice(32, None)  # the second core starts later


@dataclass(frozen=True, eq=False)
class Fused:
    mask_mm: Array
    covariances_mm2: Array  # (58, 3, 3)
    points_px: Array  # (2, 58, 2)
    epipolar_px: Array  # (58,)
    correlations: Array  # (steps, 58), of the two views' skin


@dataclass(frozen=True, eq=False)
class _Match:
    change_mm: Array  # (58, 3), from the sketch to the matched surface
    normals: Array  # (58, 3), of that surface
    certainty: Array  # (58,), 1/mm^2 along the normal
    epipolar_px: Array
    correlation: Array


def fuse(
    model: MaskModel,
    rig: Rig,
    pyramids: list[Pyramid],
    start: Sketch,
    frames: Array,
    first_level: int = 0,
) -> Fused:
    unmatched_mm, covariance = _from_points(model, start, frames)
    matcher = _Matcher(model, rig, pyramids, start, frames)
    change_mm, slip_px = unmatched_mm, start.slip_px
    matches: list[_Match] = []
    for level in range(first_level, len(MATCH_STEPS_MM)):
        match = matcher.match(level, change_mm, slip_px)
        matches.append(match)
        slip_px = smooth_slip_px(model, match.epipolar_px, match.certainty)
        certainties = np.array(
            [m.certainty * _COARSER_SHARE**age for age, m in enumerate(matches[::-1])]
        )
        gaps_mm = np.array([m.change_mm - unmatched_mm for m in matches[::-1]])
        certainty = certainties.sum(axis=0)
        gap_mm = np.einsum("lp,lpk,pk->p", certainties, gaps_mm, match.normals) / certainty
        # A Kalman update, with one measurement along the surface's normal at each point.
        shared = (match.normals[:, None] @ covariance.reshape(POINT_COUNT, 3, -1))[:, 0]
        spread = np.einsum("qpk,pk->qp", shared.reshape(POINT_COUNT, -1, 3), match.normals)
        spread[_POINTS, _POINTS] += 1 / certainty
        trust = _inverse(spread)
        change_mm = unmatched_mm + (trust @ gap_mm @ shared).reshape(-1, 3)
    learnt = (
        shared.T.reshape(POINT_COUNT, 3, -1) @ (shared.T @ trust).reshape(POINT_COUNT, 3, -1).mT
    )
    blocks = covariance.reshape(POINT_COUNT, 3, POINT_COUNT, 3)[_POINTS, :, _POINTS] - learnt
    mask_mm = start.mask_mm + change_mm @ start.rotation.T
    points_px = rig.project(mask_mm)
    points_px[1] += start.across * match.epipolar_px[:, None]
    return Fused(
        mask_mm,
        start.rotation @ blocks @ start.rotation.T,
        points_px,
        match.epipolar_px,
        np.array([each.correlation for each in matches]),
    )


def consensus_px(model: MaskModel, start: Sketch, frames: Array) -> Array:
    """Where (2, 58, 2) the prior and both views' points put each landmark, before any matching."""
    change_mm, _ = _from_points(model, start, frames)
    return start.moved_px(change_mm, start.slip_px)


def _from_points(model: MaskModel, start: Sketch, frames: Array) -> tuple[Array, Array]:
    """The change (58, 3) that the prior and the views' points agree on, and its covariance."""
    shape_mm = (start.mask_mm - start.mask_mm.mean(axis=0)) @ start.rotation
    misses_px = start.points_px - start.projected_px
    misses_px[1] -= start.across * start.slip_px[:, None]
    precision = (model.face_precision if start.is_solid else model.sheet_precision).copy()
    pull = precision @ (model.mean_mm * [1, 1, start.is_solid] - shape_mm).ravel()
    whiten = np.linalg.inv(frames[:, None, :, :2]) / start.errors_mm[..., None, None]
    effects, misses = whiten @ start.jacobians, (whiten @ misses_px[..., None]).reshape(2, -1)
    add_views(precision, pull, effects, misses @ model.view_precision, model.view_precision)
    covariance = _inverse(precision)
    return (covariance @ pull).reshape(-1, 3), covariance


@compiled
def add_views(
    precision: Array, pull: Array, effects: Array, weighted_misses: Array, view_precision: Array
) -> None:
    """Add each view's points to the normal equations.

    `effects` (2, 58, 2, 3) take a point's change to its errors in a view.
    """
    row = np.empty(2 * POINT_COUNT)
    for view, point, axis in np.ndindex(2, POINT_COUNT, 3):
        effect = effects[view]
        by_x, by_y = effect[point, 0, axis], effect[point, 1, axis]
        at = 3 * point + axis
        pull[at] += (
            by_x * weighted_misses[view, 2 * point] + by_y * weighted_misses[view, 2 * point + 1]
        )
        for k in range(len(row)):
            row[k] = by_x * view_precision[2 * point, k] + by_y * view_precision[2 * point + 1, k]
        for other in range(POINT_COUNT):
            for k in range(3):
                shared = (
                    row[2 * other] * effect[other, 0, k] + row[2 * other + 1] * effect[other, 1, k]
                )
                precision[at, 3 * other + k] += shared


def _inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, in a third of the time that the general one takes."""
    upper = lapack.dpotri(lapack.dpotrf(matrix.T)[0], overwrite_c=True)[0]
    inverse = upper + upper.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse


class _Matcher:
    """Lays the model's patches on one face, and keeps their tilts from one level to the next."""

    def __init__(
        self, model: MaskModel, rig: Rig, pyramids: list[Pyramid], start: Sketch, frames: Array
    ) -> None:
        self._model, self._pyramids, self._start = model, pyramids, start
        self._px_per_mm = np.sqrt(np.abs(np.linalg.det(frames[:, :, :2])))
        self._axes = model.patch_axes if start.is_solid else np.tile(np.eye(3), (POINT_COUNT, 1, 1))
        self._tilts = np.zeros((POINT_COUNT, 2))
        sights = start.mask_mm.mean(axis=0) - [camera.centre_mm for camera in rig.cameras]
        sights /= np.linalg.norm(sights, axis=1, keepdims=True)
        self._sights = (sights @ start.rotation @ self._axes).astype(np.float32)
        self._by_patch_mm = start.jacobians @ self._axes

    def match(self, level: int, change_mm: Array, slip_px: Array) -> _Match:
        start, axes, step_mm = self._start, self._axes, MATCH_STEPS_MM[level]
        centres_px = start.moved_px(change_mm, slip_px)
        (first, first_scale), (second, second_scale) = map(
            octave_for, self._pyramids, step_mm * self._px_per_mm
        )
        projections = np.concatenate([self._by_patch_mm * step_mm, centres_px[..., None]], axis=-1)
        projections *= np.reshape([first_scale, second_scale], (2, 1, 1, 1))
        step_px = step_mm * start.px_per_mm
        by_patch = (
            np.ascontiguousarray(projections.transpose(1, 0, 2, 3), np.float32),
            np.ascontiguousarray(start.across * step_px * second_scale, np.float32),
            *self._patches(level),
            self._tilts,
        )
        stiffness = np.array([_RISE_STEPS, _SLIP_MM / step_mm, _TILT, _TILT]) ** -2

        def match_some(some: slice) -> Array:
            seen, slips_px, heights, weights, tilts = (each[some] for each in by_patch)
            return match_patches(
                first, second, seen, slips_px, heights, weights, tilts, stiffness, _ITERATIONS
            )

        rise, slip, variance, correlation = np.hstack(on_two_cores(match_some, _HALVES))
        return _Match(
            change_mm=change_mm + axes[..., 2] * (rise * step_mm)[:, None],
            normals=axes[..., 2] - (axes[..., :2] @ self._tilts[..., None])[..., 0],
            certainty=1 / ((_VARIANCE_FACTOR * variance + _FLOOR_STEPS**2) * step_mm**2),
            epipolar_px=slip_px + slip * step_px,
            correlation=correlation,
        )

    def _patches(self, level: int) -> tuple[Array, Array]:
        """Heights, and weights that leave out skin that either camera sees at a grazing angle."""
        heights, weights = self._model.patch_heights[level], self._model.patch_weights[level]
        if not self._start.is_solid:
            return np.zeros_like(heights), weights
        return heights, facing_both(weights, self._model.patch_normals[level], self._sights)
