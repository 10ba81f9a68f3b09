"""A thread for slow work whose results may cease to be wanted."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from stereoface.errors import StereofaceError
from stereoface.gui.presenters.jobs import Done, Failed, Presenter, sentence
from stereoface.progress import Progress

_REST_MS = 30

Work = Callable[[], Any]


class Worker(Presenter):
    changed = Signal()  # after each result, and when it becomes busy
    progressed = Signal(int, int)  # so many done, of so many

    def __init__(self, parent: QObject, name: str) -> None:
        super().__init__(parent)
        self.busy, self.problem = False, ""
        self._thread, self._turn = ThreadPoolExecutor(1, name), 0

    def move_on(self) -> None:
        """Drop the results of all that has been asked for so far."""
        self._turn += 1
        self.busy, self.problem = False, ""

    def finish(self, last: Work) -> Future:
        """Close, with `last` as the thread's last work."""
        self.close()
        self.move_on()
        job = self._thread.submit(last)
        self._thread.shutdown(wait=False)
        return job

    def submit(self, work: Work) -> Future:
        return self._thread.submit(work)

    def run(self, work: Work, done: Done, failed: Failed | None = None) -> None:
        """It is not even begun if its result has been dropped by then."""
        turn = self._turn

        def attempt() -> object:
            try:
                return work() if turn == self._turn else None
            except StereofaceError as error:
                traceback.clear_frames(error.__traceback__)  # or a batch in them would run on
                raise

        self.await_job(self.submit(attempt), done, failed)

    def await_job(self, job: Future, done: Done, failed: Failed | None = None) -> None:
        self._settle(job, done, failed or self.fail)
        self.busy, self.problem = True, ""
        self.changed.emit()

    def repeat(self, work: Work, goes_on: Callable[[Any], bool]) -> None:
        """Through faults too, since an unplugged camera may come back."""
        turn = self._turn

        def again() -> None:
            if turn == self._turn:
                self._settle(self.submit(work), done, failed)

        def done(result: object) -> None:
            if goes_on(result):
                QTimer.singleShot(_REST_MS, self, again)

        def failed(error: StereofaceError) -> None:
            self.fail(error)
            QTimer.singleShot(3 * _REST_MS, self, again)

        again()

    def fail(self, error: StereofaceError) -> None:
        self.problem = sentence(error.message)

    def progress(self) -> Progress:
        """For work that is asked for now. It ends that work once its result has been dropped."""
        turn = self._turn

        def report(_: str, done: int, total: int) -> None:
            if turn != self._turn:
                raise StereofaceError("cancelled", "cancelled")
            self.soon(lambda: self.progressed.emit(done, total) if turn == self._turn else None)

        return report

    def _settle(self, job: Future, done: Done, failed: Failed) -> None:
        turn = self._turn

        def settle(action: Done, result: object) -> None:
            if turn == self._turn:
                self.busy, self.problem = False, ""
                action(result)
                self.changed.emit()

        self.watch(job, lambda result: settle(done, result), lambda error: settle(failed, error))
