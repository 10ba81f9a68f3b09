"""Whether two captures are of one person: shape, features and skin, weighed into one strength.

Nothing here depends on a site or on a pair's quality, so neither can loosen a threshold.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache, cached_property, partial
from operator import call
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.files import SHIPPED_MODELS, load_arrays, save_arrays
from stereoface.geometry.rigid import align
from stereoface.recognition.matchers import face_views
from stereoface.recognition.scores import PAPER_WEIGHTS
from stereoface.recognition.signature import SignatureModel, signature_similarities
from stereoface.recognition.skin import MAP_SHAPE, SkinMapper
from stereoface.recognition.tails import TAIL_SHARE, Tail, strictest
from stereoface.threads import on_two_cores, own_threads_only

SHIPPED_VERIFIER = SHIPPED_MODELS / "door.npz"
DEFAULT_STRANGER_RATE = 1e-4  # per attempt
TRIES_PER_ATTEMPT = 3
SMALLEST_GALLERY = 40  # a smaller one keeps its thresholds, as one look-alike is all it takes

_FORMAT = "stereoface door model", 1
_SKIN_BYTES = 2 * MAP_SHAPE[0] * MAP_SHAPE[1]
_DOUBTFUL_SHARE = 1e-3  # of strangers' comparisons


class Cues(NamedTuple):
    """Numbers, or arrays of them."""

    shape: Array  # a distance: lower is more alike
    features: Array  # the signatures' cosine
    skin: Array  # over both views
    weaker_skin: Array  # in the view that matches less

    @property
    def terms(self) -> Array:
        """(..., 3), each rising with likeness."""
        return np.stack([-np.log(self.shape + 1e-3), self.features, self.skin], axis=-1)


@dataclass(frozen=True, eq=False)
class Describer:
    """Turns a capture into what is compared."""

    mean_mm: Array  # (58, 3)
    shape_metric: Array  # (174, 174), which plays down what differs between one person's visits
    skin: SkinMapper
    signature: SignatureModel

    @cached_property
    def recipe(self) -> str:
        digest = hashlib.sha256(self.skin.common.tobytes()).hexdigest()[:12]
        return f"skin {_FORMAT[1]} {digest} and {self.signature.recipe}"

    def shapes(self, masks_mm: Array) -> Array:
        """(..., 174): the squared distance between two is their shape score."""
        own_mm = align(masks_mm, self.mean_mm, PAPER_WEIGHTS) - self.mean_mm
        return (
            own_mm.reshape(*own_mm.shape[:-2], len(self.shape_metric)) @ self.shape_metric
        ).astype(np.float32)

    def texture(self, images: Sequence[Grey], points_px: Array) -> Array:
        """Signed bytes: both skin maps, then the signature."""
        signature, maps = on_two_cores(
            call,
            [
                partial(self.signature.signature, face_views(images, points_px)),
                partial(self.skin.maps, images, points_px),
            ],
        )
        return np.concatenate([maps.ravel(), signature])

    def compare(self, shape_scores: Array, probe: Array, enrolled: Array) -> Cues:
        """A probe's texture with a stack of them."""
        skin = self.skin.similarities(
            probe[:_SKIN_BYTES].reshape(2, *MAP_SHAPE),
            enrolled[:, :_SKIN_BYTES].reshape(-1, 2, *MAP_SHAPE),
        )
        features = feature_similarities(probe, enrolled)
        shape = np.broadcast_to(shape_scores, features.shape)
        return Cues(shape, features, skin @ [0.25, 0.25, 0.5], skin[:, :2].min(axis=1))


@dataclass(frozen=True, eq=False)
class Verifier:
    describer: Describer
    centres: Array  # (3,), of real strangers' `Cues.terms`
    weights: Array  # (3,), which give their strengths a standard deviation of 1
    tails: tuple[Tail, ...]  # of strangers' strengths, one for each kind of sample
    # Each kind of evidence must also pass by itself, however strong the others are.
    shape_limits: tuple[float, float]  # for cameras in step, and for ones that are not
    skin_limit: float
    embedding_limit: float
    landmark_model: str  # the one that measured the samples

    def strength(self, cues: Cues) -> Array:
        return (cues.terms - self.centres) @ self.weights

    def promise(self, shape_score: float, probe: Array, enrolled: Array) -> float:
        """The best strength that shape and features give by themselves, which is quick to find."""
        features, none = feature_similarities(probe, enrolled).max(), np.array(0.0)
        return float(self.strength(Cues(np.array(shape_score), features, none, none)))

    def each_passes(self, cues: Cues, play: float) -> Array:
        """`play` runs from 0 for cameras in step, whose masks can be held closer, to 1."""
        shape_limit = np.interp(play, (0, 1), self.shape_limits)
        return (cues.shape <= shape_limit) & (cues.weaker_skin >= self.skin_limit)

    def threshold(self, people: int, rate: float, captures: int = 1) -> float:
        """For someone with so many captures, in a gallery of so many people."""
        return strictest(self.tails, share_per_comparison(people, rate) / captures)

    def is_extrapolated(self, people: int, rate: float) -> bool:
        return not all(tail.supports(share_per_comparison(people, rate)) for tail in self.tails)

    @property
    def doubtful(self) -> float:
        """Below this strength, it is plainly someone else."""
        return strictest(self.tails, _DOUBTFUL_SHARE)

    @property
    def unlike(self) -> float:
        """Below this strength, a capture is not added to a person's."""
        return strictest(self.tails, TAIL_SHARE)

    def save(self, path: Path = SHIPPED_VERIFIER) -> None:
        arrays = {
            "mean_mm": self.describer.mean_mm,
            "shape_metric": self.describer.shape_metric,
            "skin_common": self.describer.skin.common,
            "skin_weights": self.describer.skin.weights,
            "centres": self.centres,
            "weights": self.weights,
            "tails": np.array([astuple(tail) for tail in self.tails]),
            "limits": np.array([*self.shape_limits, self.skin_limit, self.embedding_limit]),
            "landmark_model": np.array(self.landmark_model),
        }
        save_arrays(path, *_FORMAT, arrays)


def feature_similarities(probe: Array, enrolled: Array) -> Array:
    return signature_similarities(probe[_SKIN_BYTES:], enrolled[:, _SKIN_BYTES:])


def share_per_comparison(people: int, rate: float) -> float:
    """An attempt's rate, shared out among every person and every pair that it may try."""
    return rate / (max(people, SMALLEST_GALLERY) * TRIES_PER_ATTEMPT)


@cache
@own_threads_only()
def shipped_verifier() -> Verifier:
    arrays = load_arrays(SHIPPED_VERIFIER, *_FORMAT)
    skin = SkinMapper(arrays["mean_mm"][:, :2], arrays["skin_common"], arrays["skin_weights"])
    describer = Describer(arrays["mean_mm"], arrays["shape_metric"], skin, SignatureModel.load())
    tails = tuple(Tail(start, decay, int(n)) for start, decay, n in arrays["tails"].tolist())
    tight, loose, skin_limit, embedding_limit = arrays["limits"].tolist()
    # Loads the compiled loops, so that the first face's time is like any other's.
    blank = describer.texture([np.zeros((8, 8), np.uint8)] * 2, np.stack([skin.layout_mm / 8] * 2))
    describer.compare(np.ones(1), blank, blank[None])
    return Verifier(
        describer,
        arrays["centres"],
        arrays["weights"],
        tails,
        (tight, loose),
        skin_limit,
        embedding_limit,
        str(arrays["landmark_model"]),
    )
