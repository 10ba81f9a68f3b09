"""The running door, as every page of the console sees it."""

import time
from concurrent.futures import Future

from PySide6.QtCore import QObject, QTimer, Signal

from stereoface.access.door import Opening
from stereoface.access.office import LogFilter, Overview
from stereoface.access.post import Post, Report
from stereoface.arrays import Array
from stereoface.capture.backends.simulated import Simulated
from stereoface.errors import StereofaceError
from stereoface.gui.presenters import door_words as words
from stereoface.gui.presenters.admin import Admin
from stereoface.gui.presenters.feed import Feed
from stereoface.gui.presenters.headline import Headline
from stereoface.gui.presenters.jobs import Done, Presenter, sentence
from stereoface.workflows.cameras import Cameras
from stereoface.workflows.identifying import Identification
from stereoface.workflows.rehearsal import Rehearsal

_RECENT = 12
_REFRESH_MS = 2000  # other programs change the site too
_RATE_OVER_S = 2.0
_SILENCE_MS = 3000  # twice the door's longest turn


class ConsolePresenter(Presenter):
    changed = Signal()  # after each turn of the door, and when it starts or stops
    overview_changed = Signal(object)
    recent_changed = Signal(object)  # rows of cells
    calibration_wanted = Signal()

    def __init__(self, parent: QObject, admin: Admin, cameras: Cameras | None) -> None:
        super().__init__(parent)
        self.admin, self.office, self.feed = admin, admin.office, Feed(self)
        self.post = Post(self.office, cameras, self._from_post)
        self.report: Report | None = None
        self.stopped_by: StereofaceError | None = None
        self.overview: Overview | None = None
        self.listing: Identification | None = None  # of the latest visit that had one
        self.mask: tuple[Array, Array] | None = None  # the latest
        self.is_stalled = False  # `report` is then too old to be shown
        self.rehearsal: Rehearsal | None = None  # with simulated cameras
        self._watch: Future | None = None
        self._rate: float | None = None
        self._counted = 0.0, 0
        self._refreshing: Future | None = None
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh_unless_busy)
        self._silence = QTimer(self, singleShot=True, interval=_SILENCE_MS)
        self._silence.timeout.connect(self._stall)

    @property
    def headline(self) -> Headline:
        if self.stopped_by:
            return Headline("bad", "The door is not running", sentence(self.stopped_by.message))
        if self.report is None:
            return Headline("quiet", "Starting…")
        if self.is_stalled:
            return words.STALLED
        return words.operator_headline(self.report, self.rehearsal is not None)

    @property
    def visitor_headline(self) -> Headline:
        if self.report is None or self.is_stalled:
            return words.OUT_OF_ORDER
        return words.visitor_headline(self.report)

    @property
    def health(self) -> list[tuple[str, str]]:
        if self.report is None:
            return [("quiet", "The cameras are not running.")]
        if self.is_stalled:
            return [("warn", "Not known while the door is held up.")]
        return words.health(self.report, self._rate, self.overview.rig if self.overview else None)

    def start(self) -> None:
        def failed(error: StereofaceError) -> None:
            if error.code == "no_camera":
                error = StereofaceError(error.code, "no cameras have been chosen for this site")
            if self._watch is watch:
                self._forget(error)

        self._forget(None)
        self._watch = watch = self.post.start()
        self.watch(watch, failed=failed)
        self._timer.start()
        self.refresh()

    def stop(self) -> Future[None]:
        self._forget(None)
        self._timer.stop()
        return self.post.stop()

    def close(self) -> None:
        super().close()
        self._timer.stop()
        self._silence.stop()
        self.feed.close()
        self.post.close()

    def refresh(self) -> None:
        self.watch(self.office.overview(), self._show_overview)
        wanted = LogFilter(words.DOOR_KINDS + words.ALARM_KINDS)
        self._refreshing = self.office.entries(wanted, _RECENT)
        self.watch(
            self._refreshing,
            lambda entries: self.recent_changed.emit(list(map(words.recent_cells, entries))),
        )

    def change(self, job: Future, news: str, done: Done | None = None, doing: str = "") -> None:
        """Say `news` once the site has changed, and show the change. Slow work says its `doing`."""

        def changed(result: object) -> None:
            self.told.emit("good", news)
            if done:
                done(result)

        if doing:
            self.told.emit("quiet", doing)
        self.watch(job, changed)
        self.refresh()

    def open_by_hand(self, note: str) -> None:
        self.watch(self.post.open_by_hand(note), self.tell_opening)

    def tell_opening(self, opening: Opening) -> None:
        self.told.emit(*words.opening_words(opening))
        self.refresh()

    def _refresh_unless_busy(self) -> None:
        if self._refreshing is None or self._refreshing.done():
            self.refresh()

    def _forget(self, cause: StereofaceError | None) -> None:
        self._watch = self.report = self.rehearsal = self._rate = None
        self.stopped_by, self.is_stalled, self.listing, self.mask = cause, False, None, None
        self._silence.stop()
        self.feed.follow(None, "No picture")
        self.changed.emit()

    def _stall(self) -> None:
        self.is_stalled = True
        self.changed.emit()

    def _from_post(self, report: Report) -> None:
        self.soon(lambda: self._show(report))

    def _show(self, report: Report) -> None:
        if self._watch is None:
            return
        earlier, self.report, source = self.report, report, report.source
        self.is_stalled, self.mask = False, report.mask or self.mask
        self._silence.start()
        now_s, pairs = time.monotonic(), source.health.pairs
        if earlier is None or earlier.source is not source:
            self.feed.follow(source)
            cameras, self._counted = source.backend, (now_s, pairs)
            self.rehearsal = Rehearsal(cameras) if isinstance(cameras, Simulated) else None
        elif now_s > self._counted[0] + _RATE_OVER_S:
            self._rate = (pairs - self._counted[1]) / (now_s - self._counted[0])
            self._counted = now_s, pairs
        verdict = report.state.verdict
        if verdict is None and report.state.phase == "watching":
            self.listing = None
        elif verdict and not (earlier and earlier.state.verdict is verdict):
            self.listing = verdict.identification
        if report.state.events:
            self.refresh()
        self.changed.emit()

    def _show_overview(self, overview: Overview) -> None:
        if overview is not self.overview:
            self.overview = overview
            self.listing = self.mask = None  # they may be of someone now erased
            self.overview_changed.emit(overview)
            self.changed.emit()
