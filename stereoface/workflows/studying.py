"""Sections 4 and 5 of Betta et al.: from degraded repeats to models of u, and to TH."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stereoface.errors import StereofaceError
from stereoface.recognition.classification import PAPER_THRESHOLD, Roc, Scatter, probabilities
from stereoface.uncertainty.conditions import CLEAN, Condition, Influence
from stereoface.uncertainty.distributions import LEAST_SCORES, ChiSquare, compare_distributions
from stereoface.uncertainty.error_model import ErrorModel
from stereoface.uncertainty.influences import Curves, Usual
from stereoface.workflows.characterisation import (
    Characterisation,
)
from stereoface.workflows.observing import Observation, Series
from stereoface.workflows.shape_listing import Scorer, score_scatter

_LEAST_FOR_EQ_7 = 2


@dataclass(frozen=True, eq=False)
class ConditionResult:
    scatter: Scatter  # eq. 7
    measured: int
    chi_square: dict[str, ChiSquare]


@dataclass(frozen=True, eq=False)
class Study:
    """A characterisation, and the evidence for it."""

    characterisation: Characterisation
    conditions: dict[Condition, ConditionResult]
    roc: Roc
    one_sitting: bool = False  # then the clean pair's u is no less than the shipped one

    @property
    def best_distributions(self) -> dict[str, int]:
        """How many conditions each distribution fits best."""
        tested = [result.chi_square for result in self.conditions.values() if result.chi_square]
        best = [min(tests, key=lambda name: tests[name].reduced) for tests in tested]
        return {name: best.count(name) for tests in tested[:1] for name in tests}

    def findings(self) -> Iterator[str]:
        """The main results, in sentences."""
        known, roc = self.characterisation, self.roc
        yield f"A clean pair has u = {known.curves.base:#.2g}; lambda is {known.mean_per_u:.2f} u."
        if self.one_sitting:
            yield (
                "The repeats look like one sitting, so that u is kept at the shipped one or above. "
                "Enrol people again on another day for a u of the site's own."
            )
        verdict = "meets" if roc.meets_rule else "is the nearest that can be had to"
        yield (
            f"TH = {roc.thresholds[roc.chosen]:.2g} gives TAR {roc.tar[roc.chosen]:.3f} and FAR "
            f"{roc.far[roc.chosen]:.3f} per class, which {verdict} the paper's rule."
        )
        if best := self.best_distributions:
            counts = ", ".join(f"{name} {count}" for name, count in best.items())
            yield f"Conditions that each distribution fits best, by chi-square: {counts}."
        else:
            yield f"The chi-square comparison needs {LEAST_SCORES} people."


def study_repeats(
    people: Sequence[Sequence[Series]],
    weights: dict[str, float],
    errors: ErrorModel | None,
    model_id: str,
    source: str,
) -> Study:
    """Each person's first series is scored against their second, or against itself if it is alone.

    The latter is the paper's way, in which a clean pair scores 0.
    """
    scorer = Scorer([[person[:2][-1].clean.mask_mm] for person in people], weights, errors)
    trials = [
        (condition, number, seen, scorer(seen.mask_mm, seen.quality).astype(np.float32))
        for number, person in enumerate(people)
        for condition, seen in _probes(person)
    ]
    genuine = defaultdict(list)
    for condition, number, _, scores in trials:
        genuine[condition].append(float(scores[number]))
    results = {
        condition: ConditionResult(
            Scatter.of(np.array(scores)), len(scores), compare_distributions(np.array(scores))
        )
        for condition, scores in sorted(genuine.items())
        if len(scores) >= _LEAST_FOR_EQ_7
    }
    scatters = {condition: result.scatter for condition, result in results.items()}
    known = Characterisation(
        source=source,
        model_id=model_id,
        people=len(people),
        weights=weights,
        curves=_curves({condition: scatter.u for condition, scatter in scatters.items()}),
        mean_per_u=float(np.mean([s.mean / s.u for s in scatters.values() if s.u > 0])),
        usual=Usual.of([view for person in people for s in person for view in s.clean.quality]),
        threshold=PAPER_THRESHOLD,
    )
    roc = Roc.of(
        (
            probabilities(scores, score_scatter(known, seen.quality, scorer.visit_variance)[0]),
            number,
        )
        for _, number, seen, scores in trials
    )
    return Study(replace(known, threshold=float(roc.thresholds[roc.chosen])), results, roc)


def _probes(person: Sequence[Series]) -> Iterator[tuple[Condition, Observation]]:
    if len(person) > 1:
        yield from ((CLEAN, series.clean) for series in (person[0], *person[2:]))
    yield from ((condition, seen) for condition, seen in person[0].degraded.items() if seen)


def _curves(u: dict[Condition, float]) -> Curves:
    """Among copies, the luminance's constant stands for the clean pair's u, as in the paper."""
    clean = [u.pop(CLEAN)] if CLEAN in u else []
    clean = clean or [value for each, value in u.items() if each.influence == Influence.LUMINANCE]
    if not any(clean):
        raise StereofaceError("no_face", "too few pairs were measured to characterise")
    return Curves.fit(float(np.sqrt(np.mean(np.square(clean)))), u)
