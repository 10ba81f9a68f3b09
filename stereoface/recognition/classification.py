"""The classification list of Betta et al. (eq. 7-10). It is a report, never a lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array

COVERAGE_FACTOR = 2.0
PAPER_THRESHOLD = 0.35  # TH
LEAST_TAR, MOST_FAR = 0.99, 0.15
_ROOMY_TAR, _ROOMY_FAR = 0.997, 0.10


@dataclass(frozen=True)
class Scatter:
    """How genuine scores spread: their uncertainty u, and their mean, which is eq. 8's lambda."""

    u: float
    mean: float

    @classmethod
    def of(cls, genuine_scores: Array) -> "Scatter":
        """Eq. 7."""
        mean = float(genuine_scores.mean())
        return cls(float(np.sqrt(mean**2 / 3 + genuine_scores.var(ddof=1))), mean)


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float  # eq. 4: lower is more alike
    probability: float  # eq. 8
    cl: float  # eq. 10: this candidate's share of the listed probabilities


def probabilities(scores: Array, scatter: Scatter) -> Array:
    """Eq. 8, with the exponential distribution."""
    return np.exp(-np.maximum(scores - COVERAGE_FACTOR * scatter.u, 0) / scatter.mean)


def classification_list(
    names: Sequence[str], scores: Array, scatter: Scatter, threshold: float = PAPER_THRESHOLD
) -> tuple[Candidate, ...]:
    """Everyone more probable than `threshold`, best first. Equal CLs are ordered by score."""
    probability = probabilities(scores, scatter)
    listed = np.flatnonzero(probability > threshold).tolist()
    listed.sort(key=lambda j: (scores[j], names[j]))
    cl = probability[listed] / probability[listed].sum()
    return tuple(
        Candidate(names[j], float(scores[j]), float(probability[j]), float(share))
        for j, share in zip(listed, cl, strict=True)
    )


@dataclass(frozen=True, eq=False)
class Roc:
    """The shares of right and of wrong classes that each threshold lets into a list."""

    thresholds: Array
    tar: Array
    far: Array

    @classmethod
    def of(cls, trials: Iterable[tuple[Array, int]]) -> "Roc":
        """Each trial is every class's probability, and which class is the right one."""
        thresholds = np.union1d(np.geomspace(1e-6, 0.99, 240), [PAPER_THRESHOLD])
        counts = np.zeros((2, len(thresholds) + 1))
        for likelihoods, right in trials:
            passed = np.searchsorted(thresholds, likelihoods)
            counts[0, passed[right]] += 1
            counts[1] += np.bincount(np.delete(passed, right), minlength=counts.shape[1])
        tar, far = 1 - counts.cumsum(axis=1)[:, :-1] / counts.sum(axis=1, keepdims=True)
        return cls(thresholds, tar, far)

    @property
    def chosen(self) -> int:
        """The paper's rule, TAR over 0.99 with FAR under 0.15, as near to its TH as can be.

        FAR comes first where both cannot be had. Where there is room, both get some to spare,
        since later pairs will not be these.
        """
        shortfalls = [
            self.far - MOST_FAR,
            LEAST_TAR - self.tar,
            self.far - _ROOMY_FAR,
            _ROOMY_TAR - self.tar,
            np.abs(np.log(self.thresholds / PAPER_THRESHOLD)),
        ]
        return int(np.lexsort(np.maximum(np.array(shortfalls[::-1]) + 1e-9, 0))[0])

    @property
    def meets_rule(self) -> bool:
        return bool(self.tar[self.chosen] > LEAST_TAR and self.far[self.chosen] < MOST_FAR)
