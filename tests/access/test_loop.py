"""Visits from the live simulator, on a clock that the cameras advance."""

import json
import math
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from stereoface.access import loop as loop_module
from stereoface.access.attempts import SlowDown
from stereoface.access.loop import DoorLoop
from stereoface.capture.backends.simulated import Simulated
from stereoface.capture.camera import Frame
from stereoface.capture.profiles import Profile
from stereoface.capture.source import Health, StereoPair, StereoSource
from stereoface.capture.stage import Visitor
from stereoface.errors import StereofaceError
from stereoface.imaging.degradations import defocus
from stereoface.imaging.reading import write_image
from stereoface.simulation.captures import Sitting
from stereoface.site.log import Log
from stereoface.site.settings import change_door_settings
from stereoface.site.store import Site

STEP_S = 0.2


class Cameras(StereoSource):
    def __init__(self, rig):
        self.backend = Simulated(Profile(backend="simulated"), rig, seed=0)
        self.now_s, self.delay_s, self.fault = time.monotonic(), 0, None
        self.take = self.backend.pictures

    @property
    def health(self):
        return Health(self.fault)

    def follow(self, previous, timeout_s):
        self.now_s += STEP_S
        if self.fault:
            raise StereofaceError("camera_fault", self.fault)
        return StereoPair(tuple(map(Frame, self.take())), 0, self.now_s - self.delay_s, 0)

    def send(self, person, **how):
        self.backend.stage.send(Visitor(person, **{"sitting": Sitting(), "walk_s": 0, **how}))


@pytest.fixture
def cameras(cast, monkeypatch):
    cameras = Cameras(cast.rig)
    monkeypatch.setattr(time, "monotonic", lambda: cameras.now_s)
    yield cameras
    cameras.backend.close()


@pytest.fixture
def loop(folder, cameras):
    with DoorLoop(folder, cameras) as loop:
        yield loop


def turns(loop, seconds):
    return [loop.step() for _ in range(round(seconds / STEP_S))]


def logged(loop):
    """Each visit and alarm so far."""
    names = {person.id: person.name for person in loop.site.people.all()}
    return [
        (e.kind, names.get(e.person_id) or e.details.get("reason") or e.details["alarm"])
        for e in loop.site.log.events(kinds=["grant", "deny", "retry", "alarm", "alarm_cleared"])
    ]


def test_a_member_who_stops_is_admitted_once(loop, cameras, cast):
    cameras.send(cast.ann, walk_s=1, stay_s=2)
    states = turns(loop, 5.4)
    assert logged(loop) == [("grant", "Ann")]
    assert [*dict.fromkeys(state.phase for state in states)] == ["idle", "watching", "granted"]
    assert (states[-1].phase, states[-1].verdict) == ("idle", None)
    assert not any("Ann" in state.hint for state in states)
    (grant,) = (event for state in states for event in state.events if event.kind == "grant")
    assert grant.details["strength"] > grant.details["threshold"] and "Ann" not in str(grant)


@pytest.mark.parametrize("walk_s", [1, 2])
def test_a_passer_by_is_neither_admitted_nor_logged(loop, cameras, cast, walk_s):
    cameras.send(cast.ann, walk_s=walk_s, stay_s=0)
    assert any(state.face for state in turns(loop, 2 * walk_s + 0.6))
    assert logged(loop) == []


def test_a_stranger_and_a_print_get_three_tries_and_one_denial(loop, cameras, cast):
    cameras.send(cast.stranger, stay_s=2.6)
    cameras.send(cast.ann, as_print=True, after_s=2.7, stay_s=2.6)
    assert turns(loop, 5.2)[-1].phase == "denied"
    assert logged(loop) == [("deny", "unknown"), ("deny", "flat")]
    assert [event.details["tries"] for event in loop.site.log.events(kinds=["deny"])] == [3, 3]


def test_the_member_behind_a_stranger_opens_nothing_until_it_is_her_turn(loop, cameras, cast):
    cameras.send(cast.stranger, offset_mm=(-85, 0, -25), stay_s=2.1)
    cameras.send(cast.ann, offset_mm=(85, 0, 60), stay_s=math.inf)
    turns(loop, 2.2)
    assert logged(loop) == [("deny", "unknown")]
    turns(loop, 1.4)
    assert logged(loop)[1:] == [("grant", "Ann")]


@pytest.mark.parametrize(("stay_s", "first"), [(0.3, []), (0.9, [("grant", "Ann")])])
def test_a_stranger_in_a_members_place_inherits_nothing(loop, cameras, cast, stay_s, first):
    cameras.send(cast.ann, stay_s=stay_s)
    cameras.send(cast.stranger, after_s=stay_s, stay_s=math.inf)
    state = turns(loop, 3.2)[-1]
    assert logged(loop) == [*first, ("deny", "unknown")]
    assert (state.phase, state.verdict.name) == ("denied", None)


