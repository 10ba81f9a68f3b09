"""Taking several good, separate captures of someone who stands before the cameras."""

import uuid
from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array
from stereoface.site.names import clean_name, clean_note
from stereoface.site.people import Person
from stereoface.site.store import Site
from stereoface.workflows.enrolling import Enroller, enrolment_flaw
from stereoface.workflows.options import Options
from stereoface.workflows.presentation import Flaw
from stereoface.workflows.sighting import Sighting

_PROMPTS = (
    "Look between the cameras",
    "Relax, and keep looking",
    "Shift your weight, and look again",
    "Blink, and look again",
    "Once more",
)
CAPTURES = len(_PROMPTS)
APART_S = 1.6  # frames closer together would be near copies
_STILL_MM = 10.0


@dataclass(frozen=True)
class EnrolmentStep:
    taken: int
    hint: str  # for the person being enrolled
    obstacle: str = ""  # for the operator: why this pair would not do

    @property
    def is_last(self) -> bool:
        return self.taken == CAPTURES


class GuidedEnrolment:
    """Nothing reaches the site before `store`, and then all of it does or none."""

    def __init__(self, name: str, consent: str) -> None:
        self.name, self._consent = clean_name(name), clean_note(consent)
        self._taken: list[Sighting] = []
        self._next_s: float | None = None
        self._place_mm: Array | None = None

    def offer(self, now_s: float, seen: Sighting | Flaw | None) -> EnrolmentStep:
        if self._next_s is None:  # whoever was in view at the start has time to make way
            self._next_s = now_s + APART_S
        earlier_mm, self._place_mm, taken = self._place_mm, None, len(self._taken)
        if taken == CAPTURES:
            return EnrolmentStep(taken, "Thank you")
        if seen is None:
            return EnrolmentStep(taken, "Stand before the cameras", "no face is in view")
        if flaw := enrolment_flaw(seen):
            return EnrolmentStep(taken, flaw.hint, flaw.reason)
        assert isinstance(seen, Sighting), "a flaw is its own obstacle"
        self._place_mm = seen.face.mask_mm.mean(axis=0)
        if now_s < self._next_s:
            return EnrolmentStep(taken, _PROMPTS[taken])
        if earlier_mm is None or np.linalg.norm(self._place_mm - earlier_mm) > _STILL_MM:
            return EnrolmentStep(taken, "Hold still")
        self._taken.append(seen)
        self._next_s = now_s + APART_S
        return self.offer(now_s, seen)

    def store(self, site: Site, options: Options) -> Person:
        enroller, burst = Enroller(site, options), uuid.uuid4().hex
        with site.transaction():
            for seen in self._taken:
                enroller.add(self.name, seen, burst)
            person = site.people.named(self.name)
            site.people.record_consent(person.id, self._consent)
        enroller.finish()
        return person
