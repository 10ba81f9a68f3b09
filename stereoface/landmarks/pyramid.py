"""An image at every octave, and reading it between pixels."""

import cv2
import numpy as np
from numba.extending import register_jitable

from stereoface.arrays import Array, Grey
from stereoface.compiled import compiled

_MAX_STEP_PX = 1.5  # samples further apart than this would alias
_OCTAVES, _SMALLEST_SIDE_PX = 9, 8

# Pixel (x, y) of octave n lies at (x, y) * 2**n in the image, which is the first.
Pyramid = tuple[Grey, ...]


def pyramid_of(image: Grey) -> Pyramid:
    """Always of one length, so that compiled code knows it by one type."""
    octaves = [np.require(image, np.uint8, ["C", "W"])]
    while len(octaves) < _OCTAVES:
        last = octaves[-1]
        octaves.append(cv2.pyrDown(last) if min(last.shape) > _SMALLEST_SIDE_PX else last)
    return tuple(octaves)


@register_jitable
def octave_for(pyramid: Pyramid, step_px: float) -> tuple[Grey, float]:
    """The octave to sample at steps of `step_px`, and its size relative to the image."""
    octave, scale = 0, 1.0
    while (
        step_px * scale > _MAX_STEP_PX
        and octave < _OCTAVES - 1
        and min(pyramid[octave].shape) > _SMALLEST_SIDE_PX
    ):
        octave, scale = octave + 1, scale / 2
    return pyramid[octave], scale


@compiled
def sample(image: Grey, xs: Array, ys: Array, values: Array) -> None:
    """Fill `values` from the image, bilinearly. Past its border, the nearest pixel holds.

    In three passes and whole numbers: only the loads are then left unvectorised.
    """
    height, width = image.shape
    pixels, count = image.reshape(-1), len(xs)
    index, across, down = np.empty((3, count), np.uint32)
    last_x, last_y = np.int32(256 * (width - 1) - 1), np.int32(256 * (height - 1) - 1)
    for k in range(count):
        x = max(min(np.int32(xs[k] * np.float32(256)), last_x), np.int32(0))
        y = max(min(np.int32(ys[k] * np.float32(256)), last_y), np.int32(0))
        index[k], across[k], down[k] = (y >> 8) * width + (x >> 8), x & 255, y & 255
    corners = np.empty((count, 4), np.uint8)
    one, row = np.uint64(1), np.uint64(width)
    for k in range(count):
        at = np.uint64(index[k])
        corners[k, 0], corners[k, 1] = pixels[at], pixels[at + one]
        corners[k, 2], corners[k, 3] = pixels[at + row], pixels[at + row + one]
    flat = corners.reshape(-1)
    for k in range(count):
        right = np.float32(np.int32(across[k])) * np.float32(1 / 256)
        upper, lower = np.float32(flat[4 * k]), np.float32(flat[4 * k + 2])
        upper += right * (np.float32(flat[4 * k + 1]) - upper)
        lower += right * (np.float32(flat[4 * k + 3]) - lower)
        values[k] = upper + np.float32(np.int32(down[k])) * np.float32(1 / 256) * (lower - upper)
