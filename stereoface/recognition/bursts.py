"""Telling separate captures from near copies.

Left out one at a time, near copies match each other far better than any later visit can. The
predictor would take that for the norm, and rule out everyone. So a burst counts as one example.
"""

from collections.abc import Sequence

import numpy as np

from stereoface.imaging.alignment import FaceView
from stereoface.recognition.matchers import face_chip

# Of aligned pixels. Another lighting at the same sitting stays below; a millimetre's shake, above.
_NEAR_COPY_CORRELATION = 0.96


def one_of_each_burst(captures: Sequence[Sequence[FaceView]]) -> list[int]:
    """The first of each group of captures that a chain of near copies joins."""
    if len(captures) == 1:
        return [0]
    pixels = np.array([[face_chip(view).ravel() for view in views] for views in captures], float)
    pixels -= pixels.mean(axis=2, keepdims=True)
    pixels /= np.maximum(np.linalg.norm(pixels, axis=2, keepdims=True), 1)
    flat = pixels.reshape(len(captures), -1)
    groups = np.arange(len(captures))
    for is_near in flat @ flat.T > _NEAR_COPY_CORRELATION * pixels.shape[1]:
        joined = np.isin(groups, groups[is_near])
        groups[joined] = np.argmax(joined)
    return np.unique(groups).tolist()
