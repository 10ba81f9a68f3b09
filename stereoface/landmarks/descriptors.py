"""What the image looks like around each landmark: histograms of oriented gradients."""

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.geometry.scheme import MIRRORED
from stereoface.landmarks.pyramid import Pyramid, octave_for, sample

_CELLS, _CELL_SAMPLES, _DIRECTIONS = 4, 4, 8
_SIDE = _CELLS * _CELL_SAMPLES
LENGTH = _CELLS * _CELLS * _DIRECTIONS + 1  # the last entry is the patch's contrast

_POOLING = np.maximum(
    1 - np.abs((np.arange(_SIDE) + 0.5) / _CELL_SAMPLES - 0.5 - np.arange(_CELLS)[:, None]), 0
).astype(np.float32)
# Where each entry comes from in a mirror: the cells of a row, and left and right, change places.
_BINS = np.arange(LENGTH - 1).reshape(_CELLS, _CELLS, _DIRECTIONS)
_MIRRORED_ENTRIES = np.r_[_BINS[:, ::-1, [1, 0, 2, 3, 5, 4, 7, 6]].ravel(), LENGTH - 1]


@compiled
def describe(
    pyramid: Pyramid, points_px: Array, frame: Array, steps_mm: Array, described: Array, shape: int
) -> None:
    """Fill one shape of `described` (points, shapes, steps * LENGTH), a square patch to a step.

    `frame` (2, 3) takes the mean face's mm to pixels, so patches turn and foreshorten with it.
    """
    px_per_mm = np.sqrt(abs(frame[0, 0] * frame[1, 1] - frame[0, 1] * frame[1, 0]))
    for index, step_mm in enumerate(steps_mm):
        octave, scale = octave_for(pyramid, step_mm * px_per_mm)
        _histograms(
            _sample(octave, points_px, frame, scale, step_mm), described[:, shape], index * LENGTH
        )


@compiled
def mirror(described: Array, shape: int, mirrored: int) -> None:
    """Fill one shape as `describe` would for another's points, numbered as in a mirror."""
    for point in range(len(described)):
        for offset in range(0, described.shape[2], LENGTH):
            for entry in range(LENGTH):
                source = offset + _MIRRORED_ENTRIES[entry]
                described[point, mirrored, offset + entry] = described[
                    MIRRORED[point], shape, source
                ]


@compiled
def _sample(image: Array, points_px: Array, frame: Array, scale: float, step_mm: float) -> Array:
    """Patches (row, column, point): with the point last, every later loop is vectorised."""
    count = len(points_px)
    patches = np.empty((_SIDE + 2, _SIDE + 2, count), np.float32)
    centres = np.empty((2, count), np.float32)
    for point in range(count):
        for axis in range(2):
            centres[axis, point] = points_px[point, axis] * scale
    xs, ys = np.empty((2, (_SIDE + 2) * count), np.float32)
    for row in range(_SIDE + 2):
        for column in range(_SIDE + 2):
            u, v = (column - (_SIDE + 1) / 2) * step_mm, (row - (_SIDE + 1) / 2) * step_mm
            dx = np.float32((frame[0, 0] * u + frame[0, 1] * v) * scale)
            dy = np.float32((frame[1, 0] * u + frame[1, 1] * v) * scale)
            for point in range(count):
                xs[column * count + point] = centres[0, point] + dx
                ys[column * count + point] = centres[1, point] + dy
        sample(image, xs, ys, patches[row].reshape(-1))
    return patches


@compiled
def _histograms(patches: Array, described: Array, offset: int) -> None:
    count, zero = patches.shape[2], np.float32(0)
    votes = np.empty((_DIRECTIONS, count), np.float32)
    flat_votes = votes.reshape(-1)
    row_cells = np.empty((_CELLS, _DIRECTIONS * count), np.float32)
    cells = np.zeros((_CELLS, _CELLS * _DIRECTIONS * count), np.float32)
    flat_row_cells = row_cells.reshape(-1)
    brightness = np.zeros(count, np.float32)
    for row in range(_SIDE):
        flat_row_cells[:] = 0
        for column in range(_SIDE):
            _vote(patches, row + 1, column + 1, votes)
            _add(brightness, patches[row + 1, column + 1], np.float32(1 / _SIDE**2))
            for cell in range(_CELLS):
                if _POOLING[cell, column] > zero:
                    _add(row_cells[cell], flat_votes, _POOLING[cell, column])
        for cell in range(_CELLS):
            if _POOLING[cell, row] > zero:
                _add(cells[cell], flat_row_cells, _POOLING[cell, row])
    bins = cells.reshape(LENGTH - 1, count)
    energy = np.full(count, 0.3 * _SIDE**2, np.float32)  # a floor, so that flat patches stay flat
    for index in range(LENGTH - 1):
        _add(energy, bins[index], np.float32(1))
    for index in range(LENGTH - 1):
        for point in range(count):
            # Centred and scaled to about unit deviation, which the networks learn best from.
            root = np.sqrt(bins[index, point] / energy[point])
            bins[index, point] = np.float32(15) * root - np.float32(1)
    for point in range(count):
        for index in range(LENGTH - 1):
            described[point, offset + index] = bins[index, point]
        contrast = energy[point] / _SIDE**2 / (brightness[point] + 5)
        described[point, offset + LENGTH - 1] = 2 * np.log(contrast) + 4


@compiled
def _vote(patches: Array, row: int, column: int, votes: Array) -> None:
    """Split each gradient between the axis and the diagonal that enclose it."""
    zero = np.float32(0)
    for point in range(patches.shape[2]):
        dx = patches[row, column + 1, point] - patches[row, column - 1, point]
        dy = patches[row + 1, column, point] - patches[row - 1, column, point]
        votes[0, point] = max(dx - abs(dy), zero)
        votes[1, point] = max(-dx - abs(dy), zero)
        votes[2, point] = max(dy - abs(dx), zero)
        votes[3, point] = max(-dy - abs(dx), zero)
        votes[4, point] = max(min(dx, dy), zero) * np.float32(1.414)
        votes[5, point] = max(min(-dx, dy), zero) * np.float32(1.414)
        votes[6, point] = max(min(dx, -dy), zero) * np.float32(1.414)
        votes[7, point] = max(min(-dx, -dy), zero) * np.float32(1.414)


@compiled
def _add(total: Array, values: Array, weight: np.float32) -> None:
    for index in range(len(total)):
        total[index] += weight * values[index]
