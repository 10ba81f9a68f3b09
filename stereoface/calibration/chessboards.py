"""Rough corners of a chessboard, also where the frame's edge cuts part of it off."""

from collections.abc import Iterator
from itertools import combinations, islice
from statistics import median  # of a few numbers, many times quicker than NumPy's

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stereoface.arrays import Array, Grey
from stereoface.calibration.subpixel import binned
from stereoface.geometry.board import Board

_SEARCH_SIDE_PX = 700
_LONGEST_SIDE = 40
_QUADRANTS = 0.25 * np.array([[-1, -1], [1, 1], [-1, 1], [1, -1]])


def chessboard_guesses(image: Grey, board: Board) -> Iterator[Array]:
    """Corners (N, 2), NaN where hidden; the quickest search first."""
    for grid_px in _grids(image, board):
        placed_px = _place(image, grid_px, board)
        if placed_px is not None:
            yield _from_the_front(board, placed_px)


def corner_counts(image: Grey) -> tuple[int, int] | None:
    """The inner corners of whatever chessboard the image shows, the longer side first."""
    for seed_px in _seeds(image):
        corners = _grow(image, seed_px, _LONGEST_SIDE)[1] > 0
        lines = (corners.sum(axis=axis) for axis in (0, 1))
        short, long = sorted(int(np.sum(line > line.max() / 2)) for line in lines)
        return long, short
    return None


def _grids(image: Grey, board: Board) -> Iterator[Array]:
    yield from _seeds(image)
    reduction = min(max(1.0, max(image.shape) / _SEARCH_SIDE_PX), *image.shape)
    small = cv2.resize(image, None, None, 1 / reduction, 1 / reduction, cv2.INTER_AREA)
    quick = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
    found, corners_px = cv2.findChessboardCorners(small, (board.columns, board.rows), flags=quick)
    if found:
        yield (corners_px.reshape(board.rows, board.columns, 2) + 0.5) * reduction - 0.5


