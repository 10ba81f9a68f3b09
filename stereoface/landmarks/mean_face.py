"""The mean face, in whose frame a view is fitted.

There, lengths are nominal mm, and no step depends on the face's size, turn or foreshortening.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled

_SHAPE_UNIT_MM = 4.0
_LARGEST_FEATURE = 12.0


@dataclass(frozen=True, eq=False)
class MeanFace:
    points_mm: Array  # (58, 2), centred and symmetric

    @cached_property
    def _solver(self) -> Array:
        return np.linalg.pinv(np.c_[self.points_mm, np.ones(len(self.points_mm))]).T

    def frames(self, points_px: Array) -> Array:
        """The affine maps (..., 2, 3) that best take the mean face to shapes (..., 58, 2)."""
        return points_px.mT @ self._solver


def into_frames(moves_px: Array, frames: Array) -> Array:
    """Moves (..., N, 2) in the image, as moves in the mean face."""
    return moves_px @ np.linalg.inv(frames[..., :2]).mT


def out_of_frames(moves_mm: Array, frames: Array) -> Array:
    return moves_mm @ frames[..., :2].mT


@compiled
def departures_mm(mean_mm: Array, points_px: Array, frames: Array) -> Array:
    """What is left of shapes (B, 58, 2) in their frames when the mean is taken away."""
    left_mm = np.empty(points_px.shape)
    for shape, point in np.ndindex(points_px.shape[:2]):
        a, b, c, d = (
            frames[shape, 0, 0],
            frames[shape, 0, 1],
            frames[shape, 1, 0],
            frames[shape, 1, 1],
        )
        x = (points_px[shape, point, 0] - frames[shape, 0, 2]) / (a * d - b * c)
        y = (points_px[shape, point, 1] - frames[shape, 1, 2]) / (a * d - b * c)
        left_mm[shape, point, 0] = d * x - b * y - mean_mm[point, 0]
        left_mm[shape, point, 1] = a * y - c * x - mean_mm[point, 1]
    return left_mm


@compiled
def shape_features(mean_mm: Array, points_px: Array, frames: Array) -> Array:
    """The departures, and the stretch and shear of each frame, which tell of the pose."""
    left_mm = departures_mm(mean_mm, points_px, frames).reshape(len(frames), -1)
    features = np.empty((len(frames), mean_mm.size + 2), np.float32)
    for shape, frame in enumerate(frames):
        for index in range(mean_mm.size):
            features[shape, index] = _limited(left_mm[shape, index] / _SHAPE_UNIT_MM)
        wide, tall = frame[0, 0] ** 2 + frame[1, 0] ** 2, frame[0, 1] ** 2 + frame[1, 1] ** 2
        shear = frame[0, 0] * frame[0, 1] + frame[1, 0] * frame[1, 1]
        features[shape, -2] = _limited(10 * (wide - tall) / (wide + tall))
        features[shape, -1] = _limited(20 * shear / (wide + tall))
    return features


@compiled
def _limited(feature: float) -> float:
    return min(max(feature, -_LARGEST_FEATURE), _LARGEST_FEATURE)
