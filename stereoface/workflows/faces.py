"""The pipeline's first half: from two views to a measured face."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry import scheme
from stereoface.geometry.distances import facial_distances_mm
from stereoface.geometry.given_points import mask_from_points
from stereoface.geometry.rig import Rig
from stereoface.geometry.rig_file import read_rig
from stereoface.geometry.scheme import POINT_COUNT
from stereoface.geometry.triangulation import epipolar_residual_px
from stereoface.imaging.annotations import annotation_beside, read_points
from stereoface.imaging.appearance import FaceRegion
from stereoface.imaging.pairs import Pair, check_size
from stereoface.imaging.quality import Quality, shipped_estimator
from stereoface.landmarks.model import LandmarkModel, load_model
from stereoface.landmarks.stereo import StereoFit, fit_pair
from stereoface.threads import on_two_cores, own_threads_only
from stereoface.uncertainty.error_model import shipped_errors
from stereoface.uncertainty.influences import Levels
from stereoface.uncertainty.pair_budget import advice, is_blurred
from stereoface.uncertainty.propagation import (
    MaskUncertainty,
    annotated_uncertainty,
    fitted_uncertainty,
)
from stereoface.workflows.options import Options, optional_path

GIVEN_POINTS = "points"  # stands for a model's id where annotations were used


@dataclass(frozen=True, eq=False)
class Face:
    mask_mm: Array  # (58, 3), in the first camera's frame
    points_px: Array  # (2, 58, 2)
    epipolar_px: Array  # (58,)
    fit_quality: Array | None  # (2,), from 0 to 1; None where the points were given
    rig: Rig
    model_id: str
    quality: tuple[Quality, ...]  # each view's luminance and blur, estimated blind
    fit_blocks_mm2: Array | None  # (58, 3, 3), each point's covariance as the fit expects it

    @property
    def distances_mm(self) -> dict[str, float]:
        return facial_distances_mm(self.mask_mm)

    @cached_property
    def uncertainty(self) -> MaskUncertainty:
        """Of the points and of the distances. It is worked out when first asked for."""
        errors, rig = shipped_errors(), self.rig
        if self.fit_blocks_mm2 is None:
            return annotated_uncertainty(errors, rig, self.mask_mm, self.epipolar_px)
        return fitted_uncertainty(errors, rig, self.mask_mm, self.fit_blocks_mm2, self.quality)

    @property
    def advice(self) -> tuple[str, ...]:
        """What spoils the pair, worst first. Empty for a good one."""
        eyes_mm = self.mask_mm[scheme.RIGHT_EYE_OUTER] - self.mask_mm[scheme.LEFT_EYE_OUTER]
        cosine = (
            eyes_mm @ self.rig.second.centre_mm / (np.linalg.norm(eyes_mm) * self.rig.baseline_mm)
        )
        cameras = ("left", "right") if cosine**2 > 0.5 else ("upper", "lower")
        return advice(self.quality, Levels.of(self.quality, shipped_errors().usual), cameras)


@dataclass(frozen=True, eq=False)
class Measurement:
    pair: Pair
    face: Face
    ms: float  # from decoded pixels to the face


@own_threads_only()
def measure_images(images: tuple[Grey, Grey], rig: Rig, model: LandmarkModel) -> Face:
    """Measure two 8-bit grey arrays, the first camera's first."""
    check_images(images, rig)
    fit = fit_pair(model, rig, images)
    return fitted_face(fit, images, rig, model.id)


def check_images(images: tuple[Grey, Grey], rig: Rig) -> None:
    for name, image in zip(("the first view", "the second view"), images, strict=True):
        if image.ndim != 2 or image.dtype != np.uint8:
            raise StereofaceError("bad_image", f"{name} is not an array of 8-bit grey pixels")
        check_size(image, rig.image_size_px, name)


def fitted_face(fit: StereoFit, images: tuple[Grey, Grey], rig: Rig, model_id: str) -> Face:
    """For callers that run the fit themselves, as a tracker does."""
    quality = _qualities(images, fit.points_px)
    # Blur makes the views slip too, and would pass for cameras out of step.
    blurred = is_blurred(Levels.of(quality, shipped_errors().usual))
    return Face(
        fit.mask_mm if blurred else fit.mask_mm - fit.false_depth_mm,
        fit.points_px,
        fit.epipolar_px,
        fit.fit_quality,
        rig,
        model_id,
        quality,
        fit.covariances_mm2,
    )


def face_region(points_px: Array) -> FaceRegion:
    eyes_px = np.stack([points_px[eye].mean(axis=0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)])
    mouth_px = (points_px[scheme.MOUTH_LEFT] + points_px[scheme.MOUTH_RIGHT]) / 2
    across_px = points_px[scheme.RIGHT_EYE_OUTER] - points_px[scheme.LEFT_EYE_OUTER]
    return FaceRegion(0.65 * eyes_px.mean(axis=0) + 0.35 * mouth_px, across_px, eyes_px)


def _qualities(images: tuple[Grey, Grey], points_px: Array) -> tuple[Quality, ...]:
    return tuple(on_two_cores(shipped_estimator(), images, list(map(face_region, points_px))))


@dataclass(frozen=True, eq=False)
class Measurer:
    """Measures pairs on disk: with a model, or else from the annotations beside them."""

    rig: Rig | None  # for the pairs that name none of their own
    model: LandmarkModel | None
    _named_rigs: dict[Path, Rig] = field(default_factory=dict, init=False)

    @classmethod
    def for_options(cls, rig: Rig | None, options: Options) -> Self:
        return cls(rig, None if options.use_points else load_model(optional_path(options.model)))

    def __call__(self, pair: Pair) -> tuple[Measurement, tuple[Grey, Grey]]:
        """The images come apart from the result, so that results stay small."""
        rig = self._rig_of(pair)
        images = pair.read(rig.image_size_px)
        started = time.perf_counter()
        if self.model is None:
            face = _annotated(pair, images, rig)
        else:
            face = measure_images(images, rig, self.model)
        return Measurement(replace(pair, pixels=None), face, ms_since(started)), images

    def _rig_of(self, pair: Pair) -> Rig:
        if pair.rig is None:
            if self.rig is None:
                raise StereofaceError("no_rig", "no rig is named for it; give --rig")
            return self.rig
        if pair.rig not in self._named_rigs:
            self._named_rigs[pair.rig] = read_rig(pair.rig)
        return self._named_rigs[pair.rig]


def ms_since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def _annotated(pair: Pair, images: tuple[Grey, Grey], rig: Rig) -> Face:
    if pair.is_video:
        raise StereofaceError("no_points", "--points serves still images only")
    views = []
    for image in (pair.first, pair.second):
        annotation = annotation_beside(image)
        if annotation is None:
            raise StereofaceError("no_points", f"{image}: no .asf or .pts lies beside it")
        views.append(read_points(annotation, rig.image_size_px, POINT_COUNT))
    points_px = np.stack(views)
    mask_mm = mask_from_points(rig, points_px)
    epipolar_px, quality = epipolar_residual_px(rig, points_px), _qualities(images, points_px)
    return Face(mask_mm, points_px, epipolar_px, None, rig, GIVEN_POINTS, quality, None)
