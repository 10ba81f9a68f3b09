import re
from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QRadioButton, QWidget
from typer.testing import CliRunner

from stereoface.cli.app import build_app

SMALL_SCREEN = 1366, 700  # what a 768-line desktop leaves to a window


def check_screen(user):
    """It fits, Tab reaches every control, each has a name, and no two share a key."""
    window = user.window
    user.bot.wait(20)
    assert window.size().toTuple() == SMALL_SCREEN
    controls = {
        each
        for each in user.visible(QWidget)
        if each.isEnabled()
        and each.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not each.focusProxy()
        and not isinstance(each.parent(), QAbstractSpinBox)
        and not (isinstance(each, QRadioButton) and not each.isChecked())  # the arrows reach those
    }
    reached = set()
    for _ in range(len(controls) + 5):
        user.bot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        reached.add(window.focusWidget())
    assert not [each.accessibleName() or each.text() for each in controls - reached]
    buttons = user.visible(QAbstractButton)
    assert all(each in buttons or each.accessibleName() for each in controls)
    assert all(each.width() >= each.sizeHint().width() for each in buttons)
    keys = Counter(key.lower() for each in buttons for key in re.findall("&(.)", each.text()))
    assert max(keys.values()) == 1


def test_every_screen_fits_and_is_reached_by_keyboard(user, qapp, request):
    font = qapp.font()
    request.addfinalizer(lambda: qapp.setFont(font))
    wide = qapp.font()
    wide.setFamilies(["DejaVu Sans"])
    qapp.setFont(wide)
    window = user.window
    window.activateWindow()
    window.open_console(None)
    user.sees("Send someone")
    user.press("Unlock")
    user.unlock("practice")
    user.sees("Changes are unlocked")
    window.activateWindow()
    user.until(window.isActiveWindow)
    window.notice.tell("bad", "A notice takes room too.")
    console = window.console
    keys = {"P": console.people, "E": console.enrol, "L": console.log, "M": console.measure}
    for key, page in {**keys, "D": console.door, "S": console.settings}.items():
        user.bot.keyClick(window, key.lower(), Qt.KeyboardModifier.AltModifier)
        user.until(lambda page=page: console.page is page)
        for box in console.settings.in_use.values():
            box.setChecked(True)
        check_screen(user)
    user.press("Set up a site")
    wizard = user.until(lambda: window.wizard).presenter
    wizard.rig = console.presenter.overview.rig
    for step in wizard.steps:
        wizard.go(step)
        user.until(lambda: not wizard.busy)
        check_screen(user)


def test_without_a_screen_the_command_says_so(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    result = CliRunner().invoke(build_app(), ["gui"])
    assert result.exit_code == 1
    assert "no screen" in result.stderr
