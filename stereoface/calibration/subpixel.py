"""Corners to a few hundredths of a pixel, from their point symmetry.

A corner looks the same when turned by half a turn in the board's plane, whatever the blur, the
camera's gamma or the ink's spread. Each one is moved until opposite samples agree.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.geometry.board import Board

_ARM_SQUARES = 0.4
_SMOOTHING_PX = 1.0
_ENOUGH_SQUARE_PX = 64
_DOUBT = 3.0  # samples that differ by 1/_DOUBT of the window's spread are taken as partly hidden
_MAX_ASYMMETRY = 0.3  # of the samples' own spread; a finger or a glint gives more

_KNOTS = _ARM_SQUARES * (np.indices((5, 5)).reshape(2, -1).T / 2 - 1)


@dataclass(frozen=True, eq=False)
class Sighting:
    corners_px: Array  # (N, 2); NaN where hidden
    blur_px: float  # the edges' Gaussian sigma, in the direction in which it is worst


def refine(image: Grey, board: Board, rough_px: Array) -> Sighting | None:
    found = np.isfinite(rough_px[:, 0])
    drawn, corners_px = board.corners_mm[found, :2] / board.square_mm, rough_px[found]
    homography = cv2.findHomography(drawn, corners_px)[0]
    if homography is None:
        return None
    square_px = np.sqrt(cv2.contourArea(_hull(corners_px)) / max(cv2.contourArea(_hull(drawn)), 1))
    origin_px = np.maximum(corners_px.min(axis=0) - square_px - 8, 0).astype(int)
    end_px = (corners_px.max(axis=0) + square_px + 8).astype(int)
    # A window's samples would skip most pixels of a larger square, so those are averaged first.
    factor = max(1, int(square_px / _ENOUGH_SQUARE_PX))
    crop = binned(image[origin_px[1] : end_px[1], origin_px[0] : end_px[0]], factor)
    layers, square_px = _level_and_slopes(crop), square_px / factor
    half = _half_window(board, square_px)
    window = np.r_[half, -half]
    start_px = corners_px = (corners_px - origin_px + 0.5) / factor - 0.5
    good = np.ones(len(drawn), bool)
    for doubt in (0.0, _DOUBT):
        offsets_px = _offsets_px(drawn, corners_px, good, window)
        if offsets_px is None:
            return None
        for _ in range(8):
            samples = _sample(layers, offsets_px + corners_px.T[..., None].astype(np.float32))
            step_px, asymmetry = _symmetry_step(samples, half, doubt)
            corners_px = corners_px + np.clip(step_px, -2, 2)
            if np.mean(np.abs(step_px) < 0.004) >= 0.95:
                break
        strayed = np.linalg.norm(corners_px - start_px, axis=1) > 0.3 * square_px
        good = asymmetry < min(2 * _MAX_ASYMMETRY, max(_MAX_ASYMMETRY, 2 * np.median(asymmetry)))
        good &= ~strayed
        if good.sum() < 4:
            return None
    refined_px = np.full_like(rough_px, np.nan)
    refined_px[np.flatnonzero(found)[good]] = (corners_px[good] + 0.5) * factor - 0.5 + origin_px
    return Sighting(refined_px, factor * _blur_px(samples[:, good], window))


def binned(image: Grey, factor: int) -> Grey:
    """The means of whole blocks of pixels, which OpenCV finds far faster than of partial ones."""
    height, width = (side // factor for side in image.shape)
    if factor == 1 or not height * width:
        return image[::factor, ::factor]
    whole = image[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _level_and_slopes(crop: Grey) -> list[Array]:
    kernel = cv2.getGaussianKernel(9, _SMOOTHING_PX, cv2.CV_32F)
    smooth = cv2.sepFilter2D(crop, cv2.CV_32F, kernel, kernel)
    return [smooth, *(cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))]


def _hull(points: Array) -> Array:
    return cv2.convexHull(points.astype(np.float32))


def _half_window(board: Board, square_px: float) -> Array:
    """Half of a cross that lies along the four edges, clear of any marker; in squares."""
    width = 0.3 * (1 - board.marker_mm / board.square_mm) if board.dictionary else 0.2
    step = min(max(1.3 / square_px, 0.025), width / 2.5)
    side = np.arange(step / 2, _ARM_SQUARES, step)
    grid = np.stack(np.meshgrid(side, np.r_[-side, side]), axis=-1).reshape(-1, 2)
    return grid[np.abs(grid).min(axis=1) < width]


def _offsets_px(drawn: Array, corners_px: Array, good: Array, window: Array) -> Array | None:
    """Where the window falls about each corner, (2, N, samples), under perspective and warp."""
    homography = cv2.findHomography(drawn[good], corners_px[good])[0]
    if homography is None:
        return None
    places = drawn[:, None] + np.r_[np.zeros((1, 2)), _KNOTS]
    mapped_px = cv2.perspectiveTransform(places, homography)
    if good.sum() >= 24 and min(len(np.unique(axis)) for axis in drawn[good].T) >= 4:
        cubic, rest_px = _cubic_terms(places), (corners_px - mapped_px[:, 0])[good]
        mapped_px = mapped_px + cubic @ np.linalg.lstsq(cubic[good, 0], rest_px)[0]
    # The map is smooth within a square, so a few knots give it at all the samples.
    knots_px = (mapped_px[:, 1:] - mapped_px[:, :1]).transpose(2, 0, 1)
    return (knots_px @ _FROM_KNOTS).astype(np.float32) @ _cubic_terms(window).T.astype(np.float32)


def _cubic_terms(places: Array) -> Array:
    x, y = places[..., 0], places[..., 1]
    xx, yy = x * x, y * y
    return np.stack([x * 0 + 1, x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], axis=-1)


_FROM_KNOTS = np.linalg.pinv(_cubic_terms(_KNOTS)).T


def _sample(layers: list[Array], places_px: Array) -> Array:
    """(layers, N, samples); NaN outside the image."""
    x, y = places_px
    samples = np.empty((len(layers), *x.shape), np.float32)
    for layer, out in zip(layers, samples, strict=True):
        cv2.remap(layer, x, y, cv2.INTER_LINEAR, out, borderValue=np.nan)
    return samples


def _symmetry_step(samples: Array, half: Array, doubt: float) -> tuple[Array, Array]:
    """A Gauss-Newton step for each corner, beside a slope in the light; and the asymmetry left."""
    ahead, behind = samples[..., : len(half)], samples[..., len(half) :]
    level = ahead[0] + behind[0]
    inside = np.isfinite(level)
    rows = np.empty((5, *level.shape), np.float32)  # the difference, then its four derivatives
    np.subtract(ahead, behind, out=rows[:3])
    np.multiply(level, half.T[:, None].astype(np.float32), out=rows[3:])
    if not inside.all():
        rows[:, ~inside] = level[~inside] = 0
    count = np.maximum(inside.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    level -= level.sum(axis=1, keepdims=True) / count
    spread = np.square(level * inside).sum(axis=1)
    misfit = np.square(rows[0]) * (doubt**2 * count / (spread[:, None] / 4 + 1e-9))
    weighted = (rows[1:] / np.square(1 + misfit)).swapaxes(0, 1)
    sums = (weighted @ rows.transpose(1, 2, 0)).astype(float)
    step = -np.linalg.solve(sums[..., 1:] + 1e-6 * np.eye(4), sums[..., :1])
    left = rows[0] + (step.swapaxes(1, 2).astype(np.float32) @ rows[1:].swapaxes(0, 1))[:, 0]
    usable = (count[:, 0] > 0.3 * len(half)) & (spread > 0)
    asymmetry = np.sqrt(np.square(left).sum(axis=1) / (spread + 1e-9))
    return step[:, :2, 0], np.where(usable, asymmetry, 1.0)


def _blur_px(samples: Array, window: Array) -> float:
    """A blurred step of height h is at most h / (sigma sqrt(2 pi)) steep."""
    height = np.fmax.reduce(samples[0], axis=1) - np.fmin.reduce(samples[0], axis=1)
    steepness2 = np.square(samples[1]) + np.square(samples[2])
    sigmas_px = [
        np.median(height / np.sqrt(np.fmax.reduce(steepness2[:, arm], axis=1, initial=1e-12)))
        / np.sqrt(2 * np.pi)
        for arm in (np.abs(window) > _ARM_SQUARES / 2).T
    ]
    own_px2 = _SMOOTHING_PX**2 + 0.5  # the smoothing, the differences and the interpolation
    return float(np.sqrt(max(max(sigmas_px) ** 2 - own_px2, 0)))
