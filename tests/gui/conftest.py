"""Drives the real widgets off screen. Where Qt cannot load, each module here skips and says why."""

import gc
import os
import shutil
import threading
import time

import pytest

from stereoface.capture.profiles import Profile
from stereoface.geometry.rig_file import read_rig
from stereoface.site.store import Site
from stereoface.workflows.commissioning import commission
from stereoface.workflows.door_settings import change_settings
from stereoface.workflows.enrolling import enroll
from stereoface.workflows.options import Options

try:
    from PySide6 import QtWidgets
    from PySide6.QtCore import QEvent, Qt
    from PySide6.QtGui import QInputMethodEvent
    from pytestqt.qt_compat import qt_api
    from pytestqt.qtbot import QtBot
except ImportError as error:
    NO_QT = f"Qt cannot load ({error}); .ci/gui.sh installs what it needs"
else:
    NO_QT = None

PASSWORD, NAME = "correct horse", "<b>Zoë</b> 李"
OURS = "door", "office", "wizard", "classifier", "feed", "output", "stereo source", "renderer"
PATIENCE_S = 120  # only a failure waits this long


class _WithoutQt(pytest.Module):
    def collect(self):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_QT)


def pytest_pycollect_makemodule(module_path, parent):
    return _WithoutQt.from_parent(parent, path=module_path) if NO_QT else None


class User:
    """Sees only what is on the screen, and acts by mouse and keyboard."""

    password, name = PASSWORD, NAME

    def __init__(self, bot, window):
        self.bot, self.window = bot, window

    def until(self, condition):
        """It looks less and less often, or looking would starve the threads that it waits for."""
        deadline_s, rest_ms = time.monotonic() + PATIENCE_S, 5
        while not (found := condition()):
            assert time.monotonic() < deadline_s, self.screen()
            self.bot.wait(rest_ms := min(2 * rest_ms, 100))
        return found

    def visible(self, kind, within=None):
        """In the dialog on top, if there is one."""
        within = within or QtWidgets.QApplication.activeModalWidget() or self.window
        return [each for each in within.findChildren(kind) if each.isVisible()]

    def button(self, text):
        """The shortest that begins so."""
        buttons = self.visible(QtWidgets.QAbstractButton)
        buttons.sort(key=lambda b: (len(b.text()), not b.isEnabled()))
        return next((b for b in buttons if b.text().replace("&", "").startswith(text)), None)

    def press(self, text):
        self.until(lambda: self.button(text) and self.button(text).isEnabled())
        button = self.button(text)
        at = button.rect().center()
        at.setX(10)
        self.bot.mouseClick(button, Qt.MouseButton.LeftButton, pos=at)

    def go_to_settings(self):
        self.press("Settings")
        self.unlock()

    def control(self, name):
        widgets = self.visible(QtWidgets.QWidget)
        return next((w for w in widgets if w.accessibleName() == name and w.isEnabled()), None)

    def type(self, name, text):
        field, typed = self.until(lambda: self.control(name)), QInputMethodEvent()
        field.selectAll()
        typed.setCommitString(str(text))  # as an input method does: QTest types ASCII alone
        QtWidgets.QApplication.sendEvent(field, typed)

    def pick(self, name, text):
        box = self.until(lambda: self.control(name))
        wanted = box.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert wanted >= 0
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(wanted, 0))
        self.bot.keyClick(box.view(), Qt.Key.Key_Enter)

    def choose_path(self, path):
        (dialog,) = self.until(lambda: self.visible(QtWidgets.QFileDialog, self.window))
        dialog.findChild(QtWidgets.QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def unlock(self, password=PASSWORD):
        self.type("Password", password)
        self.press("Unlock")

    def screen(self, within=None):
        """All the words that are shown."""
        words = []
        for each in self.visible(QtWidgets.QWidget, within):
            words += [each.accessibleName(), each.accessibleDescription()]
            if isinstance(each, QtWidgets.QLabel) and each.text():
                is_plain = each.textFormat() == Qt.TextFormat.PlainText
                words.append(each.text() if is_plain else each.text().replace("<", ""))
            words += [" | ".join(row) for row in getattr(each, "rows", ())]
        return "\n".join(filter(None, words))

    def sees(self, words):
        self.until(lambda: words in self.screen())


@pytest.fixture(scope="session")
def qapp():
    from stereoface.gui.theme import apply_theme

    qt_api.set_qt_api("pyside6")
    app = QtWidgets.QApplication.instance() or QtWidgets.QApplication(
        ["", "-platform", "offscreen"]
    )
    app.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    app.setStyle("Fusion")
    apply_theme("light")
    return app


@pytest.fixture
def user(qapp, request, tmp_path, monkeypatch, caplog):
    """Each test ends by closing the window on whatever it is doing, which must leave nothing."""
    from stereoface.gui.window import Window

    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    threads, bot, window = set(threading.enumerate()), QtBot(request), Window()

    def no_thread_is_left():
        assert not [t for t in set(threading.enumerate()) - threads if t.name.startswith(OURS)]

    window.resize(1366, 700)
    window.show()
    with bot.captureExceptions() as exceptions:
        yield User(bot, window)
        window.shut()
        bot.waitUntil(no_thread_is_left, timeout=1000 * PATIENCE_S)
        window.deleteLater()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert not exceptions
    assert not [r for r in caplog.get_records("call") if r.levelname == "ERROR"]


@pytest.fixture(scope="session")
def _site(tmp_path_factory, samples):
    scratch = tmp_path_factory.mktemp("console")
    site, options = scratch / "site", Options(key_file=scratch / "key", jobs=1)
    cameras = Profile(backend="simulated", source="empty", frame_rate=10)
    commission(site, PASSWORD, read_rig(samples / "rig.yaml"), cameras, options)
    enroll(site, [samples / "faces" / "p000", samples / "faces" / "p001"], options)
    return scratch


@pytest.fixture
def site(_site, tmp_path):
    """With p000 and p001 enrolled, before simulated cameras."""
    shutil.copytree(_site, tmp_path, dirs_exist_ok=True)
    return tmp_path / "site"


@pytest.fixture
def records(user, site):
    """A console with no cameras, for tests that need not pay for them."""
    with Site(site) as opened:
        opened.people.rename(opened.people.named("p001").id, user.name)
        change_settings(opened, {"camera": None})
    user.window.open_console(site)
    user.sees("The door is not running")
    return user.window.console


@pytest.fixture
def console(user, site):
    user.window.open_console(site)
    user.sees("Ready")
    return user.window.console
