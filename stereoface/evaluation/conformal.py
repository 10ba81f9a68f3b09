"""The experiment of Eliades et al. (2019): accuracy, validity and efficiency on face crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.evaluation.conformal_corpus import (
    TIGHT_FRAMING,
    Corpus,
    crop_view,
    read_corpus,
    usual_framing,
)
from stereoface.recognition.classifiers import (
    USUAL_SIFT_WEIGHT,
    Classifier,
    Models,
    leave_one_out_weight,
)
from stereoface.recognition.composed import ComposedModels
from stereoface.recognition.conformal import MEASURES, Prediction
from stereoface.recognition.gallery_size import check_size
from stereoface.recognition.matchers import AnyMatcher, EmbeddingMatcher
from stereoface.recognition.mean_models import MeanModels
from stereoface.workflows.batches import run_batch
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.texture_gallery import matchers_for, runner

PAPER_CLASSIFIERS = ("poem", "sift", "combined")
SIGNIFICANCES = (0.01, 0.05, 0.1, 0.15, 0.2, 0.25)


@dataclass(frozen=True, eq=False)
class Criteria:
    """One nonconformity measure's figures (eq. 16 to 19). Rates are fractions."""

    measure: int
    accuracy: float  # of the forced prediction
    confidence: float
    credibility: float
    s: float
    of: float
    n: dict[float, float]  # by significance, as the next two are
    oe: dict[float, float]
    coverage: dict[float, float]
    true_p_values: Array  # (probes,), from which coverage follows at any significance


@dataclass(frozen=True, eq=False)
class ClassifierResult:
    name: str
    accuracy: float  # of eq. 9, with no conformal prediction
    sift_weight: float | None
    examples: int  # with which each probe was compared
    criteria: list[Criteria]
    members_p_nobody: Array
    strangers_p_nobody: Array

    @property
    def unsupported(self) -> list[float]:
        """The significances at which so few examples can rule nobody out."""
        return [level for level in SIGNIFICANCES if level < 1 / (self.examples + 1)]

    @property
    def caveat(self) -> str | None:
        if not self.unsupported:
            return None
        return (
            f"The gallery's examples ({self.examples} usable) cannot support a significance of "
            f"{max(self.unsupported):g} or less: there, every set holds everyone."
        )

    @property
    def open_set(self) -> dict[str, dict[float, float]]:
        """How often "nobody enrolled" was ruled out, by group of probes and by significance."""
        groups = {"members": self.members_p_nobody, "strangers": self.strangers_p_nobody}
        return {
            group: {level: float(np.mean(p_values <= level)) for level in SIGNIFICANCES}
            for group, p_values in groups.items()
            if len(p_values)
        }


@dataclass(frozen=True, eq=False)
class Experiment:
    corpus: Corpus
    results: list[ClassifierResult]


@dataclass(frozen=True, eq=False)
class _Answer:
    most_similar: int
    p_nobody: float
    predictions: list[Prediction]  # by measure


def evaluate_conformal(
    folder: PathLike,
    gallery: int | None = None,
    options: Options = DEFAULTS,
    *,
    classifiers: Sequence[str] = PAPER_CLASSIFIERS,
    measures: Sequence[int] = tuple(MEASURES),
    strangers: int = 0,
    weights: PathLike | None = None,
) -> Experiment:
    """Each person's first `gallery` files are enrolled, unless there are train/ and test/."""
    if not set(measures) <= set(MEASURES):
        raise StereofaceError("bad_option", "the nonconformity measures are 1 to 5")
    if (gallery is not None and gallery < 1) or strangers < 0:
        raise StereofaceError("bad_option", "`gallery` is at least 1, and `strangers` at least 0")
    matchers = matchers_for(classifiers, weights)
    corpus = read_corpus(Path(folder), gallery, strangers)
    images = [image for own in corpus.gallery.values() for image in own]
    framing = usual_framing(images) if "embedding" in matchers else TIGHT_FRAMING

    def describe(matcher: AnyMatcher, image: Grey) -> Array:
        return matcher.describe([crop_view(image, framing)])

    def compose(key: str) -> Models:
        matcher = matchers[key]
        stacks = run_batch(
            lambda own: np.stack([describe(matcher, image) for image in own]),
            corpus.gallery.values(),
            len(corpus.gallery),
            f"Describing the gallery ({key})",
            options,
        )
        people = dict(zip(corpus.gallery, stacks, strict=True))
        if isinstance(matcher, EmbeddingMatcher):
            return MeanModels(matcher, people)
        run = runner(f"Matching the gallery ({key})", options)
        return ComposedModels(matcher, people, run=run)

    samples = {matcher: describe(matcher, images[0]) for matcher in matchers.values()}
    check_size([len(own) for own in corpus.gallery.values()], samples, len(set(classifiers)))
    models = {key: compose(key) for key in matchers}
    weight = leave_one_out_weight(models) if "combined" in classifiers else USUAL_SIFT_WEIGHT
    built = [Classifier(name, models, weight) for name in dict.fromkeys(classifiers)]

    def answer(image: Grey) -> list[_Answer]:
        features = {key: describe(matcher, image) for key, matcher in matchers.items()}
        with built[0].turn():
            by_matcher = {key: models[key].evidence(features[key]) for key in models}
            return [
                _Answer(
                    int(evidence.probe.argmax()),
                    classifier.predictor.p_nobody(evidence),
                    [classifier.predictor.predict(evidence, measure) for measure in measures],
                )
                for classifier in built
                for evidence in [classifier.evidence(by_matcher)]
            ]

    names, probes = zip(*corpus.probes, strict=True)
    by_classifier = zip(*run_batch(answer, probes, len(probes), "Probing", options), strict=True)
    results = [_result(c, a, names, measures) for c, a in zip(built, by_classifier, strict=True)]
    return Experiment(corpus, results)


def criteria_of(measure: int, predictions: Sequence[Prediction], labels: Array) -> Criteria:
    p_values = np.array([prediction.p_values for prediction in predictions])
    true_p_values = p_values[np.arange(len(labels)), labels]
    sizes = {level: float((p_values > level).sum(axis=1).mean()) for level in SIGNIFICANCES}
    coverage = {level: float(np.mean(true_p_values > level)) for level in SIGNIFICANCES}
    s = float(p_values.sum(axis=1).mean())
    return Criteria(
        measure,
        float(np.mean([prediction.forced for prediction in predictions] == labels)),
        float(np.mean([prediction.confidence for prediction in predictions])),
        float(np.mean([prediction.credibility for prediction in predictions])),
        s,
        s - float(true_p_values.mean()),
        sizes,
        {level: sizes[level] - coverage[level] for level in SIGNIFICANCES},
        coverage,
        true_p_values,
    )


def _result(
    classifier: Classifier,
    answers: Sequence[_Answer],
    true_names: Sequence[str],
    measures: Sequence[int],
) -> ClassifierResult:
    index = {name: label for label, name in enumerate(classifier.names)}
    is_member = np.array([name in index for name in true_names])
    labels = np.array([index[name] for name in true_names if name in index])
    members = [answers[at] for at in np.flatnonzero(is_member).tolist()]
    p_nobody = np.array([answer.p_nobody for answer in answers])
    return ClassifierResult(
        classifier.name,
        float(np.mean([member.most_similar for member in members] == labels)),
        classifier.sift_weight if classifier.name == "combined" else None,
        classifier.predictor.examples,
        [
            criteria_of(measure, [member.predictions[at] for member in members], labels)
            for at, measure in enumerate(measures)
        ],
        p_nobody[is_member],
        p_nobody[~is_member],
    )
