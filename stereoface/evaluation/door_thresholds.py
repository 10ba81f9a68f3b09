"""Making the door's model: how captures are described, and thresholds from strangers alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.evaluation.door_captures import Measured, cues_between, stacked
from stereoface.evaluation.door_shots import CLEAN
from stereoface.geometry.rigid import rigid_moves
from stereoface.geometry.scheme import POINT_COUNT
from stereoface.recognition.embedding import embedding_distances
from stereoface.recognition.scores import PAPER_WEIGHTS
from stereoface.recognition.signature import SignatureModel
from stereoface.recognition.skin import SkinMapper
from stereoface.recognition.tails import Tail
from stereoface.recognition.verification import Cues, Describer, Verifier
from stereoface.uncertainty.error_model import shipped_errors

_IMPORTANCE = np.array([0.7, 0.4, 1.0])  # of shape, features and skin
# The shares of strangers who pass each cue alone. The bound owes nothing to these: they are for
# whoever has a member's skin on another skull.
_SHAPE_SHARE_IN_STEP, _SHAPE_SHARE_OUT_OF_STEP = 0.0003, 0.15
_SKIN_SHARE, _EMBEDDING_SHARE = 0.002, 0.02
_UNEXPLAINED_MM = 0.5


@dataclass(frozen=True, eq=False)
class Strangers:
    """Comparisons of different people."""

    cues: Cues
    first: Array
    second: Array
    embedding_distances: Array

    @classmethod
    def among(cls, describer: Describer, captures: Sequence[Measured]) -> "Strangers":
        """Each pair of people once for every two of their captures, one of them clean."""
        usable = [capture for capture in captures if capture.flaw is None]
        cues, first, second, distances = [], [], [], [np.empty(0)]
        for probe in usable:
            others = [c for c in usable if c.kind == CLEAN and c.person < probe.person]
            if others:
                cues.append(cues_between(describer, probe, others))
                first += [probe.person] * len(others)
                second += [other.person for other in others]
                if probe.embedding is not None:
                    embeddings = stacked(others, "embedding")
                    distances.append(embedding_distances(probe.embedding, embeddings))
        every = Cues(*np.concatenate(cues, axis=1))
        return cls(every, np.array(first), np.array(second), np.concatenate(distances))


def learn_describer(views: Iterable[tuple[Grey, Array]]) -> Describer:
    """From a view of each of some simulated people, with its landmarks."""
    errors, roots = shipped_errors(), np.sqrt(PAPER_WEIGHTS).repeat(3)
    rigid = np.linalg.qr((rigid_moves(errors.mean_mm).reshape(6, -1) * roots).T)[0]
    weighting = roots[:, None] * (np.eye(len(roots)) - rigid @ rigid.T)
    modes = errors.visit_modes_mm.reshape(-1, len(roots)) @ weighting
    two_visits = 2 * modes.T @ modes / (_UNEXPLAINED_MM**2 * PAPER_WEIGHTS.mean())
    variances, axes = np.linalg.eigh(np.eye(len(roots)) + two_visits)
    metric = weighting @ axes / np.sqrt(variances * POINT_COUNT)
    skin = SkinMapper.learn(errors.mean_mm[:, :2], list(views))
    return Describer(errors.mean_mm, metric.astype(np.float32), skin, SignatureModel.load())


def fit_verifier(
    describer: Describer, real: Strangers, simulated: Strangers, landmark_model: str
) -> Verifier:
    """No member's score is looked at. The real sample must have embeddings."""
    terms = real.cues.terms
    centres, weights = terms.mean(axis=0), _IMPORTANCE / terms.std(axis=0)
    weights /= np.std(terms @ weights)
    tails = tuple(
        Tail.bound((sample.cues.terms - centres) @ weights, sample.first, sample.second)
        for sample in (real, simulated)
    )
    return Verifier(
        describer,
        centres,
        weights,
        tails,
        shape_limits=(
            float(np.quantile(np.r_[real.cues.shape, simulated.cues.shape], _SHAPE_SHARE_IN_STEP)),
            float(np.quantile(real.cues.shape, _SHAPE_SHARE_OUT_OF_STEP)),
        ),
        skin_limit=float(np.quantile(real.cues.weaker_skin, 1 - _SKIN_SHARE)),
        embedding_limit=float(np.quantile(real.embedding_distances, _EMBEDDING_SHARE)),
        landmark_model=landmark_model,
    )
