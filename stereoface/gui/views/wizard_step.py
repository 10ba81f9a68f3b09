"""What the wizard asks of each of its steps."""

from PySide6.QtWidgets import QWidget

from stereoface.gui.presenters.wizard import WizardPresenter


class Step(QWidget):
    title = words = ""
    shows_problems = False  # in its own banner

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__()
        self.presenter = presenter

    def refresh(self) -> None:
        """Show what the presenter now holds."""

    def next_words(self) -> str:
        return "&Next"

    def can_proceed(self) -> bool:
        return True

    def proceed(self) -> None:
        steps = self.presenter.steps
        self.presenter.go(steps[steps.index(self.presenter.step) + 1])
