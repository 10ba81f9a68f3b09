"""Small widgets and layouts. Every label is plain text, since names are the users' own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from stereoface.gui.theme import MARKS

# A widget or a layout, perhaps with its share of the spare room; None is spare room itself.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        if wrap:  # a long name or path must not widen the window
            self.setMinimumWidth(1)
        self.setText(text)
        self.setProperty("role", role)

    def set_role(self, role: str) -> None:
        if role != self.property("role"):
            self.setProperty("role", role)
            self.style().polish(self)

    def say(self, tone: str, words: str) -> None:
        self.set_role(tone)
        self.setText(words if tone in ("", "quiet") or not words else f"{MARKS[tone]}  {words}")


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setAutoDefault(True)  # Enter presses the button that has the focus
    made.clicked.connect(lambda: action())
    return made


def field(name: str, hint: str = "", secret: bool = False) -> QLineEdit:
    made = QLineEdit(placeholderText=hint)
    made.setAccessibleName(name)
    made.setProperty("role", "field")
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def choice(name: str, options: Iterable[tuple[str, Any]] = ()) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(9)
    for text, value in options:
        made.addItem(text, value)
    return made


def row(*parts: Part, gap: int = 10, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, gap, margin)


def column(*parts: Part, gap: int = 10, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, gap, margin)


def form(*fields: tuple[str, QWidget | QLayout]) -> QFormLayout:
    made = QFormLayout()
    made.setHorizontalSpacing(12)
    made.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, each in fields:
        made.addRow(name, each)
        if isinstance(each, QWidget) and not each.accessibleName():
            each.setAccessibleName(name)
    return made


def frame(role: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def card(title: str, *parts: Part) -> QFrame:
    heading = [Label(title, "heading", wrap=False)] if title else []
    return frame("card", column(*heading, *parts, gap=8, margin=12))


def sidebar(*parts: Part) -> QFrame:
    made = frame("side", column(Label("stereoface", "title", wrap=False), *parts, gap=5, margin=12))
    made.setFixedWidth(14 * made.font().pixelSize())
    return made


def sharing(widget: QWidget, share: int) -> tuple[QWidget, int]:
    """Its width is its share of the row whatever it holds, so that nothing jumps about."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget, share


def order_tabs(page: QWidget) -> None:
    """Make Tab follow the layouts, and not the order in which the widgets were made."""

    def stops(layout: QLayout | None) -> Iterator[QWidget]:
        for item in map(layout.itemAt, range(layout.count())) if layout else ():
            widget = item and item.widget()
            if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield widget
            elif item:
                yield from stops(widget.layout() if widget else item.layout())

    for one, other in pairwise(stops(page.layout())):
        QWidget.setTabOrder(one, other)


def _box(
    direction: QBoxLayout.Direction, parts: Sequence[Part], gap: int, margin: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        each, share = part if isinstance(part, tuple) else (part, 0)
        if each is None:
            box.addStretch(1)
        elif isinstance(each, QWidget):
            box.addWidget(each, share)
        else:
            box.addLayout(each, share)
    return box
