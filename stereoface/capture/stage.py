"""What stands before the simulated cameras, in real time.

A render takes several frames' time, so each pose is rendered once, on a thread of its own. A
frame is those cut-outs, slid to where they are now, with that moment's light, blur and noise.
"""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import cycle

import cv2
import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.capture.cutouts import Cutout, bare_walls, cut_board, cut_person, cut_print
from stereoface.geometry.board import BoardPose, parse_board
from stereoface.geometry.rig import Rig
from stereoface.imaging.degradations import defocus, streak
from stereoface.simulation.boards import board_poses, held_pose
from stereoface.simulation.captures import Sitting, usual_sitting
from stereoface.simulation.people import Person
from stereoface.simulation.rigs import stage

_NOISE_CODES, _NOISE_MARGIN_PX = 1.5, 256
_NEW_POSE_S = 1.5
_BOARD_SLIDE_S, _BOARD_SLIDE_MM = 0.3, 25.0


@dataclass(frozen=True)
class Conditions:
    light: float = 1.0  # times the usual
    defocus_px: tuple[float, float] = (0.0, 0.0)  # each camera's Gaussian sigma
    motion_px: float = 0.0  # a streak's length
    motion_deg: float = 0.0


@dataclass(frozen=True, eq=False)
class Visitor:
    """A member is one whose `person` has been enrolled; any other is a stranger."""

    person: int  # the seed of simulation.people.Person
    as_print: bool = False  # only a life-size photograph of them comes
    bend_per_m: float = 0.0  # that print's curvature
    after_s: float = 0.0  # the wait before they set off
    walk_s: float = 1.0  # to come in from one side, and again to leave by the other
    stay_s: float = 4.0  # 0 for a passer-by, who never slows; math.inf to stay until `clear`
    offset_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)  # right, down, away: height or queue
    sitting: Sitting | None = None  # one fixed pose; otherwise a usual one, new every 1.5 s


class _Actor:
    """Its time starts at the first frame after its first pose is rendered."""

    def __init__(
        self,
        render: Callable[[], Future[Cutout]],
        shift_mm: Callable[[float], Array | None],
        restless: bool,
        ends_s: float,
        walks_in: bool,
    ) -> None:
        self._walks_in = walks_in
        self._render, self._shift_mm, self._restless = render, shift_mm, restless
        self._ends_s, self._pose = ends_s, render()
        self._next: Future[Cutout] | None = None
        self._began_s: float | None = None
        self._posed_s = 0.0
        self.has_left = False

    def now(self) -> tuple[Cutout, Array] | None:
        if self._walks_in and not self._pose.done():  # still out of sight: no frame need wait
            return None
        if error := self._pose.exception():
            self.has_left = True
            raise error
        if self._began_s is None:
            self._began_s = time.monotonic()
        time_s = time.monotonic() - self._began_s
        self.has_left = time_s > self._ends_s
        shift_mm = None if self.has_left else self._shift_mm(time_s)
        if shift_mm is None or shift_mm.any():
            self._posed_s = time_s
        elif self._next and self._next.done():
            self._pose, self._next, self._posed_s = self._next, None, time_s
        elif self._restless and not self._next and time_s > self._posed_s + _NEW_POSE_S:
            self._next = self._render()
        return None if shift_mm is None else (self._pose.result(), shift_mm)


