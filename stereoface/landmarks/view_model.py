"""Fitting one view: networks bring the landmarks close, and an AAM has the last word.

Each step is one compiled call, so that the two views' fits can run side by side.
"""

from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.geometry.scheme import MIRRORED
from stereoface.landmarks.descriptors import LENGTH, describe, mirror
from stereoface.landmarks.mean_face import MeanFace, into_frames, out_of_frames, shape_features
from stereoface.landmarks.network import Network, layer_shapes, run
from stereoface.landmarks.pyramid import Pyramid

STAGE_NAMES = "coarse", "middle", "fine"


def describe_all(
    pyramids: list[Pyramid], points_px: Array, frames: Array, steps_mm: Array
) -> Array:
    """Descriptors (58, B, features) of B shapes, each in its own image."""
    described = np.empty((*points_px.shape[1::-1], len(steps_mm) * LENGTH), np.float32)
    for index, pyramid in enumerate(pyramids):
        describe(pyramid, points_px[index], frames[index], steps_mm, described, index)
    return described


@dataclass(frozen=True, eq=False)
class Stage:
    """One network of the cascade. It moves points in units of its finest sampling step."""

    steps_mm: Array
    network: Network

    def fits(self, mean: MeanFace) -> bool:
        """Whether every layer has the size that the others imply. Compiled code does not check."""
        network, inputs = self.network, (len(self.steps_mm) * LENGTH, mean.points_mm.size + 2)
        units = network.local_bias.shape[-1], network.first_bias.size
        return [weight.shape for weight in network] == layer_shapes(len(MIRRORED), *inputs, *units)

    def improve(
        self, mean: MeanFace, pyramid: Pyramid, points_px: Array, mirrored: bool = False
    ) -> tuple[Array, Array]:
        """Better points (B, 58, 2), and the error (B, 58) in mm that each is expected to keep.

        `mirrored` averages each with its fit in a mirror, which takes 3% off the error.
        """
        count = len(points_px)
        if mirrored:
            points_px = np.concatenate([points_px, points_px[:, MIRRORED]])
        points_px = np.ascontiguousarray(points_px)
        frames, unit_mm = mean.frames(points_px), self.steps_mm[0]
        output = _look(
            self.network, self.steps_mm, mean.points_mm, pyramid, points_px, frames, count
        )
        points_px = points_px + out_of_frames(output[..., :2], frames * unit_mm)
        errors_mm = np.exp(output[..., 2]) * unit_mm
        if mirrored:
            points_px = (points_px[:count] + points_px[count:, MIRRORED]) / 2
            errors_mm = (errors_mm[:count] + errors_mm[count:, MIRRORED]) / 2
        return points_px, errors_mm


@compiled
def _look(
    network: Network,
    steps_mm: Array,
    mean_mm: Array,
    pyramid: Pyramid,
    points_px: Array,
    frames: Array,
    count: int,
) -> Array:
    """The network's output. Shapes after the first `count` are those, numbered as in a mirror."""
    described = np.empty((len(mean_mm), len(frames), len(steps_mm) * LENGTH), np.float32)
    for shape in range(len(frames)):
        if shape < count:
            describe(pyramid, points_px[shape], frames[shape], steps_mm, described, shape)
        else:
            mirror(described, shape - count, shape)
    output = run(network, described, shape_features(mean_mm, points_px, frames)).output
    for shape, point in np.ndindex(output.shape[:2]):
        output[shape, point, 2] = min(max(output[shape, point, 2], -5), 5)
    return output


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    """Cootes's Active Appearance Model (Betta et al., eq. 1-3), on patches of gradients."""

    steps_mm: Array
    shape_modes: Array  # (modes, 116): the similarity's four, then the principal components
    mean_appearance: Array
    appearance_modes: Array
    update: Array  # from the residual that the appearance modes leave, to shape parameters

    def residuals(self, described: Array) -> Array:
        """What eq. 3 cannot explain of descriptors (58, B, features), as (B, 58 * features)."""
        centred = described.transpose(1, 0, 2).reshape(described.shape[1], -1)
        centred = centred - self.mean_appearance
        return centred - np.dot(np.dot(centred, self.appearance_modes.T), self.appearance_modes)

    def improve(self, mean: MeanFace, pyramid: Pyramid, points_px: Array) -> Array:
        """One shape (58, 2)."""
        frame = mean.frames(points_px)
        described = describe_all([pyramid], points_px[None], frame[None], self.steps_mm)
        departures_mm = into_frames(points_px - frame[:, 2], frame) - mean.points_mm
        # np.dot, unlike @, lets the other view's thread run meanwhile.
        step = np.dot(self.residuals(described)[0], self.update)
        parameters = self.shape_modes @ departures_mm.ravel() + step
        shape_mm = mean.points_mm + (parameters @ self.shape_modes).reshape(-1, 2)
        return out_of_frames(shape_mm, frame) + frame[:, 2]


@dataclass(frozen=True, eq=False)
class ViewModel:
    mean: MeanFace
    coarse: Stage
    middle: Stage
    fine: Stage
    aam: AppearanceModel

    @property
    def stages(self) -> dict[str, Stage]:
        return {name: getattr(self, name) for name in STAGE_NAMES}
