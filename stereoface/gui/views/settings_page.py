"""The site's settings, with a test for each of the door's outputs."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSpinBox, QWidget

from stereoface.errors import StereofaceError
from stereoface.gui.presenters.calibration_words import cameras_words, rig_words
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.jobs import sentence
from stereoface.gui.presenters.settings_fields import (
    HIDDEN,
    OUTPUT_FIELDS,
    OUTPUT_TITLES,
    by_labels,
    changes,
    texts,
)
from stereoface.gui.views.dialogs import Question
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
from stereoface.gui.views.passwords import PasswordQuestion
from stereoface.site.settings import SECRETS, DoorSettings

_STRANGER_RATES = {1e-3, 1e-4, 1e-5, 1e-6}


class SettingsPage(QWidget):
    def __init__(self, presenter: ConsolePresenter) -> None:
        super().__init__()
        self._presenter, self._settings = presenter, DoorSettings()
        self.shadow = QCheckBox("Shadow mode: decide and log, but open nothing")
        self.rate, self.retention = choice("Strangers admitted"), QSpinBox(suffix=" days")
        self.retention.setRange(1, 36500)
        self._cameras, self._rig, self._unsaved = Label(), Label(), Label()
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self.in_use = {output: QCheckBox(title) for output, title in OUTPUT_TITLES.items()}
        self.tests = {
            output: button("Save and test (opens the door)", partial(self._test, output))
            for output in OUTPUT_TITLES
        }
        limits = form(("Strangers admitted", self.rate), ("Keep the log for", self.retention))
        rig = card(
            "Cameras and calibration",
            form(("Cameras", self._cameras), ("Calibration", self._rig)),
            None,
            row(button("Change or &recalibrate…", presenter.calibration_wanted.emit), None),
        )
        password = button("Change the password…", self._change_password)
        head = row(
            *(Label("Settings", "title", wrap=False), (self._unsaved, 1)),
            password,
            button("Undo", self._load),
            button("S&ave", self._save, "primary"),
        )
        general = row(sharing(card("Door", limits, self.shadow), 1), sharing(rig, 1))
        outputs = row(*(sharing(self._output_card(output), 1) for output in OUTPUT_TITLES))
        explained = Label("Outputs: a grant goes to each one that is ticked.", "quiet")
        self.setLayout(column(head, general, explained, outputs, None))
        self.setFocusProxy(password)  # the first, since Tab would pass over any before it
        self._show(self._settings)
        edits = [self.retention.valueChanged, self.rate.currentIndexChanged]
        edits += [box.toggled for box in (self.shadow, *self.in_use.values())]
        for each in self.fields.values():
            edits.append(
                each.currentTextChanged if isinstance(each, QComboBox) else each.textChanged
            )
        for edited in edits:
            edited.connect(self._mark_unsaved)

    @property
    def has_unsaved_work(self) -> bool:
        return bool(self._changes())

    def enter(self) -> None:
        """What was typed and not saved is still there, even after the lock has returned."""
        if overview := self._presenter.overview:
            self._cameras.setText(cameras_words(overview.cameras))
            self._rig.setText(rig_words(overview.rig))
        if not self.has_unsaved_work:
            self._load()

    def _load(self) -> None:
        if overview := self._presenter.overview:
            self._show(overview.settings)

    def _mark_unsaved(self) -> None:
        self._unsaved.say("warn", "Not saved yet" if self.has_unsaved_work else "")

    def _output_card(self, output: str) -> QWidget:
        rows = []
        for name, label, hint, options in OUTPUT_FIELDS[output]:
            self.fields[name] = (
                choice(label, zip(options, options, strict=True))
                if options
                else field(label, hint, secret=name in SECRETS)
            )
            rows.append((label, self.fields[name]))
        body = QWidget()
        body.setLayout(column(form(*rows), None, self.tests[output]))
        body.setEnabled(False)
        self.in_use[output].toggled.connect(body.setEnabled)
        return card("", self.in_use[output], (body, 1))

    def _show(self, settings: DoorSettings) -> None:
        self._settings, held, shown = settings, texts(settings), settings.shown()
        self.shadow.setChecked(settings.shadow)
        self.retention.setValue(settings.retention_days)
        self.rate.clear()
        for rate in sorted({*_STRANGER_RATES, settings.stranger_rate}):
            self.rate.addItem(f"designed for 1 in {1 / rate:,.0f} attempts at most", rate)
        self.rate.setCurrentIndex(self.rate.findData(settings.stranger_rate))
        for output, fields in OUTPUT_FIELDS.items():
            self.in_use[output].setChecked(getattr(settings, output) is not None)
            for name, _, hint, _ in fields:
                if isinstance(each := self.fields[name], QComboBox):
                    each.setCurrentText(held[name])
                else:
                    each.setText(held[name])
                    is_kept = name in HIDDEN and shown.get(name)
                    each.setPlaceholderText("set; type to replace it" if is_kept else hint)
        self._mark_unsaved()

    def _changes(self) -> dict[str, Any]:
        typed = {
            name: each.currentText() if isinstance(each, QComboBox) else each.text()
            for name, each in self.fields.items()
        }
        in_use = {output: box.isChecked() for output, box in self.in_use.items()}
        general = {
            "shadow": self.shadow.isChecked(),
            "retention_days": self.retention.value(),
            "stranger_rate": self.rate.currentData(),
        }
        return changes(self._settings, general, in_use, typed)

    def _save(self, then: Callable[[], object] = lambda: None) -> None:
        presenter, days = self._presenter, self.retention.value()

        def save() -> None:
            presenter.watch(presenter.office.change_settings(self._changes()), saved, refused)

        def saved(settings: DoorSettings) -> None:
            self._show(settings)
            presenter.told.emit("good", "The settings are saved.")
            presenter.refresh()
            then()

        def refused(error: StereofaceError) -> None:
            presenter.told.emit("bad", f"Not saved. {sentence(by_labels(error.message))}")

        if days < self._settings.retention_days:
            words = f"Events from before the last {days} days are deleted for good."
            Question(self, "Shorten the log?", words, "Shorten it", danger=True).then(save)
        else:
            save()

    def _test(self, output: str) -> None:
        presenter = self._presenter
        self._save(lambda: presenter.watch(presenter.post.test(output), presenter.tell_opening))

    def _change_password(self) -> None:
        presenter = self._presenter

        def submit(present: str, new: str) -> Future[None]:
            return presenter.office.set_password(new, present)

        words = "Give the present one first."
        question = PasswordQuestion(self, presenter.admin, words, submit, present=True, new=True)
        question.then(lambda: presenter.told.emit("good", "The password is changed."))
