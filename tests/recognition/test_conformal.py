"""The predictor against the paper's definitions, refitted from nothing for every label."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from stereoface.errors import StereofaceError
from stereoface.recognition.classifiers import Classifier, leave_one_out_weight
from stereoface.recognition.composed import ComposedModels
from stereoface.recognition.conformal import (
    MEASURES,
    STEP,
    ConformalPredictor,
    Evidence,
    significance_of,
)
from stereoface.recognition.gallery_size import check_size
from stereoface.recognition.matchers import POEM, SIFT
from stereoface.recognition.mean_models import MeanModels


@dataclass(eq=False)
class NumberMatcher:
    """Features are plain numbers, the nearer the more similar."""

    scale: int = 40
    calls: list = field(default_factory=list)

    def table(self, ours, theirs):
        return (255 - self.scale * np.abs(ours[:, None] - theirs[..., None, :])).clip(0)

    def match(self, probe, gallery, rows):
        self.calls.append(len(rows))
        table = self.table(probe, gallery[rows]).astype(np.uint8)
        return table.max(axis=2), table.max(axis=1)


def similarity(matcher, example, model):
    total = matcher.table(example, np.concatenate(model)).max(axis=1).sum()
    return (total + 1) / (255 * len(example) + 2)


def refitted_p_value(similar, bag, measure):
    """`bag` holds (name, features), the probe last. Eq. 1 and 11 to 15, word for word,
    except that nobody's own model holds more examples than the probe's does."""
    scores, size = [], sum(name == bag[-1][0] for name, _ in bag) - 1
    for at, (name, example) in enumerate(bag):
        models = {}
        for other, features in bag[at + 1 :] + bag[:at]:
            models.setdefault(other, []).append(features)
        if name in models:
            models[name] = models[name][:size]
            d = {n: np.ceil(similar(example, model) / STEP) * STEP for n, model in models.items()}
            own, others = d.pop(name), list(d.values()) or [1]
            mean, most = sum(others) / len(others), max(others)
            scores.append([1 / own, mean - own, mean / own, most - own, most / own][measure - 1])
    return np.mean(np.array(scores) >= scores[-1])


class Gallery:
    """Keeps blocks between changes, and drops those of whoever changes, as a site does."""

    def __init__(self, matcher):
        self.matcher, self.people, self.blocks = matcher, {}, []

    def change(self, name, examples):
        self.people = {n: own for n, own in (self.people | {name: examples}).items() if len(own)}
        known = [block for block in self.blocks if name not in block[:2]]
        self.blocks = known.copy()
        return ComposedModels(self.matcher, self.people, known, keep=self.blocks.extend)


FEATURES = arrays(int, 3, elements=st.integers(0, 8), fill=st.nothing())  # few values, many ties
NAMES = st.sampled_from("abcd")


@settings(max_examples=80)
@given(
    first=st.tuples(NAMES, FEATURES),
    changes=st.lists(st.tuples(NAMES, st.one_of(FEATURES, FEATURES, st.none())), max_size=12),
    probe=FEATURES,
    weight=st.sampled_from([0, 0.15, 0.7]),
)
def test_after_any_enrolling_and_erasing_it_equals_a_refit(first, changes, probe, weight):
    matchers, bag = {"sift": NumberMatcher(70), "poem": NumberMatcher(25)}, []
    galleries = {key: Gallery(matcher) for key, matcher in matchers.items()}
    for name, features in [first, *changes]:
        if features is not None:
            bag.append((name, features))
        else:
            bag = [entry for entry in bag if entry[0] != name] or bag
        own = np.array([features for owner, features in bag if owner == name])
        models = {key: gallery.change(name, own) for key, gallery in galleries.items()}

    def similar(example, model):
        sift, poem = (similarity(m, example, model) for m in matchers.values())
        return weight * sift + (1 - weight) * poem

    classifier = Classifier("combined", models, weight)
    evidence = classifier.evidence({key: m.evidence(probe) for key, m in models.items()})
    assert classifier.names == tuple(sorted({name for name, _ in bag}))
    for measure in MEASURES:
        expected = [
            refitted_p_value(similar, [*bag, (n, probe)], measure) for n in classifier.names
        ]
        assert classifier.predictor.predict(evidence, measure).p_values.tolist() == expected


@settings(max_examples=60)
@given(st.lists(st.tuples(NAMES, FEATURES), min_size=1, max_size=10), FEATURES)
def test_means_equal_a_refit_too_though_the_probe_can_lower_a_similarity(bag, probe):
    def similar(example, model):
        distance = np.linalg.norm(len(model) * example - np.sum(model, axis=0)) / (16 * len(model))
        return np.clip(1 - distance / 2, STEP, 1 - STEP)

    people = {name: np.array([x for n, x in bag if n == name]) / 16 for name, _ in bag}
    models = MeanModels(None, people)
    predictor = Classifier("embedding", {"embedding": models}).predictor
    for measure in MEASURES:
        expected = [refitted_p_value(similar, [*bag, (n, probe)], measure) for n in models.names]
        assert predictor.predict(models.evidence(probe / 16), measure).p_values.tolist() == expected


def test_forced_prediction_confidence_credibility_and_set_follow_from_the_p_values():
    rng, labels = np.random.default_rng(0), np.arange(60) // 6
    table, row = rng.uniform(0.1, 0.9, (60, 10)), rng.uniform(0.1, 0.9, 10)
    found = ConformalPredictor(table, labels).predict(Evidence(row, table, table[:, 0]), 1)
    stranger_than_probe = table[np.arange(60), labels] <= row[:, None]
    assert found.p_values == pytest.approx((stranger_than_probe.sum(axis=1) + 1) / 61)
    second, best = np.sort(found.p_values)[-2:]
    assert (found.forced, found.credibility, found.confidence) == (row.argmax(), best, 1 - second)
    assert set(found.prediction_set(0.3)) == set(np.flatnonzero(found.p_values > 0.3))


def crowd(rng, counts):
    centres = rng.integers(0, 90, (len(counts), 1, 6))
    return {f"{at:02}": centres[at] + rng.integers(0, 7, (n, 6)) for at, n in enumerate(counts)}


def classifier_of(people):
    models = ComposedModels(NumberMatcher(6), people)
    return models, Classifier("poem", {"poem": models}).predictor


def test_people_with_one_capture_neither_break_coverage_nor_swell_the_sets():
    rng, covered, sizes = np.random.default_rng(1), [], []
    for _ in range(12):
        people = crowd(rng, [2] * 15 + [4] * 15)
        models, predictor = classifier_of({name: own[1:] for name, own in people.items()})
        for label, own in enumerate(people.values()):
            listed = predictor.predict(models.evidence(own[0])).prediction_set(0.1)
            covered.append(label in listed), sizes.append(len(listed))
    for group in np.reshape(covered, (-1, 2, 15)).swapaxes(0, 1):
        assert group.mean() > 0.9 - 2 * np.sqrt(0.09 / group.size)
    assert np.mean(sizes) < 5


def test_with_one_capture_each_nobody_is_ruled_out_but_the_best_comes_first():
    people = crowd(np.random.default_rng(2), [1] * 30)
    models, predictor = classifier_of(people)
    prediction = predictor.predict(models.evidence(people["07"][0]))
    assert (predictor.examples, len(prediction.prediction_set(0.05))) == (1, 30)
    assert prediction.forced == 7


def test_nobody_enrolled_is_seldom_ruled_out_for_strangers_and_mostly_for_members():
    rng, strangers, members = np.random.default_rng(3), [], []
    for _ in range(20):
        people = list(crowd(rng, [4] * 45).items())
        models, predictor = classifier_of({name: own[1:] for name, own in people[:30]})
        p_values = [predictor.p_nobody(models.evidence(own[0])) for _, own in people]
        members += p_values[:30]
        strangers += p_values[30:]
    assert np.mean(np.array(strangers) <= 0.1) < 0.1 + 2 * np.sqrt(0.09 / len(strangers))
    assert np.mean(np.array(members) <= 0.1) > 0.3


def test_a_change_matches_only_the_person_changed():
    matcher, people = NumberMatcher(), crowd(np.random.default_rng(4), [3] * 20)
    gallery = Gallery(matcher)
    for name, own in people.items():
        gallery.change(name, own)
    matcher.calls.clear()
    gallery.change("05", [])
    assert matcher.calls == [1]  # one sample, which shows how many features there are
    gallery.change("02x", people["00"][:1])
    assert matcher.calls == [1, 1, 19 * 3 + 1]


def test_of_someones_only_example_just_the_sums_are_kept():
    blocks, people = [], crowd(np.random.default_rng(4), [1, 1, 2])
    ComposedModels(NumberMatcher(), people, keep=blocks.extend)
    sizes = {(first, second): len(block) for first, second, block in blocks}
    assert (sizes["01", "00"], sizes["02", "00"]) == (4 + 4, 2 * 6 + 4)


def test_leave_one_out_gives_the_weight_to_the_matcher_that_knows():
    rng = np.random.default_rng(5)
    people = crowd(rng, [4] * 15)
    noise = {name: rng.integers(0, 90, own.shape) for name, own in people.items()}
    knows, guesses = (
        ComposedModels(NumberMatcher(3), people),
        ComposedModels(NumberMatcher(), noise),
    )
    assert leave_one_out_weight({"sift": knows, "poem": guesses}) > 0.8
    assert leave_one_out_weight({"sift": guesses, "poem": knows}) < 0.2


def test_a_gallery_of_ufi_size_is_served_and_a_far_larger_one_refused():
    samples = {POEM: np.zeros((1, 100, 386), np.uint8), SIFT: np.zeros((1, 100, 130), np.uint8)}
    check_size([7] * 524 + [8] * 81, samples, classifiers=3)
    check_size([1] * 4000, samples)
    with pytest.raises(StereofaceError, match="10,000 examples of 1,400 people are too many"):
        check_size([7] * 1200 + [8] * 200, samples)


@pytest.mark.parametrize("confidence", [0, 1, 95, -0.5, float("nan")])
def test_a_confidence_is_a_fraction(confidence):
    assert significance_of(0.9) == 0.1
    with pytest.raises(StereofaceError, match="between 0 and 1"):
        significance_of(confidence)