def test_a_blurred_stranger_is_not_shown_the_members_welcome(loop, cameras, cast):
    cameras.take = lambda: cast.images(cast.ann)
    assert turns(loop, 0.6)[-1].verdict.name == "Ann"
    cameras.take = [defocus(image, 5) for image in cast.images(cast.stranger)].copy
    state = turns(loop, 2.4)[-1]
    assert (state.phase, state.verdict, logged(loop)) == ("watching", None, [("grant", "Ann")])


def test_a_member_who_steps_into_a_strangers_place_must_stand_still_herself(loop, cameras, cast):
    cameras.send(cast.stranger, stay_s=0.7)
    cameras.send(cast.ann, after_s=0.7, stay_s=0.2)
    turns(loop, 1.4)
    assert logged(loop) == [("deny", "unknown")]


def test_a_visitor_who_never_fits_the_frame_is_guided_and_logged(loop, cameras, cast):
    cameras.send(cast.ann, offset_mm=(150, 0, 0), stay_s=1.5)
    assert turns(loop, 3)[0].hint == "Move to your right"
    assert logged(loop) == [("retry", "face_cut_off")]


def test_failures_slow_the_door_down(loop, cameras, cast):
    for seed in (cast.stranger, cast.stranger + 1) * 2:
        cameras.take = lambda seed=seed: cast.images(seed, 1, (0, 0, 1))
        turns(loop, 0.8)
    cameras.take = lambda: cast.images(cast.ann)
    assert turns(loop, 2)[-1].phase == "waiting"
    assert logged(loop) == [("deny", "unknown")] * 4
    assert turns(loop, 3)[-1].phase == "granted"


def test_the_wait_doubles_up_to_a_limit_and_is_forgotten():
    slow_down, waits_s = SlowDown(), []
    for now_s in [*range(9), 1000]:
        slow_down.fail(now_s)
        waits_s.append(max(slow_down.until_s - now_s, 0))
    assert waits_s == [0, 0, 0, 4, 8, 16, 30, 30, 30, 0]


def test_late_pairs_and_a_pause_decide_nothing(loop, cameras, cast):
    cameras.send(cast.ann, stay_s=math.inf)
    cameras.delay_s = 1.2
    turns(loop, 1)
    cameras.delay_s, loop.paused = 0, True
    state = turns(loop, 1)[-1]
    assert (state.phase, logged(loop)) == ("paused", []) and state.face


def test_late_pairs_end_a_welcome_and_raise_an_alarm(loop, cameras, cast):
    cameras.take = lambda: cast.images(cast.ann)
    assert turns(loop, 0.6)[-1].phase == "granted"
    cameras.take, cameras.delay_s = lambda: cast.images(cast.stranger), 1.2
    state = turns(loop, 2)[-1]
    assert (state.phase, state.verdict, list(state.alarms)) == ("idle", None, ["slow"])
    cameras.delay_s = 0
    assert loop.step().alarms == {}


def test_a_camera_fault_is_one_alarm_and_restarts_the_visit(loop, cameras, cast):
    cameras.send(cast.ann, stay_s=math.inf)
    turns(loop, 0.4)
    cameras.fault = "unplugged"
    state = turns(loop, 1)[-1]
    assert (state.phase, state.alarms) == ("fault", {"camera": "unplugged"})
    cameras.fault = None
    assert [state.phase for state in turns(loop, 0.6)] == ["watching", "watching", "granted"]
    assert logged(loop) == [("alarm", "camera"), ("alarm_cleared", "camera"), ("grant", "Ann")]


def test_a_slow_render_is_no_camera_fault_but_a_long_silence_is(folder, cast, monkeypatch):
    monkeypatch.setattr(loop_module, "_CAMERA_TIMEOUT_S", 0.05)
    backend, rendered = Simulated(Profile(backend="simulated"), cast.rig), threading.Event()
    backend.pictures = lambda: rendered.wait(60) and cast.images(cast.ann)
    with StereoSource(backend) as source, DoorLoop(folder, source) as loop:
        states = [loop.step() for _ in range(3)]
        assert all((state.pair, state.alarms) == (None, {}) for state in states)
        monkeypatch.setattr(loop_module, "_VIRTUAL_SILENCE_S", 0.1)
        assert "no fresh pair" in loop.step().alarms["camera"]
        rendered.set()


