"""Identifying a pair by its texture, with a set of names that holds at a chosen confidence."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass

from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.imaging.pairs import Failure, Pair
from stereoface.recognition.classifiers import Classifier
from stereoface.recognition.conformal import significance_of
from stereoface.recognition.matchers import face_views
from stereoface.threads import own_threads_only
from stereoface.workflows.batches import find_inputs, run_on_pairs
from stereoface.workflows.faces import Face, Measurer, measure_images, ms_since
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths
from stereoface.workflows.sites import open_site
from stereoface.workflows.texture_gallery import load_models, matchers_for, sift_weight

DEFAULT_CONFIDENCE = 0.95


@dataclass(frozen=True)
class ConformalCandidate:
    name: str
    p_value: float  # how typical the pair would be of this person; it is no probability
    similarity: float


@dataclass(frozen=True, eq=False)
class ConformalIdentification:
    pair: Pair | None  # None where the images came from memory
    face: Face
    classifier: str
    set_confidence: float  # as it was asked for
    candidates: tuple[ConformalCandidate, ...]  # the prediction set, best first; it may be empty
    forced: ConformalCandidate  # the best of all, whether in the set or not
    confidence: float  # 1 less the second largest p-value
    p_nobody: float  # the p-value of "nobody enrolled"
    examples: int  # with which the pair was compared
    ms: float  # from decoded pixels to the set

    @property
    def credibility(self) -> float:
        return self.forced.p_value

    @property
    def is_supported(self) -> bool:
        """Whether there are enough examples to rule anyone out at the confidence asked for."""
        return 1 / (self.examples + 1) <= significance_of(self.set_confidence)


class ConformalIdentifier:
    """A site's gallery, read once, against which any number of pairs can be identified."""

    def __init__(
        self,
        site: PathLike,
        options: Options = DEFAULTS,
        *,
        classifier: str = "combined",
        confidence: float = DEFAULT_CONFIDENCE,
        weights: PathLike | None = None,
    ) -> None:
        self._confidence, self._significance = confidence, significance_of(confidence)
        matchers = matchers_for([classifier], weights)
        with open_site(site, options) as opened:
            self._rig = opened.rig()
            self._models = load_models(opened, matchers, options)
            self._classifier = Classifier(classifier, self._models, sift_weight(opened))
        # Last, so that it takes the memory which reading the gallery has freed.
        self._measurer = Measurer.for_options(self._rig, options)

    def at(self, confidence: float) -> "ConformalIdentifier":
        """The same gallery, for sets at another confidence."""
        other = copy.copy(self)
        other._confidence, other._significance = confidence, significance_of(confidence)
        return other

    @own_threads_only()
    def identify_images(self, images: tuple[Grey, Grey]) -> ConformalIdentification:
        """Two 8-bit grey arrays from the site's rig, the first camera's first."""
        if self._measurer.model is None:
            raise StereofaceError("bad_option", "images in memory have no points beside them")
        started = time.perf_counter()
        face = measure_images(images, self._rig, self._measurer.model)
        return self.classify(None, face, images, ms_since(started))

    def identify_pair(self, pair: Pair) -> ConformalIdentification:
        measurement, images = self._measurer(pair)
        return self.classify(measurement.pair, measurement.face, images, measurement.ms)

    @own_threads_only()
    def classify(
        self, pair: Pair | None, face: Face, images: tuple[Grey, Grey], ms_so_far: float = 0.0
    ) -> ConformalIdentification:
        """For a face that has been measured already."""
        started, classifier = time.perf_counter(), self._classifier
        views = face_views(images, face.points_px)
        features = {key: models.matcher.describe(views) for key, models in self._models.items()}
        with classifier.turn():
            evidence = classifier.evidence(
                {key: models.evidence(features[key]) for key, models in self._models.items()}
            )
            prediction = classifier.predictor.predict(evidence)
            p_nobody = classifier.predictor.p_nobody(evidence)

        def candidate(label: int) -> ConformalCandidate:
            values = prediction.p_values[label], evidence.probe[label]
            return ConformalCandidate(classifier.names[label], *map(float, values))

        return ConformalIdentification(
            pair,
            face,
            classifier.name,
            self._confidence,
            tuple(map(candidate, prediction.prediction_set(self._significance))),
            candidate(prediction.forced),
            prediction.confidence,
            p_nobody,
            classifier.predictor.examples,
            ms_so_far + ms_since(started),
        )


def identify_conformal(
    site: PathLike,
    paths: Paths,
    options: Options = DEFAULTS,
    *,
    classifier: str = "combined",
    confidence: float = DEFAULT_CONFIDENCE,
    weights: PathLike | None = None,
) -> Iterator[ConformalIdentification | Failure]:
    """The prediction set of each pair, in sorted order, as the results are read."""
    inputs = find_inputs(paths, options)
    identifier = ConformalIdentifier(
        site, options, classifier=classifier, confidence=confidence, weights=weights
    )
    return run_on_pairs(identifier.identify_pair, inputs, "Identifying", options)
