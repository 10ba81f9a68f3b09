"""Bringing the results of other threads to the interface thread."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from stereoface.errors import StereofaceError

Done = Callable[[Any], object]
Failed = Callable[[StereofaceError], object]

_CANCELLED = StereofaceError("cancelled", "that was not done; try again")


class Presenter(QObject):
    """Once it is closed, no result reaches it."""

    told = Signal(str, str)  # a tone, and a sentence for the user
    _arrived = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def close(self) -> None:
        self.closed = True

    def soon(self, action: Callable[[], object]) -> None:
        """From any thread."""
        if not self.closed:
            self._arrived.emit(action)

    def watch(self, job: Future, done: Done | None = None, failed: Failed | None = None) -> None:
        def settle() -> None:
            if error := _CANCELLED if job.cancelled() else job.exception():
                (failed or self.complain)(_for_users(error))
            elif done:
                done(job.result())

        job.add_done_callback(lambda _: self.soon(settle))

    def complain(self, error: StereofaceError) -> None:
        self.told.emit("bad", sentence(error.message))

    def _deliver(self, action: Callable[[], object]) -> None:
        if not self.closed:
            action()


def sentence(words: str) -> str:
    """Only a plain first word gets a capital: it may as well be a path or a setting's name."""
    first = words.split(" ", 1)[0]
    words = words[:1].upper() + words[1:] if first.isalpha() else words
    return words if not words or words[-1] in ".!?…" else f"{words}."


def _for_users(error: BaseException) -> StereofaceError:
    if isinstance(error, StereofaceError):
        return error
    logging.getLogger(__name__).error("unexpected error", exc_info=error)
    return StereofaceError("unexpected", f"something unexpected went wrong: {error!r}")
