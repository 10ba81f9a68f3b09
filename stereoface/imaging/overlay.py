"""A picture of landmarks on their images, to check a fit by eye."""

from collections.abc import Iterable

import cv2
import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.imaging.reading import encode_image

OVERLAY_SUFFIX = ".overlay.jpg"

_OUTLINE_BGR, _POINT_BGR = (90, 220, 60), (40, 220, 255)
_FRACTION_BITS = 4


def overlay_jpeg(
    images: Iterable[Grey], points_px: Iterable[Array], outlines: tuple[tuple[range, bool], ...]
) -> bytes:
    """The views side by side. `outlines` holds each one's points, and whether it closes."""
    views = []
    for image, points in zip(images, points_px, strict=True):
        view = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        pen_px = max(1, round(np.ptp(points, axis=0).max() / 450))
        fixed = np.rint(points * 2**_FRACTION_BITS).astype(np.int32)
        for indices, closed in outlines:
            line = [fixed[indices]]
            cv2.polylines(view, line, closed, _OUTLINE_BGR, pen_px, cv2.LINE_AA, _FRACTION_BITS)
        radius = 2 * pen_px << _FRACTION_BITS
        for centre in fixed.tolist():
            cv2.circle(view, centre, radius, _POINT_BGR, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)
        views.append(view)
    return encode_image(".jpg", np.hstack(views))
