"""One camera's live picture, with whatever is drawn over it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoface.arrays import Array
from stereoface.geometry.scheme import OUTLINES
from stereoface.gui.presenters.feed import Feed, Pictures

CAMERA_NAMES = "First camera", "Second camera"
_BEHIND, _POINTS, _LINES, _TARGET = "#0a0d12", "#6dffb0", "#8039e0d0", "#ffd23f"
_COVERED = "#3339d98a"


@dataclass(frozen=True, eq=False)
class Overlay:
    """Each array's first axis is the view."""

    landmarks_px: Array | None = None
    corners_px: Array | None = None
    target_px: Array | None = None
    covered: Array | None = None


def polygon(points: Array) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def draw_outlines(painter: QPainter, points: Array) -> None:
    for numbers, closed in OUTLINES:
        painter.drawPolyline(polygon(points[[*numbers, *numbers[:closed]]]))


def round_pen(colour: QColor | str, width_px: float) -> QPen:
    pen = QPen(QColor(colour), width_px, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    pen.setCosmetic(True)
    return pen


class LiveView(QWidget):
    def __init__(self, feed: Feed, view: int, mirrored: bool = False) -> None:
        """A `mirrored` view is for the person in it, and has no caption."""
        super().__init__()
        self.view, self.overlay, self.quarter_turns = view, Overlay(), 0
        self.drawn: Pictures | None = None
        self._feed, self._mirrored = feed, mirrored
        self.setAccessibleName(f"{CAMERA_NAMES[view]}'s picture")
        self.setMinimumSize(160, 120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        feed.changed.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._feed.set_shown(self, True)

    def hideEvent(self, event: object) -> None:
        self._feed.set_shown(self, False)

    def _refresh(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.drawn = pictures = self._feed.pictures
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(_BEHIND))
            if pictures.images:
                painter.save()
                self._draw_picture(painter, pictures)
                painter.restore()
            painter.setPen(QColor("white"))
            if self._mirrored:
                return
            if not pictures.images:
                centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(16, 16, -16, -16), centred, pictures.absence)
            caption = CAMERA_NAMES[self.view]
            box = self.fontMetrics().boundingRect(caption).adjusted(-8, -3, 8, 3)
            box.moveTo(6, 6)
            painter.fillRect(box, QColor(0, 0, 0, 150))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, caption)

    def _draw_picture(self, painter: QPainter, pictures: Pictures) -> None:
        width, height = pictures.size_px
        across, down = (height, width) if self.quarter_turns % 2 else (width, height)
        scale = min(self.width() / across, self.height() / down)
        painter.translate(self.width() / 2, self.height() / 2)
        painter.scale(-scale if self._mirrored else scale, scale)
        painter.rotate(-90 * self.quarter_turns)
        painter.translate(-width / 2, -height / 2)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(0, 0, width, height), pictures.images[self.view])
        overlay, dot_px = self.overlay, max(3.0, scale * across / 150)
        if overlay.covered is not None:
            cells = overlay.covered[self.view]
            cell_px = np.divide(pictures.size_px, cells.shape)
            for corner_px in np.argwhere(cells) * cell_px:
                painter.fillRect(QRectF(*corner_px, *cell_px), QColor(_COVERED))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if overlay.landmarks_px is not None:
            painter.setPen(round_pen(_LINES, 1))
            draw_outlines(painter, overlay.landmarks_px[self.view])
        painter.setPen(round_pen(_POINTS, dot_px))
        for points_px in (overlay.landmarks_px, overlay.corners_px):
            if points_px is not None:
                found_px = points_px[self.view][np.isfinite(points_px[self.view, :, 0])]
                painter.drawPoints(polygon(found_px))
        if overlay.target_px is not None and self.view < len(overlay.target_px):
            painter.setPen(round_pen(_TARGET, 3))
            painter.drawPolygon(polygon(overlay.target_px[self.view]))


class LivePair(QWidget):
    """Both views, side by side or one above the other, whichever shows them larger."""

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.views = LiveView(feed, 0), LiveView(feed, 1)
        for view in self.views:
            view.setParent(self)
        self._feed, self._shape = feed, (4, 3)
        self.setMinimumSize(330, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        feed.changed.connect(self._follow_shape)

    def draw_over(self, overlay: Overlay, quarter_turns: int = 0) -> None:
        for view in self.views:
            view.overlay, view.quarter_turns = overlay, quarter_turns

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _follow_shape(self, pictures: Pictures) -> None:
        width, height = pictures.size_px
        shape = (height, width) if self.views[0].quarter_turns % 2 else (width, height)
        if pictures.images and shape != self._shape:
            self._shape = shape
            self._arrange()

    def _arrange(self) -> None:
        gap, room, shape = 8, np.array(self.size().toTuple()), np.array(self._shape)
        steps = np.eye(2, dtype=int)
        scales = [((room - gap * step) / (shape * (1 + step))).min() for step in steps]
        step, size = steps[np.argmax(scales)], (shape * max(scales)).astype(int)
        start = (room - size - step * (size + gap)) // 2
        for number, view in enumerate(self.views):
            view.setGeometry(*(start + number * step * (size + gap)).tolist(), *size.tolist())