def test_a_stream_of_enrolments_does_not_keep_the_door_loading(loop, cameras, cast, monkeypatch):
    site, load, loads = loop.site, loop.keeper._load, []
    bobs = site.capture(site.capture_ids()["Bob"][0])

    def slow_load_during_which_another_is_enrolled():
        load()
        loads.append(1)
        cameras.now_s += 2
        site.add_capture("Bob", replace(bobs, digest=str(len(loads))))

    monkeypatch.setattr(loop.keeper, "_load", slow_load_during_which_another_is_enrolled)
    site.add_capture("Bob", replace(bobs, digest="first"))
    cameras.take = lambda: cast.images(cast.ann)
    assert (turns(loop, 1)[-1].phase, len(loads)) == ("granted", 1)
    site.people.erase(site.people.named("Ann").id)  # which never waits
    loop.step()
    assert (loop.keeper.people, len(loads)) == (1, 2)
    cameras.now_s += 10
    loop.step()
    assert len(loads) == 3


def test_an_empty_scene_is_searched_again_only_when_it_changes(loop, cameras, cast, monkeypatch):
    looks, look = [], loop.keeper.look
    monkeypatch.setattr(loop.keeper, "look", lambda images: looks.append(1) or look(images))
    turns(loop, 2)
    assert len(looks) == 1
    cameras.send(cast.ann)
    assert loop.step().face


def test_frames_of_another_size_are_a_camera_fault(loop, cameras):
    cameras.take = lambda: [np.zeros((48, 64), np.uint8)] * 2
    assert "64 x 48 pixels" in loop.step().alarms["camera"]


def test_a_knocked_camera_raises_the_drift_alarm_until_there_is_a_new_rig(loop, cameras, cast):
    for seed in (cast.ann, cast.bob, cast.ann):
        first, second = cast.images(seed)
        cameras.take = [first, np.roll(second, 3, axis=1)].copy
        state = turns(loop, 1.2)[-1]
    assert "calibrate again" in state.alarms["drift"]
    loop.site.use_rig(replace(cast.rig, second=replace(cast.rig.second, distortion=np.zeros(5))))
    assert turns(loop, 0.4)[-1].alarms == {}


def test_with_a_log_that_cannot_be_written_the_door_stays_shut(loop, cameras, cast, monkeypatch):
    def full(*arguments, **details):
        raise StereofaceError("disk_full", "the disk is full")

    cameras.send(cast.ann, stay_s=math.inf)
    with monkeypatch.context() as patch:
        patch.setattr(Log, "append", full)
        states = turns(loop, 1.4)
    assert "granted" not in {state.phase for state in states}
    assert (states[-1].phase, states[-1].alarms) == ("fault", {"site": "the disk is full"})
    turns(loop, 0.8)
    assert logged(loop)[-1] == ("grant", "Ann")


def test_simulated_cameras_drive_no_output_unless_trusted(folder, cameras, cast, tmp_path):
    with Site(folder) as site:
        change_door_settings(site, {"relay.port": str(tmp_path / "absent")})
    cameras.send(cast.ann, stay_s=math.inf)
    for asked, outputs in [
        ({}, []),
        ({"trust_camera": True, "shadow": True}, []),
        ({"trust_camera": True}, ["relay"]),
    ]:
        with DoorLoop(folder, cameras, **asked) as loop:
            state = turns(loop, 0.6)[-1]
        assert state.events[0].details["outputs"] == outputs
        assert ("output" in state.alarms) == bool(outputs)


def test_one_loop_owns_the_site_and_serves_other_threads(loop, folder, cameras):
    with pytest.raises(StereofaceError, match="in use"):
        DoorLoop(folder, cameras)
    opening = loop.call(lambda door: door.open_by_hand("parcel"))
    loop.step()
    assert opening.result(0).event.kind == "manual_opening"
    late = loop.call(lambda door: door.open_by_hand())
    assert [event.kind for event in loop.close()] == ["stopped"] and late.cancelled()


def test_run_as_a_program_stops_cleanly(folder, cast, tmp_path):
    for role, image in zip(("upper", "lower"), cast.images(cast.ann), strict=True):
        write_image(tmp_path / f"visit/0_{role}.png", image)
    profile = tmp_path / "replay.toml"
    profile.write_text(f'backend = "replay"\nloop = true\nsource = "{tmp_path}/visit"\n')
    call = [sys.executable, "-m", "stereoface", "run", folder, "--camera", profile, "--json"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline() for _ in range(2)]
        finally:
            process.send_signal(signal.SIGTERM)
        lines += process.stdout.readlines()
    events = list(map(json.loads, lines))
    assert process.returncode == 0
    assert [event["kind"] for event in events] == ["started", "grant", "stopped"]
    assert events[1]["shadow"] and "Ann" not in "".join(lines)
