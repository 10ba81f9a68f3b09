"""Tables of plain text, and their pages."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from stereoface.gui.theme import colour
from stereoface.gui.views.parts import button, row

PAGE_ROWS = 100

Item = TypeVar("Item")


class Table(QTreeWidget):
    def __init__(
        self, name: str, columns: Sequence[str], wide: Sequence[int] = (0,), empty: str = ""
    ) -> None:
        """The `wide` columns share the spare room. With no rows, it says `empty`."""
        super().__init__()
        self.setAccessibleName(name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        header = self.header()
        header.setStretchLastSection(False)
        header.setResizeContentsPrecision(30)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for number in wide:
            header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
        self.rows: list[Sequence[str]] = []
        self._empty = empty

    @property
    def chosen(self) -> int:
        """The selected row's number, or -1. Focus alone makes a row current, which is unseen."""
        return next((index.row() for index in self.selectedIndexes()), -1)

    def fill(self, rows: Iterable[Sequence[str]], chosen: int = -1) -> None:
        rows, scrolled = list(rows), self.verticalScrollBar().value()
        with QSignalBlocker(self):
            if rows != self.rows:
                self.rows = rows
                self.clear()
                self.addTopLevelItems([QTreeWidgetItem(list(cells)) for cells in rows])
                self.verticalScrollBar().setValue(scrolled)
            if chosen != self.chosen:
                self.setCurrentIndex(self.model().index(chosen, 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(colour("quiet"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._empty)


class Pager(QWidget):
    """Filling a table takes the interface thread's time, so a long list comes a page at a time."""

    turned = Signal()

    def __init__(self, table: Table, back: str, on: str) -> None:
        super().__init__()
        self._table, self.first = table, 0
        self._back = button(back, lambda: self.go(self.first - PAGE_ROWS))
        self._on = button(on, lambda: self.go(self.first + PAGE_ROWS))
        self.setLayout(row(self._back, self._on))

    @property
    def needed(self) -> int:
        """How many of a list's items `cut` needs."""
        return self.first + PAGE_ROWS + 1

    def go(self, first: int) -> None:
        self.first = first
        self._table.scrollToTop()
        self.turned.emit()

    def cut(self, items: list[Item]) -> list[Item]:
        """The page in view, or the last one if the list has shrunk."""
        self.first = min(self.first, max(len(items) - 1, 0) // PAGE_ROWS * PAGE_ROWS)
        self._back.setEnabled(self.first > 0)
        self._on.setEnabled(len(items) >= self.needed)
        self.setVisible(len(items) > PAGE_ROWS)
        return items[self.first : self.first + PAGE_ROWS]
