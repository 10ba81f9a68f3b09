"""Guided enrolment."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.enrolment import EnrolmentPresenter
from stereoface.gui.views.banner import Banner
from stereoface.gui.views.door_page import face_pair
from stereoface.gui.views.parts import (
    Label,
    button,
    card,
    choice,
    column,
    field,
    form,
    row,
    sharing,
)
from stereoface.workflows.guided_enrolment import CAPTURES

_CONSENTS = "In person, at this console", "On a signed form", "By a parent or guardian"
_TOLD = (
    "Tell them first: this door keeps pictures and measurements of their face, encrypted, to "
    "recognise them, and logs their visits. They can have their face erased at any time."
)


class EnrolPage(QWidget):
    def __init__(self, console: ConsolePresenter, leave: Callable[[], object]) -> None:
        super().__init__()
        self.presenter = presenter = EnrolmentPresenter(console)
        self.banner, self.name = Banner(), field("Name", "A new name, or an enrolled one")
        self.agrees = QCheckBox("They have been told this, and &agree")
        self.how = choice("Consent", ((words, words) for words in _CONSENTS))
        self.start = button("Start &capturing", self._start, "primary")
        self.leave, self._again = button("Cancel", leave), button("Enrol another", self.clear)
        self._bar, self._taken = (
            QProgressBar(textVisible=False, maximum=CAPTURES),
            Label(role="quiet"),
        )
        fields = form(("Name", self.name), ("Consent", self.how))
        self._who = card("1  Name and consent", fields, Label(_TOLD, "quiet"), self.agrees)
        buttons = row(self.start, self._again, self.leave, None)
        captures = card("2  Captures", self._bar, self._taken, buttons)
        left, live = QWidget(), card("", face_pair(console))
        left.setLayout(column(self._who, captures, None))
        self.setLayout(column(self.banner, (row(sharing(left, 1), sharing(live, 2)), 1)))
        self.setFocusProxy(self.name)
        self.name.returnPressed.connect(self.start.click)
        for signal in (presenter.changed, self.name.textChanged, self.agrees.toggled):
            signal.connect(self._refresh)
        self._refresh()

    def clear(self) -> None:
        self.presenter.reset()
        self.name.clear()
        self.agrees.setChecked(False)
        self.name.setFocus()

    def _start(self) -> None:
        self.presenter.begin(self.name.text(), self.how.currentData())

    def _refresh(self) -> None:
        presenter, stage = self.presenter, self.presenter.stage
        self.banner.show_headline(presenter.headline)
        is_ready = bool(self.name.text().strip()) and self.agrees.isChecked()
        if stage != "form" and self._who.isEnabled():
            self.leave.setFocus()
        self._who.setEnabled(stage == "form")
        self.start.setEnabled(stage == "form" and is_ready)
        self.start.setVisible(stage != "done")
        self._again.setVisible(stage == "done")
        self.leave.setText("Go to the door" if stage == "done" else "Cancel")
        self.leave.setEnabled(stage != "store")
        self._bar.setValue(presenter.taken)
        taken = f"{presenter.taken} of {CAPTURES} taken."
        taken += " It takes about ten seconds." if presenter.taken < CAPTURES else ""
        self._taken.setText(taken if is_ready else "First give a name, and record their consent.")
