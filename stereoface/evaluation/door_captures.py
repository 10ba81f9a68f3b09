"""Captures measured once as the door measures them, and compared each with each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.evaluation.door_shots import Shot
from stereoface.geometry.rig import Rig
from stereoface.landmarks.model import LandmarkModel
from stereoface.recognition.verification import Cues, Describer
from stereoface.workflows.enrolling import enrolment_flaw
from stereoface.workflows.presentation import Flaw
from stereoface.workflows.shortlisting import Comparer
from stereoface.workflows.sighting import sight


@dataclass(frozen=True, eq=False)
class Measured:
    person: str
    kind: str
    flaw: Flaw | None  # the gravest, or the error for which there is no mask
    can_enrol: bool = False
    advice: tuple[str, ...] = ()
    shape: Array | None = None
    texture: Array | None = None
    embedding: Array | None = None
    signs: Array | None = None
    slip_mm: float = 0.0
    shape_in_step: Array | None = None


@dataclass(frozen=True, eq=False)
class Gauge:
    model: LandmarkModel
    describer: Describer
    embedder: Comparer | None = None

    def measure(self, rig: Rig, shot: Shot) -> Measured:
        try:
            seen = sight(shot.images, rig, self.model)
        except StereofaceError as error:
            return Measured(shot.person, shot.kind, Flaw(error.code, error.message, ""))
        flaw, can_enrol = next(iter(seen.flaws), None), enrolment_flaw(seen) is None
        if flaw and not can_enrol:
            return Measured(shot.person, shot.kind, flaw)
        face = seen.face
        views: tuple[Sequence[Grey], Array] = shot.images, face.points_px
        shape, texture = self.describer.shapes(face.mask_mm), self.describer.texture(*views)
        embedding = self.embedder.describe(*views) if self.embedder else None
        described = shape, texture, embedding, seen.signs, seen.slip_mm
        in_step = self.describer.shapes(seen.mask_mm(play=0))
        return Measured(shot.person, shot.kind, flaw, can_enrol, face.advice, *described, in_step)


def stacked(captures: Iterable[Measured], field: str) -> Array:
    return np.array([getattr(capture, field) for capture in captures])


def shape_scores(probe: Measured, shapes: Array, play: float = 1.0) -> Array:
    assert probe.shape is not None
    assert probe.shape_in_step is not None
    own = play * probe.shape + (1 - play) * probe.shape_in_step
    return np.square(shapes - own).sum(axis=-1)


def cues_between(describer: Describer, probe: Measured, others: Sequence[Measured]) -> Cues:
    assert probe.texture is not None
    scores = shape_scores(probe, stacked(others, "shape"))
    return describer.compare(scores, probe.texture, stacked(others, "texture"))


def by_person(captures: Iterable[Measured]) -> dict[str, list[Measured]]:
    people: dict[str, list[Measured]] = {}
    for capture in captures:
        people.setdefault(capture.person, []).append(capture)
    return people