def _seeds(image: Grey) -> Iterator[Array]:
    """Blocks of 3 x 3 saddle points, with squares between them that are dark and light in turn."""
    coarse = max(1, round(max(image.shape) / _SEARCH_SIDE_PX))
    nodes = np.stack(np.meshgrid(*[np.arange(-1, 2)] * 2), axis=-1)
    for reduction in sorted({coarse, max(1, coarse // 2)}, reverse=True):
        saddles_px = (_saddles_px(binned(image, reduction)) + 0.5) * reduction - 0.5
        seeds = (_seed_at(image, centre_px, saddles_px, nodes) for centre_px in saddles_px[:60])
        yield from islice((seed for seed in seeds if seed is not None), 2)


def _saddles_px(image: Grey) -> Array:
    """The strongest first."""
    kernel = cv2.getGaussianKernel(15, 1.6, cv2.CV_32F)
    smooth = cv2.sepFilter2D(image, cv2.CV_32F, kernel, kernel)
    xx, xy, yy = (cv2.Sobel(smooth, -1, 2 - order, order) for order in range(3))
    strength = np.subtract(np.square(xy, out=xy), np.multiply(xx, yy, out=xx), out=xy)
    nearby = cv2.dilate(strength, np.ones((7, 7)), xx)
    peaks = np.flatnonzero((strength == nearby) & (strength > strength.max() / 40))
    strongest = peaks[np.argsort(-strength.flat[peaks], kind="stable")[:600]]
    return np.stack(np.unravel_index(strongest, image.shape)[::-1], axis=1)


def _seed_at(image: Grey, centre_px: Array, saddles_px: Array, nodes: Array) -> Array | None:
    offsets_px = saddles_px - centre_px
    offsets_px = offsets_px[np.argsort(np.square(offsets_px).sum(axis=1))[:30]]
    lengths_px = np.linalg.norm(offsets_px, axis=1)
    mirrored_px = np.linalg.norm(offsets_px[:, None] + offsets_px, axis=-1).min(axis=1)
    steps_px = offsets_px[mirrored_px < 0.2 * lengths_px][:8]
    axes_px = np.reshape([*combinations(steps_px, 2)], (-1, 2, 2))
    sides_px = np.linalg.norm(axes_px, axis=2)
    is_open = np.abs(np.linalg.det(axes_px)) >= 0.4 * sides_px.prod(axis=1)
    x, y = (offsets_px @ np.linalg.inv(axes_px[is_open])).transpose(2, 0, 1)[:, :, None, None]
    misses = np.maximum(np.abs(x - nodes[..., :1]), np.abs(y - nodes[..., 1:]))
    fits = misses.min(axis=-1).max(axis=(1, 2)) <= 0.25
    tried = set()
    for block, side_px in zip(misses[fits].argmin(axis=-1), sides_px[is_open][fits], strict=True):
        if (members := frozenset(block.flat)) in tried:  # the same block, turned or mirrored
            continue
        tried.add(members)
        seed_px = centre_px + offsets_px[block]
        homography = cv2.findHomography(nodes.reshape(-1, 2) * 1.0, seed_px.reshape(-1, 2))[0]
        whole = np.ones((3, 3), bool)
        if homography is not None and (_corner_votes(image, nodes, homography, whole) > 0).all():
            return _sharpened(image, seed_px, side_px.min())
    return None


def _sharpened(image: Grey, corners_px: Array, square_px: float) -> Array:
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05)
    half_px = int(np.clip(0.25 * square_px, 2, min(image.shape) / 8))
    start_px = np.clip(corners_px, 0, np.array(image.shape[::-1]) - 1).astype(np.float32)
    sharp_px = cv2.cornerSubPix(image, start_px.reshape(-1, 2), (half_px,) * 2, (-1, -1), until)
    return sharp_px.reshape(corners_px.shape)


def _place(image: Grey, grid_px: Array, board: Board) -> Array | None:
    """The board's corners (rows, columns, 2) about a grid, if they can lie in only one way."""
    nodes_px, votes = _grow(image, grid_px, max(board.rows, board.columns))
    options = []
    for turned in (False, True) if board.rows != board.columns else (False,):
        window = (board.columns, board.rows) if turned else (board.rows, board.columns)
        scores = sliding_window_view(votes[1:-1, 1:-1], window).sum(axis=(2, 3))
        for at in np.argsort(scores, axis=None)[-2:]:
            options.append((scores.flat[at], turned, window, divmod(at, scores.shape[1])))
    (second_score, *_), (score, turned, (height, width), (top, left)) = sorted(options)[-2:]
    around = np.s_[top : top + height + 2, left : left + width + 2]
    corners = votes[around] > 0
    beyond = [*corners[[0, -1], 1:-1].mean(axis=1), *corners[1:-1, [0, -1]].mean(axis=0)]
    if score < second_score + 3 or max(beyond) > 0.6:
        return None  # it could lie otherwise, or it is a larger board
    placed_px = nodes_px[around][1:-1, 1:-1]
    return placed_px.transpose(1, 0, 2) if turned else placed_px


def _grow(image: Grey, grid_px: Array, reach: int) -> tuple[Array, Array]:
    """A lattice about the grid, filled outwards from corner to corner; NaN where there is none.

    Beside it, votes: 1 at a corner, -1 where the image shows none, 0 outside the image.
    """
    nodes_px = np.pad(grid_px, [(reach, reach)] * 2 + [(0, 0)], constant_values=np.nan)
    nodes = np.moveaxis(np.indices(nodes_px.shape[:2])[::-1], 0, -1) - reach
    square_px = min(np.linalg.norm(np.diff(grid_px, axis=a), axis=-1).min() for a in (0, 1))
    while True:
        known = np.isfinite(nodes_px[..., 0])
        homography = cv2.findHomography(nodes[known] * 1.0, nodes_px[known])[0]
        if homography is None:
            return nodes_px, np.zeros(known.shape, int)
        votes = _corner_votes(image, nodes, homography, known)
        new = (votes > 0) & ~known & (cv2.dilate(known.astype(np.uint8), np.ones((3, 3))) > 0)
        if not new.any():
            return nodes_px, np.where(known, 1, -np.abs(votes))
        expected_px = cv2.perspectiveTransform(nodes[new][:, None] * 1.0, homography)
        nodes_px[new] = _sharpened(image, expected_px[:, 0], square_px)


def _corner_votes(image: Grey, nodes: Array, homography: Array, own: Array) -> Array:
    places = (nodes.reshape(-1, 2) + _QUADRANTS[:, None]).astype(np.float32)
    places_px = cv2.perspectiveTransform(places, homography).reshape(4, *nodes.shape)
    x, y = places_px[..., 0], places_px[..., 1]
    inside = (x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)
    visible = inside.all(axis=0)
    rows, columns = (np.where(visible, along, 0).round().astype(int) for along in (y, x))
    levels = image[rows, columns] * ((nodes[..., 0] + nodes[..., 1]) % 2 * 2.0 - 1)
    levels *= np.sign(median(([1, 1, -1, -1] @ levels[:, own]).tolist()))
    contrast = levels[:2].min(axis=0) - levels[2:].max(axis=0)
    return np.where(contrast > max(2, 0.4 * median(contrast[own].tolist())), 1, -1) * visible


def _from_the_front(board: Board, grid_px: Array) -> Array:
    """Of the orders that show the printed side, the one whose rows run most to the right."""
    along, down = (np.nanmean(np.diff(grid_px, axis=axis), axis=(0, 1)) for axis in (1, 0))
    if np.linalg.det([along, down]) < 0:
        grid_px = grid_px[::-1]
    orders = grid_px.reshape(-1, 2)[board.symmetries]
    steps = np.diff(orders.reshape(-1, board.rows, board.columns, 2), axis=2)
    return orders[np.argmax(np.nanmean(steps[..., 0], axis=(1, 2)))]
