"""Where faces may be: dlib's HOG detector, on images reduced as far as the face allows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import dlib
import numpy as np

from stereoface.arrays import Array
from stereoface.files import SHIPPED_MODELS, load_arrays
from stereoface.landmarks.pyramid import Pyramid, octave_for

# dlib's box, measured on rendered heads: its side, and its centre's offset from the landmarks'.
_BOX_MM, _BOX_OFFSET_MM = 151.0, 6.8
_LENIENCE = -0.55  # below dlib's own threshold, since the fit judges every candidate again
_MAX_CANDIDATES = 8
_FIRST_SIDE_PX, _MAX_SIDE_PX = 160, 1500
_SMALLEST_FACE_PX, _WINDOW_PX, _EXPECTED_BOX_PX = 85, 72, 88
QUARTER_TURNS = 0, 1, 3, 2  # the likeliest first
_SPARE: list[Any] = []


@dataclass(frozen=True)
class Search:
    """One look at an image, scaled by `scale` and turned to set such faces upright."""

    scale: float
    quarter_turns: int


def scales(shape: tuple[int, ...], expected_px_per_mm: float = np.inf) -> list[float]:
    """The sizes to search an image at, from the cheapest that shows the expected face."""
    side_px = np.sqrt(shape[0] * shape[1] * 0.75)
    finest = min(_WINDOW_PX / _SMALLEST_FACE_PX, _MAX_SIDE_PX / side_px)
    for_expected = min(_EXPECTED_BOX_PX / (_BOX_MM * expected_px_per_mm), finest)
    found = [min(max(_FIRST_SIDE_PX / side_px, for_expected), 1.5)]
    while found[-1] < 0.9 * finest:
        found.append(min(2 * found[-1], finest))
    return found


def candidates(pyramid: Pyramid, search: Search, mean_mm: Array) -> Array:
    """The mean face (N, 58, 2) laid on each place where the search sees something like a face."""
    octave, octave_scale = octave_for(pyramid, 1 / search.scale)
    factor = search.scale / octave_scale
    if min(octave.shape) * factor < _WINDOW_PX / 2:
        return np.empty((0, *mean_mm.shape))
    small = cv2.resize(octave, None, fx=factor, fy=factor)
    upright = np.ascontiguousarray(np.rot90(small, search.quarter_turns))
    with spare_detector() as detector:
        boxes = list(detector.run(upright, 0, _LENIENCE)[0])[:_MAX_CANDIDATES]
    shapes = np.empty((len(boxes), len(mean_mm)), complex)
    for shape, box in zip(shapes, boxes, strict=True):
        shape[:] = (mean_mm - _BOX_OFFSET_MM) @ [1, 1j] * box.width() / _BOX_MM
        shape += complex(box.dcenter().x, box.dcenter().y)
    shapes = (shapes - _middle(upright)) * 1j**search.quarter_turns + _middle(small)
    return (np.stack([shapes.real, shapes.imag], axis=-1) + (1 - factor) / 2) / search.scale


def _middle(image: Array) -> complex:
    return complex(image.shape[1] - 1, image.shape[0] - 1) / 2


@contextmanager
def spare_detector() -> Iterator[Any]:
    """One that no other thread is using, since a detector keeps the image that it is scanning.

    It is made from a copy of dlib's frontal weights: unpacking dlib's own takes 0.3 s.
    """
    try:
        detector = _SPARE.pop()
    except IndexError:
        arrays = load_arrays(SHIPPED_MODELS / "detector.npz", "dlib frontal face detector", 1)
        detector = dlib.fhog_object_detector.__new__(dlib.fhog_object_detector)
        detector.__setstate__((arrays["weights"].tobytes(),))
    yield detector
    _SPARE.append(detector)
