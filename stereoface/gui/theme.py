"""The light and the dark look."""

from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication, QWidget


@dataclass(frozen=True)
class Colours:
    page: str
    card: str
    field: str
    line: str
    edge: str  # of controls
    text: str
    quiet: str
    accent: str
    on_accent: str
    chosen: str
    good: str
    warn: str
    bad: str


LIGHT = Colours(
    *("#eef1f5", "#ffffff", "#ffffff", "#d8dee7", "#9aa6b6", "#16202c", "#535f70"),
    *("#1d5bcc", "#ffffff", "#dde8fc", "#12703f", "#8f5400", "#bb2129"),
)
DARK = Colours(
    *("#10141a", "#1a2029", "#262e3a", "#2c3542", "#566377", "#e9edf3", "#a0acbc"),
    *("#6ea6ff", "#0b1526", "#243a5e", "#5ad08c", "#f0b64f", "#ff8a8a"),
)
# Behind white text, in both looks.
SIGNALS = {"good": "#12703f", "warn": "#985a00", "bad": "#b31f27", "quiet": "#39465a"}
MARKS = {"good": "✓", "warn": "▲", "bad": "✕", "quiet": "•"}  # so that colour is never alone

_SHEET = """
QLabel[role=title] {{ font-size: {title_px}px; font-weight: 600; }}
QLabel[role=lead] {{ font-size: {lead_px}px; font-weight: 600; }}
QLabel[role=heading] {{ font-weight: 600; }}
QLabel[role=quiet] {{ color: {quiet}; }}
QLabel[role=place] {{ color: {quiet}; padding-bottom: 10px; qproperty-indent: 0; }}
QLabel[role=good] {{ color: {good}; }}
QLabel[role=warn] {{ color: {warn}; }}
QLabel[role=bad] {{ color: {bad}; }}
QLabel[role=step] {{ color: {quiet}; padding: 9px 12px; }}
QLabel[role=current] {{ background: {chosen}; border-radius: 6px; padding: 9px 12px;
    font-weight: 600; }}
QFrame[role=card] {{ background: {card}; border: 1px solid {line}; border-radius: 10px; }}
QFrame[role=side] {{ background: {card}; border-right: 1px solid {line}; }}
QFrame[role=notice] {{ background: {card}; border-top: 2px solid {accent}; }}
QPushButton {{ background: {field}; border: 1px solid {edge}; border-radius: 6px;
    padding: 6px 13px; outline: none; }}
QPushButton:hover {{ background: {chosen}; }}
QPushButton[role=primary] {{ background: {accent}; border-color: {accent}; color: {on_accent};
    font-weight: 600; }}
QPushButton[role=danger] {{ color: {bad}; border-color: {bad}; }}
QPushButton[role=tab] {{ background: transparent; border-color: transparent; text-align: left;
    padding: 9px 12px; }}
QPushButton[role=tab]:hover {{ background: {page}; }}
QPushButton[role=tab]:checked {{ background: {chosen}; font-weight: 600; }}
QPushButton:focus {{ border: 2px solid {text}; padding: 5px 12px; }}
QPushButton[role=tab]:focus {{ border: 2px solid {text}; padding: 8px 11px; }}
QPushButton:disabled {{ background: {page}; border-color: {line}; color: {edge}; }}
QLineEdit[role=field] {{ background: {field}; border: 1px solid {edge}; border-radius: 6px;
    padding: 5px 7px; }}
QLineEdit[role=field]:focus {{ border: 2px solid {accent}; padding: 4px 6px; }}
QLineEdit[role=field]:disabled {{ background: {page}; border-color: {line}; }}
QAbstractSpinBox {{ min-height: {control_px}px; }}
QComboBox {{ background: {field}; border: 1px solid {edge}; border-radius: 6px; padding: 5px 8px;
    combobox-popup: 0; }}
QComboBox:focus {{ border: 2px solid {accent}; padding: 4px 7px; }}
QComboBox:disabled {{ background: {page}; border-color: {line}; }}
QComboBox::drop-down {{ border: none; width: 24px; }}
QComboBox::down-arrow {{ image: url("{folder}/arrow.svg"); width: 14px; height: 14px; }}
QComboBox QAbstractItemView {{ background: {field}; selection-background-color: {chosen};
    selection-color: {text}; border: 1px solid {edge}; padding: 4px; }}
QFileDialog QToolButton {{ background: #c3cbd6; border-radius: 4px; padding: 3px; }}
QDialog {{ background: {card}; border: 1px solid {edge}; }}
QCheckBox, QRadioButton {{ spacing: 8px; padding: 2px; border: 1px solid transparent;
    border-radius: 4px; outline: none; }}
QCheckBox:focus, QRadioButton:focus, QSlider:focus {{ border: 1px solid {text}; }}
QCheckBox::indicator, QRadioButton::indicator {{ width: 14px; height: 14px; background: {field};
    border: 1px solid {quiet}; border-radius: 3px; }}
QRadioButton::indicator {{ border-radius: 8px; }}
QCheckBox::indicator:checked, QRadioButton::indicator:checked {{ background: #2b6be0;
    border-color: #2b6be0; image: url("{folder}/tick.svg"); }}
QSlider {{ border: 1px solid transparent; border-radius: 4px; min-height: 20px; }}
QSlider::groove:horizontal {{ height: 4px; background: {edge}; border-radius: 2px; }}
QSlider::handle:horizontal {{ width: 14px; margin: -5px 0; background: {accent};
    border-radius: 7px; }}
QTreeWidget, QPlainTextEdit {{ background: {card}; border: 1px solid transparent; }}
QTreeWidget:focus, QPlainTextEdit:focus {{ border-color: {accent}; }}
QTreeWidget::item {{ padding: 4px 6px; }}
QTreeWidget::item:selected {{ background: {chosen}; color: {text}; }}
QHeaderView::section {{ background: {card}; color: {quiet}; border: none; padding: 4px 9px;
    border-bottom: 1px solid {line}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 4px; }}
"""

