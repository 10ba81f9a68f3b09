"""The access point's loop: cameras in, door out. It prints nothing and knows no screen."""

import math
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from stereoface.access.attempts import Attempts, Outcome, Phase
from stereoface.access.decision import Doorkeeper, Verdict
from stereoface.access.door import Door
from stereoface.access.empty_scene import EmptyScene
from stereoface.access.policy import rule_on_standing
from stereoface.capture.backends import PHYSICAL
from stereoface.capture.source import ENDED, StereoPair, StereoSource
from stereoface.errors import StereofaceError
from stereoface.site.log import Event
from stereoface.threads import own_threads_only
from stereoface.workflows.cameras import Cameras, as_profile, open_cameras
from stereoface.workflows.door_settings import site_camera
from stereoface.workflows.faces import Face, check_images
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.presentation import Flaw
from stereoface.workflows.sighting import Sighting

Result = TypeVar("Result")

_FRESH_S = 1.0  # an older pair is not decided on
_MOST_LATE_PAIRS = 10  # in a row
_CAMERA_TIMEOUT_S = 1.0
# Cameras that report no fault may be silent for so long: real ones open, and simulated ones render.
_LIVE_SILENCE_S, _VIRTUAL_SILENCE_S = 5.0, 60.0
_IDLE_REST_S, _BUSY_REST_S, _FAULT_REST_S = 0.15, 0.03, 0.5  # between turns of `run`
_DRIFT_VISITS, _DRIFT_MM = 5, 1.0
_OUT_OF_ORDER = "Out of order: use your key or badge"
_RIG_FAULTS = "rig_mismatch", "views_swapped"


@dataclass(frozen=True, eq=False)
class State:
    """What one turn leaves to be shown."""

    phase: Phase
    hint: str  # for the visitor; it names nobody
    pair: StereoPair | None  # the one looked at
    seen: Sighting | Flaw | None  # in that pair: a face, why it has no mask, or no face
    verdict: Verdict | None  # the latest of the visit in progress
    events: tuple[Event, ...]  # logged in this turn
    alarms: dict[str, str]  # standing ones, in words, by camera, drift, output, site or slow

    @property
    def face(self) -> Face | None:
        return self.seen.face if isinstance(self.seen, Sighting) else None


