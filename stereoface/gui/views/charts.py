"""Bars, and the curve of a falling uncertainty."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoface.gui.presenters.headline import Bar
from stereoface.gui.theme import colour
from stereoface.gui.views.live_view import polygon, round_pen

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


class Bars(QWidget):
    def __init__(self, name: str, least_rows: int = 2) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.bars: Sequence[Bar] = ()
        self._instead = ""
        self.setMinimumHeight(least_rows * self._row_px())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_bars(self, bars: Sequence[Bar], instead: str = "") -> None:
        if (bars, instead) != (self.bars, self._instead):
            self.bars, self._instead = bars, instead
            spoken = "; ".join(f"{name} {figure}" for name, _, figure in bars)
            self.setAccessibleDescription(spoken or instead)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, row_px, width = self.fontMetrics(), self._row_px(), self.width()
        room = self.height() // row_px
        shown = self.bars if len(self.bars) <= room else self.bars[: max(room - 1, 1)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("quiet"))
            if not shown:
                painter.drawText(self.rect(), _CENTRED, self._instead)
                return
            if more := len(self.bars) - len(shown):
                line = QRectF(0, len(shown) * row_px, width, row_px)
                painter.drawText(line, _LEFT, f"and {more} more")
            name_px = min(max(metrics.horizontalAdvance(bar[0]) for bar in shown) + 2, width // 2)
            figure_px = max(metrics.horizontalAdvance(bar[2]) for bar in shown)
            for number, (name, length, figure) in enumerate(shown):
                line = QRectF(0, number * row_px, width, row_px)
                painter.setPen(colour("text"))
                fitted = metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_px)
                painter.drawText(line, _LEFT, fitted)
                painter.drawText(line, _RIGHT, figure)
                painter.setPen(Qt.PenStyle.NoPen)
                track = line.adjusted(name_px + 10, row_px / 2 - 5, -figure_px - 10, 5 - row_px / 2)
                for paint, share in (("line", 1), ("accent", min(length, 1))):
                    painter.setBrush(colour(paint))
                    part = track.adjusted(0, 0, (share - 1) * track.width(), 0)
                    painter.drawRoundedRect(part, 4, 4)

    def _row_px(self) -> int:
        return self.fontMetrics().height() + 8


class Trend(QWidget):
    """Millimetres against views, on a logarithmic scale, with the target as a dashed line."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Uncertainty after each view")
        self.setMinimumHeight(110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.values_mm: Sequence[tuple[int, float]] = ()
        self._target_mm = 1.0

    def show_values(self, values_mm: Sequence[tuple[int, float]], target_mm: float) -> None:
        if values_mm != self.values_mm:
            self.values_mm, self._target_mm = values_mm, target_mm
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line_px = self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("quiet"))
            if not self.values_mm:
                painter.drawText(self.rect(), _CENTRED, "It is known from the fifth view on.")
                return
            views, values_mm = np.transpose(self.values_mm)
            plot = QRectF(self.rect()).adjusted(30, line_px + 6, -9 * line_px, -line_px - 10)
            logs = np.log([*values_mm, self._target_mm])
            *ys, target_y = plot.top() + plot.height() * (logs.max() - logs) / (np.ptp(logs) + 1e-9)
            xs = plot.left() + plot.width() * (views - views[0]) / max(np.ptp(views), 3)
            beside = QRectF(
                plot.right() + 2.5 * line_px, target_y - line_px / 2, 7 * line_px, line_px
            )
            painter.drawText(beside, _LEFT, f"target {self._target_mm:g} mm")
            for number in range(len(xs) - 1, -1, -1 - len(xs) // 7):
                below = QRectF(xs[number] - 40, self.height() - line_px, 80, line_px)
                painter.drawText(below, _CENTRED, f"view {views[number]:.0f}")
                above = below.translated(14 * (number > 0), ys[number] - self.height() - 5)
                painter.drawText(above, _CENTRED, f"{values_mm[number]:.2g}")
            pen = round_pen(colour("good"), 1)
            pen.setStyle(Qt.PenStyle.DashLine)
            painter.setPen(pen)
            painter.drawPolyline(polygon(np.array([[0, target_y], [beside.left() - 8, target_y]])))
            painter.setPen(round_pen(colour("accent"), 2))
            painter.drawPolyline(polygon(np.c_[xs, ys]))
            painter.setPen(round_pen(colour("accent"), 8))
            painter.drawPoints(polygon(np.c_[xs, ys]))