_FOLDER = Path(__file__).parent.as_posix()
_in_use = LIGHT


def colour(name: str) -> QColor:
    return QColor(getattr(_in_use, name))


def is_dark() -> bool:
    return _in_use is DARK


def apply_theme(name: str = "system") -> None:
    """`name` is light, dark or system. The type is larger on a tall screen."""
    global _in_use
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _in_use = DARK if name == "dark" or (name == "system" and system_is_dark) else LIGHT
    text_px = 16 if app.primaryScreen().size().height() >= 1000 else 13
    font = app.font()
    font.setFamilies(list(dict.fromkeys(["Inter", *font.families()])))
    font.setPixelSize(text_px)
    font.setFeature(QFont.Tag("calt"), 0)  # or a typed "9x6" or "->" would be drawn as other signs
    if font != app.font():  # or every widget would be laid out again
        app.setFont(font)
    app.setPalette(_palette())
    for window in app.topLevelWidgets():
        if window.styleSheet():
            dress(window)


def dress(window: QWidget) -> None:
    """Qt takes four times as long over a style sheet that is set on the application."""
    text_px = QApplication.font().pixelSize()
    sizes = {"title_px": text_px + 9, "lead_px": text_px + 5, "control_px": 2 * text_px}
    window.setStyleSheet(_SHEET.format(**asdict(_in_use), **sizes, folder=_FOLDER))


def _palette() -> QPalette:
    palette, role = QPalette(colour("field"), colour("page")), QPalette.ColorRole
    texts = role.WindowText, role.Text, role.ButtonText
    for name, roles in {
        "text": texts,
        "field": [role.Base, role.Button],
        "quiet": [role.PlaceholderText],
        "accent": [role.Highlight, role.Accent],
        "on_accent": [role.HighlightedText],
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (*texts, role.PlaceholderText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("edge"))
    return palette
