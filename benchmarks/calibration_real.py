"""Held-out length error on real boards: stereoface, plain OpenCV and mrcal on the same images.

STEREOFACE_DATA=... python benchmarks/calibration_real.py [--mrcal /usr/bin/python3]

Five folds. Each tool calibrates from four fifths of the pairs, then measures every length between
two corners in the rest. The pairs that are scored are all in which OpenCV finds the board twice,
those that stereoface would reject too. Three RMS figures: the error against the drawn lengths (mm),
and two that do not trust the print, each length's scatter between views (mm) and the epipolar
error (px).
"""

import argparse
import json
import os
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from stereoface.arrays import Array, Grey
from stereoface.calibration.adjustment import SHAPE
from stereoface.calibration.detection import corners_of, find_board
from stereoface.calibration.joining import epipolar_rms_px, in_agreeing_order
from stereoface.calibration.solver import solve
from stereoface.geometry.board import Board, parse_board
from stereoface.geometry.camera import Camera
from stereoface.geometry.rig import Rig
from stereoface.geometry.rig_uncertainty import from_parameters
from stereoface.geometry.triangulation import triangulate
from stereoface.imaging.finding import find_pairs
from stereoface.imaging.pairs import each_frame

SETS = {
    "twente/board": "chessboard:9x6:10",
    "boards/opencv": "chessboard:9x6:25",
    "boards/charuco": "charuco:4x5:54:40.5:DICT_4X4_1000",
}
FOLDS = 5


def opencv_corners(image: Grey, board: Board) -> Array:
    corners_px = np.full((len(board.corners_mm), 2), np.nan)
    if board.dictionary:
        found_px, numbers, _, _ = cv2.aruco.CharucoDetector(board.charuco()).detectBoard(~image)
        if numbers is not None and len(numbers) >= 8:
            corners_px[numbers.ravel()] = found_px.reshape(-1, 2)
        return corners_px
    found, found_px = cv2.findChessboardCorners(image, (board.columns, board.rows))
    if found:  # the tutorials' (11, 11) window is too large for these squares, and does worse
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.001)
        corners_px[:] = cv2.cornerSubPix(image, found_px, (5, 5), (-1, -1), until).reshape(-1, 2)
    return corners_px


def plain_opencv(board: Board, corners_px: Array, size_px: tuple[int, int]) -> Rig:
    """calibrateCamera for each camera, then stereoCalibrate refining everything."""
    found, corners_px = np.isfinite(corners_px[..., 0]), corners_px.astype(np.float32)
    drawn_mm = board.corners_mm.astype(np.float32)

    def points(masks: Array, *cameras: int) -> list[list[Array]]:
        views = np.flatnonzero(masks.sum(axis=1) >= 6)
        images = [[corners_px[view, index, masks[view]] for view in views] for index in cameras]
        return [[drawn_mm[masks[view]] for view in views], *images]

    first, second = (
        cv2.calibrateCamera(*points(found[:, index], index), size_px, None, None)[1:3]
        for index in range(2)
    )
    _, m1, d1, m2, d2, rotation, shift_mm, *_ = cv2.stereoCalibrate(
        *points(found.all(axis=1), 0, 1),
        *first,
        *second,
        size_px,
        flags=cv2.CALIB_USE_INTRINSIC_GUESS,
    )
    return Rig(Camera(m1, d1.ravel()), Camera(m2, d2.ravel(), rotation, shift_mm.ravel()), size_px)


