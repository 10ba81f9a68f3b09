"""Finding a board in an image: roughly with OpenCV, then exactly."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import cv2
import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.calibration.chessboards import chessboard_guesses
from stereoface.calibration.subpixel import Sighting, binned, refine
from stereoface.geometry.board import Board

MIN_CORNERS = 6
_MARKER_SEARCH_SIDE_PX = 1200  # at the least


def find_board(image: Grey, board: Board) -> Sighting | None:
    """The board's corners, in any of `board.symmetries`, or None."""
    needed = MIN_CORNERS if board.dictionary else max(MIN_CORNERS, 0.4 * len(board.corners_mm))
    for rough_px in (_charuco_guesses if board.dictionary else chessboard_guesses)(image, board):
        sighting = refine(image, board, rough_px)
        if sighting and spans_plane(board, np.isfinite(sighting.corners_px[:, 0]), needed):
            return sighting
    return None


def corners_of(sightings: list[Sighting | None], board: Board) -> Array:
    """The corners (images, N, 2) of several images; NaN where there is no board."""
    nothing = np.full((len(board.corners_mm), 2), np.nan)
    return np.stack([sighting.corners_px if sighting else nothing for sighting in sightings])


def spans_plane(board: Board, found: Array, needed: float = MIN_CORNERS) -> bool:
    """Whether these corners fix a homography: enough of them, and not all but one in a line."""
    if found.sum() < needed:
        return False
    grid = found.reshape(board.rows, board.columns)
    return bool(max(grid.sum(axis=0).max(), grid.sum(axis=1).max()) <= found.sum() - 2)


def _charuco_guesses(image: Grey, board: Board) -> Iterator[Array]:
    """Black on white, then white on black; a large image is searched reduced before it is whole."""
    factors = sorted({max(1, max(image.shape) // _MARKER_SEARCH_SIDE_PX), 1}, reverse=True)
    for factor, inverted in product(factors, [False, True]):
        small = binned(image, factor)
        for rough_px in _charuco_corners(255 - small if inverted else small, board):
            # Reduced, small markers go unread; only a board that is nearly all there is taken.
            if factor == 1 or np.isfinite(rough_px).mean() > 0.9:
                yield (rough_px + 0.5) * factor - 0.5


def _charuco_corners(image: Grey, board: Board) -> Iterator[Array]:
    """As OpenCV draws boards now, then as it did before 4.6."""
    settings = cv2.aruco.CharucoParameters()
    settings.minMarkers = 1
    markers: list[Any] = []
    for legacy in [False, True] if board.rows % 2 else [False]:
        drawing = board.charuco()
        drawing.setLegacyPattern(legacy)
        detector = cv2.aruco.CharucoDetector(drawing, settings)
        corners_px, numbers, *markers = detector.detectBoard(image, None, None, *markers)
        if numbers is not None and len(numbers) >= MIN_CORNERS:
            rough_px = np.full((len(board.corners_mm), 2), np.nan)
            rough_px[numbers.ravel().astype(int)] = corners_px.reshape(-1, 2)
            yield rough_px
        if not len(markers[0]):
            return
