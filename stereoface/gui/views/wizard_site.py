"""The first run's step that chooses or makes a site."""

from pathlib import Path

from PySide6.QtCore import Signal

from stereoface.gui.presenters.wizard import WizardPresenter
from stereoface.gui.views.dialogs import choose_folder
from stereoface.gui.views.parts import (
    Label,
    button,
    card,
    column,
    field,
    form,
    row,
)
from stereoface.gui.views.wizard_step import Step
from stereoface.site.password import SHORTEST


class SiteStep(Step):
    title = "Choose or make a site"
    words = "A site is a folder that holds one door's calibration, people and log, encrypted."
    chosen = Signal(object)  # the folder of a site that exists

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self.folder = field("Folder")
        self.folder.setText(str(presenter.folder))
        self.password = field("Password", f"at least {SHORTEST} characters", secret=True)
        self.again = field("The same again", secret=True)
        self.again.returnPressed.connect(self.proceed)
        browse = button("Browse…", lambda: choose_folder(self, "The new site", self._use_folder))
        new = card(
            "Make a new site",
            form(
                ("Folder", row(self.folder, browse)),
                ("Password", self.password),
                ("The same again", self.again),
            ),
            Label(
                "The password is needed to enrol, erase, recalibrate and change settings.",
                "quiet",
            ),
        )
        existing = card(
            "Or go on with a site that you have",
            row(
                button("Open a site…", lambda: choose_folder(self, "Site", self.chosen.emit)), None
            ),
        )
        self.setLayout(row((column(new, existing, None), 2), None))
        self.setFocusProxy(self.folder)

    def proceed(self) -> None:
        self.presenter.name_site(self.folder.text(), self.password.text(), self.again.text())

    def _use_folder(self, folder: Path) -> None:
        self.folder.setText(str(folder))
