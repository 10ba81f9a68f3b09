"""A conformal classifier: one matcher's similarities, or a weighted mean of two (eq. 10)."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from stereoface.arrays import Array
from stereoface.recognition.composed import ComposedModels
from stereoface.recognition.conformal import ConformalPredictor, Evidence
from stereoface.recognition.mean_models import MeanModels

Models = ComposedModels | MeanModels

MATCHERS_OF = {
    "poem": ("poem",),
    "sift": ("sift",),
    "combined": ("sift", "poem"),
    "embedding": ("embedding",),
}
USUAL_SIFT_WEIGHT = 0.15  # what leave-one-out finds on the gallery of LFWcrop

# Of weights that do equally well, the one nearest to the usual is taken.
_WEIGHTS = sorted(np.arange(21) / 20, key=lambda weight: abs(weight - USUAL_SIFT_WEIGHT))

_LARGE_TABLE = 200_000  # calibrating examples times people
_TURNS = threading.BoundedSemaphore(2)


class Classifier:
    def __init__(
        self,
        name: str,
        models: Mapping[str, Models],
        sift_weight: float = USUAL_SIFT_WEIGHT,
    ) -> None:
        """`models` is keyed by matcher, and all hold the same examples."""
        self.name, self.sift_weight = name, sift_weight
        parts = [models[matcher] for matcher in MATCHERS_OF[name]]
        self.names = parts[0].names
        similarities = _mixed([part.similarities() for part in parts], sift_weight)
        own = _mixed([part.own_similarities() for part in parts], sift_weight)
        self.predictor = ConformalPredictor(similarities, parts[0].labels, own)
        self._is_large = own.size > _LARGE_TABLE

    def turn(self) -> AbstractContextManager[object]:
        """Hold this around a probe's work: it bounds the large tables in memory, on any cores."""
        return _TURNS if self._is_large else nullcontext()

    def evidence(self, by_matcher: Mapping[str, Evidence]) -> Evidence:
        parts = zip(*(by_matcher[matcher] for matcher in MATCHERS_OF[self.name]), strict=True)
        return Evidence(*(_mixed(part, self.sift_weight) for part in parts))


def leave_one_out_weight(models: Mapping[str, Models]) -> float:
    """The weight of SIFT with which most of the gallery's own examples are named rightly."""
    tables = [models[matcher].similarities() for matcher in MATCHERS_OF["combined"]]
    labels = models["poem"].labels
    return float(max(_WEIGHTS, key=lambda w: np.sum(_mixed(tables, w).argmax(axis=1) == labels)))


def _mixed(parts: Sequence[Array], weight: float) -> Array:
    return parts[0] if len(parts) == 1 else weight * parts[0] + (1 - weight) * parts[1]
