"""Questions and notices. None blocks: the cameras and the door go on behind them."""

from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QFrame, QWidget

from stereoface.errors import StereofaceError
from stereoface.gui.presenters.jobs import Presenter, sentence
from stereoface.gui.views.parts import Label, Part, button, column, row

_NOTICE_MS = 8000


class Question(QDialog):
    outlasts_lock = False  # only one that needs no password may

    def __init__(
        self, parent: QWidget, title: str, words: str, yes: str, *parts: Part, danger: bool = False
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("stereoface")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem, self._is_waiting = Label(), False
        self.yes = button(yes, self.answer, "danger" if danger else "primary")
        self.no = button("Cancel", self.reject)
        texts = Label(title, "lead"), Label(words)
        texts[1].setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = row(None, self.no, self.yes)
        self.setLayout(column(*texts, *parts, self.problem, buttons, gap=12, margin=20))
        self.setFixedWidth(36 * self.font().pixelSize())
        self.problem.hide()
        usual = self.no if danger else self.yes
        usual.setDefault(True)
        usual.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._fit()
        super().showEvent(event)

    def answer(self) -> None:
        self.accept()

    def then(self, action: Callable[[], object]) -> None:
        self.accepted.connect(action)
        self.open()

    def await_job(self, presenter: Presenter, job: Future) -> None:
        """The job's end accepts it, or else says why not. It cannot be cancelled meanwhile."""

        def end(error: StereofaceError | None) -> None:
            self._is_waiting = False
            self.refuse(sentence(error.message)) if error else self.accept()

        self._is_waiting = True
        self.yes.setEnabled(False)
        presenter.watch(job, lambda _: end(None), end)

    def reject(self) -> None:
        if not self._is_waiting:
            super().reject()

    def refuse(self, words: str) -> None:
        self.problem.say("bad", words)
        self.problem.show()
        self.yes.setEnabled(True)
        self._fit()

    def _fit(self) -> None:
        """Qt's own hint is for a narrower dialog, whose words would take more lines."""
        self.setFixedHeight(self.heightForWidth(self.width()))


def ask_to_leave(parent: QWidget, words: str, leave: Callable[[], object]) -> None:
    question = Question(parent, "Leave without saving?", words, "Leave", danger=True)
    question.no.setText("Stay")
    question.then(leave)


class Notice(QFrame):
    """A line along the window's foot. Bad news stays until it is dismissed, work until it ends."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "notice")
        self.words = Label()
        self.setLayout(row((self.words, 1), button("Dismiss", self.hide), margin=8))
        self._timer = QTimer(self, singleShot=True, interval=_NOTICE_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def tell(self, tone: str, words: str) -> None:
        self.words.say(tone, words)
        self.show()
        self._timer.stop()
        if tone not in ("bad", "quiet"):
            self._timer.start()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, "", then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_file(parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, kinds, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def choose_new_file(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object], replaces: bool = True
) -> None:
    """Unless `then` `replaces` a file that exists, the dialog does not offer to."""
    suffix = Path(name).suffix
    dialog = _file_dialog(parent, title, f"{suffix[1:].upper()} files (*{suffix})", then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    dialog.open()


def choose_export(parent: QWidget, title: str, name: str, then: Callable[[Path], object]) -> None:
    """An export never replaces a file, so its name bears the time."""
    dated = name.replace(".", f"-{datetime.now():%Y-%m-%d-%H%M%S}.")
    choose_new_file(parent, title, dated, then, replaces=False)


def _file_dialog(
    parent: QWidget, title: str, kinds: str, then: Callable[[Path], object]
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, "", kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(QSize(52, 30) * dialog.fontMetrics().height())
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    return dialog
