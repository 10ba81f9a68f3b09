"""The log, with its filters and its export."""

from concurrent.futures import Future
from datetime import datetime, time, timedelta
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from stereoface.access.office import Entry, LogFilter
from stereoface.errors import StereofaceError
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.door_words import KIND_GROUPS, log_cells
from stereoface.gui.presenters.jobs import sentence
from stereoface.gui.views.dialogs import choose_export
from stereoface.gui.views.parts import Label, button, card, choice, column, field, row
from stereoface.gui.views.tables import Pager, Table

_PERIODS = [("Any time", 0), ("Today", 1), ("Last 7 days", 7), ("Last 30 days", 30)]
_TYPING_MS = 250


class LogPage(QWidget):
    def __init__(self, presenter: ConsolePresenter) -> None:
        super().__init__()
        self._presenter, self._count = presenter, Label(role="quiet")
        self.kind = choice("Kind of event", ((name, name) for name in KIND_GROUPS))
        self.period, self.name = choice("Period", _PERIODS), field("Person", "Filter by name")
        self.table = Table("Log", ["Time", "Event", "Person", "Details"], wide=(2, 3))
        self._pager = Pager(self.table, "Newer", "Older")
        self._reading: Future | None = None
        self.export = button("&Export as CSV…", lambda: presenter.admin.guard(self._ask_for_file))
        filters = self.kind, self.period, (self.name, 1)
        head = row(Label("Log", "title", wrap=False), None, *filters, self.export)
        self.setLayout(column(head, (card("", self.table, row((self._count, 1), self._pager)), 1)))
        self.setFocusProxy(self.kind)
        pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self.name.textChanged.connect(lambda: pause.start())
        changes = self.kind.currentIndexChanged, self.period.currentIndexChanged
        for signal in (*changes, pause.timeout):
            signal.connect(lambda: self._pager.go(0))
        for signal in (self._pager.turned, presenter.overview_changed):
            signal.connect(self._refresh)
        presenter.recent_changed.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._pager.go(0)

    def hideEvent(self, event: object) -> None:
        self.table.fill([])  # someone may have been erased by the time that it is seen again

    def _wanted(self) -> LogFilter:
        days, midnight = self.period.currentData(), datetime.combine(datetime.now(), time())
        since = (midnight - timedelta(days - 1)).astimezone() if days else None
        return LogFilter(KIND_GROUPS[self.kind.currentData()], self.name.text(), since)

    def _follow(self) -> None:
        """New events must not move the rows under someone who is reading older ones."""
        is_at_top = not (self._pager.first or self.table.verticalScrollBar().value())
        if is_at_top and (self._reading is None or self._reading.done()):
            self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._reading = self._presenter.office.entries(self._wanted(), self._pager.needed)
            self._presenter.watch(self._reading, self._show, self._show_none)

    def _show(self, entries: list[Entry]) -> None:
        shown, first = self._pager.cut(entries), self._pager.first
        self.table.fill(map(log_cells, shown))
        count = f"Events {first + 1:,} to {first + len(shown):,}, counted from the newest."
        more = " The export holds every page." if len(entries) > len(shown) else ""
        self._count.say("quiet", count + more if entries else "No event matches.")

    def _show_none(self, error: StereofaceError) -> None:
        self.table.fill(self._pager.cut([]))
        self._count.say("warn", sentence(error.message))

    def _ask_for_file(self) -> None:
        def export(file: Path) -> None:
            job = self._presenter.office.export_log(self._wanted(), file)
            self._presenter.change(job, f"Saved {file}", doing="Exporting…")

        choose_export(self, "Export the log", "log.csv", export)
