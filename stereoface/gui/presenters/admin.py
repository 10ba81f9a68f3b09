"""The administrator's lock, as the windows see it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from stereoface.access.office import Office
from stereoface.gui.presenters.jobs import Presenter

_TICK_MS = 500


class Admin(Presenter):
    password_needed = Signal(object)  # what to do once it has been given
    lock_changed = Signal(bool)

    def __init__(self, parent: QObject, office: Office) -> None:
        super().__init__(parent)
        self.office, self._was_locked = office, True
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self.look)
        self._timer.start()

    def guard(self, action: Callable[[], object]) -> None:
        """Do it now, or after the password."""
        if self.office.is_locked:
            self.password_needed.emit(action)
        else:
            action()

    def toggle(self) -> None:
        if self.office.is_locked:
            self.guard(self.look)
        else:
            self.lock()

    def lock(self) -> None:
        self.office.lock()
        self.look()

    def look(self) -> None:
        if self.office.is_locked != self._was_locked:
            self._was_locked = not self._was_locked
            self.lock_changed.emit(self._was_locked)

    def close(self) -> None:
        self._timer.stop()
        super().close()
