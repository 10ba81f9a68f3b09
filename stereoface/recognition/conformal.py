"""The full transductive conformal predictor of Eliades et al. (2019). It sees only similarities.

Giving the probe a label changes only that label's model, so one column of the gallery's table of
similarities. All the labels' changed columns together make one table, and one pass over it gives
every p-value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError


class Measure(NamedTuple):
    rival: str  # which of the other people's similarities counts: their "mean" or their "max"
    score: Callable[[Array, Array], Array]  # of the similarity to one's own model, and the rival


MEASURES = {  # eq. 11 to 15
    1: Measure("max", lambda own, rival: 1 / own),
    2: Measure("mean", lambda own, rival: rival - own),
    3: Measure("mean", lambda own, rival: rival / own),
    4: Measure("max", lambda own, rival: rival - own),
    5: Measure("max", lambda own, rival: rival / own),
}
DEFAULT_MEASURE = 4

# Similarities are rounded to this step. Their sums are then exact in any order, and ties stay ties.
STEP = 2.0**-32
_LEADERS = 6  # the most similar people, among whom a member stands out and a stranger does not


class Evidence(NamedTuple):
    """What one probe adds. Every similarity lies in the open interval (0, 1)."""

    probe: Array  # (people,), the probe's to each model
    joined: Array  # (calibrating examples, people), to each model with the probe in it
    alone: Array  # (examples,), each example's to a model of the probe alone


@dataclass(frozen=True, eq=False)
class Prediction:
    p_values: Array  # (people,)
    ranking: Array  # the labels, best first: by p-value, then by how well the probe conforms

    @property
    def forced(self) -> int:
        return int(self.ranking[0])

    @property
    def credibility(self) -> float:
        return float(self.p_values[self.forced])

    @property
    def confidence(self) -> float:
        return 1 - float(self.p_values[self.ranking[1:2]].sum())

    def prediction_set(self, significance: float) -> Array:
        """The labels that cannot be ruled out, best first."""
        return self.ranking[self.p_values[self.ranking] > significance]


def significance_of(confidence: float) -> float:
    if not 0 < confidence < 1:
        message = f"a confidence lies between 0 and 1, as 0.95 does; {confidence:g} does not"
        raise StereofaceError("bad_option", message)
    return round(1 - confidence, 12)


def calibrating_rows(labels: Array) -> Array:
    """The examples that are compared with a probe under every label.

    Someone's only example has no model of its own to conform to, whereas a probe always has. It is
    compared only under its own label, where the probe keeps it company.
    """
    return np.flatnonzero(np.bincount(labels)[labels] > 1)


class ConformalPredictor:
    def __init__(self, similarities: Array, labels: Array, own: Array | None = None) -> None:
        """`similarities` is (examples, people), with each example left out of its own model.

        `own` is (calibrating examples, people). It replaces an example's similarity to its own
        model in the test of each other label.
        """
        self._labels, self._people = labels, similarities.shape[1]
        self._counts = np.bincount(labels, minlength=self._people)
        self._rows = calibrating_rows(labels)
        self._own_cells = np.arange(len(self._rows)), labels[self._rows]
        others = _rounded(similarities)
        self._table = others[self._rows]
        self._own = self._table[self._own_cells][:, None] if own is None else _rounded(own)
        others[np.arange(len(labels)), labels] = 0
        self._other_sums, self._other_maxima = others.sum(axis=1), others.max(axis=1)
        self._maxima_without = _maxima_without_each(others[self._rows])
        others.sort()
        self._other_leaders = others[:, 1:][:, -_LEADERS:].copy()
        self._compared = len(self._rows) + (self._counts == 1)

    @property
    def examples(self) -> int:
        """How many a probe is compared with, at the least. No p-value is below 1 / (this + 1)."""
        return int(self._compared.min())

    def predict(self, evidence: Evidence, measure: int = DEFAULT_MEASURE) -> Prediction:
        """Eq. 1 for every label."""
        kind, score = MEASURES[measure]
        probe, joined, with_probe = map(_rounded, evidence)
        with_probe[self._rows] = joined[self._own_cells]
        probe_rivals, own_rivals, rivals = self._rivals(kind, probe, joined)
        probe_scores = score(probe, probe_rivals)
        is_odder = np.broadcast_to(score(self._own, rivals), joined.shape) >= probe_scores
        is_odder[self._own_cells] = False
        is_own_odder = score(with_probe, own_rivals) >= probe_scores[self._labels]
        odder = is_odder.sum(axis=0) + np.bincount(self._labels, is_own_odder)
        p_values = (odder + 1) / (self._compared + 1)
        return Prediction(p_values, np.lexsort((probe_scores, -p_values)))

    def p_nobody(self, evidence: Evidence) -> float:
        """The p-value of "the probe is nobody enrolled": small if it is too like someone for that.

        The probe joins as a new person. Everyone is then scored as a stranger would be, by how far
        the most similar other person stands above the next few. People, not examples, are what
        is exchangeable here, so each person's examples share one vote.
        """
        probe, alone = _rounded(evidence.probe), _rounded(evidence.alone)
        leads = _lead(np.c_[self._other_leaders, alone])
        votes = np.bincount(self._labels, leads >= _lead(probe[None])) / self._counts
        return float(votes.sum() + 1) / (self._people + 1)

    def _rivals(self, kind: str, probe: Array, joined: Array) -> tuple[Array, Array, Array]:
        """The probe's under each label, each example's under its own, and a table like `joined`."""
        if self._people == 1:
            return np.ones_like(probe), np.ones(len(self._labels)), np.ones_like(joined)
        if kind == "max":
            rivals = np.maximum(self._maxima_without, joined)
            return _maxima_without_each(probe[None])[0], self._other_maxima, rivals
        others = self._people - 1
        rivals = joined - self._table
        rivals += self._other_sums[self._rows, None]
        rivals /= others
        return (probe.sum() - probe) / others, self._other_sums / others, rivals


def _rounded(similarities: Array) -> Array:
    steps = similarities / STEP
    np.ceil(steps, out=steps)
    steps *= STEP
    return steps


def _lead(table: Array) -> Array:
    leaders = np.sort(table)[:, -_LEADERS:]
    return leaders[:, -1] - leaders.mean(axis=1)


def _maxima_without_each(table: Array) -> Array:
    """Each cell becomes the largest of the others in its row."""
    best, maxima = (np.arange(len(table)), table.argmax(axis=1)), table.copy()
    maxima[best] = 0
    runners_up = maxima.max(axis=1)
    maxima[:] = table[best][:, None]
    maxima[best] = runners_up
    return maxima
