"""A pair of views to a 3D mask, or to the reason why there is none."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry import scheme
from stereoface.geometry.given_points import mask_from_points
from stereoface.geometry.rig import Rig
from stereoface.geometry.triangulation import triangulate
from stereoface.landmarks.fusion import Fused, fuse
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.out_of_step import false_depth_mm
from stereoface.landmarks.pairing import sightings
from stereoface.landmarks.pyramid import Pyramid, pyramid_of
from stereoface.landmarks.restarting import restarted
from stereoface.landmarks.single import ViewFit, follow, polish
from stereoface.landmarks.sketch import Sketch, sketch
from stereoface.threads import on_two_cores, own_threads_only

_JAW_POINTS_OUT_OF_FRAME = 5  # the jaw's hidden points are inferred in any case
_RESTARTS = 3
_VIEWS = "first", "second"


@dataclass(frozen=True, eq=False)
class StereoFit:
    points_px: Array  # (2, 58, 2)
    mask_mm: Array  # (58, 3)
    false_depth_mm: Array  # (58, 3), the part of it that movement between the exposures explains
    fit_quality: Array  # (2,), from 1 for a perfect fit to 0 for no face
    epipolar_px: Array  # (58,), the second view's signed distance from the epipolar line
    covariances_mm2: Array  # (58, 3, 3), of each point, from the fit alone
    errors_mm: Array  # (2, 58), what each view alone expects its points to be off by
    relief: float  # 1 for the mean face's depth, 0 for a flat or bent sheet
    correlations: Array  # (steps, 58), of the two views' skin around each point, coarse to fine
    discord: float  # how far the views are from showing one face; refused from 1 up
    tracked: bool = False  # whether the last frame's face was followed without a new search


class FaceCutOff(StereofaceError):
    """Carries the points, so that a caller can say which way to move."""

    view: int
    points_px: Array  # (58, 2)


@own_threads_only()
def fit_pair(
    model: LandmarkModel, rig: Rig, images: tuple[Grey, Grey], start: StereoFit | None = None
) -> StereoFit:
    """The nearest face that both views show. With `start`, that face is followed if it can be."""
    pyramids = on_two_cores(pyramid_of, images)
    if start is not None:
        one, other = on_two_cores(partial(follow, model.views), pyramids, start.points_px)
        if one and other:
            with suppress(StereofaceError):
                return _measure(model, rig, pyramids, [one, other], tracked=True)
    lacking = "no face found"
    for first, second in sightings(model, rig, pyramids):
        pairs_px = [np.stack([a.points_px, b.points_px]) for a, b in product(first, second)]
        refusals = []
        for rough_px in _nearest_first(rig, pairs_px):
            views = on_two_cores(partial(polish, model.views), pyramids, rough_px)
            try:
                return _measure(model, rig, pyramids, views, tracked=False)
            except FaceCutOff:
                raise  # or someone farther off would be measured in this face's place
            except StereofaceError as refusal:
                refusals.append(refusal)
        if named := [refusal for refusal in refusals if refusal.code != "no_face"]:
            raise named[0]
        if not pairs_px:  # one camera may see a face that is half out of the other's view
            _require_in_frame(rig, [*((0, f) for f in first[:1]), *((1, f) for f in second[:1])])
        if bool(first) != bool(second):
            lacking = f"no face found in the {_VIEWS[bool(first)]} view"
    raise StereofaceError("no_face", lacking)


def _nearest_first(rig: Rig, pairs_px: list[Array]) -> list[Array]:
    if len(pairs_px) < 2:
        return pairs_px
    between_mm = rig.second.centre_mm / 2
    return sorted(
        pairs_px, key=lambda px: float(np.linalg.norm(triangulate(rig, px).mean(0) - between_mm))
    )


def _measure(
    model: LandmarkModel, rig: Rig, pyramids: list[Pyramid], views: list[ViewFit], tracked: bool
) -> StereoFit:
    for name, view in zip(_VIEWS, views, strict=True):
        if not view.quality > 0:
            raise StereofaceError("no_face", f"no face found in the {name} view")
    start = _sketch(model, rig, views)
    _require_in_frame(rig, list(enumerate(views)))
    scatter = start.scatter  # taken while the views are still independent
    for _ in range(_RESTARTS):
        if (rescued := restarted(model, pyramids, views, start)) is None:
            break
        views, start = rescued, _sketch(model, rig, rescued)
    frames = model.views.mean.frames(start.points_px)
    fused = fuse(model.mask, rig, pyramids, start, frames, first_level=1 if tracked else 0)
    discord = _discord(scatter, fused, max(view.error_mm for view in views))
    if not discord < 1:
        raise StereofaceError("views_disagree", "the two views do not show the same face")
    return StereoFit(
        points_px=fused.points_px,
        mask_mm=fused.mask_mm,
        false_depth_mm=false_depth_mm(model.mask, start, fused.mask_mm, fused.epipolar_px),
        fit_quality=np.array([view.quality for view in views]),
        epipolar_px=fused.epipolar_px,
        covariances_mm2=fused.covariances_mm2,
        errors_mm=start.errors_mm,
        relief=start.relief,
        correlations=fused.correlations,
        discord=discord,
        tracked=tracked,
    )


def _sketch(model: LandmarkModel, rig: Rig, views: list[ViewFit]) -> Sketch:
    points_px = np.stack([view.points_px for view in views])
    errors_mm = np.stack([view.errors_mm for view in views])
    return sketch(model.mask, rig, points_px, errors_mm, mask_from_points(rig, points_px))


def _discord(scatter: float, fused: Fused, error_mm: float) -> float:
    """Two people's points scatter about the epipolar lines, and their skin does not match.

    A logistic fit to true pairs, sharp and blurred, and to lined-up pairs of two people, from the
    simulator and MUCT's block b.
    """
    correlation = fused.correlations[:, scheme.INNER].mean()
    return float(3.5 * scatter * np.exp(-3.1 * correlation) * error_mm**-1.4)


def _require_in_frame(rig: Rig, faces: list[tuple[int, ViewFit]]) -> None:
    for view, face in faces:
        outside = (face.points_px < 0) | (face.points_px > rig.image_size_px)
        if outside[scheme.INNER].any() or outside.any(axis=1).sum() > _JAW_POINTS_OUT_OF_FRAME:
            error = FaceCutOff("face_cut_off", f"the {_VIEWS[view]} view cuts the face off")
            error.view, error.points_px = view, face.points_px
            raise error
