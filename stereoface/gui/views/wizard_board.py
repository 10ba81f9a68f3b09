"""The wizard's step that chooses and prints the board, and the way to calibrate."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QPainter, QPaintEvent
from PySide6.QtWidgets import QRadioButton, QWidget

from stereoface.errors import StereofaceError
from stereoface.geometry.board import Board, parse_board
from stereoface.gui.presenters.wizard import USUAL_BOARD, WizardPresenter
from stereoface.gui.views.dialogs import choose_file, choose_folder, choose_new_file
from stereoface.gui.views.parts import (
    Label,
    button,
    card,
    choice,
    column,
    field,
    form,
    row,
)
from stereoface.gui.views.wizard_step import Step

_BOARDS = [
    ("Chessboard", USUAL_BOARD),
    ("ChArUco, which may leave the picture", "charuco:10x7:18:13:DICT_4X4_50"),
]
_CODE_WORDS = (
    "For a board that you have, type the code at the top of its sheet. "
    "A chessboard's gives its inner corners, then a square's side in mm."
)
_METHODS = {
    "guided": "Guide me, with the cameras",
    "folder": "From a recorded folder of board pairs",
    "file": "Use a rig file that I have",
    "keep": "Keep the present calibration, and check it",
}


class BoardStep(Step):
    title = "Choose and print the board"
    words = "The cameras learn their lenses and their places from a printed pattern of known size."

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self.pattern, self.code = choice("Pattern", _BOARDS), field("Code")
        self.paper = choice("Paper", [("A4", "a4"), ("Letter", "letter"), ("A3", "a3")])
        self._preview, self._pdf = _BoardPreview(), Path()
        self.pattern.activated.connect(lambda: self.code.setText(self.pattern.currentData()))
        self.code.textChanged.connect(self._follow_code)
        self._open = button("Open it to print", self._open_pdf)
        self.code.setText(presenter.board)
        self.methods = {key: QRadioButton(text) for key, text in _METHODS.items()}
        self.methods["guided"].setChecked(True)
        if presenter.errand.present is None:
            del self.methods["keep"]
        board = card(
            "Board",
            form(("Pattern", self.pattern), ("Code", self.code), ("Paper", self.paper)),
            Label(_CODE_WORDS, "quiet"),
            row(button("Save as PDF…", self._save), self._open, None),
            Label("Print at 100%, check both rulers, and glue the sheet to something flat."),
        )
        method = card("How to calibrate", *self.methods.values())
        self.setLayout(row((column(board, method, None), 1), (self._preview, 1), gap=18))
        self.setFocusProxy(self.pattern)

    def proceed(self) -> None:
        method = next(key for key, each in self.methods.items() if each.isChecked())

        def use(path: Path | None = None) -> None:
            self.presenter.use_board(self.code.text(), method, path)

        if method == "folder":
            choose_folder(self, "The folder of board pairs", use)
        elif method == "file":
            choose_file(self, "Rig file", "Rig files (*.yaml *.yml)", use)
        else:
            use()

    def _follow_code(self, code: str) -> None:
        self._preview.show_board(code)
        self.pattern.setCurrentIndex(code.strip().lower().startswith("charuco"))
        self._open.setEnabled(False)  # that file holds another board

    def _save(self) -> None:
        def write(file: Path) -> None:
            def done(_: None) -> None:
                self._pdf = file
                self._open.setEnabled(True)
                self.presenter.told.emit("good", f"Saved {file}")

            self.presenter.save_board(self.code.text(), self.paper.currentData(), file, done)

        choose_new_file(self, "Save the board", "board.pdf", write)

    def _open_pdf(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(self._pdf)):
            self.presenter.told.emit("bad", f"No PDF viewer opened. Print {self._pdf} elsewhere.")


class _BoardPreview(QWidget):
    _board: Board | None = None

    def show_board(self, code: str) -> None:
        try:
            self._board = parse_board(code)
        except StereofaceError:
            self._board = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._board is None or self._board.columns * self._board.rows > 1000:
            return
        (dark, edges_mm), sheet_mm = self._board.cells(), self._board.size_mm + 30
        scale = min(self.width() / sheet_mm[0], self.height() / sheet_mm[1])
        edges_px = np.round((edges_mm + 15) * scale).tolist()
        with QPainter(self) as painter:
            painter.fillRect(QRectF(0, 0, *sheet_mm * scale), QColor("white"))
            for line, cell in np.argwhere(dark).tolist():
                (left, right), (top, bottom) = edges_px[cell : cell + 2], edges_px[line : line + 2]
                painter.fillRect(QRectF(left, top, right - left, bottom - top), QColor("black"))
