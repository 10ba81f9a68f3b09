"""The 3D mask, coloured by uncertainty. It turns with the mouse or the arrow keys."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QLinearGradient, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoface.arrays import Array
from stereoface.gui.theme import colour
from stereoface.gui.views.live_view import draw_outlines, polygon, round_pen

_MOST_MM = 4.0  # at the top of the colour scale
_SPAN_MM = 185.0
_AT_REST_DEG = 22.0, 0.0
_KEY_STEPS_DEG = {
    Qt.Key.Key_Left: (-10, 0),
    Qt.Key.Key_Right: (10, 0),
    Qt.Key.Key_Up: (0, -10),
    Qt.Key.Key_Down: (0, 10),
}
# Viridis less its darkest end, which a dark page would hide.
_LEVELS = np.linspace(70, 255, 32).astype(np.uint8)[None]
_SCALE = [
    QColor(*bgr[::-1]) for bgr in cv2.applyColorMap(_LEVELS, cv2.COLORMAP_VIRIDIS)[0].tolist()
]


class MaskView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("3D mask")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setMinimumSize(180, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.turn_deg = np.array(_AT_REST_DEG)
        self.mask_mm: Array | None = None
        self._u_mm, self._facets, self._grip = np.zeros(0), np.zeros((0, 3), int), QPointF()
        self._ends: tuple[int, int] | None = None

    def show_mask(self, mask: tuple[Array, Array] | None) -> None:
        """The points of a head that faces us, and each one's u."""
        if (mask[0] if mask else None) is self.mask_mm:
            return
        self.mask_mm, self._u_mm = mask or (None, self._u_mm)
        if self.mask_mm is not None and not len(self._facets):
            self._facets = _facets(self.mask_mm[:, :2])
        self.update()

    def mark(self, ends: tuple[int, int] | None) -> None:
        self._ends = ends
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._grip = event.position() - self._grip, event.position()
        self._turn(moved.x() / 2, moved.y() / 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step_deg := _KEY_STEPS_DEG.get(Qt.Key(event.key())):
            self._turn(*step_deg)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(round_pen(colour("accent"), 2))
                painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 6, 6)
            painter.setPen(colour("quiet"))
            if self.mask_mm is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No face yet")
                return
            line_px = self.fontMetrics().height()
            self._draw_scale(painter, QRectF(6, self.height() - line_px - 12, self.width() - 12, 6))
            self._draw_mask(painter, self.mask_mm, self.height() - line_px - 16)

    def _turn(self, across_deg: float, down_deg: float) -> None:
        self.turn_deg = np.clip(self.turn_deg + np.array([across_deg, down_deg]), -90, 90)
        self.update()

    def _draw_mask(self, painter: QPainter, mask_mm: Array, height_px: int) -> None:
        yaw, pitch = np.radians(self.turn_deg)
        turn = cv2.Rodrigues(np.array([pitch, 0, 0]))[0] @ cv2.Rodrigues(np.array([0, -yaw, 0]))[0]
        turned_mm = (mask_mm - (mask_mm.min(axis=0) + mask_mm.max(axis=0)) / 2) @ turn.T
        room_px = np.array([self.width(), height_px])
        points = turned_mm[:, :2] * room_px.min() / _SPAN_MM + room_px / 2
        facets = self._facets[np.argsort(-turned_mm[self._facets, 2].mean(axis=1))]
        normals = np.cross(*(turned_mm[facets[:, k]] - turned_mm[facets[:, 0]] for k in (1, 2)))
        facing = np.abs(normals[:, 2]) / (np.linalg.norm(normals, axis=1) + 1e-9)
        levels = np.clip(self._u_mm / _MOST_MM, 0, 1) * (len(_SCALE) - 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or seams would show
        for corners, level, lit in zip(points[facets], levels[facets].mean(1), facing, strict=True):
            painter.setBrush(_SCALE[int(level)].darker(int(150 - 55 * lit)))
            painter.drawConvexPolygon(polygon(corners))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(round_pen("#e6ffffff", 1))
        draw_outlines(painter, points)
        radius_px = max(2.2, room_px.min() / 110)
        for (x, y), level in zip(points.tolist(), levels.tolist(), strict=True):
            painter.setBrush(_SCALE[int(level)])
            painter.drawEllipse(QPointF(x, y), radius_px, radius_px)
        if self._ends:
            painter.setPen(round_pen("#ff5a7a", 3))
            painter.drawPolyline(polygon(points[list(self._ends)]))

    def _draw_scale(self, painter: QPainter, bar: QRectF) -> None:
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for number, each in enumerate(_SCALE):
            gradient.setColorAt(number / (len(_SCALE) - 1), each)
        painter.fillRect(bar, gradient)
        below = QRectF(bar.left(), bar.bottom() + 2, bar.width(), self.fontMetrics().height())
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "0")
        painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, "uncertainty")
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, f"{_MOST_MM:g} mm")


def _facets(flat_mm: Array) -> Array:
    """Delaunay's triangles, as the numbers of their corners."""
    mesh = cv2.Subdiv2D((-5000, -5000, 10000, 10000))
    mesh.insert(flat_mm.tolist())
    corners_mm = np.reshape(mesh.getTriangleList(), (-1, 3, 1, 2))
    return np.linalg.norm(corners_mm - flat_mm, axis=-1).argmin(axis=-1)
