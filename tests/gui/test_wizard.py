import threading

import numpy as np
import pytest

from stereoface.geometry.convergence import aim_point_mm
from stereoface.geometry.rig_file import read_rig
from stereoface.geometry.triangulation import triangulate
from stereoface.gui.presenters import wizard as presenting
from stereoface.gui.presenters.wizard_cameras import SIMULATED
from stereoface.site.ownership import own_site
from stereoface.site.store import Site
from stereoface.workflows import calibrating
from stereoface.workflows.door_settings import site_camera
from stereoface.workflows.sites import site_rig


def test_first_run_reaches_a_first_grant(user, tmp_path):
    site = tmp_path / "Entrée 李"
    user.window.open_console(site)
    user.type("Password", user.password)
    user.type("The same again", "another one")
    user.press("Next")
    user.sees("The two passwords differ")
    user.type("The same again", user.password)
    user.press("Next")
    cameras = user.window.wizard.presenter.cameras
    user.sees("Exposure good")
    user.sees("These cameras are not real")
    user.pick("First camera", "simulated-2")
    user.until(lambda: cameras.connected and cameras.profile.serials[1] == "simulated-1")
    user.press("Swap")
    user.until(lambda: cameras.connected and cameras.profile.serials[0] == "simulated-1")
    user.press("Next")
    user.press("Next")
    user.sees("100 mm is good to")
    user.press("Next")
    user.sees("The calibration holds")
    user.press("Next")
    assert not site.exists()
    user.press("Save")
    user.sees(str(tmp_path / "key"))
    user.until(lambda: "Changes are unlocked" in user.screen(user.window))
    user.window.admin.lock()  # as it does while the key is being copied
    user.press("Enrol the first person")
    user.unlock()
    user.type("Name", user.name)
    assert not user.button("Start capturing").isEnabled()
    user.press("They have been told")
    user.until(lambda: user.window.console.presenter.report)
    user.press("Start capturing")
    user.sees(f"Enrolled: {user.name}")
    with Site(site) as opened:
        (person,) = opened.people.all()
        assert (person.name, person.captures) == (user.name, 5)
        assert person.consent == "In person, at this console"
        assert not list(opened.log.events(kinds=["grant", "deny"]))
    user.press("Go to the door")
    user.press("Member")
    user.sees(f"Granted: {user.name}")
    user.sees(f"{user.name} CL 1.00")
    user.sees(f"Granted | {user.name}")
    assert user.control("Member to send").currentText() == user.name


def test_the_wizard_makes_a_rig_that_measures_100_mm_within_50_um(user, tmp_path):
    user.window.open_wizard(None)
    wizard = user.window.wizard.presenter
    user.press("Next")
    user.press("Save as PDF")
    user.choose_path(tmp_path / "board.pdf")
    user.sees("Saved")
    assert (tmp_path / "board.pdf").read_bytes().startswith(b"%PDF")
    user.press("Next")
    user.until(lambda: wizard.headway and wizard.headway.guidance.views >= 2)
    before = wizard.headway
    user.press("Back")
    user.press("Next")
    user.until(lambda: wizard.headway is not before)
    assert wizard.headway.guidance.views >= before.guidance.views
    user.sees("100 mm is good to")
    curve_mm = [expanded_mm for _, expanded_mm in wizard.headway.expanded_mm]
    assert curve_mm[-1] < curve_mm[0]
    assert wizard.headway.covered.sum() > before.covered.sum() > 0
    user.press("Next")
    user.sees("The calibration holds")
    user.press("Next")
    user.press("Save as")
    user.choose_path(tmp_path / "rig.yaml")
    user.press("Close")

    truth, rig = SIMULATED.nominal_rig(), read_rig(tmp_path / "rig.yaml")
    rng = np.random.default_rng(0)
    middles_mm, halves_mm = (
        aim_point_mm(truth) + rng.uniform(-50, 50, (200, 3)),
        rng.normal(size=(200, 3)),
    )
    halves_mm *= 50 / np.linalg.norm(halves_mm, axis=1, keepdims=True)
    one, other = (triangulate(rig, truth.project(middles_mm + s * halves_mm)) for s in (1, -1))
    worst_mm = np.abs(np.linalg.norm(one - other, axis=1) - 100).max()
    print(f"worst of 200 lengths: {worst_mm:.4f} mm")
    assert worst_mm < 0.05


