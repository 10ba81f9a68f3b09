"""Views that were not taken at one moment.

A blink, a word or a nod between the two exposures moves points along their epipolar lines too,
where it passes for depth. Such false depth has known patterns, whose amounts are fitted.
"""

import numpy as np

from stereoface.arrays import Array
from stereoface.geometry import scheme
from stereoface.geometry.rigid import rigid_moves
from stereoface.landmarks.mask_model import MaskModel
from stereoface.landmarks.sketch import Sketch, smooth_slip_px

# The slip off the epipolar lines, over the views' own errors, at which the allowance begins and at
# which it is whole. Cameras in step seldom reach the first, and keep their masks as measured.
_SLIP = 0.15, 0.3
_EXPRESSION_CHANGE, _TURN_RAD = 0.3, 0.02  # standard deviations between the exposures


def false_depth_mm(model: MaskModel, start: Sketch, mask_mm: Array, epipolar_px: Array) -> Array:
    """What to take from the mask, to have the face half way between the exposures."""
    slip_px = smooth_slip_px(model, epipolar_px, 1 / np.sum(start.errors_mm**2, axis=0))
    slip_mm = np.sqrt(np.mean(slip_px[scheme.INNER] ** 2)) / start.px_per_mm
    share = np.interp(slip_mm / start.errors_mm[:, scheme.INNER].mean(), _SLIP, (0, 1))
    if not (share and start.is_solid):
        return np.zeros_like(mask_mm)
    turns_mm = rigid_moves(model.mean_mm)[3:]
    moves_mm = share * np.r_[_EXPRESSION_CHANGE * model.expressions_mm, _TURN_RAD * turns_mm]
    # Each view sees half of a move, in opposite directions, and those are triangulated.
    first, second = start.jacobians.mT @ start.jacobians
    to_false = np.linalg.solve(first + second, (second - first) / 2)
    patterns_mm = (to_false @ moves_mm[..., None]).reshape(len(moves_mm), -1)
    own_mm = (mask_mm - mask_mm.mean(axis=0)) @ start.rotation - model.mean_mm
    weighted = patterns_mm @ model.face_precision
    stiffness = weighted @ patterns_mm.T + np.eye(len(weighted))
    amounts = np.linalg.solve(stiffness, weighted @ own_mm.ravel())
    return (amounts @ patterns_mm).reshape(-1, 3) @ start.rotation.T