class Stage:
    """Every method returns at once, from any thread, and the next exposure shows its effect."""

    def __init__(self, rig: Rig, quarter_turns: int = 0, seed: int | None = None) -> None:
        self.rig, self.conditions = rig, Conditions()
        self._quarter_turns = quarter_turns
        self._to_rig, origin_mm = stage(rig, quarter_turns)
        across_px = rig.image_size_px[quarter_turns % 2]
        self._wings_mm = 200 + np.linalg.norm(origin_mm) * across_px / rig.first.focal_px / 2
        self._pose_rng, self._noise_rng = np.random.default_rng(seed).spawn(2)
        self._renderer = ThreadPoolExecutor(1, "renderer")
        self._lock = threading.Lock()
        self._actors: list[_Actor] = []
        self._walls = bare_walls(rig)
        size = np.add(rig.image_size_px[::-1], _NOISE_MARGIN_PX)
        noise = _NOISE_CODES * self._noise_rng.standard_normal(size, np.float32)
        self._noise = noise.round().astype(np.int8)
        self._still: tuple[object, list[Grey]] = None, []

    @property
    def is_empty(self) -> bool:
        """Whether everyone who was sent has left."""
        return all(actor.has_left for actor in self._actors)

    def send(self, visitor: Visitor) -> None:
        """They join whoever is there already."""

        def shift_mm(time_s: float) -> Array | None:
            time_s -= visitor.after_s
            early_s, late_s = visitor.walk_s - time_s, time_s - visitor.walk_s - visitor.stay_s
            if time_s < 0:
                return None
            share = (max(late_s, 0) - max(early_s, 0)) / (visitor.walk_s or 1)
            if not visitor.stay_s:
                return np.array([share * self._wings_mm, 0, 0])
            return share * abs(share) * np.array([self._wings_mm, 0, math.copysign(120, share)])

        people: list[Person] = []

        def render() -> Cutout:
            people[:] = people or [Person(visitor.person)]
            sitting = visitor.sitting or usual_sitting(int(self._pose_rng.integers(2**31)))
            offset_mm = sitting.offset_mm + visitor.offset_mm
            sitting = replace(sitting, offset_mm=offset_mm, quarter_turns=self._quarter_turns)
            if visitor.as_print:
                return cut_print(self.rig, people[0], sitting, visitor.bend_per_m)
            return cut_person(self.rig, people[0], sitting, self._walls)

        ends_s = visitor.after_s + 2 * visitor.walk_s + visitor.stay_s
        self._enter(render, shift_mm, visitor.sitting is None, ends_s, visitor.walk_s > 0)

    def hold_board(
        self, board: str, tilt_deg: tuple[float, float] = (0, 0), pose: BoardPose | None = None
    ) -> None:
        """Alone on the stage, as a hand follows the wizard's target: it slides in, then rests."""
        parsed = parse_board(board)

        def render() -> Cutout:
            return cut_board(self.rig, parsed, held_pose(self.rig, tilt_deg, pose, self._pose_rng))

        def shift_mm(time_s: float) -> Array:
            return np.array([_BOARD_SLIDE_MM * max(0, 1 - time_s / _BOARD_SLIDE_S), 0, 0])

        self.clear()
        self._enter(render, shift_mm, False)

    def wave_board(self, board: str) -> None:
        """Alone on the stage, in a new pose every 1.5 s, as for a calibration with no wizard."""
        parsed = parse_board(board)
        poses = cycle(board_poses(self.rig, parsed, 20, self._pose_rng))
        self.clear()
        self._enter(lambda: cut_board(self.rig, parsed, next(poses)), lambda _: np.zeros(3), True)

    def clear(self) -> None:
        with self._lock:
            self._actors = []

    def pictures(self, brightness: float = 1.0) -> tuple[Grey, Grey]:
        """`brightness` is what the cameras' exposure and gain do to the light."""
        with self._lock:
            self._actors = [actor for actor in self._actors if not actor.has_left]
            actors, conditions = list(self._actors), self.conditions
        shown = list(filter(None, (actor.now() for actor in actors)))
        key = conditions, brightness, [(cutout, tuple(shift_mm)) for cutout, shift_mm in shown]
        if key != self._still[0]:
            self._still = key, self._compose(shown, conditions, brightness)
        first, second = map(self._with_noise, self._still[1])
        return first, second

    def close(self) -> None:
        self._renderer.shutdown(cancel_futures=True)

    def _enter(
        self,
        render: Callable[[], Cutout],
        shift_mm: Callable[[float], Array | None],
        restless: bool,
        ends_s: float = math.inf,
        walks_in: bool = False,
    ) -> None:
        actor = _Actor(lambda: self._renderer.submit(render), shift_mm, restless, ends_s, walks_in)
        with self._lock:
            self._actors.append(actor)

    def _compose(
        self, shown: list[tuple[Cutout, Array]], conditions: Conditions, brightness: float
    ) -> list[Grey]:
        images, away = list(self._walls), self._to_rig[:, 2]
        for cutout, shift_mm in sorted(shown, key=lambda s: -(s[0].centre_mm @ away + s[1][2])):
            cutout.draw(self.rig, self._to_rig, shift_mm, images)
        blurred = (
            streak(defocus(image, sigma_px), conditions.motion_px, conditions.motion_deg)
            for image, sigma_px in zip(images, conditions.defocus_px, strict=True)
        )
        gain = max(0.0, conditions.light * brightness)
        return [image if gain == 1 else cv2.convertScaleAbs(image, alpha=gain) for image in blurred]

    def _with_noise(self, image: Grey) -> Grey:
        top, left = self._noise_rng.integers(_NOISE_MARGIN_PX, size=2)
        noise = self._noise[top : top + image.shape[0], left : left + image.shape[1]]
        return cv2.add(image, noise, dtype=cv2.CV_8U)