def test_a_recorded_folder_changes_the_site_only_when_saved(user, console, site, samples):
    before = site_rig(site).id

    def calibrate(folder):
        user.press("Change or recalibrate")
        user.press("Next")
        user.press("From a recorded folder")
        user.press("Next")
        user.choose_path(folder)

    user.press("Settings")
    user.unlock()
    calibrate(samples / "board")
    user.sees("100 mm is good to")
    user.press("Cancel")
    user.press("Leave")
    user.sees("Ready")
    assert site_rig(site).id == before

    user.press("Settings")
    calibrate(samples / "prints")
    user.sees("That did not work")
    user.press("Back")
    user.press("Next")
    user.choose_path(samples / "board")
    user.press("Next")
    user.press("Check a recorded folder")
    user.choose_path(samples / "board")
    user.sees("The calibration holds")
    user.press("Next")
    user.window.admin.lock()
    assert not user.button("Save a copy").isEnabled()
    user.press("Back")
    user.sees("Administrator's password")
    user.press("Cancel")
    user.press("Save")
    user.unlock()
    user.sees("Ready")
    assert site_rig(site).id != before
    with Site(site) as opened:
        assert len(opened.people.all()) == 2
        assert site_camera(opened).backend == "simulated"


def test_the_check_names_swapped_cameras(user, site):
    user.window.open_wizard(site)
    user.unlock()
    user.sees("Exposure good")
    user.press("Swap")
    user.press("Next")
    user.press("Keep the present")
    user.press("Next")
    user.sees("The cameras are swapped")


@pytest.mark.filterwarnings("ignore:.* tasks .*cancelled")  # as the product does
@pytest.mark.parametrize("method", ["Guide me", "From a recorded folder"])
def test_closing_while_calibrating_changes_nothing(user, site, samples, method):
    before = site_rig(site).id
    user.window.open_wizard(site)
    user.unlock()
    user.press("Next")
    user.press(method)
    user.press("Next")
    if method == "Guide me":
        user.sees("Views taken: 1")
        user.window.close()
        user.press("Stay")
        assert user.window.isVisible()
        user.window.close()
        user.press("Leave")
    else:
        user.choose_path(samples / "board")
        user.sees("Reading the folder")
        user.window.shut()
    user.until(lambda: not user.window.isVisible())
    with own_site(site):
        assert site_rig(site).id == before


def test_cancelling_does_not_wait_for_the_solver(user, console, samples, monkeypatch, request):
    solving, free, solve = threading.Event(), threading.Event(), calibrating.solve
    request.addfinalizer(free.set)
    monkeypatch.setattr(
        calibrating, "solve", lambda *given: solving.set() or (free.wait(60) and solve(*given))
    )
    user.go_to_settings()
    for text in ("Change or recalibrate", "Next", "From a recorded folder", "Next"):
        user.press(text)
    user.choose_path(samples / "board")
    user.until(solving.is_set)
    user.press("Cancel")
    user.sees("Starting")
    assert any(thread.name.startswith("wizard") for thread in threading.enumerate())
    free.set()
    user.sees("Ready")


def test_a_save_that_has_begun_cannot_be_left(user, samples, tmp_path, monkeypatch, request):
    free, commission = threading.Event(), presenting.commission
    request.addfinalizer(free.set)
    monkeypatch.setattr(presenting, "commission", lambda *given: free.wait() and commission(*given))
    user.window.open_console(tmp_path / "new")
    for name in ("Password", "The same again"):
        user.type(name, user.password)
    user.press("Next")
    user.sees("Exposure good")
    for text in ("Next", "Use a rig file", "Next"):
        user.press(text)
    user.choose_path(samples / "rig.yaml")
    user.sees("Check it")
    user.window.wizard.next.click()
    user.press("Save")
    user.window.close()
    assert user.window.isVisible() and not user.button("Cancel").isEnabled()
    free.set()
    user.sees(str(tmp_path / "key"))
