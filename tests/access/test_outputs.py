"""Each output against a real peer: Mosquitto, libosdp's control panel and pymodbus's server."""

import asyncio
import getpass
import json
import os
import queue
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
import tty
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import osdp
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice
from typer.testing import CliRunner

from stereoface.access import door as door_module
from stereoface.access.door import Door
from stereoface.access.outputs.osdp_reader import _Line, card_read
from stereoface.access.outputs.pulse import Deadline
from stereoface.access.watchdog import Watchdog
from stereoface.cli.app import build_app
from stereoface.errors import StereofaceError
from stereoface.simulation.rigs import paper_rig
from stereoface.site.settings import OsdpSettings
from stereoface.site.store import Site, create_site
from stereoface.workflows.door_settings import change_settings

KEY = bytes(range(16))


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(door_module, "GRANT_LIFE_S", 10)  # a busy machine must not fail a test
    create_site(tmp_path / "site", paper_rig(), tmp_path / "key")
    with Site(tmp_path / "site", tmp_path / "key") as site:
        site.database.rows("INSERT INTO people (id, name, card) VALUES ('a', 'Ann', 1)")
        yield site


def admit(door, left_s=10):
    return door.admit("a", time.monotonic() - 10 + left_s, score=0.5)


def program(name):
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")
    return path


class Wire(osdp.Channel):
    """The far end of a pseudo-terminal."""

    def __init__(self):
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.port = os.ttyname(self.near)

    def read(self, size, wait_s=0):
        return os.read(self.far, size) if select.select([self.far], [], [], wait_s)[0] else b""

    def write(self, data):
        return os.write(self.far, data)

    def flush(self):
        pass

    def close(self):
        os.close(self.far)
        os.close(self.near)


@pytest.fixture
def wire():
    wire = Wire()
    yield wire
    wire.close()


@contextmanager
def relay_module(wire, refusing=False):
    """pymodbus, with the module's one oddity: a timed coil takes, and repeats, a time."""
    other, writes, up, stop = Wire(), [], threading.Event(), threading.Event()

    def trace(sending, frame):
        if frame[1:2] == b"\x05":
            if sending:
                return bytes.fromhex(writes[-1])
            writes.append(frame.hex())
            return bytes.fromhex("01050200ff008d82")  # the same coil, plainly "on"
        return frame

    async def serve():
        def block(kind, count):
            return [
                SimData(0, count=count, values=False if kind == DataType.BITS else 0, datatype=kind)
            ]

        coils, registers = block(DataType.BITS, 16 if refusing else 1024), DataType.REGISTERS
        device = SimDevice(
            1, (coils, block(DataType.BITS, 16), block(registers, 1), block(registers, 1))
        )
        server = ModbusSerialServer(device, port=other.port, baudrate=9600, trace_packet=trace)
        await server.serve_forever(background=True)
        up.set()
        while not stop.is_set():
            other.write(wire.read(99))
            wire.write(other.read(99))
            await asyncio.sleep(0.005)
        await server.shutdown()

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        assert up.wait(10)
        yield writes
    finally:
        stop.set()
        thread.join()
        other.close()


def test_the_relay_gets_one_timed_pulse_and_no_other_write(site, wire):
    with relay_module(wire) as writes, Door(site, live=True) as door:
        change_settings(site, {"relay.port": wire.port, "relay.pulse_s": 0.7})
        assert (door.check(10), writes) == ({}, [])
        openings = admit(door), door.test("relay"), door.open_by_hand("a parcel")
    assert [opening.sent for opening in openings] == [("relay",)] * 3
    assert writes == ["0105020000078db0"] * 3  # the maker's own example
    assert [e.kind for e in site.log.events(last=3)] == ["grant", "output_test", "manual_opening"]


def test_a_relay_that_is_silent_or_has_no_timer(site, wire):
    change_settings(site, {"relay.port": wire.port})
    with Door(site, live=True) as door:
        assert "relay" in admit(door, 0.4).faults
        assert wire.read(99)[1::8] in (b"", b"\x01")  # no pulse waits on the line
        with relay_module(wire, refusing=True):
            assert "refused" in admit(door).faults["relay"]
    assert site.log.verify().kind == "output_failed"


