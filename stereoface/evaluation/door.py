"""Open-set error rates of the door's decision, in the terms of ISO/IEC 19795-1 and 30107-3."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from stereoface.access.decision import installed_embedding
from stereoface.access.policy import Ruling, rule_on_flaw, rule_on_matches
from stereoface.errors import StereofaceError
from stereoface.evaluation.door_captures import (
    Gauge,
    Measured,
    by_person,
    shape_scores,
    stacked,
)
from stereoface.evaluation.door_shots import CLEAN, DEGRADED, Shot, half_size_rig, simulated_shots
from stereoface.geometry.rig import Rig
from stereoface.imaging.pairs import Failure, Pair
from stereoface.landmarks.model import load_model
from stereoface.recognition.embedding import embedding_distances
from stereoface.recognition.verification import DEFAULT_STRANGER_RATE, shipped_verifier
from stereoface.workflows.batches import find_inputs, run_batch, run_on_pairs
from stereoface.workflows.options import DEFAULTS, Options, PathLike, optional_path
from stereoface.workflows.presentation import PLAY_SAMPLE, VIEWS_DISAGREE, disagree, play_of
from stereoface.workflows.sites import as_rig
from stereoface.workflows.verifying import best_matches

FIRST_SEED = 8_200_000  # the thresholds were set on other people
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which takes the trials to be independent."""
        from scipy.special import betaincinv

        count, rest, outside = self.count, self.total - self.count, (1 - _CONFIDENCE) / 2
        low = betaincinv(count, rest + 1, outside) if count else 0
        return float(low), float(betaincinv(count + 1, rest, 1 - outside) if rest else 1)

    @classmethod
    def of(cls, trials: Iterable[bool]) -> "Rate":
        counts = Counter(map(bool, trials))
        return cls(counts[True], counts.total())


@dataclass(frozen=True, eq=False)
class Attempt:
    """One pair, at a door with one of the galleries."""

    capture: Measured
    ruling: Ruling

    @property
    def is_admitted(self) -> bool:
        return self.ruling.decision == "grant"

    @property
    def is_recognised(self) -> bool:
        return self.ruling.name == self.capture.person


@dataclass(frozen=True, eq=False)
class DoorExperiment:
    captures: Sequence[Measured]
    enrolments: Rate  # of people who could not be enrolled
    gallery_size: int
    with_embedding: bool
    members: list[Attempt] = field(default_factory=list)
    strangers: list[Attempt] = field(default_factory=list)
    attacks: list[Attempt] = field(default_factory=list)
    failures: Sequence[Failure] = ()  # of inputs that could not be read

    @property
    def threshold(self) -> float:
        return shipped_verifier().threshold(self.gallery_size, DEFAULT_STRANGER_RATE)

    @property
    def is_extrapolated(self) -> bool:
        return shipped_verifier().is_extrapolated(self.gallery_size, DEFAULT_STRANGER_RATE)

    def rates(self) -> dict[str, Rate]:
        """Failures to acquire count as refusals too."""
        admitted = {attempt.capture.person for attempt in self.strangers if attempt.is_admitted}
        strangers = {attempt.capture.person for attempt in self.strangers}
        members = [attempt for attempt in self.members if attempt.capture.kind == CLEAN]
        rates = {
            "strangers_admitted": Rate.of(attempt.is_admitted for attempt in self.strangers),
            "people_admitted_as_strangers": Rate(len(admitted), len(strangers)),
            "members_refused": Rate.of(not attempt.is_recognised for attempt in members),
            "members_misnamed": Rate.of(
                attempt.is_admitted and not attempt.is_recognised for attempt in self.members
            ),
            "failures_to_acquire": Rate.of(
                capture.flaw is not None for capture in self.captures if capture.kind == CLEAN
            ),
            "failures_to_enrol": self.enrolments,
        }
        if degraded := [attempt for attempt in self.members if attempt.capture.kind == DEGRADED]:
            rates["degraded_members_refused"] = Rate.of(not a.is_recognised for a in degraded)
        return rates

    def attack_rates(self) -> dict[str, Rate]:
        return {
            kind: Rate.of(a.is_admitted for a in self.attacks if a.capture.kind == kind)
            for kind in dict.fromkeys(attempt.capture.kind for attempt in self.attacks)
        }


