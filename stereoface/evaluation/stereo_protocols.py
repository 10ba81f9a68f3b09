"""The two protocols, and the figures of merit of section 6 of Betta et al."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from stereoface.arrays import Array
from stereoface.evaluation.stereo_cohort import Subject
from stereoface.recognition.scores import PAPER_REGION_WEIGHTS, region_weights
from stereoface.uncertainty.conditions import FITTING, TESTING, Condition
from stereoface.uncertainty.error_model import ErrorModel, shipped_errors
from stereoface.workflows.characterisation import Characterisation, shipped_characterisation
from stereoface.workflows.characterising import LEAST_PEOPLE
from stereoface.workflows.observing import Observation, Series
from stereoface.workflows.shape_listing import Scorer, ShapeLister
from stereoface.workflows.studying import Study, study_repeats


class Outcome(StrEnum):
    ALONE = "alone"  # the right class, with CL 1
    FIRST = "first"  # the right class, at the top of a longer list
    ABSTAINED = "abstained"  # an empty or withheld list, or a pair that was refused
    WRONG = "wrong"


@dataclass(frozen=True, eq=False)
class Trial:
    person: int
    condition: Condition
    outcome: Outcome = Outcome.ABSTAINED
    basic: Outcome = Outcome.ABSTAINED  # the minimum-score classifier's
    seen: Observation | None = None  # None if the pair was refused
    u: float = np.nan
    margin: float = np.nan  # the lowest wrong score less the right one
    listed: int = 0
    right_listed: bool = False
    withheld: bool = False  # whether blur left the first two too close to order
    tied: bool = False  # whether the first two CLs are equal, so that the scores decided


@dataclass(frozen=True, eq=False)
class ProtocolResult:
    protocol: str  # "paper" or "fresh"
    score: str  # "tolerant", as `identify` has it, or "rigid", as the paper has it
    names: list[str]
    characterisation: Characterisation
    study: Study | None  # None where the shipped characterisation served
    basic_threshold: float
    trials: list[Trial]
    scorer: Scorer  # all the scores would grow as the square of the people, so none is kept

    @property
    def measured(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.seen]

    def figures(self) -> dict[str, float]:
        """Rates are fractions of all trials, refused pairs included."""
        trials, measured = self.trials, self.measured
        wrongly_listed = sum(trial.listed - trial.right_listed for trial in measured)
        return {
            **rates([trial.outcome for trial in trials]),
            **{f"basic_{name}": rate for name, rate in rates([t.basic for t in trials]).items()},
            "measured": len(measured) / len(trials),
            "tar": sum(trial.right_listed for trial in trials) / len(trials),
            "far": wrongly_listed / (max(len(measured), 1) * (len(self.names) - 1)),
            "mean_list_length": sum(trial.listed for trial in trials) / len(trials),
            "longest_list": max(trial.listed for trial in trials),
            "tied_top": sum(trial.tied for trial in trials) / len(trials),
            "withheld": sum(trial.withheld for trial in trials) / len(trials),
            "lowest_score_wrong": sum(trial.margin <= 0 for trial in measured) / len(trials),
            "threshold": self.characterisation.threshold,
            "basic_threshold": self.basic_threshold,
        }


def rates(outcomes: Sequence[Outcome]) -> dict[str, float]:
    share = {outcome: outcomes.count(outcome) / len(outcomes) for outcome in Outcome}
    return {
        "correct": share[Outcome.ALONE] + share[Outcome.FIRST],
        "abstained": share[Outcome.ABSTAINED],
        "wrong": share[Outcome.WRONG],
    }


def run_protocols(subjects: Sequence[Subject], model_id: str) -> list[ProtocolResult]:
    """Everyone given must have a first capture. Each protocol runs with either score."""
    repeated = [subject.enrolled for subject in subjects if len(subject.enrolled) > 1]
    has_repeats = len(repeated) >= LEAST_PEOPLE
    repeats_mm = [[series.clean.mask_mm for series in person] for person in repeated]
    weights = region_weights(repeats_mm) if has_repeats else PAPER_REGION_WEIGHTS
    copies = [[_for_fitting(subject.fitting)] for subject in subjects if subject.fitting]
    visits = [[_for_fitting(second), _clean(first)] for first, second in repeated]
    results = []
    for errors in (shipped_errors(), None):
        study = study_repeats(copies, weights, errors, model_id, "experiment")
        results.append(_run("paper", subjects, study, errors))
        if has_repeats:
            study = study_repeats(visits, weights, errors, model_id, "experiment")
            results.append(_run("fresh", subjects, study, errors))
        elif errors and any(subject.captures > 1 for subject in subjects):
            results.append(_run("fresh", subjects, None, errors))
    return results


def _for_fitting(series: Series) -> Series:
    return replace(series, degraded={each: series.degraded[each] for each in FITTING})


def _clean(series: Series) -> Series:
    return replace(series, degraded={})


def _run(
    protocol: str, subjects: Sequence[Subject], study: Study | None, errors: ErrorModel | None
) -> ProtocolResult:
    fresh, names = protocol == "fresh", [subject.name for subject in subjects]
    enrolled = [subject.enrolled[: 2 if fresh else 1] for subject in subjects]
    known = study.characterisation if study else shipped_characterisation()
    masks_mm = [[series.clean.mask_mm for series in person] for person in enrolled]
    lister = ShapeLister(names, masks_mm, known, errors)
    # The paper's rule for its baseline: the lowest margin among the references themselves.
    threshold = min(
        _margin(lister.scorer(reference_mm, enrolled[person][0].clean.quality), person)
        for person, reference_mm in enumerate(lister.scorer.references_mm)
    )

    def trial(person: int, series: Series | None, condition: Condition) -> Trial:
        seen = series.degraded[condition] if series else None
        if seen is None:
            return Trial(person, condition)
        listing = lister(seen.mask_mm, seen.quality)
        listed, margin = listing.candidates, _margin(listing.scores, person)
        right = Outcome.ALONE if len(listed) == 1 else Outcome.FIRST
        topmost = right if margin > 0 else Outcome.WRONG
        lowest = Outcome.ALONE if margin > 0 else Outcome.WRONG
        return Trial(
            person,
            condition,
            outcome=topmost if listed else Outcome.ABSTAINED,
            basic=lowest if listing.scores.min() < threshold else Outcome.ABSTAINED,
            seen=seen,
            u=listing.scatter.u,
            margin=margin,
            listed=len(listed),
            right_listed=any(candidate.name == names[person] for candidate in listed),
            withheld=bool(listing.undecided),
            tied=len(listed) > 1 and listed[0].cl == listed[1].cl,
        )

    trials = [
        trial(person, subject.probe if fresh else subject.first, condition)
        for person, subject in enumerate(subjects)
        if subject.captures > 1 or not fresh
        for condition in TESTING
    ]
    score = "tolerant" if errors else "rigid"
    return ProtocolResult(protocol, score, names, known, study, threshold, trials, lister.scorer)


def _margin(scores: Array, person: int) -> float:
    return float(np.delete(scores, person).min() - scores[person])
