import csv
import tempfile
import threading
import time

from PySide6.QtCore import Qt

from stereoface.access import loop
from stereoface.errors import StereofaceError
from stereoface.site.ownership import own_site
from stereoface.site.store import Site
from stereoface.workflows import guided_enrolment, live_classifying
from stereoface.workflows.door_settings import change_settings
from stereoface.workflows.sites import init_site


def logged(site, *kinds):
    with Site(site) as opened:
        return list(opened.log.events(kinds=kinds))


def test_a_stranger_and_a_print_are_denied(user, console, site):
    user.press("Stranger")
    user.sees("Denied. ")
    assert console.door.live.views[1].overlay.landmarks_px.shape == (2, 58, 2)
    user.press("Print")
    user.sees("Denied | a picture, not a face")
    assert len(logged(site, "deny")) == 2
    assert not logged(site, "grant")


def test_an_unplugged_camera_is_shown_and_comes_back(user, console, site):
    user.press("Camera unplugged")
    user.sees("Camera fault. The door stays shut")
    user.until(lambda: not console.presenter.feed.pictures.images)
    user.press("Open the door")
    user.type("Reason", "<i>parcel</i>")
    user.press("Open the door")
    user.sees("Logged, but no lock was driven")
    user.sees("Opened by hand | <i>parcel</i>")
    user.press("Camera unplugged")
    user.sees("Ready")
    user.press("Member")
    user.sees("Granted: p000")
    assert [e.details["note"] for e in logged(site, "manual_opening")] == ["<i>parcel</i>"]

    user.press("Visitor view")
    shown = user.screen(console.visitor_view)
    assert console.visitor_view.isFullScreen()
    assert "Welcome" in shown
    assert "p00" not in shown
    console.visitor_view.close()

    mask = console.door.mask_view
    before = mask.grab().toImage()
    user.bot.keyClick(mask, Qt.Key.Key_Left)
    assert mask.grab().toImage() != before


def test_the_visitor_is_told_what_is_wrong(user, console):
    console.simulator.sliders["Motion"].setValue(90)
    user.press("Member")
    user.sees("Hold still")
    assert console.presenter.visitor_headline.title == "Hold still"


def test_measuring_gives_distances_budgets_sets_and_files(user, console, site, tmp_path):
    user.press("Measure")
    assert not user.button("Distances").isEnabled()
    user.press("Member")
    user.sees("Best match: p000")
    user.sees("p000 p = ")
    user.sees("fit residual")
    user.press("Distances")
    user.unlock()
    user.choose_path(site / "site.db")
    user.sees("choose a place outside the site's folder")
    user.press("Distances")
    user.choose_path(tmp_path / "distances.csv")
    user.sees("Saved")
    first = next(csv.DictReader((tmp_path / "distances.csv").read_text().splitlines()))
    user.sees(f"Outer eye corners | {first['value_mm']} mm | ± {first['expanded_u_mm']} mm")


def test_closing_while_enrolling_stores_nothing(user, console, site):
    user.press("People")
    user.press("Enrol a person")
    user.unlock()
    user.type("Name", "Half way")
    user.press("They have been told")
    user.press("Start capturing")
    user.sees("1 of 5 taken")
    user.window.close()
    with own_site(site), Site(site) as opened:
        assert [person.name for person in opened.people.all()] == ["p000", "p001"]
        assert opened.log.verify().kind == "stopped"


def test_a_site_that_is_in_use_is_left_to_its_owner(user, site):
    with own_site(site):
        user.window.open_console(site)
        user.sees("in use by")
        user.press("Open the door")
        user.press("Open the door")
        user.until(user.window.notice.isVisible)
    user.press("Try again")
    user.sees("Ready")
    assert not logged(site, "manual_opening")


def test_a_bare_site_asks_for_a_password_and_cameras(user, samples, tmp_path):
    init_site(tmp_path / "bare", samples / "rig.yaml")
    user.window.open_console(tmp_path / "bare")
    for name in ("New password", "The same again"):
        user.type(name, user.password)
    user.press("Set password")
    user.sees("No cameras have been chosen")
    user.press("Choose cameras")
    user.pick("Kind of camera", "A recording")
    user.choose_path(samples / "faces" / "p002")
    user.until(lambda: "replay-1" in user.control("First camera").currentText())
    user.press("Next")
    user.press("Keep the present")
    user.press("Next")
    user.press("Go on without a check")
    user.press("Save")
    user.until(lambda: user.window.console.door.mask_view.mask_mm is not None)
    assert not user.button("Stranger")


