"""The rig file: OpenCV FileStorage YAML, with our covariance and provenance beside the usual."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from urllib.parse import quote, unquote

import cv2
import numpy as np

from stereoface.arrays import Array
from stereoface.files import write_whole
from stereoface.geometry.board import SHAPE_TERMS
from stereoface.geometry.camera import Camera
from stereoface.geometry.rig import PARAMETERS, Provenance, Rig
from stereoface.geometry.storage import Storage, bad_rig, read_storage_text, with_portable_header

FORMAT_VERSION = 1
DISTORTION_SIZES = (4, 5, 8, 12, 14)
BASELINE_RANGE_MM = (10.0, 10_000.0)
_UNUSED_CORNER_PX = -1.0


def read_rig(path: str | PathLike[str]) -> Rig:
    return rig_from_text(read_storage_text(Path(path)), str(path))


def write_rig(path: Path, rig: Rig) -> None:
    write_whole(path, rig_to_text(rig).encode())


def rig_from_text(text: str, source_name: str) -> Rig:
    storage = Storage(text, source_name)
    version = storage.number("format_version") if "format_version" in storage.names else 1
    if version != FORMAT_VERSION:
        raise bad_rig(
            source_name, f"a rig of version {version:g}; this release reads {FORMAT_VERSION}"
        )
    rig = checked_rig(
        source_name,
        (storage.number("image_width"), storage.number("image_height")),
        [storage.numbers(name, 9) for name in ("M1", "M2")],
        [storage.numbers(name, *DISTORTION_SIZES) for name in ("D1", "D2")],
        storage.numbers("R", 9, 3),
        storage.numbers("T", 3),
    )
    if "covariance" in storage.names:
        rig = replace(rig, covariance=_covariance(storage), u_scale=abs(storage.number("u_scale")))
    if "corners_px" in storage.names:
        rig = replace(rig, provenance=_provenance(storage))
    return rig


def rig_to_text(rig: Rig) -> str:
    entries: dict[str, int | float | str | Array] = {
        "format_version": FORMAT_VERSION,
        "image_width": int(rig.image_size_px[0]),
        "image_height": int(rig.image_size_px[1]),
        "M1": rig.first.matrix,
        "D1": rig.first.distortion.reshape(1, -1),
        "M2": rig.second.matrix,
        "D2": rig.second.distortion.reshape(1, -1),
        "R": rig.second.rotation,
        "T": rig.second.translation_mm.reshape(3, 1),
    }
    if rig.covariance is not None:
        entries |= {"u_scale": float(rig.u_scale), "covariance_of": " ".join(PARAMETERS)}
        entries["covariance"] = rig.covariance
    if provenance := rig.provenance:
        entries |= {"date": provenance.date, "board": provenance.board}
        entries["board_shape"] = provenance.board_shape.reshape(1, -1)
        entries["rms_px"] = float(provenance.rms_px)
        # Percent-encoded, since FileStorage does not give every character back as it was.
        for index, name in enumerate(provenance.pairs):
            entries[f"pair_{index}"] = quote(name, errors="surrogateescape")
        corners_px = np.nan_to_num(provenance.corners_px, nan=_UNUSED_CORNER_PX)
        entries["corners_px"] = corners_px.reshape(2 * len(corners_px), -1).astype(np.float32)
    storage = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in entries.items():
        storage.write(name, value)
    return with_portable_header(storage.releaseAndGetString())


def checked_rig(
    source_name: str,
    image_size_px: tuple[float, float],
    matrices: list[Array],
    distortions: list[Array],
    rotation: Array,
    translation_mm: Array,
) -> Rig:
    """The rig of these flat arrays, if two real cameras could be so."""
    if not all(16 <= side <= 100_000 and side == int(side) for side in image_size_px):
        raise bad_rig(source_name, "{:g} x {:g} is not an image size".format(*image_size_px))
    size_px = (int(image_size_px[0]), int(image_size_px[1]))
    first, second = (
        _checked_camera(source_name, index + 1, matrices[index], distortions[index], size_px)
        for index in range(2)
    )
    baseline_mm = float(np.linalg.norm(translation_mm))
    if baseline_mm == 0:
        raise bad_rig(source_name, "T is zero: the two cameras cannot stand in one place")
    if not BASELINE_RANGE_MM[0] <= baseline_mm <= BASELINE_RANGE_MM[1]:
        guess = "metres or board squares" if baseline_mm < BASELINE_RANGE_MM[0] else "micrometres"
        raise bad_rig(
            source_name,
            f"the baseline is {baseline_mm:.4g} mm; is T in {guess}? "
            "`stereoface import-rig --unit` converts it",
        )
    rotation = _checked_rotation(source_name, rotation)
    rig = Rig(first, replace(second, rotation=rotation, translation_mm=translation_mm), size_px)
    if not _views_overlap(rig):
        raise bad_rig(
            source_name,
            "the cameras see nothing in common; R and T must take points from the first "
            "camera's frame to the second's",
        )
    return rig


def _checked_camera(
    source_name: str, number: int, matrix: Array, distortion: Array, size_px: tuple[int, int]
) -> Camera:
    matrix = matrix.reshape(3, 3)
    focal_px, centre_px = matrix.diagonal()[:2], matrix[:2, 2]
    if focal_px.min() <= 0 or matrix[1, 0] or not np.array_equal(matrix[2], [0, 0, 1]):
        raise bad_rig(source_name, f"M{number} is not a camera matrix [fx 0 cx; 0 fy cy; 0 0 1]")
    if matrix[0, 1]:
        raise bad_rig(source_name, f"M{number} has skew, which OpenCV's camera model lacks")
    if focal_px.min() < 0.1 * max(size_px):
        raise bad_rig(source_name, f"M{number}'s focal length, {focal_px.min():g}, is not pixels")
    if (np.abs(centre_px / size_px - 0.5) > 1.5).any():
        raise bad_rig(source_name, f"M{number}'s centre lies far outside the image")
    return Camera(matrix, np.pad(distortion, (0, max(0, 5 - distortion.size))))


def _checked_rotation(source_name: str, numbers: Array) -> Array:
    if numbers.size == 3:
        return cv2.Rodrigues(numbers)[0]
    rotation = numbers.reshape(3, 3)
    flaw = np.abs(rotation @ rotation.T - np.eye(3)).max()
    if flaw > 2e-3 or np.linalg.det(rotation) < 0:
        raise bad_rig(source_name, "R is not a rotation")
    if flaw < 1e-12:  # left bit for bit, so that the rig's id survives the file
        return rotation
    left, _, right = np.linalg.svd(rotation)
    return left @ right


def _views_overlap(rig: Rig) -> bool:
    """Whether any of a fan of the first camera's rays enters the second's view."""
    size_px = np.array(rig.image_size_px)
    pixels = np.mgrid[0.01:0.99:9j, 0.01:0.99:9j].reshape(2, -1).T * size_px
    rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(rig.first.matrix).T
    points_mm = np.geomspace(0.2, 500, 400)[:, None, None] * rig.baseline_mm * rays
    return bool(rig.sees(points_mm).any())


def _covariance(storage: Storage) -> Array:
    count = len(PARAMETERS)
    covariance = storage.numbers("covariance", count**2).reshape(count, count)
    deviations = np.sqrt(np.abs(covariance.diagonal())) + 1e-100
    correlation = covariance / np.outer(deviations, deviations)
    if np.abs(correlation - correlation.T).max() > 1e-6 or (
        np.linalg.eigvalsh(correlation)[0] < -1e-6
    ):
        raise bad_rig(storage.source_name, "covariance is not symmetric and positive")
    return covariance


def _provenance(storage: Storage) -> Provenance:
    count = sum(name.startswith("pair_") for name in storage.names)
    corners_px = storage.numbers("corners_px")
    if not count or corners_px.size % (4 * count):
        raise bad_rig(storage.source_name, "corners_px does not match the listed pairs")
    corners_px[corners_px == _UNUSED_CORNER_PX] = np.nan
    pairs = (storage.text(f"pair_{index}") for index in range(count))
    return Provenance(
        board=storage.text("board"),
        pairs=tuple(unquote(name, errors="surrogateescape") for name in pairs),
        corners_px=corners_px.reshape(count, 2, -1, 2),
        rms_px=storage.number("rms_px"),
        date=storage.text("date"),
        board_shape=storage.numbers("board_shape", len(SHAPE_TERMS)),
    )