def test_what_must_not_open_the_door(site, wire):
    change_settings(site, {"relay.port": wire.port})
    for how in ({"live": False}, {"live": True, "shadow": True}):
        with Door(site, **how) as door:
            assert admit(door).event.details["shadow"] and not door.open_by_hand().sent
    with Door(site, live=True) as door:
        with pytest.raises(StereofaceError, match="in use"):
            Door(site, live=True)
        assert admit(door, -1).faults and admit(door, 99).faults  # stale, and from the future
        site.database.rows("PRAGMA query_only = ON")
        with pytest.raises(StereofaceError):
            admit(door)
        site.database.rows("PRAGMA query_only = OFF")
        change_settings(site, {"shadow": True})
        assert not admit(door).sent
        change_settings(site, {"shadow": False})
        site.people.suspend("a")
        assert admit(door).event.details["reason"] == "suspended"
        site.people.erase("a")
        assert admit(door).event.kind == "deny"
    assert wire.read(99) == b""


@pytest.mark.parametrize("steady_s, wall_s", [(2, -3600), (0, 3600)])
def test_neither_clock_can_prolong_a_grant(monkeypatch, steady_s, wall_s):
    deadline, steady, wall = Deadline(1), time.monotonic(), time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: steady + steady_s)
        patch.setattr(time, "time", lambda: wall + wall_s)
        assert deadline.left_s() == 0


@contextmanager
def panel(wire, key):
    flags = [osdp.LibFlag.EnforceSecure] if key else []
    panel = osdp.ControlPanel([osdp.PDInfo(0, wire, key, flags=flags)], osdp.LogLevel.Emergency)
    panel.start()
    try:
        yield panel
    finally:
        panel.teardown()


def test_a_panel_gets_the_card_now_or_never(site, wire):
    change_settings(site, {"osdp.port": wire.port, "osdp.key": KEY.hex(), "osdp.facility": 1})
    with Door(site, live=True) as door, panel(wire, KEY) as peer:
        assert door.check(20) == {}
        assert admit(door).sent == ("osdp",)
        card = peer.get_event(0)
        assert (card.bits, card.data.hex()) == (26, "80800080")
        assert "operator_card" in door.test("osdp").faults["osdp"]
        # The panel goes quiet after the reader has seen it poll, with the card waiting.
        output = door._workers["osdp"]._output
        peer.stop()
        output.check = lambda deadline: None
        time.sleep(0.2)
        assert "osdp" in admit(door, 0.3).faults
        del output.check
        peer.start()
        assert door.check(20) == {}
        assert peer.get_event(0, 0.5) is None


@pytest.mark.parametrize("key", [None, KEY[::-1]])
def test_a_panel_without_the_key_gets_nothing(site, wire, key):
    change_settings(site, {"osdp.port": wire.port, "osdp.key": KEY.hex()})
    with Door(site, live=True) as door, panel(wire, key) as peer:
        assert "osdp" in admit(door, 1.5).faults
        assert peer.get_event(0, 0.1) is None


def test_a_lost_card_is_not_repeated_once_it_is_late(wire):
    line = _Line(OsdpSettings(port=wire.port, key=KEY.hex()))
    line.read(1)
    line.deadline = deadline = Deadline(60)
    line.write(b"card")
    line.deadline, deadline.unix_s = None, 0
    line.write(b"card")
    line.write(b"idle")
    time.sleep(0.1)
    assert wire.read(99, 5) == b"cardidle"
    line.close()


def test_a_number_too_long_for_the_format_is_never_cut_to_another():
    with pytest.raises(StereofaceError):
        card_read(OsdpSettings(port="x", key=KEY.hex()), 65537)


