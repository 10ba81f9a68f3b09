"""How noisy each image is, and which corners and pairs are more than noise."""

from dataclasses import replace

import cv2
import numpy as np

from stereoface.arrays import Array
from stereoface.calibration.adjustment import Fit, adjust
from stereoface.calibration.detection import MIN_CORNERS, spans_plane
from stereoface.geometry.board import Board

_LEAST_NOISE_PX = 0.002
_POOLED_DEGREES = 20  # how much the camera's usual noise counts in one image's
_GROSS_SHARE = 0.06  # of the board's picture; more than lens distortion and warp explain
_CORNER_LIMIT = 4.5  # standard deviations; chance exceeds it once in 25,000 corners
_PAIR_LIMIT = 50.0  # chi-square with 6 degrees; real pairs have longer tails than chance


def reweighted(fit: Fit) -> Fit:
    """Each image weighted by its own residuals, so that blurred or bad ones count for less."""
    return replace(fit, noise_px=_noise_px(fit, fit.squares_px2.sum(axis=2)))


def on_the_grid(board: Board, corners_px: Array) -> Array:
    """One image's corners (N, 2), less those that no view of a board could put there."""
    found = np.isfinite(corners_px[:, 0])
    if spans_plane(board, found):
        slack_px = _GROSS_SHARE * np.ptp(corners_px[found], axis=0).max()
        drawn_mm = board.corners_mm[found, :2]
        agree = cv2.findHomography(drawn_mm, corners_px[found], cv2.RANSAC, slack_px)[1]
        needed = max(MIN_CORNERS, 0.6 * found.sum())
        found[found] = False if agree is None else agree.ravel() > 0
        if spans_plane(board, found, needed):
            return np.where(found[:, None], corners_px, np.nan)
    return np.full_like(corners_px, np.nan)


def stray_corners(fit: Fit) -> Array:
    """Which corners (views, 2, N) lie far from where their image's other corners put them."""
    squares_px2 = np.ma.array(fit.squares_px2, mask=~fit.seen)
    usual_px2 = np.ma.median(squares_px2, axis=2).filled(0) / (2 * np.log(2))
    noise_px = _noise_px(fit, usual_px2 * 2 * fit.seen.sum(axis=2))
    # A gross corner drags its neighbours along, so only an image's worst go at one time.
    worst_px2 = fit.squares_px2.max(axis=2)
    return fit.squares_px2 > np.maximum((_CORNER_LIMIT * noise_px) ** 2, worst_px2 / 9)[..., None]


def _apart(fit: Fit) -> Fit:
    """The pairs with a pose for each image: all first images, then all second ones."""
    pairs = np.flatnonzero(fit.in_both)
    single = fit.views(np.r_[pairs, pairs])
    corners_px = single.corners_px.copy()
    corners_px[: len(pairs), 1] = corners_px[len(pairs) :, 0] = np.nan
    return adjust(replace(single, corners_px=corners_px, free=fit.free & False), tolerance=1)


def pair_excess(fit: Fit) -> Array:
    """How much better each view's two images agree with two poses than with one; a chi-square."""
    pairs = fit.in_both
    single = reweighted(_apart(fit))
    noise_px = np.stack(np.split(single.noise_px, 2))[[0, 1], :, [0, 1]].T
    joint = replace(fit.views(pairs), noise_px=noise_px).blocks.cost
    excess = np.zeros(len(pairs))
    excess[pairs] = joint - single.blocks.cost.reshape(2, -1).sum(axis=0)
    return excess


def excess_limit(excess: Array) -> float:
    """The `pair_excess` beyond which a pair is unsynchronised, given those of this rig's pairs.

    It is set once: a fit to fewer and fewer pairs would find ever more of the others odd.
    """
    return _PAIR_LIMIT * max(1.0, float(np.median(excess)) / 5.35)


def _noise_px(fit: Fit, sums_px2: Array) -> Array:
    counts = 2 * fit.seen.sum(axis=2)
    unknown = (6 + fit.free.sum() / len(counts)) * counts / counts.sum(axis=1, keepdims=True)
    degrees = np.maximum(counts - unknown, 0)
    own_px2 = np.ma.array(sums_px2 / np.maximum(degrees, 1), mask=counts == 0)
    usual_px2 = np.ma.median(own_px2, axis=0).filled(1.0)
    variance_px2 = (sums_px2 + _POOLED_DEGREES * usual_px2) / (degrees + _POOLED_DEGREES)
    return np.maximum(np.sqrt(variance_px2), _LEAST_NOISE_PX)
