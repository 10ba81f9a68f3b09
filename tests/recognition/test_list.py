import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stereoface.recognition.classification import Roc, Scatter, classification_list
from stereoface.recognition.scores import (
    PAPER_WEIGHTS,
    TolerantScorer,
    reference_masks,
    region_weights,
    shape_scores,
)

MASKS = np.random.default_rng(0).normal(0, 30, (3, 58, 3))


def moved(mask, seed):
    rng = np.random.default_rng(seed)
    return mask @ cv2.Rodrigues(rng.normal(0, 1, 3))[0] + rng.normal(0, 500, 3)


def test_the_score_ignores_pose_but_not_size_or_a_mirror():
    assert shape_scores(moved(MASKS[0], 1), MASKS, PAPER_WEIGHTS)[0] == pytest.approx(0, abs=1e-12)
    assert shape_scores(MASKS[0] * [-1, 1, 1], MASKS[0], PAPER_WEIGHTS) > 100
    centred = MASKS[0] - np.average(MASKS[0], axis=0, weights=PAPER_WEIGHTS)
    by_eq_4 = np.sum(PAPER_WEIGHTS * np.sum((0.1 * centred) ** 2, axis=1)) / 58
    assert shape_scores(1.1 * MASKS[0], MASKS[0], PAPER_WEIGHTS) == pytest.approx(by_eq_4)


def test_a_reference_is_the_aligned_mean():
    people = [[moved(mask * 0.9, 1), moved(mask * 1.1, 2)] for mask in MASKS]
    people[1] = [MASKS[1]]
    references = reference_masks(people, PAPER_WEIGHTS)
    assert shape_scores(MASKS, references, PAPER_WEIGHTS) == pytest.approx(0, abs=1e-12)


def test_eq_7():
    assert Scatter.of(np.array([2.0, 3.0, 4.0])) == Scatter(u=2.0, mean=3.0)


def test_a_worked_list():
    scores = np.array([2 + 3 * np.log(2), 2.0, 0.5, 2 + 3 * np.log(3)])
    listed = classification_list(["half", "edge", "best", "third"], scores, Scatter(1, 3))
    assert [c.name for c in listed] == ["best", "edge", "half"]
    assert [c.probability for c in listed] == pytest.approx([1, 1, 0.5])
    assert [c.cl for c in listed] == pytest.approx([0.4, 0.4, 0.2])


@given(st.lists(st.floats(0, 50), max_size=20), st.floats(0.01, 9), st.floats(0.01, 9))
def test_any_list_is_the_lowest_scores_with_cls_that_sum_to_one(scores, u, mean):
    names = [str(number) for number in range(len(scores))]
    listed = classification_list(names, np.array(scores), Scatter(u, mean))
    assert [c.score for c in listed] == sorted(scores)[: len(listed)]
    assert all(c.probability > 0.35 for c in listed)
    assert all(score > 2 * u + mean for score in sorted(scores)[len(listed) :])
    assert sum(c.cl for c in listed) == pytest.approx(1 if listed else 0)


def tolerant(references, modes):
    return TolerantScorer(references, PAPER_WEIGHTS, MASKS[0], modes, 0.5)


def test_with_no_deformation_allowed_the_tolerant_score_is_eq_4():
    faces = MASKS[0] + np.random.default_rng(1).normal(0, 2, (5, 58, 3))
    scores = tolerant(faces[1:], MASKS[1:])(moved(faces[0], 1), np.zeros(2))
    assert scores == pytest.approx(shape_scores(faces[0], faces[1:], PAPER_WEIGHTS), rel=1e-3)


def test_a_known_deformation_costs_only_its_prior():
    smile = MASKS[1] / 60
    scorer, probe = tolerant(MASKS[:1], smile[None]), moved(MASKS[0] + 2 * smile, 1)
    cost = 2**2 * 0.5**2 * PAPER_WEIGHTS.mean() / 58
    assert scorer(probe, np.ones(1)) == pytest.approx(cost, rel=0.03)
    assert scorer(probe, np.zeros(1)) > 100 * cost


def test_region_weights_are_the_reciprocal_of_sigma():
    rng = np.random.default_rng(2)
    sigmas = np.where(np.arange(58) < 13, 2.0, 0.5)[:, None] / 3**0.5
    people = [[moved(rng.normal(MASKS[0], sigmas), n) for n in range(2 + p % 2)] for p in range(80)]
    weights = region_weights(people)
    assert (weights["jaw"], weights["nose"]) == pytest.approx((0.5, 2.0), rel=0.06)


@pytest.mark.parametrize(
    ("genuine", "impostors", "threshold", "meets"),
    [
        (0.9, 0.01, 0.35, True),
        (0.1, 0.01, 0.1, True),
        (0.9, 0.6, 0.6, True),
        (0.1, 0.2, 0.35, False),
    ],
)
def test_th_is_the_papers_unless_its_rule_needs_another(genuine, impostors, threshold, meets):
    roc = Roc.of([(np.array([impostors, genuine, impostors]), 1)] * 100)
    assert roc.thresholds[roc.chosen] == pytest.approx(threshold, rel=0.07)
    assert (roc.meets_rule, roc.far[roc.chosen]) == (meets, 0)