@contextmanager
def mosquitto(tmp_path):
    cert, key, users = (str(tmp_path / name) for name in ("cert.pem", "key.pem", "users"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run([program("openssl"), *request.split(), *files], check=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "door", "secret"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "conf").write_text(
        f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\ncertfile {cert}\nkeyfile {key}\n"
        f"password_file {users}\n"
    )
    command = [program("mosquitto"), "-c", tmp_path / "conf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"running" in line for line in process.stderr)
            process.port, process.cert = port, cert
            yield process
        finally:
            process.kill()


@pytest.fixture
def broker(site, tmp_path):
    with mosquitto(tmp_path) as process:
        wanted = {"host": "127.0.0.1", "port": process.port, "user": "door", "password": "secret"}
        change_settings(site, {f"mqtt.{n}": v for n, v in {**wanted, "ca": process.cert}.items()})
        yield process


@contextmanager
def lock_controller(broker):
    heard = queue.Queue()
    client = Client(CallbackAPIVersion.VERSION2, "lock", clean_session=False)
    client.tls_set(broker.cert)
    client.username_pw_set("door", "secret")
    client.on_connect = lambda *_: client.subscribe("stereoface/#", 1)
    client.on_subscribe = lambda *_: heard.put("subscribed")
    client.on_message = lambda client, data, message: heard.put(json.loads(message.payload))
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    try:
        assert heard.get(timeout=10) == "subscribed"
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()


def test_a_grant_is_neither_retained_nor_queued_nor_late(site, broker):
    with Door(site, live=True) as door:
        with lock_controller(broker) as heard:
            opening, message = admit(door), heard.get(timeout=10)
            assert (opening.sent, message["event"]) == (("mqtt",), opening.event.id)
            assert message["person"] == "a" and "Ann" not in str(message)
        assert admit(door).sent  # while the lock is away
        with lock_controller(broker) as heard:
            broker.send_signal(signal.SIGSTOP)
            assert "mqtt" in admit(door, 0.3).faults
            broker.send_signal(signal.SIGCONT)
            assert door.test("mqtt").sent
            assert heard.get(timeout=10)["kind"] == "output_test"


def test_what_a_frozen_broker_delivers_late_has_expired(site, broker, monkeypatch):
    """MQTT's own expiry counts from when the broker reads a message, so it does not stop this."""
    publish = Client.publish

    def freeze_first(*arguments, **options):
        broker.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, broker.pid, os.WSTOPPED)
        return publish(*arguments, **options)

    monkeypatch.setattr(Client, "publish", freeze_first)
    with Door(site, live=True) as door, lock_controller(broker) as heard:
        assert "mqtt" in admit(door, 2.5).faults
        broker.send_signal(signal.SIGCONT)
        assert datetime.fromisoformat(heard.get(timeout=10)["expires"]) < datetime.now(UTC)
    assert site.log.verify().kind == "output_failed"


@pytest.mark.parametrize(
    "change, cause", [({"mqtt.password": "wrong"}, "refused"), ({"mqtt.ca": None}, "certificate")]
)
def test_a_failing_broker_does_not_hold_up_the_relay(site, broker, wire, change, cause):
    change_settings(site, {**change, "relay.port": wire.port})
    with relay_module(wire), Door(site, live=True) as door:
        opening = admit(door)
    assert opening.sent == ("relay",) and cause in opening.faults["mqtt"]


def test_the_watchdog_speaks_to_systemd(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "600000000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(5)
        watchdog = Watchdog()
        for call in (watchdog.ready, watchdog.beat, watchdog.beat, watchdog.stopping):
            call()
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"STOPPING=1"]


def test_systemd_accepts_the_unit(tmp_path):
    unit = (Path(__file__).parents[2] / "hardware/stereoface.service").read_text()
    (tmp_path / "door.service").write_text(unit.replace("/opt/stereoface/bin/stereoface", "true"))
    command = [program("systemd-analyze"), "verify", tmp_path / "door.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "door.service" not in result.stderr


def test_the_outputs_command(site, wire, tmp_path, monkeypatch):
    def run(*words):
        result = CliRunner().invoke(build_app(), ["outputs", str(site.folder), *words])
        return result.exit_code, result.stdout

    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.setattr(Door.check, "__defaults__", (10,))
    assert run() == (1, "")
    change_settings(site, {"relay.port": wire.port})
    with relay_module(wire) as writes:
        assert (run(), run("--test", "mqtt"), writes) == ((0, "relay: answers\n"), (1, ""), [])
        assert run("--test", "relay") == run("--open", "a parcel") == (0, "relay: sent\n")
    assert len(writes) == 2 and site.log.verify().details["note"] == "a parcel"
    change_settings(site, {"relay.port": str(tmp_path / "unplugged")})
    status, line = run("--json")
    assert (status, json.loads(line)["code"]) == (1, "output_failed")
