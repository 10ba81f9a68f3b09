"""The wizard's frame: its list of steps, the step in view, and Back, Next and Cancel."""

from collections.abc import Callable
from operator import call

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from stereoface.gui.presenters.wizard import Errand, WizardPresenter
from stereoface.gui.views.dialogs import ask_to_leave
from stereoface.gui.views.parts import Label, button, column, row, sidebar
from stereoface.gui.views.wizard_board import BoardStep
from stereoface.gui.views.wizard_calibrating import CaptureStep, CheckStep, ResultStep, SaveStep
from stereoface.gui.views.wizard_cameras import CamerasStep
from stereoface.gui.views.wizard_site import SiteStep
from stereoface.gui.views.wizard_step import Step

_STEPS: dict[str, Callable[[WizardPresenter], Step]] = {
    "Site": SiteStep,
    "Cameras": CamerasStep,
    "Board": BoardStep,
    "Capture": CaptureStep,
    "Result": ResultStep,
    "Check": CheckStep,
    "Save": SaveStep,
}


class Wizard(QWidget):
    cancelled = Signal()

    def __init__(self, parent: QWidget, errand: Errand) -> None:
        super().__init__(parent)
        self.presenter = presenter = WizardPresenter(self, errand)
        self.steps = {name: _STEPS[name](presenter) for name in presenter.steps}
        self._names = [Label(role="step", wrap=False) for _ in self.steps]
        self._title, self._words, self.problem = Label(role="title"), Label(role="quiet"), Label()
        self._pages = QStackedWidget()
        for step in self.steps.values():
            self._pages.addWidget(step)
        admin = errand.admin
        guard = admin.guard if admin else call
        self.back = button("&Back", lambda: guard(presenter.back))
        self.next = button("&Next", lambda: guard(self.step.proceed), "primary")
        self._unlock = button("Unloc&k…", lambda: guard(self._refresh), "primary")
        self._cancel = button("Cancel", lambda: self.confirm_leaving(self.cancelled.emit))
        purpose = Label("New site" if errand.new_site else "Calibration", "place")
        note = "The door admits nobody until you leave this wizard. " if admin else ""
        side = sidebar(
            purpose, *self._names, None, Label(f"{note}Nothing changes before Save.", "quiet")
        )
        foot = row(self._cancel, (self.problem, 1), self._unlock, self.back, self.next, gap=14)
        heading = column(self._title, self._words, gap=2)
        self.setLayout(
            row(side, (column(heading, (self._pages, 1), foot, gap=14, margin=18), 1), gap=0)
        )
        presenter.stepped.connect(self._show_step)
        presenter.changed.connect(self._refresh)
        if admin:
            admin.lock_changed.connect(self._refresh)

    @property
    def step(self) -> Step:
        return self.steps[self.presenter.step]

    def confirm_leaving(self, leave: Callable[[], object]) -> None:
        if self.presenter.is_saving:  # it could no longer be undone
            return
        if not self.presenter.has_unsaved_work:
            leave()
            return
        words = "The new calibration is dropped. Any earlier one stays as it is."
        ask_to_leave(self, words, leave)

    def _show_step(self) -> None:
        now = self.presenter.steps.index(self.presenter.step)
        for number, (name, label) in enumerate(zip(self.steps, self._names, strict=True)):
            label.setText(f"{number + 1}   {name}")
            label.set_role("current" if number == now else "step")
        self._title.setText(self.step.title)
        self._words.setText(self.step.words)
        self._pages.setCurrentWidget(self.step)
        self._refresh()
        (self.step.focusProxy() or self.next).setFocus()

    def _refresh(self) -> None:
        presenter, step = self.presenter, self.step
        step.refresh()
        # Capturing takes minutes without a key or a click, so it goes on while locked.
        is_locked = bool(presenter.errand.admin and presenter.errand.admin.office.is_locked)
        self._pages.setEnabled(not is_locked and not presenter.is_saving)
        self._unlock.setVisible(is_locked)
        if is_locked:
            self.problem.say("warn", "Locked while idle. Nothing is lost.")
        else:
            self.problem.say("bad", "" if step.shows_problems else presenter.problem)
        self._cancel.setEnabled(not presenter.is_saving)
        self.back.setEnabled(presenter.can_go_back)
        self.next.setText(step.next_words())
        was_enabled = self.next.isEnabled()
        self.next.setEnabled(not presenter.busy and step.can_proceed())
        if self.next.isEnabled() and not was_enabled and not step.focusProxy():
            self.next.setFocus()