def test_the_end_of_a_replay_is_said(user, site, samples):
    with Site(site) as opened:
        change_settings(opened, {"camera": f"replay:{samples / 'prints'}"})
    user.window.open_console(site)
    user.sees("The recording has ended")


def test_with_no_site_it_practises_and_keeps_nothing(user, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    user.window.open_console(None)
    user.sees("Ready")
    user.until(lambda: user.control("Member to send").count() == 4)
    user.pick("Member to send", "Sample 3")
    user.press("Member")
    user.sees("Granted: Sample 3")
    user.press("Set up a site")
    user.press("Open a site")
    user.choose_path(tmp_path)
    user.sees("is not a site")
    user.press("Cancel")
    user.sees("Ready")
    user.window.close()
    assert not list(tmp_path.glob("stereoface-*"))


def test_a_grant_does_not_stay_up_while_the_door_is_stuck(user, console, monkeypatch, request):
    free, step = threading.Event(), loop.DoorLoop.step
    request.addfinalizer(free.set)
    user.press("Member")
    user.sees("Granted: p000")
    monkeypatch.setattr(loop.DoorLoop, "step", lambda door: free.wait() and step(door))
    user.sees("The door is held up")
    assert console.visitor_view.banner.headline.title == "Out of order"
    assert console.door.live.views[0].overlay.landmarks_px is None
    free.set()
    user.until(lambda: "held up" not in user.screen())


def test_an_overloaded_door_does_not_pass_for_a_ready_one(user, console, monkeypatch):
    monkeypatch.setattr(loop, "_FRESH_S", -1)
    user.sees("The door admits nobody")
    assert console.visitor_view.banner.headline.title == "Out of order"


def test_a_slow_classifier_holds_up_neither_the_password_nor_closing(user, console, monkeypatch):
    def prepare_for_ever(site, options, classifier):
        while True:
            options.progress("Describing", 32, 1170)
            time.sleep(0.01)

    monkeypatch.setattr(live_classifying, "ConformalIdentifier", prepare_for_ever)
    user.press("Measure")
    user.press("Member")
    user.sees("Preparing the enrolled people: 3%")
    user.press("Unlock")
    user.unlock()
    user.sees("Changes are unlocked")


def test_a_prediction_forgets_someone_who_is_erased(user, console, site):
    user.press("Measure")
    user.press("Member")
    user.sees("Best match: p000")
    user.pick("Confidence", "at 80%")
    user.until(lambda: (now := console.measure.presenter.prediction) and now.set_confidence == 0.8)
    with Site(site) as opened:
        opened.people.erase(opened.people.named("p000").id)
    user.sees("Best match: p001")
    assert "p000" not in user.screen()


def test_a_failed_enrolment_is_said_on_whatever_page_is_open(user, console, monkeypatch, request):
    def store(*_):
        has_left.wait()
        raise StereofaceError("site_unavailable", "the disk is full")

    has_left = threading.Event()
    request.addfinalizer(has_left.set)
    monkeypatch.setattr(guided_enrolment.GuidedEnrolment, "store", store)
    monkeypatch.setattr(guided_enrolment, "APART_S", 0.01)
    user.press("People")
    user.press("Enrol a person")
    user.unlock()
    user.type("Name", user.name)
    user.press("They have been told")
    user.press("Start capturing")
    user.sees("Saving")
    user.press("Door")
    has_left.set()
    user.sees(f"Not enrolled: {user.name}. The disk is full.")


def test_no_pictures_are_made_for_a_page_that_shows_none(user, console):
    feed = console.presenter.feed
    user.until(lambda: feed.pictures.images)
    user.press("Log")
    user.until(lambda: not feed.pictures.images)
    user.press("Door")
    user.until(lambda: feed.pictures.images)
