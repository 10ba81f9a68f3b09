"""Who comes to the simulated door, and in what conditions."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from stereoface.access.office import Overview
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.views.parts import Label, Part, button, card, choice, column, row
from stereoface.workflows.rehearsal import Rehearsal

_MOST_NAMES = 100
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Each slider's least, usual and greatest value, and its unit.
_SLIDERS = {"Light": (5, 100, 250, "%"), "Defocus": (0, 0, 20, " px"), "Motion": (0, 0, 100, " px")}


class SimulatorPanel(QWidget):
    def __init__(self, presenter: ConsolePresenter) -> None:
        super().__init__()
        self._presenter = presenter
        self._directed: Rehearsal | None = None
        self.member = choice("Member to send")
        self._send = button("Mem&ber", lambda: self._visit(self.member.currentData()))
        self._print = button("Pr&int", lambda: self._visit(self.member.currentData(), True))
        self.unplugged = QCheckBox("Camera unplugged")
        self.unplugged.toggled.connect(self._apply)
        self.sliders = {name: QSlider(Qt.Orientation.Horizontal) for name in _SLIDERS}
        self._figures = {name: Label(wrap=False) for name in _SLIDERS}
        sliders: list[Part] = []
        for name, (least, usual, greatest, _) in _SLIDERS.items():
            slider = self.sliders[name]
            slider.setAccessibleName(name)
            slider.setRange(least, greatest)
            slider.setValue(usual)
            slider.valueChanged.connect(self._apply)
            sliders.append(row(self._figures[name], slider, gap=4))
            self._figures[name].setAlignment(_RIGHT)
            self._figures[name].setFixedWidth(
                self.fontMetrics().horizontalAdvance(f"{name} 100 px")
            )
        senders = row(
            Label("Simulate a", "heading", wrap=False),
            self._send,
            self.member,
            button("Stran&ger", lambda: self._visit(None)),
            self._print,
            gap=6,
        )
        self.setLayout(column(card("", row(senders, *sliders, self.unplugged, gap=12))))
        presenter.overview_changed.connect(self._list_members)
        presenter.changed.connect(self._follow_cameras)
        self._offer_members()
        self._apply()

    def _list_members(self, overview: Overview) -> None:
        chosen = self.member.currentData()
        self.member.clear()
        for person in overview.people[:_MOST_NAMES]:
            self.member.addItem(person.name, person.name)
        self.member.setCurrentIndex(max(self.member.findData(chosen), 0))
        self._offer_members()

    def _offer_members(self) -> None:
        for each in (self._send, self._print):
            each.setEnabled(self.member.count() > 0)

    def _follow_cameras(self) -> None:
        if self._directed is not self._presenter.rehearsal:
            self._directed = self._presenter.rehearsal
            self._apply()

    def _visit(self, name: str | None, as_print: bool = False) -> None:
        if self._directed:
            self._directed.send(name, as_print)

    def _apply(self) -> None:
        for name, slider in self.sliders.items():
            self._figures[name].setText(f"{name} {slider.value()}{_SLIDERS[name][3]}")
        if self._directed:
            light, defocus_px, motion_px = (slider.value() for slider in self.sliders.values())
            self._directed.set_conditions(light / 100, defocus_px, motion_px)
            self._directed.unplug(self.unplugged.isChecked())
