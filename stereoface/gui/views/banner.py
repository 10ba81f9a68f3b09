"""A verdict that reads from across a room: by its words, its sign and its colour."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoface.gui.presenters.headline import Headline
from stereoface.gui.theme import SIGNALS
from stereoface.gui.views.live_view import polygon, round_pen

_LEAST_SHARE = 0.6  # of the usual size of type
# Strokes, on a square that runs from -1 to 1.
_SIGNS: dict[str, list[list[tuple[float, float]]]] = {
    "good": [[(-0.5, 0.05), (-0.15, 0.4), (0.5, -0.35)]],
    "bad": [[(-0.38, -0.38), (0.38, 0.38)], [(-0.38, 0.38), (0.38, -0.38)]],
    "warn": [[(0, -0.5), (0, 0.12)], [(0, 0.49), (0, 0.5)]],
    "quiet": [[(x, 0), (x + 0.01, 0)] for x in (-0.42, 0, 0.42)],
}


class Banner(QWidget):
    def __init__(self, lines: float = 7.5) -> None:
        """It is as high as so many lines of ordinary text."""
        super().__init__()
        self.headline = Headline("quiet", "", "")
        self.setFixedHeight(int(lines * self.font().pixelSize()))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_headline(self, headline: Headline) -> None:
        if headline != self.headline:
            self.headline = headline
            self.setAccessibleName(f"{headline.title}. {headline.detail}")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        tone, title, detail = self.headline
        height, fill = self.height(), QColor(SIGNALS[tone])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill)
            painter.drawRoundedRect(self.rect(), 10, 10)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QRectF(0.2 * height, 0.2 * height, 0.6 * height, 0.6 * height))
            painter.setPen(round_pen(fill, height / 14))
            for stroke in _SIGNS[tone]:
                painter.drawPolyline(polygon(height * (0.5 + 0.3 * np.array(stroke))))
            painter.setPen(QColor("white"))
            box = QRectF(height, 0.07 * height, self.width() - 1.2 * height, 0.53 * height)
            self._write(
                painter, box if detail else box.translated(0, height / 6), title, 0.42, True
            )
            box = QRectF(box.left(), 0.58 * height, box.width(), 0.32 * height)
            self._write(painter, box, detail, 0.21, False)

    def _write(self, painter: QPainter, box: QRectF, words: str, size: float, bold: bool) -> None:
        """Long words shrink to fit, but only so far: a verdict must still read from afar."""
        font, size_px = QFont(self.font()), size * self.height()
        font.setBold(bold)
        font.setPixelSize(int(size_px))
        fitting = 0.97 * box.width() / (QFontMetrics(font).horizontalAdvance(words) + 1)
        size_px *= min(1, max(fitting, _LEAST_SHARE))
        font.setPixelSize(max(int(size_px), self.font().pixelSize()))
        painter.setFont(font)
        words = QFontMetrics(font).elidedText(words, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, words)
