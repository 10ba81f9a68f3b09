"""The wizard's step that picks the cameras, with aids to focus and exposure."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from stereoface.capture.backends import PHYSICAL
from stereoface.gui.presenters.calibration_words import BACKENDS, UNREAL
from stereoface.gui.presenters.wizard import WizardPresenter
from stereoface.gui.views.charts import Bars
from stereoface.gui.views.dialogs import choose_file, choose_folder
from stereoface.gui.views.live_view import LivePair
from stereoface.gui.views.parts import (
    Label,
    button,
    card,
    choice,
    column,
    form,
    row,
    sharing,
)
from stereoface.gui.views.wizard_step import Step
from stereoface.workflows.viewing import Aids


class CamerasStep(Step):
    title = "Pick the two cameras"
    words = (
        "The first is the upper or the left one. Hold something with fine detail where a face "
        "will be, turn each lens until its focus bar is full, and lock the lenses."
    )

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self._cameras = cameras = presenter.cameras
        self.kind = choice("Kind of camera", ((text, key) for key, text in BACKENDS.items()))
        self.kind.setMinimumContentsLength(20)
        self.kind.activated.connect(self._search)
        self.exposure = QDoubleSpinBox(suffix=" ms", decimals=1, maximum=200)
        self.exposure.setAccessibleName("Exposure")
        self.exposure.setSpecialValueText("as it is")
        self.exposure.setKeyboardTracking(False)
        self.exposure.valueChanged.connect(lambda ms: cameras.set_exposure(ms or None))
        self.on_sides = QCheckBox("On their sides")
        self.on_sides.clicked.connect(cameras.set_on_sides)
        self.serials = [choice("First camera"), choice("Second camera")]
        self.aids = [Bars("First camera's aids"), Bars("Second camera's aids")]
        self._sharpest = np.full(2, 1e-6)
        sides = []
        for view, (serial, bars) in enumerate(zip(self.serials, self.aids, strict=True)):
            serial.activated.connect(lambda _, view=view: self._pick(view))
            bars.setFixedHeight(bars.minimumHeight())
            sides.append(sharing(card("", form((serial.accessibleName(), serial)), bars), 1))
        load = "Camera profile", "Profiles (*.toml)", cameras.load
        self.swap = button("Swap", lambda: cameras.pick(0, self.serials[1].currentData()))
        controls = row(
            *(Label("Kind", wrap=False), self.kind, button("Search again", self._search)),
            *(button("Load a profile…", lambda: choose_file(self, *load)), None),
            *(Label("Exposure", wrap=False), self.exposure, self.on_sides, self.swap),
        )
        self._unreal, live = Label(), LivePair(cameras.feed)
        self.setLayout(column(card("", controls, self._unreal), (live, 1), row(*sides)))
        self.setFocusProxy(self.kind)
        cameras.feed.aided.connect(self._show_aids)

    def refresh(self) -> None:
        cameras, profile = self._cameras, self._cameras.profile
        self.kind.setCurrentIndex(self.kind.findData(profile.backend))
        self._unreal.say("warn", f"{UNREAL} For a real door, choose their kind above.")
        self._unreal.setVisible(profile.backend not in PHYSICAL)
        with QSignalBlocker(self.exposure):
            self.exposure.setValue(profile.exposure_ms or 0)
        self.on_sides.setChecked(profile.geometry.on_sides)
        self.swap.setEnabled(len(cameras.found) > 1)
        for box, chosen in zip(self.serials, profile.serials or ("", ""), strict=True):
            box.clear()
            for serial, model in cameras.found:
                box.addItem(f"{serial} ({model})", serial)
            box.setCurrentIndex(box.findData(chosen))
        if not cameras.connected:
            self._sharpest[:] = 1e-6
            for bars in self.aids:
                bars.show_bars([], "Opening the cameras…" if self.presenter.busy else "No picture")

    def next_words(self) -> str:
        has_cameras = self._cameras.connected or self.presenter.busy
        return "&Next" if has_cameras else "Go o&n without cameras"

    def _search(self) -> None:
        if (backend := self.kind.currentData()) == "replay":
            choose_folder(self, "Recording", self._cameras.replay)
        else:
            self._cameras.search(backend)

    def _pick(self, view: int) -> None:
        self._cameras.pick(view, self.serials[view].currentData())

    def _show_aids(self, aids: list[Aids]) -> None:
        self._sharpest = np.maximum(self._sharpest, [each.sharpness for each in aids])
        for bars, each, sharpest in zip(self.aids, aids, self._sharpest, strict=True):
            focus = each.sharpness / sharpest
            light = "Exposure", each.highlights, each.exposure_advice or "good"
            bars.show_bars([("Focus", focus, f"{focus:.0%} of best"), light])
