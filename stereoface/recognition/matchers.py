"""The 2D matchers: each describes a face by features, and finds their best matches in others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.geometry import scheme
from stereoface.imaging.alignment import FaceView, align, squared
from stereoface.recognition import embedding, lenc_kral, poem, sift

_FACE_SPAN = 0.78  # of the whole head: from the forehead to the chin, with little hair


class Matcher(Protocol):
    @property
    def recipe(self) -> str:
        """A name that changes whenever stored features or matches would."""

    def describe(self, views: Sequence[FaceView]) -> Array:
        """One example's features. The two views of a pair are one example."""

    def match(self, probe: Array, gallery: Array, rows: Array) -> tuple[Array, Array]:
        """Each probe feature's best match in each of `gallery[rows]`, and theirs in the probe.

        Both are (rows, features) of bytes, from 0 to `lenc_kral.CEILING` for equal features.
        Swapping two examples swaps the results exactly.
        """


@dataclass(frozen=True, eq=False)
class LocalMatcher:
    recipe: str
    features_of: Callable[[Grey], Array]
    mirror_order: Array
    reach: int  # in steps of the lattice
    histogram_sum: int = 0  # 0 for the cosine

    def describe(self, views: Sequence[FaceView]) -> Array:
        return np.stack([self.features_of(face_chip(view)) for view in views])

    def match(self, probe: Array, gallery: Array, rows: Array) -> tuple[Array, Array]:
        if probe.shape != gallery.shape[1:]:
            raise ValueError("the probe and the gallery were described differently")
        # A photograph may be turned either way, so its mirror image counts too. A rig's are not.
        views, count = probe.shape[:2]
        if views == 1:
            probe = lenc_kral.with_mirror_image(probe, self.mirror_order)
        forward, backward = lenc_kral.best_matches(
            probe, gallery, rows, self.reach, self.histogram_sum
        )
        if views == 1:
            forward = np.maximum(forward[..., :count], forward[..., count:])
        return forward.reshape(len(rows), -1), backward.reshape(len(rows), -1)


@dataclass(frozen=True, eq=False)
class EmbeddingMatcher:
    network: embedding.FaceNetwork
    recipe: str = "embedding 1"

    def describe(self, views: Sequence[FaceView]) -> Array:
        """The mean over the views, or over a single view and its mirror image."""
        chips = [align(view, embedding.CHIP_PX) for view in views]
        if len(chips) == 1:
            chips.append(chips[0][:, ::-1])
        return np.mean([self.network.embed(chip) for chip in chips], axis=0)


AnyMatcher = Matcher | EmbeddingMatcher

POEM = LocalMatcher("poem 1", poem.poem_features, poem.MIRROR_ORDER, 4, poem.HISTOGRAM_SUM)
SIFT = LocalMatcher("sift 1", sift.sift_features, sift.MIRROR_ORDER, 4)


def face_views(images: Sequence[Grey], points_px: Array) -> list[FaceView]:
    """Each view with its 58 landmarks."""
    return list(map(FaceView, images, map(anchors_px, points_px)))


def anchors_px(points_px: Array) -> Array:
    eyes_px = [points_px[eye].mean(axis=0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)]
    return np.array([*eyes_px, points_px[scheme.MOUTH_LEFT], points_px[scheme.MOUTH_RIGHT]])


def face_chip(view: FaceView) -> Grey:
    if view.is_crop:
        return squared(view.image, lenc_kral.CHIP_PX)
    return align(view, lenc_kral.CHIP_PX, _FACE_SPAN, stretch=True)
