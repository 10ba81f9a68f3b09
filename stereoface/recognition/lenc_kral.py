"""Lenc-Kral matching: each feature of one face finds its most similar feature in another.

A feature is a row of bytes: its descriptor, then its column and row on a lattice over the chip.
Only features that lie near each other are compared, which is both faster and more accurate.
"""

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.recognition.byte_vectors import dot_product, l1_distance

CHIP_PX = 64
LATTICE = 32
UNIT_NORM = 512  # the length of a descriptor that is compared by its cosine
CEILING = 255  # the similarity of equal features
HISTOGRAM_LENGTH, UNIT_LENGTH = 384, 128  # of the two kinds of descriptor, in bytes

_l1, _dot = l1_distance(HISTOGRAM_LENGTH), dot_product(UNIT_LENGTH)


def grid_px(side: int) -> Array:
    """Points spread evenly over the chip, (side * side, 2)."""
    steps = np.linspace(6, CHIP_PX - 7, side).round()
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2).astype(np.int32)


def nearest(points_px: Array, centres_px: Array) -> Array:
    """The index of each point's nearest centre."""
    centres_px = centres_px.astype(float)
    return np.argmin((centres_px**2).sum(axis=1) - 2 * points_px @ centres_px.T, axis=1)


def as_features(descriptors: Array, points_px: Array) -> Array:
    return np.concatenate([descriptors, points_px * LATTICE // CHIP_PX], axis=1).astype(np.uint8)


def with_mirror_image(features: Array, order: Array) -> Array:
    """The features, then those of the mirrored face. `order` is what a mirror does to the bins."""
    mirrored = features[..., np.r_[order, -2, -1]]
    mirrored[..., -2] = LATTICE - 1 - mirrored[..., -2]
    return np.ascontiguousarray(np.concatenate([features, mirrored], axis=-2))


@compiled
def best_matches(
    probe: Array, gallery: Array, rows: Array, reach: int, histogram_sum: int
) -> tuple[Array, Array]:
    """Each probe feature's best match in each of `gallery[rows]`, and each of theirs in the probe.

    `probe` is (views, features, bytes) and `gallery` a stack of such, both contiguous; the results
    are (rows, views, features), from 0 to CEILING. The similarity is the intersection of histograms
    that each add up to `histogram_sum` (eq. 6) or, if that is 0, the cosine (eq. 5).
    """
    views, probe_count, width = probe.shape
    count, length = gallery.shape[2], width - 2
    if length != (HISTOGRAM_LENGTH if histogram_sum else UNIT_LENGTH):
        raise ValueError("descriptors of another length")
    forward = np.empty((len(rows), views, probe_count), np.uint8)
    backward = np.empty((len(rows), views, count), np.uint8)
    # The best are found on the raw sums, and only they are scaled.
    ours, theirs = np.empty(probe_count, np.int32), np.empty(count, np.int32)
    full = 2 * histogram_sum if histogram_sum else UNIT_NORM**2
    for view in range(views):
        near, near_counts = _within_reach(probe[view], reach)
        for at, row in enumerate(rows):
            ours[:] = 0
            for j in range(count):
                place = gallery[row, view, j, length + 1] * LATTICE + gallery[row, view, j, length]
                start, best = ((row * views + view) * count + j) * width, 0
                for n in range(near_counts[place]):
                    i = near[place, n]
                    own_start = (view * probe_count + i) * width
                    if histogram_sum:  # the sum of minima is the common sum less half the distance
                        raw = full - _l1(probe, own_start, gallery, start)
                    else:
                        raw = _dot(probe, own_start, gallery, start)
                    best, ours[i] = max(best, raw), max(ours[i], raw)
                theirs[j] = best
            for i in range(probe_count):
                forward[at, view, i] = _scaled(ours[i], full)
            for j in range(count):
                backward[at, view, j] = _scaled(theirs[j], full)
    return forward, backward


@compiled
def _scaled(raw: int, full: int) -> int:
    """raw * CEILING // full. The half keeps the quicker, inexact division off every boundary."""
    return min(int((raw * CEILING + 0.5) / full), CEILING)


@compiled
def _within_reach(features: Array, reach: int) -> tuple[Array, Array]:
    """For each place on the lattice, the features near it and their number."""
    near = np.empty((LATTICE * LATTICE, len(features)), np.uint16)
    counts = np.zeros(LATTICE * LATTICE, np.int32)
    places = features[:, -2:].astype(np.int64)
    for i in range(len(features)):
        column, row = places[i]
        for y in range(max(0, row - reach), min(LATTICE, row + reach + 1)):
            for x in range(max(0, column - reach), min(LATTICE, column + reach + 1)):
                if (x - column) ** 2 + (y - row) ** 2 <= reach * (reach + 1):
                    near[y * LATTICE + x, counts[y * LATTICE + x]] = i
                    counts[y * LATTICE + x] += 1
    return near, counts
