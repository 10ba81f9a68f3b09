"""Distances with their uncertainties and budgets, and the conformal classifiers."""

from functools import partial

from PySide6.QtWidgets import QWidget

from stereoface.geometry.distances import DISTANCE_ENDS
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.measuring import EXPORTS, MeasuringPresenter
from stereoface.gui.views.charts import Bars
from stereoface.gui.views.dialogs import choose_export
from stereoface.gui.views.door_page import face_pair
from stereoface.gui.views.mask_view import MaskView
from stereoface.gui.views.parts import Label, button, card, choice, column, row, sharing
from stereoface.gui.views.tables import Table

_CLASSIFIERS = {"POEM": "poem", "SIFT": "sift", "Combined": "combined", "Embedding": "embedding"}
_CONFIDENCES = 0.95, 0.99, 0.9, 0.8


class MeasurePage(QWidget):
    def __init__(self, console: ConsolePresenter) -> None:
        super().__init__()
        self.presenter = presenter = MeasuringPresenter(console)
        self._admin = console.admin
        self._status, self.mask_view, self.verdict = Label(), MaskView(), Label()
        self.table = Table("Distances", ["Distance", "Value", "95% within"], empty="No face yet")
        self.budget, self.members = Bars("Uncertainty budget"), Bars("Prediction set")
        self.classifier = choice("Classifier", _CLASSIFIERS.items())
        self.confidence = choice("Confidence", ((f"at {c:.0%}", c) for c in _CONFIDENCES))
        self._exports = [button(kind, partial(self._export, kind)) for kind in EXPORTS]
        measure = button("Measure &now", presenter.measure, "primary")
        title, export = Label("Measure", "title", wrap=False), Label("Export", wrap=False)
        head = row(title, measure, (self._status, 1), export, *self._exports)
        self._of = Label(role="quiet")
        options = row(Label("Conformal prediction", "heading"), self.classifier, self.confidence)
        meaning = Label(
            "Someone enrolled is in their set that often. A p-value is no probability.",
            "quiet",
        )
        top = row(
            sharing(card("Live", face_pair(console)), 5),
            sharing(card("As measured", self.mask_view), 3),
            sharing(card("", self.table), 4),
        )
        conformal = card("", options, meaning, (self.members, 1), self.verdict)
        budget = card("Uncertainty budget", self._of, (self.budget, 1))
        self.setLayout(column(head, (top, 1), (row(sharing(conformal, 1), sharing(budget, 1)), 1)))
        self.setFocusProxy(measure)
        for each in (self.classifier, self.confidence):
            each.currentIndexChanged.connect(self._classify)
        self.table.itemSelectionChanged.connect(self._show_budget)
        presenter.waiting.connect(partial(self._status.say, "quiet"))
        presenter.measured.connect(self._show_face)
        presenter.classified.connect(self._show_prediction)
        presenter.forget()

    def _classify(self) -> None:
        self.presenter.classify(self.classifier.currentData(), self.confidence.currentData())

    def _show_face(self) -> None:
        presenter = self.presenter
        self._status.say("warn", presenter.caveat())
        self.mask_view.show_mask(presenter.mask)
        self.table.fill(presenter.distances(), max(self.table.chosen, 0))
        for each in self._exports:
            each.setEnabled(presenter.seen is not None)
        self._show_budget()

    def _show_budget(self) -> None:
        number = max(self.table.chosen, 0)
        self.budget.show_bars(self.presenter.budget(number), "No face yet")
        self.mask_view.mark(list(DISTANCE_ENDS.values())[number])
        name = self.table.rows[number][0] if self.table.rows else "The chosen distance"
        self._of.setText(f"{name}: each cause's share of the variance, and its u.")

    def _show_prediction(self) -> None:
        presenter = self.presenter
        empty = "The set is empty: this face is typical of nobody enrolled."
        self.members.show_bars(presenter.prediction_set(), presenter.no_prediction or empty)
        self.verdict.setText(presenter.prediction_words())

    def _export(self, kind: str) -> None:
        assert self.presenter.seen is not None
        export = partial(self.presenter.export, kind, self.presenter.seen)
        self._admin.guard(lambda: choose_export(self, "Export", EXPORTS[kind][0], export))
