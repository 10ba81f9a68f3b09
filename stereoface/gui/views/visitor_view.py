"""The screen at the door: a mirror, and what to do. It shows no name."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.views.banner import Banner
from stereoface.gui.views.live_view import LiveView
from stereoface.gui.views.parts import Label, column


class VisitorView(QWidget):
    def __init__(self, parent: QWidget, presenter: ConsolePresenter) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("stereoface visitor view")
        self._presenter = presenter
        self.banner, self._mirror = Banner(14), LiveView(presenter.feed, 0, mirrored=True)
        leave = Label("Esc closes this view", "quiet")
        leave.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(self.banner, (self._mirror, 1), leave, margin=16))
        QShortcut(QKeySequence.StandardKey.Cancel, self, self.close)
        presenter.changed.connect(self._refresh)

    def present(self, console: QWidget) -> bool:
        """On another screen than the console's, if there is one. Returns whether there is none."""
        own = console.screen()
        screen = next((each for each in own.virtualSiblings() if each is not own), own)
        self.setGeometry(screen.geometry())
        self._refresh()
        self.showFullScreen()
        (self if screen is own else console).activateWindow()
        return screen is own

    def _refresh(self) -> None:
        report = self._presenter.report
        self.banner.show_headline(self._presenter.visitor_headline)
        self._mirror.quarter_turns = report.quarter_turns if report else 0
