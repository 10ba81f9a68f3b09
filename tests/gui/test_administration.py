import csv
import os
import select
import tty
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt

from stereoface.access import office
from stereoface.site.password import check_password
from stereoface.site.settings import door_settings
from stereoface.site.store import Site
from stereoface.workflows.door_settings import change_settings


@pytest.fixture
def records(user, site):
    """A console with no cameras, which these tests need not pay for."""
    with Site(site) as opened:
        opened.people.rename(opened.people.named("p001").id, user.name)
        change_settings(opened, {"camera": None})
    user.window.open_console(site)
    user.sees("The door is not running")
    return user.window.console


def test_a_wrong_password_opens_nothing(user, records, site):
    for tab, action in (
        ("People", "Enrol a person"),
        ("Door", "Choose cameras"),
        ("Log", "Export"),
    ):
        user.press(tab)
        user.press(action)
        user.sees("Administrator's password")
        user.press("Cancel")
    user.press("Settings")
    user.unlock("wrong horse")
    user.sees("The password is wrong")
    user.press("Cancel")
    assert records.page is records.log
    assert user.window.wizard is None
    user.sees("Wrong password")

    # The lock does not rest on the widgets.
    presenter = records.presenter
    desk, person = presenter.office, presenter.overview.people[0]
    for job in (
        desk.erase(person.id),
        desk.suspend(person.id, False),
        desk.enrol(None),
        desk.change_settings({"shadow": True}),
        desk.equip(presenter.overview.rig, None),
        desk.export_log(office.LogFilter(), Path(site.parent, "log.csv")),
        presenter.post.test("relay"),
    ):
        assert job.exception().code == "locked"


def test_it_locks_again_when_idle(user, records, monkeypatch):
    now_s = 0.0
    monkeypatch.setattr(office, "time", SimpleNamespace(monotonic=lambda: now_s))
    user.press("Settings")
    user.unlock()
    user.sees("Changes are unlocked")
    now_s += 100
    user.bot.keyClick(user.window.windowHandle(), Qt.Key.Key_Shift)
    now_s += 100
    assert not records.presenter.office.is_locked
    user.press("Change the password")
    now_s += 21
    user.sees("Changes are locked")  # and so the question has gone
    assert records.page is records.door


def test_people_are_found_suspended_and_erased_under_their_own_name(user, records, site, tmp_path):
    user.press("People")
    user.type("Search", "ZOË")
    user.sees("1 of 2 shown")
    user.bot.keyClick(records.people.table, Qt.Key.Key_Down)
    user.press("Suspend")
    user.unlock()
    user.sees(f"{user.name} is suspended")
    user.sees(f"{user.name} | ✕  Suspended")

    user.press("Log")
    user.pick("Kind of event", "People")
    user.type("Person", "李")
    user.until(lambda: {row[2] for row in records.log.table.rows} == {user.name})
    user.press("Export")
    user.choose_path(tmp_path / "log.csv")
    user.sees("Saved")
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == [user.name] * len(records.log.table.rows)

    user.press("People")
    user.press("Erase")
    user.sees(f"Erase {user.name}?")
    user.press("Erase")
    user.sees("0 of 1 shown")
    user.press("Dismiss")
    user.press("Log")
    user.type("Person", " ")
    user.sees("Erased | (erased)")
    assert "Zoë" not in user.screen()
    with Site(site) as opened:
        assert [person.name for person in opened.people.all()] == ["p000"]


def test_an_output_is_set_up_and_tested(user, records, site, request):
    relay, port = os.openpty()
    request.addfinalizer(lambda: [os.close(end) for end in (relay, port)])
    tty.setraw(relay)
    user.press("Settings")
    user.unlock()
    user.press("Modbus relay")
    user.press("Save")
    user.sees("Modbus relay (Serial port): is needed too")
    user.type("Serial port", os.ttyname(port))
    user.type("Address", "7")
    user.press("Save and test")
    user.sees("The door may not have opened. Relay")  # nothing answers on that port
    assert select.select([relay], [], [], 0)[0]
    assert os.read(relay, 1) == bytes([7])
    with Site(site) as opened:
        assert door_settings(opened).relay.address == 7
        assert len(list(opened.log.events(kinds=["output_test"]))) == 1


def test_a_secret_is_never_shown_and_stays_when_left_blank(user, records, site):
    key = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
    user.press("Settings")
    user.unlock()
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
