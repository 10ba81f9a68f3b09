import csv
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from stereoface.access import office
from stereoface.gui.views import tables
from stereoface.site.store import Site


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


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(office, "time", clock)
    return clock


def test_it_locks_again_when_idle(user, records, clock):
    user.go_to_settings()
    user.sees("Changes are unlocked")
    clock.now_s += 100
    user.bot.keyClick(user.window.windowHandle(), Qt.Key.Key_Shift)
    clock.now_s += 100
    assert not records.presenter.office.is_locked
    user.press("Change the password")
    clock.now_s += 21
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


def test_typing_in_a_dialog_is_not_idleness(user, records, clock):
    user.go_to_settings()
    user.press("Change the password")
    dialog = user.until(QApplication.activeModalWidget)
    dialog.activateWindow()
    user.until(dialog.isActiveWindow)
    clock.now_s += 100
    user.bot.keyClick(dialog.windowHandle(), Qt.Key.Key_Shift)
    clock.now_s += 100
    assert not records.presenter.office.is_locked


def test_the_visitor_view_leaves_no_unlocked_console_behind_it(user, records):
    user.go_to_settings()
    user.sees("Changes are unlocked")
    user.press("Visitor view")
    assert records.presenter.office.is_locked
    assert records.page is records.door


def test_focus_alone_chooses_nobody(user, records):
    user.press("People")
    user.window.activateWindow()
    records.people.table.setFocus(Qt.FocusReason.TabFocusReason)
    user.until(lambda: records.people.table.currentIndex().isValid())
    assert not user.button("Suspend").isEnabled()


def test_every_event_can_be_reached_and_stays_still_to_be_read(user, records, site):
    def log(notes):
        with Site(site) as opened, opened.transaction():
            for note in notes:
                opened.log.append("manual_opening", note=note)

    log(f"parcel {number}." for number in range(250))
    user.press("Log")
    user.pick("Kind of event", "Opened by hand")
    user.sees("Events 1 to 100")
    for shown in ("101 to 200", "201 to 250"):
        user.press("Older")
        user.sees(shown)
    assert records.log.table.rows[-1][-1] == "parcel 0."
    assert not user.button("Older").isEnabled()
    log(["a later one"])
    user.sees("201 to 250")
    records.presenter.refresh()
    records.presenter.office.do(id).result()
    user.bot.wait(100)
    assert "201 to 250" in user.screen()
    user.press("Newer")
    user.sees("101 to 200")


def test_every_person_can_be_reached(user, records, monkeypatch):
    monkeypatch.setattr(tables, "PAGE_ROWS", 1)
    user.press("People")
    user.type("Search", " ")
    user.sees("1 to 1 of 2")
    user.press("Next")
    user.sees("2 to 2 of 2")
    assert [row[0] for row in records.people.table.rows] == ["p000"]
