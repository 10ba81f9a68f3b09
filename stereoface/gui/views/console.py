"""The console's frame: its pages, the way between them, and the lock."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from stereoface.gui.presenters.admin import Admin
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.views.door_page import DoorPage
from stereoface.gui.views.enrol_page import EnrolPage
from stereoface.gui.views.log_page import LogPage
from stereoface.gui.views.measure_page import MeasurePage
from stereoface.gui.views.parts import Label, Part, button, column, row, sidebar
from stereoface.gui.views.people_page import PeoplePage
from stereoface.gui.views.settings_page import SettingsPage
from stereoface.gui.views.simulator_panel import SimulatorPanel
from stereoface.gui.views.visitor_view import VisitorView
from stereoface.workflows.cameras import Cameras


class Console(QWidget):
    theme_toggled = Signal()
    set_up_wanted = Signal()

    def __init__(
        self, parent: QWidget, admin: Admin, cameras: Cameras | None, is_practice: bool
    ) -> None:
        super().__init__(parent)
        self.presenter = presenter = ConsolePresenter(self, admin, cameras)
        self.door, self.log = DoorPage(presenter), LogPage(presenter)
        self.enrol = EnrolPage(presenter, lambda: self.go(self.door))
        self.people = PeoplePage(presenter, lambda: self.go(self.enrol))
        self.measure, self.settings = MeasurePage(presenter), SettingsPage(presenter)
        self.simulator, self.visitor_view = SimulatorPanel(presenter), VisitorView(self, presenter)
        names = "&Door", "&People", "&Log", "&Measure", "&Settings"
        pages = self.door, self.people, self.log, self.measure, self.settings
        self._tabs = {
            page: button(name, partial(self.go, page), "tab")
            for name, page in zip(names, pages, strict=True)
        }
        self._pages = QStackedWidget()
        for page in (*pages, self.enrol):
            self._pages.addWidget(page)
        for tab in self._tabs.values():
            tab.setCheckable(True)
        self._lock, self._lock_state = button("", admin.toggle), Label(role="quiet")
        practice: list[Part] = [
            Label("This rig and its people are simulated. Nothing here is kept.", "quiet"),
            button("Se&t up a site…", self.set_up_wanted.emit, "primary"),
        ]
        side = sidebar(
            Label(admin.office.folder.resolve().name, "place"),
            *self._tabs.values(),
            None,
            *(practice if is_practice else []),
            button("&Visitor view", self._toggle_visitor_view),
            button("Light or dark", self.theme_toggled.emit),
            self._lock,
            self._lock_state,
        )
        self.setLayout(row(side, (column((self._pages, 1), self.simulator, margin=12), 1), gap=0))
        admin.lock_changed.connect(self._follow_lock)
        presenter.changed.connect(self._place_simulator)
        self._follow_lock(admin.office.is_locked)
        self._show(self.door)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def go(self, page: QWidget) -> None:
        self._mark_tab()
        if page is self.page:  # it would lose what it holds
            return
        if page in (self.settings, self.enrol):
            self.presenter.admin.guard(lambda: self._show(page))
        else:
            self._show(page)

    def release(self) -> None:
        """It waits until the cameras and the site are free."""
        self.visitor_view.close()
        classifying = self.measure.presenter.release()
        self.presenter.close()
        classifying.exception()

    def _toggle_visitor_view(self) -> None:
        if self.visitor_view.isVisible():
            self.visitor_view.close()
        elif self.visitor_view.present(self) and self.page is not self.enrol:
            self.presenter.admin.lock()  # Esc would hand the unlocked console to a visitor

    def _show(self, page: QWidget) -> None:
        self.enrol.presenter.set_open(page is self.enrol)
        self.measure.presenter.forget()
        if page is self.measure:
            self.measure.presenter.measure()
        elif page is self.enrol:
            self.enrol.clear()
        elif page is self.settings:
            self.settings.enter()
        self.simulator.hide()
        # Or the tallest page's height would be added to that of the simulator, which it never has.
        tall = QSizePolicy.Policy.Preferred if page is self.settings else QSizePolicy.Policy.Ignored
        self.settings.setSizePolicy(tall, tall)
        self._pages.setCurrentWidget(page)
        self._mark_tab()
        self._place_simulator()
        (page if page.focusProxy() else self._tabs[page]).setFocus()

    def _mark_tab(self) -> None:
        for page, tab in self._tabs.items():
            tab.setChecked(page is (self.people if self.page is self.enrol else self.page))

    def _place_simulator(self) -> None:
        shows_cameras = self.page in (self.door, self.enrol, self.measure)
        self.simulator.setVisible(shows_cameras and self.presenter.rehearsal is not None)

    def _follow_lock(self, is_locked: bool) -> None:
        self._lock.setText("Unloc&k…" if is_locked else "Loc&k now")
        self._lock_state.setText("Changes are locked." if is_locked else "Changes are unlocked.")
        if is_locked and self.page in (self.settings, self.enrol):
            self._show(self.door)
