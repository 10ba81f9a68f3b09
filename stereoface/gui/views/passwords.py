"""Asking for the administrator's password, and what happens when the lock returns."""

from collections.abc import Callable
from concurrent.futures import Future

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from stereoface.access.office import IDLE_S
from stereoface.gui.presenters.admin import Admin
from stereoface.gui.views.dialogs import Question
from stereoface.gui.views.parts import field, form

_INPUT = QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel
_NO_PASSWORD = (
    "This site has no administrator's password, so changes stay locked. "
    "Open the site again to choose one."
)


class PasswordQuestion(Question):
    """It asks for the `present` password, a `new` one twice, or both. It stays until accepted."""

    def __init__(
        self,
        parent: QWidget,
        admin: Admin,
        words: str,
        submit: Callable[..., Future],
        *,
        present: bool,
        new: bool,
    ) -> None:
        names = ["Password"] * present + ["New password", "The same again"] * new
        self._fields = [field(name, secret=True) for name in names]
        title = "Choose the administrator's password" if new else "Administrator's password"
        fields = form(*zip(names, self._fields, strict=True))
        super().__init__(parent, title, words, "Set password" if new else "Unlock", fields)
        self._admin, self._submit, self._new = admin, submit, new
        self._fields[0].setFocus()

    def answer(self) -> None:
        typed = [each.text() for each in self._fields]
        if self._new and typed.pop() != typed[-1]:
            self.refuse("The two new passwords differ.")
        else:
            self.await_job(self._admin, self._submit(*typed))

    def refuse(self, words: str) -> None:
        super().refuse(words)
        for each in self._fields:
            each.clear()
        self._fields[0].setFocus()


class Gate(QObject):
    """One window's side of one site's lock. It lives as long as `admin`."""

    def __init__(self, window: QWidget, admin: Admin) -> None:
        super().__init__(admin)
        self._window, self._admin = window, admin
        self.hint = ""  # added to the question
        admin.password_needed.connect(self._ask)
        admin.lock_changed.connect(self._follow_lock)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusWindowChanged.connect(self._watch_dialog)
        window.winId()  # it has no handle before that
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self._admin.office.stay_unlocked()
        return False

    def have_password(self, then: Callable[[], object]) -> None:
        """Only whoever opens the site is offered the choice, and not whoever comes by later."""
        admin = self._admin
        words = "This site has none yet. It guards enrolling, erasing, calibrating and settings."
        if admin.office.has_password:
            then()
        else:
            submit = admin.office.set_password
            PasswordQuestion(self._window, admin, words, submit, present=False, new=True).then(then)

    def _ask(self, then: Callable[[], object]) -> None:
        admin, office = self._admin, self._admin.office
        idle = f"Changes lock again after {IDLE_S / 60:g} minutes without a key or a click."
        words = f"{idle} {self.hint}".strip() if office.has_password else _NO_PASSWORD
        asked = PasswordQuestion(self._window, admin, words, office.unlock, present=True, new=False)
        asked.accepted.connect(admin.look)
        asked.then(then)

    def _watch_dialog(self, handle: QWindow | None) -> None:
        """Input to a dialog counts too. That to the visitor view does not."""
        if handle and handle.isModal():
            handle.installEventFilter(self)

    def _follow_lock(self, is_locked: bool) -> None:
        """A question that the administrator left open must not be answered by someone else."""
        for dialog in self._window.findChildren(QDialog) if is_locked else ():
            if not (isinstance(dialog, Question) and dialog.outlasts_lock):
                dialog.reject()