def by_mrcal(python: str, board: Board, corners_px: Array, size_px: tuple[int, int]) -> Rig:
    whole = np.isfinite(corners_px).all(axis=(2, 3), keepdims=True)  # its seeding needs that
    grids_px = np.where(whole, corners_px, np.nan)[whole.any(axis=(1, 2, 3))]
    given = {
        "corners": grids_px.reshape(-1, 2, board.rows, board.columns, 2).tolist(),
        "square_mm": board.square_mm,
        "size": size_px,
        "focal_px": plain_opencv(board, corners_px, size_px).first.focal_px,
    }
    command = [python, Path(__file__).with_name("calibration_mrcal.py")]
    run = subprocess.run(command, input=json.dumps(given), text=True, capture_output=True)
    if run.returncode:
        raise SystemExit(run.stderr)
    return from_parameters(np.array(json.loads(run.stdout)), size_px)


def compare(folder: Path, board: Board, mrcal_python: str | None) -> None:
    images = [pair.read() for pair in each_frame(find_pairs([folder]))]
    size_px = images[0][0].shape[::-1]
    theirs = np.array([[opencv_corners(image, board) for image in pair] for pair in images])
    ours = np.array([corners_of([find_board(i, board) for i in pair], board) for pair in images])
    scored = np.flatnonzero(np.isfinite(theirs[..., 0]).any(axis=2).all(axis=1))
    whole = solve(board, ours, size_px).fit
    print(
        f"{folder.name}: of {len(images)} pairs stereoface uses {whole.in_both.sum()} "
        f"({whole.rms_px:.3f} px RMS), OpenCV {len(scored)}"
    )
    drawn_mm, fitted_mm = (
        pdist(board.corners_mm),
        pdist(board.warped_corners_mm(whole.values[SHAPE])),
    )
    best_scale = (drawn_mm @ fitted_mm) / (fitted_mm @ fitted_mm)
    floors_mm = [np.sqrt(np.mean((k * fitted_mm - drawn_mm) ** 2)) for k in (1, best_scale)]
    print(
        "  the fitted print is {:.3f} mm from its drawing; {:.3f} at best scale".format(*floors_mm)
    )
    ours = np.array([in_agreeing_order(whole.rig, board, view_px) for view_px in ours])
    tools = {
        "stereoface": (lambda *given: solve(*given).rig, ours),
        "stereoface --exact-print": (
            lambda board, *given: solve(replace(board, exact=True), *given).rig,
            ours,
        ),
        "OpenCV": (plain_opencv, theirs),
        "OpenCV, our corners": (plain_opencv, ours),
    }
    if mrcal_python:
        tools["mrcal"] = (partial(by_mrcal, mrcal_python), theirs)
        tools["mrcal, our corners"] = (partial(by_mrcal, mrcal_python), ours)
    for name, (calibrate, corners_px) in tools.items():
        views = []
        for fold in range(FOLDS):
            held = scored[fold::FOLDS]
            rig = calibrate(board, np.delete(corners_px, held, axis=0), size_px)
            views += [measure(rig, board, view_px) for view_px in corners_px[held]]
        errors_mm, epipolar_px = (np.array(part) for part in zip(*views, strict=True))
        scatter_mm = errors_mm - np.nanmean(errors_mm, axis=0)
        figures = (np.sqrt(np.nanmean(part**2)) for part in (errors_mm, scatter_mm, epipolar_px))
        print(f"  {name:26}", *(f"{figure:8.3f}" for figure in figures))


def measure(rig: Rig, board: Board, corners_px: Array) -> tuple[Array, float]:
    """Every length less its drawn value, NaN where a corner is hidden; and the epipolar error."""
    corners_px = in_agreeing_order(rig, board, corners_px)
    both = np.isfinite(corners_px[..., 0]).all(axis=0)
    points_mm = np.full_like(board.corners_mm, np.nan)
    points_mm[both] = triangulate(rig, corners_px[:, both])
    return pdist(points_mm) - pdist(board.corners_mm), epipolar_rms_px(rig, corners_px)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mrcal", metavar="PYTHON", help="a Python that can import mrcal")
    arguments = parser.parse_args()
    for name, spec in SETS.items():
        compare(Path(os.environ["STEREOFACE_DATA"]) / name, parse_board(spec), arguments.mrcal)
