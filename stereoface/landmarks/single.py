"""Finding and fitting faces in one image."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry import scheme
from stereoface.landmarks.detection import QUARTER_TURNS, Search, candidates, scales
from stereoface.landmarks.mean_face import into_frames, out_of_frames
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.pyramid import Pyramid, pyramid_of
from stereoface.landmarks.view_model import ViewModel
from stereoface.threads import own_threads_only

# The inner points' mean expected error, in mm, past which a fit is taken for no face.
_HOPELESS_MM, _DOUBTFUL_MM, _NO_FACE_MM = 16.0, 6.5, 4.5
_SHAPE_KEPT, _STILL_MM, _SURE_MM = 0.7, 4.0, 2.5  # for tracking without the coarse stage
_SAME_FACE = 0.4  # of the outer eye distance
_SMALLEST_EYE_DISTANCE_PX = 20


@dataclass(frozen=True, eq=False)
class ViewFit:
    points_px: Array  # (58, 2)
    errors_mm: Array  # (58,), the distance by which each point is expected to be off

    @property
    def error_mm(self) -> float:
        return float(self.errors_mm[scheme.INNER].mean())

    @property
    def quality(self) -> float:
        """From 1 for a perfect fit to 0 for one that is no face."""
        return max(1 - self.error_mm / _NO_FACE_MM, 0.0)

    @property
    def size_px(self) -> float:
        return float(np.sqrt(self.points_px.var(axis=0).sum()))


@own_threads_only()
def fit_image(model: LandmarkModel, image: Grey) -> ViewFit:
    """The largest face in the image."""
    pyramid = pyramid_of(image)
    for turns, scale in product(QUARTER_TURNS, scales(image.shape)):
        starts_px = candidates(pyramid, Search(scale, turns), model.views.mean.points_mm)
        for face in sorted(approach(model.views, pyramid, starts_px), key=lambda f: -f.size_px):
            fit = polish(model.views, pyramid, face.points_px)
            if fit.quality > 0:
                return fit
    raise StereofaceError("no_face", "no face found")


def approach(
    model: ViewModel, pyramid: Pyramid, starts_px: Array, keep: int | None = None
) -> list[ViewFit]:
    """Rough fits of the distinct faces that the starts lead to, best first.

    With `keep`, only so many of the starts are followed past the first step.
    """
    points_px, errors_mm = starts_px, np.empty(starts_px.shape[:2])
    for stage, limit_mm in (
        (model.coarse, np.inf),
        (model.coarse, _HOPELESS_MM),
        (model.middle, _DOUBTFUL_MM),
    ):
        if not len(points_px):
            return []
        points_px, errors_mm = stage.improve(model.mean, pyramid, points_px)
        usable = _usable(model, points_px, errors_mm, limit_mm)
        order = [index for index in np.argsort(errors_mm.sum(axis=1)) if usable[index]][:keep]
        points_px, errors_mm = points_px[order], errors_mm[order]
    faces: list[ViewFit] = []
    for face in map(ViewFit, points_px, errors_mm):
        if not any(same_face(face, other) for other in faces):
            faces.append(face)
    return faces


def polish(model: ViewModel, pyramid: Pyramid, rough_px: Array, mirrored: bool = True) -> ViewFit:
    (points_px,), (errors_mm,) = model.fine.improve(model.mean, pyramid, rough_px[None], mirrored)
    return ViewFit(model.aam.improve(model.mean, pyramid, points_px), errors_mm)


def follow(model: ViewModel, pyramid: Pyramid, last_px: Array) -> ViewFit | None:
    """The fit that the last frame's (58, 2) leads to, or None if the face is lost.

    Part of the last shape is forgotten: handed on whole from frame to frame, it would drift.
    """
    frames = model.mean.frames(last_px[None])
    points_px = out_of_frames(model.mean.points_mm, frames) + frames[:, None, :, 2]
    points_px += _SHAPE_KEPT * (last_px - points_px)
    followed_px, errors_mm = model.middle.improve(model.mean, pyramid, points_px)
    moves_mm = np.abs(into_frames(followed_px - last_px, frames).mean(axis=1))
    if moves_mm.max() > _STILL_MM or errors_mm[:, scheme.INNER].mean() > _SURE_MM:
        for stage in (model.coarse, model.middle):
            points_px, errors_mm = stage.improve(model.mean, pyramid, points_px)
        followed_px = points_px
    if not _usable(model, followed_px, errors_mm, _DOUBTFUL_MM).all():
        return None
    return polish(model, pyramid, followed_px[0], mirrored=False)


def same_face(one: ViewFit, other: ViewFit) -> bool:
    gap_px = np.linalg.norm(one.points_px.mean(axis=0) - other.points_px.mean(axis=0))
    return bool(gap_px < _SAME_FACE * scheme.outer_eye_distance(one.points_px))


def _usable(model: ViewModel, points_px: Array, errors_mm: Array, limit_mm: float) -> Array:
    """Whether each shape is sure enough, large enough, and not folded into a mirror image."""
    px2_per_mm2 = np.linalg.det(model.mean.frames(points_px)[:, :, :2])
    smallest = _SMALLEST_EYE_DISTANCE_PX / scheme.outer_eye_distance(model.mean.points_mm)
    return (px2_per_mm2 > smallest**2) & (errors_mm[:, scheme.INNER].mean(axis=1) < limit_mm)
