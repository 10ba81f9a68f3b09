"""Directing the simulated cameras by the names of a site's people."""

import math
import re
import secrets
import zlib

from stereoface.capture.backends.simulated import Simulated
from stereoface.capture.stage import Conditions, Visitor
from stereoface.workflows.cameras import sample_person

_STAY_S = 15.0
_GAP_S = 1.6  # long enough for the door to count a new visit


def person_called(name: str) -> int:
    """The samples' people go by their numbers. Any other name always calls up the same face."""
    if sample := re.fullmatch(r"(?:p|Sample )(\d{1,3})", name):
        return sample_person(int(sample[1]))
    return zlib.crc32(name.encode())


class Rehearsal:
    """Every method returns at once."""

    def __init__(self, cameras: Simulated) -> None:
        self.cameras = cameras

    def send(self, name: str | None, as_print: bool = False) -> None:
        """With no name, a stranger. Whoever is there leaves first."""
        person = secrets.randbits(40) if name is None else person_called(name)
        gap_s = 0 if self.cameras.stage.is_empty else _GAP_S
        self.clear()
        self.cameras.stage.send(Visitor(person, as_print, after_s=gap_s, stay_s=_STAY_S))

    def sit(self, name: str) -> None:
        self.clear()
        self.cameras.stage.send(Visitor(person_called(name), walk_s=0, stay_s=math.inf))

    def clear(self) -> None:
        self.cameras.stage.clear()

    def set_conditions(self, light: float, defocus_px: float, motion_px: float) -> None:
        self.cameras.stage.conditions = Conditions(light, (defocus_px, defocus_px), motion_px)

    def unplug(self, unplugged: bool) -> None:
        self.cameras.faults[1].unplugged = unplugged
