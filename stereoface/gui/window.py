"""The one window. It holds the console or the wizard, and owns the site that they work on."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from stereoface.access.office import Office
from stereoface.capture.profiles import Profile
from stereoface.errors import StereofaceError
from stereoface.gui.presenters.admin import Admin
from stereoface.gui.presenters.jobs import Presenter, sentence
from stereoface.gui.presenters.wizard import Errand
from stereoface.gui.presenters.wizard_cameras import SIMULATED
from stereoface.gui.theme import apply_theme, dress, is_dark
from stereoface.gui.views.console import Console
from stereoface.gui.views.dialogs import Notice, Question, ask_to_leave
from stereoface.gui.views.parts import column, order_tabs
from stereoface.gui.views.passwords import Gate
from stereoface.gui.views.wizard import Wizard
from stereoface.gui.views.wizard_site import SiteStep
from stereoface.workflows.commissioning import (
    PRACTICE_PASSWORD,
    fill_practice_site,
    is_site,
    practice_site,
)


class Window(QWidget):
    def __init__(self, cameras: Profile | None = None) -> None:
        """`cameras` stand in for the site's own."""
        super().__init__()
        self.setWindowTitle("stereoface")
        dress(self)
        self.console: Console | None = None
        self.wizard: Wizard | None = None
        self.admin: Admin | None = None
        self._cameras, self._is_shut = cameras, False
        self._site = ExitStack()
        self._pages = QStackedWidget()
        self.notice = Notice(self)
        self.setLayout(column((self._pages, 1), self.notice, gap=0))

    def open_console(self, folder: Path | None) -> None:
        """With no folder, on a practice site; with one that is no site yet, after setting it up."""
        if folder is None:
            self._open_practice()
        elif is_site(folder):
            admin, gate = self._take(Office(folder))
            self._show_console(admin).presenter.start()
            gate.have_password(lambda: None)
        else:
            self._show_wizard(Errand(new_site=folder, cameras=self._cameras))

    def open_wizard(self, folder: Path | None) -> None:
        """With no folder, it makes a rig file."""
        if folder and is_site(folder):
            admin, gate = self._take(Office(folder))
            gate.have_password(lambda: admin.guard(self._recalibrate))
            for question in self.findChildren(Question):
                question.rejected.connect(self.close)
        else:
            self._show_wizard(Errand(new_site=folder, cameras=self._cameras))

    def closeEvent(self, event: QCloseEvent) -> None:
        wizard, console = (None, None) if self._is_shut else (self.wizard, self.console)
        if wizard and (wizard.presenter.has_unsaved_work or wizard.presenter.is_saving):
            event.ignore()
            wizard.confirm_leaving(self.shut)
        elif console and console.settings.has_unsaved_work:
            event.ignore()
            ask_to_leave(self, "The changes in Settings are dropped.", self.shut)
        else:
            self.hide()
            self._drop_site()

    def shut(self) -> None:
        """Close without asking."""
        self._is_shut = True
        self.close()

    def _open_practice(self) -> None:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stereoface-")))
            office = Office(*practice_site(scratch))
            admin, gate = self._take(office, stack.pop_all())
        office.has_password = True  # by the time that any is checked
        gate.hint = f"On this practice site the password is “{PRACTICE_PASSWORD}”."
        console = self._show_console(admin, is_practice=True)
        filling = office.do(lambda site: fill_practice_site(site, office.options))
        console.presenter.watch(filling)
        console.presenter.post.cameras = self._cameras or SIMULATED  # the site names none as yet
        console.presenter.start()

    def _take(self, office: Office, scratch: ExitStack | None = None) -> tuple[Admin, Gate]:
        self._drop_site()
        self.admin = admin = Admin(self, office)
        self._site.enter_context(scratch or ExitStack())
        self._site.callback(office.close)
        self._site.callback(admin.deleteLater)
        self._site.callback(admin.close)
        admin.told.connect(self.notice.tell)
        self.setWindowTitle(f"stereoface: {office.folder.resolve().name}")
        return admin, Gate(self, admin)

    def _drop_site(self) -> None:
        """It waits until the cameras and the site are free."""
        self._drop_wizard()
        self._site.close()
        if self.console:
            self._drop(self.console)
        self.console = self.admin = None

    def _drop_wizard(self) -> None:
        """It does not wait for a solver that is under way."""
        if self.wizard:
            released = self.wizard.presenter.release()
            self._site.callback(released.exception)
            if self.console:
                self.console.presenter.watch(released, lambda _: self._resume_door())
            self._drop(self.wizard)
        self.wizard = None

    def _resume_door(self) -> None:
        if self.console and self.wizard is None:
            self.console.presenter.post.cameras = self._cameras
            self.console.presenter.start()

    def _drop(self, page: QWidget) -> None:
        self._pages.removeWidget(page)
        page.deleteLater()

    def _show_page(self, page: QWidget, presenter: Presenter) -> None:
        presenter.told.connect(self.notice.tell)
        self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        self.notice.hide()
        order_tabs(page)

    def _show_console(self, admin: Admin, is_practice: bool = False) -> Console:
        self.console = console = Console(self, admin, self._cameras, is_practice)
        self._site.callback(console.release)
        self._show_page(console, console.presenter)
        console.presenter.calibration_wanted.connect(lambda: admin.guard(self._recalibrate))
        console.set_up_wanted.connect(self._set_up)
        console.theme_toggled.connect(lambda: apply_theme("light" if is_dark() else "dark"))
        return console

    def _show_wizard(self, errand: Errand) -> None:
        if self.wizard:
            return
        self.wizard = wizard = Wizard(self, errand)
        self._show_page(wizard, wizard.presenter)
        wizard.cancelled.connect(self._leave_wizard)
        wizard.presenter.finished.connect(self._finish_wizard)
        if isinstance(first := wizard.steps.get("Site"), SiteStep):
            first.chosen.connect(self._open_chosen)
        wizard.presenter.start()

    def _set_up(self) -> None:
        assert self.console is not None
        errand = Errand(new_site=Path.home() / "stereoface-site")
        self.console.presenter.watch(
            self.console.presenter.stop(), lambda _: self._show_wizard(errand)
        )

    def _recalibrate(self) -> None:
        admin = self.admin
        assert admin is not None
        errand = Errand(admin=admin, cameras=self._cameras)

        def begin(_: object = None) -> None:
            admin.watch(
                admin.office.overview(), lambda now: self._show_wizard(replace(errand, present=now))
            )

        if self.console:
            admin.watch(self.console.presenter.stop(), begin)
        else:
            begin()

    def _open_chosen(self, folder: Path) -> None:
        if not is_site(folder):
            return self.notice.tell("bad", f"{folder} is not a site.")
        try:
            self.open_console(folder)
        except StereofaceError as error:
            self.notice.tell("bad", sentence(error.message))

    def _leave_wizard(self) -> None:
        self._drop_wizard()
        if self.console:
            self.console.go(self.console.door)
        else:
            self.close()

    def _finish_wizard(self, file: Path | None) -> None:
        assert self.wizard is not None
        presenter = self.wizard.presenter
        if presenter.cameras.connected:
            self._cameras = None  # the site now has those that were calibrated
        if presenter.folder:
            self._begin_new_site(presenter.folder, presenter.password, file)
        elif self.console:
            self._leave_wizard()
            self.notice.tell("good", "The cameras and their calibration are saved.")
        else:
            words = f"The rig is in {file}." if file else "The site now measures with this rig."
            done = Question(self, "Saved", words, "Close")
            done.no.hide()
            done.outlasts_lock = True
            done.finished.connect(self.shut)
            done.open()

    def _begin_new_site(self, folder: Path, password: str, key_file: Path | None) -> None:
        admin, _ = self._take(Office(folder))
        console = self._show_console(admin)
        console.presenter.start()
        unlocking = admin.office.unlock(password)
        words = (
            f"Its key is the file\n{key_file}\n\nKeep a copy of the key apart from the site: "
            f"without it, every enrolment is lost.\n\nThe site is in {folder}."
        )
        made = Question(self, "The site is made", words, "Enrol the first person")
        made.no.setText("Later")
        made.outlasts_lock = True  # copying the key may take a while
        made.then(lambda: admin.watch(unlocking, lambda _: console.go(console.enrol)))
