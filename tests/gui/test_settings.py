import pytest

from stereoface.access import door
from stereoface.site.password import check_password
from stereoface.site.settings import door_settings
from stereoface.site.store import Site
from stereoface.workflows.door_settings import change_settings
from tests.access.test_outputs import KEY, Wire, lock_controller, mosquitto, panel, relay_module


def saved(site):
    with Site(site) as opened:
        return door_settings(opened)


@pytest.fixture
def wire(monkeypatch):
    monkeypatch.setattr(door, "GRANT_LIFE_S", 5)  # a busy machine must not fail a test
    wire = Wire()
    yield wire
    wire.close()


def set_up(user, output, fields):
    user.go_to_settings()
    user.press(output)
    for name, text in fields.items():
        user.type(name, text)


def test_the_relay_is_set_up_and_tested(user, records, site, wire):
    set_up(user, "Modbus relay", {"Open for (s)": "0.7"})
    user.press("Save")
    user.sees("Modbus relay (Serial port): is needed too")
    user.type("Serial port", wire.port)
    user.press("Save and test")
    user.sees("The door may not have opened. Relay")  # nothing answers on that port yet
    wire.read(99)
    with relay_module(wire) as writes:
        user.press("Save and test")
        user.sees("Relay confirmed it")
    assert writes == ["0105020000078db0"]
    with Site(site) as opened:
        assert len(list(opened.log.events(kinds=["output_test"]))) == 2


def test_the_osdp_reader_is_set_up_and_tested(user, records, wire):
    set_up(user, "OSDP reader", {"Serial port": wire.port, "Secure key": KEY.hex(), "Facility": 1})
    with panel(wire, KEY) as peer:
        user.press("Save and test")
        user.sees("operator_card is not set")
        user.type("Operator's card", 1)
        user.press("Save and test")
        user.sees("OSDP confirmed it")
        assert peer.get_event(0).data.hex() == "80800080"


def test_mqtt_is_set_up_and_tested(user, records, tmp_path, wire):
    with mosquitto(tmp_path) as broker, lock_controller(broker) as heard:
        place = {"Broker": "127.0.0.1", "Port": broker.port, "Certificate": broker.cert}
        set_up(user, "MQTT", {**place, "User": "door", "Password": "wrong"})
        user.press("Save and test")
        user.sees("The door may not have opened. MQTT")
        assert heard.empty()
        user.type("Password", "secret")
        user.press("Save and test")
        user.sees("MQTT confirmed it")
        assert heard.get(timeout=10)["kind"] == "output_test"


def test_a_secret_is_never_shown_and_stays_when_left_blank(user, records, site):
    key = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
    user.go_to_settings()
    user.press("Shadow mode")
    user.press("OSDP reader")
    user.type("Serial port", site / "no port")
    user.type("Secure key", key)
    user.press("Save")
    user.sees("The settings are saved")
    assert user.control("Secure key").text() == ""
    user.press("Dismiss")
    user.type("Facility", "12")
    user.press("Save")
    user.sees("The settings are saved")
    user.press("Change the password")
    user.type("Password", user.password)
    for name in ("New password", "The same again"):
        user.type(name, "battery staple")
    user.press("Set password")
    user.sees("The password is changed")
    with Site(site) as opened:
        check_password(opened, "battery staple")
        osdp = door_settings(opened).osdp
    assert (osdp.key.get_secret_value(), osdp.facility) == (key, 12)


def test_what_is_typed_outlasts_other_pages_the_lock_and_a_slip_at_closing(user, records, site):
    user.go_to_settings()
    user.press("Modbus relay")
    user.type("Serial port", site / "no port")
    user.sees("Not saved yet")
    user.press("Lock now")
    assert records.page is records.door
    user.window.close()
    user.press("Stay")
    user.go_to_settings()
    user.press("Save")
    user.sees("The settings are saved")
    assert "Not saved yet" not in user.screen()
    assert saved(site).relay.port == str(site / "no port")


def test_saving_keeps_what_another_program_has_changed(user, records, site):
    user.go_to_settings()
    user.press("Shadow mode")
    with Site(site) as opened:
        change_settings(opened, {"retention_days": 400, "stranger_rate": 1e-6})
    user.press("Save")
    user.sees("The settings are saved")
    now = saved(site)
    assert (now.shadow, now.retention_days, now.stranger_rate) == (True, 400, 1e-6)


def test_the_log_is_not_shortened_without_a_question(user, records, site):
    user.go_to_settings()
    user.until(lambda: user.control("Keep the log for")).setValue(9)
    user.press("Save")
    user.sees("deleted for good")
    assert saved(site).retention_days == 90
    user.press("Shorten it")
    user.until(lambda: saved(site).retention_days == 9)