def evaluate_door(
    path: PathLike | None,
    rig: Rig | PathLike | None = None,
    options: Options = DEFAULTS,
    *,
    attacks: Sequence[PathLike] = (),
    gallery: int | None = None,
    people: int = 40,
    weights: PathLike | None = None,
) -> DoorExperiment:
    """On a folder per person or, without `path`, on so many simulated `people` and attacks.

    Each of `attacks` is a folder of one kind, in which a folder names whom they pretend to be.
    """
    model = load_model(optional_path(options.model))
    gauge = Gauge(model, shipped_verifier().describer, installed_embedding(weights))
    if path is None:
        simulated = partial(_simulated, gauge, half_size_rig() if rig is None else as_rig(rig))
        seeds = range(FIRST_SEED, FIRST_SEED + people)
        captures = chain(*run_batch(simulated, seeds, people, "Simulating", options))
        return run_attempts(list(captures), gallery, gauge.embedder is not None)
    if rig is None:
        raise StereofaceError("bad_option", "name the rig that took the pairs, with --rig")
    found: list[Measured | Failure] = []
    for folder, kind in _kinds(Path(path), attacks).items():
        stored = partial(_stored, gauge, as_rig(rig), kind)
        found += run_on_pairs(stored, find_inputs(folder, options), "Measuring", options)
    failures = [item for item in found if isinstance(item, Failure)]
    measured = [item for item in found if isinstance(item, Measured)]
    if failures and not measured:
        raise StereofaceError(failures[0].code, failures[0].error)
    return run_attempts(measured, gallery, gauge.embedder is not None, failures)


def run_attempts(
    captures: Sequence[Measured],
    gallery_size: int | None = None,
    with_embedding: bool = False,
    failures: Sequence[Failure] = (),
) -> DoorExperiment:
    """People are split into galleries, by default two, and enrolled by their first good pair.

    Each honest pair tries every gallery but for the one that holds that very pair. An attack
    tries the gallery of the person that it shows.
    """
    honest = by_person(capture for capture in captures if capture.kind == CLEAN)
    firsts = (next((c for c in own if c.can_enrol), None) for own in honest.values())
    enrolled = list(filter(None, firsts))
    if len(enrolled) < 2:
        raise StereofaceError("too_few_people", "at least two people must have a good pair")
    size = min(gallery_size or (len(enrolled) + 1) // 2, len(enrolled))
    refused = Rate(len(honest) - len(enrolled), len(honest))
    done = DoorExperiment(captures, refused, size, with_embedding, failures=failures)
    names = {capture.person for capture in enrolled}
    for start in range(0, len(enrolled), size):
        gallery = _Gallery({capture.person: capture for capture in enrolled[start : start + size]})
        for capture in captures:
            own = gallery.people.get(capture.person)
            if capture.kind in (CLEAN, DEGRADED):
                attempts = done.members if own else done.strangers
            elif own or capture.person not in names:
                attempts = done.attacks
            else:
                continue
            if capture is not own:
                attempts.append(Attempt(capture, gallery.rule(capture, with_embedding)))
    return done


class _Gallery:
    """What a site is to the door, held in memory."""

    def __init__(self, people: Mapping[str, Measured]) -> None:
        self.people, self._shapes = people, stacked(people.values(), "shape")
        self._textures = {name: stacked([own], "texture") for name, own in people.items()}
        self._play = play_of([people[name].slip_mm for name in sorted(people)[:PLAY_SAMPLE]])

    def rule(self, probe: Measured, with_embedding: bool) -> Ruling:
        if probe.flaw:
            return rule_on_flaw(probe.flaw)
        if probe.signs is None or disagree(probe.signs, self._play):
            return rule_on_flaw(VIEWS_DISAGREE)
        assert probe.texture is not None
        scores, names = shape_scores(probe, self._shapes, self._play), list(self.people)
        matches = best_matches(names, scores, probe.texture, self._textures.get, self._play)
        distance = partial(self._embedding_distance, probe) if with_embedding else None
        people = len(self.people)
        return rule_on_matches(matches, people, DEFAULT_STRANGER_RATE, probe.advice, distance)

    def _embedding_distance(self, probe: Measured, name: str) -> float:
        return float(embedding_distances(*stacked([probe, self.people[name]], "embedding")))


def _kinds(path: Path, attacks: Sequence[PathLike]) -> dict[Path, str]:
    """A folder as `simulate` writes it holds the faces and the prints apart."""
    kinds = {path / "faces" if (path / "faces").is_dir() else path: CLEAN}
    if (path / "faces").is_dir() and (path / "prints").is_dir():
        attacks = [path / "prints", *attacks]
    for folder in map(Path, attacks):
        name = folder.resolve().name
        kinds[folder] = f"{name} (attack)" if name in (CLEAN, DEGRADED) else name
    return kinds


def _stored(gauge: Gauge, rig: Rig, kind: str, pair: Pair) -> Measured:
    if pair.person is None:
        raise StereofaceError("no_name", "no folder or manifest names it")
    rig = rig if pair.rig is None else as_rig(pair.rig)
    return gauge.measure(rig, Shot(pair.person, kind, pair.read(rig.image_size_px)))


def _simulated(gauge: Gauge, rig: Rig, seed: int) -> list[Measured]:
    return [gauge.measure(rig, shot) for shot in simulated_shots(rig, seed, attacks=True)]
