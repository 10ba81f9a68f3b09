"""Other tools' stereo calibrations. All of them share OpenCV's pixel origin and lens model."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import MAX_TEXT_BYTES, check_file
from stereoface.geometry.rig import Rig
from stereoface.geometry.rig_file import DISTORTION_SIZES, checked_rig
from stereoface.geometry.storage import Storage, bad_rig, read_storage_text

_UNITS_MM = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_SIDES = ("left", "right")
_Source = str | PathLike[str]
_Size = tuple[float, float]


def import_rig(
    paths: _Source | Iterable[_Source], size: str | None = None, unit: str | None = None
) -> Rig:
    """OpenCV's stereo sample files, two ROS camera_info files, or Bouguet's stereo .mat.

    `size` is as in "640x480". `unit` is mm, cm, m, in, or the millimetres in one of the files'
    units, such as a square's side.
    """
    sources = [*map(Path, [paths] if isinstance(paths, str | PathLike) else paths)]
    name, size_px = " and ".join(map(str, sources)), _parse_size(size)
    unit_mm = None if unit is None else _parse_unit(unit)
    if len(sources) == 1 and sources[0].suffix.lower() == ".mat":
        return _from_bouguet(sources[0], size_px, unit_mm or 1.0)
    # FileStorage wants a list's items indented, which other YAML writers leave undone.
    files = [
        Storage(re.sub(r"(?m)^( *- )", r"  \1", read_storage_text(p)), str(p)) for p in sources
    ]
    if any("projection_matrix" in file.names for file in files):
        return _from_ros(name, files, size_px, unit_mm or _UNITS_MM["m"])
    return _from_opencv(name, files, size_px, unit_mm or 1.0)


def _from_opencv(name: str, files: list[Storage], size_px: _Size | None, unit_mm: float) -> Rig:
    def numbers(entry: str, *sizes: int) -> Array:
        found = [file.numbers(entry, *sizes) for file in files if entry in file.names]
        if not found:
            raise bad_rig(name, f"{entry} is missing; give both intrinsics and extrinsics")
        if not all(np.array_equal(found[0], other) for other in found):
            raise bad_rig(name, f"the files give different values of {entry}")
        return found[0]

    matrices = [numbers(entry, 9) for entry in ("M1", "M2")]
    distortions = [numbers(entry, *DISTORTION_SIZES) for entry in ("D1", "D2")]
    rotation, translation_mm = numbers("R", 9, 3), numbers("T", 3) * unit_mm
    stated = [_size_in(file) for file in files if "image_width" in file.names]
    size_px = _one_size(name, stated, size_px)
    return checked_rig(name, size_px, matrices, distortions, rotation, translation_mm)


def _from_ros(name: str, files: list[Storage], size_px: _Size | None, unit_mm: float) -> Rig:
    """ROS keeps each camera's rectifying rotation, and the baseline in a projection matrix."""
    if len(files) != 2:
        raise bad_rig(name, "a ROS calibration is two camera_info files, one for each camera")

    def shift(file: Storage) -> Array:
        projection = file.numbers("projection_matrix", 12).reshape(3, 4)
        return np.linalg.lstsq(projection[:, :3], projection[:, 3])[0]

    for file in files:
        model = file.text("distortion_model") if "distortion_model" in file.names else "plumb_bob"
        if model not in ("plumb_bob", "rational_polynomial"):
            raise bad_rig(file.source_name, f"the distortion model {model!r} is not supported")
    first, second = files = sorted(files, key=lambda file: bool(shift(file).any()))
    if shift(first).any() or not shift(second).any():
        raise bad_rig(name, "not one stereo calibration: just one projection has the baseline")
    to_first, to_second = (f.numbers("rectification_matrix", 9).reshape(3, 3).T for f in files)
    return checked_rig(
        name,
        _one_size(name, [_size_in(file) for file in files], size_px),
        [file.numbers("camera_matrix", 9) for file in files],
        [file.numbers("distortion_coefficients", *DISTORTION_SIZES) for file in files],
        to_second @ to_first.T,
        to_second @ shift(second) * unit_mm,
    )


def _from_bouguet(path: Path, size_px: _Size | None, unit_mm: float) -> Rig:
    """Unlike MATLAB's own calibrator, the toolbox counts pixels from 0."""
    from scipy.io import loadmat

    name = str(path)
    check_file(path, 10 * MAX_TEXT_BYTES)
    try:
        variables = loadmat(name, appendmat=False)
    except Exception as error:  # SciPy has no one exception for a file that it cannot parse
        raise bad_rig(name, "not a MATLAB file of version 7 or older (save -v7)") from error

    def numbers(variable: str, count: int) -> Array:
        values = np.ravel(variables.get(variable, []))
        if values.dtype.kind not in "fiu" or values.size != count or not np.isfinite(values).all():
            raise bad_rig(name, f"no usable {variable}; is it Calib_Results_stereo.mat?")
        return values.astype(float)

    matrices = []
    for side in _SIDES:
        (fx, fy), (cx, cy) = numbers(f"fc_{side}", 2), numbers(f"cc_{side}", 2)
        skew = numbers(f"alpha_c_{side}", 1)[0] if f"alpha_c_{side}" in variables else 0.0
        matrices.append(np.array([fx, skew * fx, cx, 0, fy, cy, 0, 0, 1]))
    stated = [(numbers("nx", 1)[0], numbers("ny", 1)[0])] if "nx" in variables else []
    return checked_rig(
        name,
        _one_size(name, stated, size_px),
        matrices,
        [numbers(f"kc_{side}", 5) for side in _SIDES],
        numbers("om", 3),
        numbers("T", 3) * unit_mm,
    )


def _size_in(file: Storage) -> _Size:
    return file.number("image_width"), file.number("image_height")


def _one_size(name: str, stated: list[_Size], given: _Size | None) -> _Size:
    sizes = {*stated, *([given] if given else [])}
    if not sizes:
        raise bad_rig(name, "the image size is not stated; give it, as in --size 640x480")
    if len(sizes) > 1:
        listed = " and ".join(f"{width:g}x{height:g}" for width, height in sorted(sizes))
        raise bad_rig(name, f"the image sizes differ: {listed}")
    return sizes.pop()


def _parse_size(size: str | None) -> _Size | None:
    if size is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", size)):
        raise StereofaceError("bad_option", f"--size {size!r}: write it as in 640x480")
    return float(match[1]), float(match[2])


def _parse_unit(unit: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)?\s*(mm|cm|m|in)?", unit.strip().lower())
    if not match or not any(match.groups()) or float(match[1] or 1) == 0:
        raise StereofaceError("bad_option", f"--unit {unit!r}: give mm, cm, m, in, or so many mm")
    return float(match[1] or 1) * _UNITS_MM[match[2] or "mm"]