class DoorLoop:
    """Owns the site's cameras and door. Make it, step it and close it on one thread.

    `camera` is by default the site's own; an open source stays the caller's to close.
    Replayed and simulated cameras open nothing unless `trust_camera` is given.
    """

    def __init__(
        self,
        site: PathLike,
        camera: Cameras | StereoSource | None = None,
        options: Options = DEFAULTS,
        *,
        shadow: bool = False,
        trust_camera: bool = False,
        weights: PathLike | None = None,
    ) -> None:
        self.paused = False  # any thread may set it: faces are then measured, and not decided on
        self._events: list[Event] = []
        self._alarms: dict[str, str] = {}
        self._slips_mm: deque[float] = deque(maxlen=_DRIFT_VISITS)
        self._calls: SimpleQueue[tuple[Callable[[Door], Any], Future[Any]]] = SimpleQueue()
        self._pair: StereoPair | None = None
        self._silent_since_s, self._late_pairs = math.inf, 0
        self._empty_scene = EmptyScene()
        with ExitStack() as stack:
            self.keeper = stack.enter_context(Doorkeeper(site, options, weights, live=True))
            self.site, self._rig_id = self.keeper.site, self.keeper.rig.id
            camera = camera or site_camera(self.site)
            if camera is None:
                message = f"{site}: no cameras are set for it; give --camera"
                raise StereofaceError("no_camera", message)
            if isinstance(camera, StereoSource):
                is_live = camera.backend.is_live
            else:  # the cameras are not touched until the site is ours
                is_live = as_profile(camera).backend in PHYSICAL
            self.door = stack.enter_context(
                Door(self.site, live=is_live or trust_camera, shadow=shadow)
            )
            if not isinstance(camera, StereoSource):
                camera = stack.enter_context(open_cameras(camera, self.keeper.rig, patient=True))
            self.source = camera
            self._attempts = Attempts(self.keeper.judge)
            backend = self.source.backend.profile.backend
            self._log("started", camera=backend, shadow=self.door.shadow)
            self._resources: ExitStack | None = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> tuple[Event, ...]:
        """Returns the events that no turn has reported, the last of them `stopped`."""
        resources, self._resources = self._resources, None
        if resources:
            with resources, suppress(StereofaceError):
                while not self._calls.empty():
                    self._calls.get()[1].cancel()
                self._end_visit()
                self._log("stopped")
        return self._taken_events()

    def call(self, act: Callable[[Door], Result]) -> Future[Result]:
        """From any thread: have the next turn do something, such as `Door.open_by_hand`."""
        future: Future[Result] = Future()
        self._calls.put((act, future))
        if self._resources is None:
            future.cancel()
        return future

    def run(self, stop: threading.Event) -> Iterator[State]:
        """Turn until `stop` is set or a replay ends. It rests more while nobody is there."""
        while not stop.is_set() and (state := self.step()):
            yield state
            rests_s = {"idle": _IDLE_REST_S, "paused": _IDLE_REST_S, "fault": _FAULT_REST_S}
            stop.wait(rests_s.get(state.phase, _BUSY_REST_S))

    @own_threads_only()
    def step(self) -> State | None:
        """One turn, of about a second at most. None once the cameras have ended."""
        self._serve_calls()
        seen = None
        try:
            if not self._take_pair():
                return None
            seen = self._look(self._pair) if self._pair else None
            if "camera" in self._alarms or self.paused:
                self._end_visit()
            else:
                self._decide(self._pair, seen)
            self.site.log.tend()
            self._clear("site")
        except StereofaceError as error:  # a full disk, say: the door stays shut
            self._attempts.abandon()
            self._raise("site", error)
        phase, hint = self._attempts.phase, self._attempts.hint
        if self._alarms.keys() & {"camera", "site"}:
            phase, hint = "fault", _OUT_OF_ORDER
        elif self.paused:
            phase = "paused"
        verdict, events = self._attempts.verdict, self._taken_events()
        return State(phase, hint, self._pair, seen, verdict, events, dict(self._alarms))

    def _serve_calls(self) -> None:
        while not self._calls.empty():
            act, future = self._calls.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(act(self.door))
                except Exception as error:
                    future.set_exception(error)

    def _take_pair(self) -> bool:
        """False once there will be no more."""
        asked_s = time.monotonic()
        try:
            self._pair = self.source.follow(self._pair, _CAMERA_TIMEOUT_S)
            check_images(self._pair.images, self.keeper.rig)
        except StereofaceError as error:
            self._pair = None
            if error.code == ENDED:
                return False
            self.keeper.refresh()  # a new rig may be the cure
            self._silent_since_s = min(self._silent_since_s, asked_s)
            if not self._is_only_slow(error):
                self._raise("camera", error)
        else:
            self._silent_since_s = math.inf
            self._clear("camera")
        return True

    def _is_only_slow(self, error: StereofaceError) -> bool:
        limit_s = _LIVE_SILENCE_S if self.source.backend.is_live else _VIRTUAL_SILENCE_S
        is_timeout = error.code == "camera_fault" and self.source.health.fault is None
        return is_timeout and time.monotonic() - self._silent_since_s < limit_s

    def _look(self, pair: StereoPair) -> Sighting | Flaw | None:
        self.door.refresh()
        if self.keeper.rig.id != self._rig_id:
            self._rig_id = self.keeper.rig.id
            self._slips_mm.clear()
            self._clear("drift")
        if self._empty_scene.is_unchanged(pair):
            return None
        try:
            return self.keeper.look(pair.images)
        except StereofaceError as error:
            if error.code in _RIG_FAULTS:
                return Flaw(error.code, error.message, "Hold still")
            if error.code != "no_face":
                raise
            self._empty_scene.remember(pair)
            return None

    def _decide(self, pair: StereoPair | None, seen: Sighting | Flaw | None) -> None:
        """A pair that is missing or late shows nobody, so no result outstays its visitor."""
        is_late = pair is not None and pair.age_s > _FRESH_S
        taken_s, seen = (pair.taken_s, seen) if pair and not is_late else (time.monotonic(), None)
        for outcome in self._attempts.see(taken_s, seen):
            self._conclude(outcome, taken_s)
        self._late_pairs = self._late_pairs + 1 if is_late else 0
        if self._late_pairs >= _MOST_LATE_PAIRS:
            cause = "pairs are too old by the time they are measured: the computer is overloaded"
            self._raise("slow", StereofaceError("slow", cause))
        elif not is_late:
            self._clear("slow")

    def _end_visit(self) -> None:
        for outcome in self._attempts.end(time.monotonic()):
            self._conclude(outcome, -math.inf)

    def _conclude(self, outcome: Outcome, taken_s: float) -> None:
        verdict = outcome.verdict
        details = {"reason": verdict.ruling.code, "tries": outcome.tries, **verdict.evidence}
        if verdict.decision == "grant" and verdict.person_id:
            self._admit(verdict, verdict.person_id, taken_s, details)
        else:
            self._events.append(
                self.site.log.append(verdict.decision, verdict.person_id, **details)
            )
        if verdict.ruling.code in _RIG_FAULTS:
            self._track_drift(math.inf)
        elif outcome.slip_mm is not None:
            self._track_drift(outcome.slip_mm)

    def _admit(
        self, verdict: Verdict, person_id: str, taken_s: float, details: dict[str, Any]
    ) -> None:
        opening = self.door.admit(person_id, taken_s, **details)
        self._events.append(opening.event)
        if opening.event.kind != "grant":
            ruling = rule_on_standing(opening.event.details["reason"], verdict.ruling)
            self._attempts.overrule(replace(verdict, ruling=ruling))
        elif opening.faults:
            causes = "; ".join(f"{name}: {cause}" for name, cause in opening.faults.items())
            self._raise("output", StereofaceError("output_failed", causes))
        else:
            self._clear("output")

    def _track_drift(self, slip_mm: float) -> None:
        """A moving head slips either way; a knocked camera, always the same way."""
        self._slips_mm.append(slip_mm)
        if len(self._slips_mm) <= _DRIFT_VISITS // 2:
            return
        if abs(statistics.median(self._slips_mm)) > _DRIFT_MM:
            cause = "the views no longer agree with the rig: a camera has moved; calibrate again"
            self._raise("drift", StereofaceError("drift", cause))
        else:
            self._clear("drift")

    def _raise(self, alarm: str, error: StereofaceError) -> None:
        is_new, self._alarms[alarm] = alarm not in self._alarms, error.message
        if is_new:
            with suppress(StereofaceError):  # the log may be the very thing that has failed
                self._log("alarm", alarm=alarm, code=error.code)

    def _clear(self, alarm: str) -> None:
        if alarm in self._alarms:
            self._log("alarm_cleared", alarm=alarm)
            del self._alarms[alarm]

    def _log(self, kind: str, **details: Any) -> None:
        self._events.append(self.site.log.append(kind, **details))

    def _taken_events(self) -> tuple[Event, ...]:
        events, self._events = self._events, []
        return tuple(events)
