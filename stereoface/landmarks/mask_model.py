"""What is known of a mask before it is measured, and of the errors of one view's points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoface.arrays import Array
from stereoface.geometry import scheme
from stereoface.geometry.rigid import rigid_moves
from stereoface.landmarks.matching import SIDE, WINDOW

MATCH_STEPS_MM = np.array([1.8, 1.0, 0.6])
_UNMODELLED_MM = 0.8  # what the head model's modes leave out of real faces
_WIDER = 1.8  # than the head model, so that the prior leaves an unusual face its shape
_FREE_MM = 100.0
_EXPRESSION_DEVIATION = 0.25


@dataclass(frozen=True, eq=False)
class MaskModel:
    mean_mm: Array  # (58, 3), centred, in the head's frame
    expressions_mm: Array  # (modes, 58, 3), each at its fullest
    face_precision: Array  # (174, 174), free of pose and size
    sheet_precision: Array  # the same for a picture of a face on a flat or bent sheet
    view_precision: Array  # (116, 116), of a view's errors divided by those that it expects
    patch_axes: Array  # (58, 3, 3), columns u, v and inward normal
    patch_heights: Array  # (steps, 58, SIDE**2), in steps
    patch_normals: Array  # (steps, 58, 3, SIDE**2), in the patch's axes
    patch_weights: Array  # (steps, 58, SIDE**2)

    @cached_property
    def bends(self) -> Array:
        return _bends(self.mean_mm)


def build_mask_model(
    mean_mm: Array,
    identities_mm: Array,
    expressions_mm: Array,
    axes: Array,
    heights_mm: Array,
    scaled_errors: Array,
) -> MaskModel:
    """`scaled_errors` (N, 58, 2) come from fits to faces that the view model has not seen."""
    modes_mm = np.r_[identities_mm, _EXPRESSION_DEVIATION * expressions_mm]
    heights = heights_mm / MATCH_STEPS_MM[:, None, None, None]
    by_v, by_u = np.gradient(heights, axis=(2, 3))
    normals = np.stack([-by_u, -by_v, np.ones_like(by_u)], axis=2)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    on_face = np.isfinite(normals[:, :, 2] + heights)
    flat = (*heights.shape[:2], SIDE * SIDE)
    return MaskModel(
        mean_mm=mean_mm,
        expressions_mm=expressions_mm,
        face_precision=_precision(mean_mm, _WIDER * modes_mm),
        sheet_precision=_precision(mean_mm * [1, 1, 0], _sheet_modes(mean_mm, _WIDER * modes_mm)),
        view_precision=_view_precision(scaled_errors),
        patch_axes=axes,
        patch_heights=np.nan_to_num(heights).reshape(flat).astype(np.float32),
        patch_normals=np.nan_to_num(normals).reshape(*flat[:2], 3, -1).astype(np.float32),
        patch_weights=(on_face.reshape(flat) * WINDOW).astype(np.float32),
    )


def _bends(mean_mm: Array) -> Array:
    """The depths (58, 6) that a sheet can take: a plane and three curvatures."""
    x, y = mean_mm[:, :2].T / 60
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)


def _sheet_modes(mean_mm: Array, modes_mm: Array) -> Array:
    depths_mm = np.c_[20 * _bends(mean_mm), 0.3 * mean_mm[:, 2]].T
    stretches_mm = 0.1 * mean_mm * np.array([[[1, 0, 0]], [[0, 1, 0]]])
    return np.concatenate([modes_mm * [1, 1, 0], depths_mm[..., None] * [0, 0, 1], stretches_mm])


def _precision(mean_mm: Array, modes_mm: Array) -> Array:
    poses_mm = rigid_moves(mean_mm) * np.repeat([_FREE_MM, 1], 3)[:, None, None]
    rows = np.concatenate([modes_mm, poses_mm, 0.2 * mean_mm[None]]).reshape(-1, mean_mm.size)
    return np.linalg.inv(rows.T @ rows + _UNMODELLED_MM**2 * np.eye(mean_mm.size))


def _view_precision(scaled_errors: Array) -> Array:
    both = np.concatenate([scaled_errors, scaled_errors[:, scheme.MIRRORED] * [-1, 1]])
    rows = both.clip(-4, 4).reshape(len(both), -1)
    covariance = rows.T @ rows / len(rows)
    # Real faces err in ways of their own, so the rendered ones' correlations are not fully trusted.
    return np.linalg.inv(0.7 * covariance + 0.3 * np.diag(np.diag(covariance)))
