"""One pair's distances, their budgets, and a conformal classifier's view of it."""

from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import Signal

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import write_whole
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.headline import Bar
from stereoface.gui.presenters.jobs import sentence
from stereoface.gui.presenters.worker import Worker
from stereoface.site.store import Site
from stereoface.uncertainty.budget import CALIBRATION_UNKNOWN, rounded
from stereoface.workflows.conformal_identifying import DEFAULT_CONFIDENCE, ConformalIdentification
from stereoface.workflows.enrolling import enrolment_flaw
from stereoface.workflows.exports import distances_csv, mask_ply, points_csv
from stereoface.workflows.live_classifying import LiveClassifier
from stereoface.workflows.sighting import Sighting
from stereoface.workflows.sites import new_file_outside

EXPORTS = {
    "Distances…": ("distances.csv", distances_csv),
    "Points…": ("points.csv", points_csv),
    "3D mask…": ("mask.ply", mask_ply),
}
_PLAIN_NAMES = {"outer_canthal": "Outer eye corners", "inner_canthal": "Inner eye corners"}


class MeasuringPresenter(Worker):
    """It classifies on a thread of its own: a large gallery's first time takes a minute."""

    measured = Signal()
    classified = Signal()
    waiting = Signal(str)

    def __init__(self, console: ConsolePresenter) -> None:
        super().__init__(console, "classifier")
        self._console, self._is_wanted = console, False
        self.seen: Sighting | None = None
        self.mask: tuple[Array, Array] | None = None
        self.classifier, self.confidence = "poem", DEFAULT_CONFIDENCE
        self.prediction: ConformalIdentification | None = None
        self.no_prediction = "No face yet"
        self._classifier = LiveClassifier(console.office.folder, console.office.options)
        console.changed.connect(self._follow)
        console.overview_changed.connect(self._follow_site)
        self.progressed.connect(self._show_progress)

    def release(self) -> Future[None]:
        return self.finish(self._classifier.forget)

    def measure(self) -> None:
        """The next face whose pair is good enough."""
        self._is_wanted = True
        self.waiting.emit("Waiting for a face…")

    def forget(self) -> None:
        self._is_wanted, self.seen, self.mask = False, None, None
        self._classify_again()
        self.measured.emit()

    def classify(self, classifier: str, confidence: float) -> None:
        def fail(error: StereofaceError) -> None:
            is_empty = error.code == "empty_gallery"
            self._show(None, "Nobody is enrolled." if is_empty else sentence(error.message))

        self.move_on()
        self.classifier, self.confidence = classifier, confidence
        self._show(None, "Comparing…" if self.seen else "No face yet")
        if self.seen:
            asked = self.seen, classifier, confidence, self.progress()
            self.run(lambda: self._classifier.classify(*asked), self._show, fail)

    def export(self, kind: str, seen: Sighting, file: Path) -> None:
        office = self._console.office

        def write(site: Site) -> None:
            office.require_unlocked()
            write_whole(new_file_outside(site, file), EXPORTS[kind][1](seen.face))

        self._console.change(office.do(write), f"Saved {file}")

    def caveat(self) -> str:
        if self.seen is None:
            return ""
        known = self.seen.face.uncertainty.calibration_known
        notes = [*self.seen.face.advice, *([] if known else [CALIBRATION_UNKNOWN])]
        return " ".join(map(sentence, notes))

    def distances(self) -> list[list[str]]:
        rows = []
        for name, each in self.seen.face.uncertainty.distances.items() if self.seen else ():
            value, expanded = rounded(each.value_mm, each.expanded_mm)
            plain = _PLAIN_NAMES.get(name, name.replace("_", " ").capitalize())
            rows.append([plain, f"{value} mm", f"± {expanded} mm"])
        return rows

    def budget(self, number: int) -> list[Bar]:
        if self.seen is None:
            return []
        distance = list(self.seen.face.uncertainty.distances.values())[number]
        return [
            (each.influence, each.share or 0, "unknown" if each.u is None else f"{each.u:.2f} mm")
            for each in distance.budget.contributions
        ]

    def prediction_set(self) -> list[Bar]:
        candidates = self.prediction.candidates if self.prediction else ()
        return [(each.name, each.p_value, f"p = {each.p_value:.2f}") for each in candidates]

    def prediction_words(self) -> str:
        result = self.prediction
        if result is None:
            return ""
        best = (
            f"Best match: {result.forced.name}. Confidence {result.confidence:.2f} (how firmly "
            f"the rest are ruled out), credibility {result.credibility:.2f} (how typical it is)."
        )
        if result.is_supported:
            return best
        most = 100 * result.examples // (result.examples + 1)
        return f"{best} Everyone is listed: {result.examples} examples support {most}% at most."

    def _follow_site(self) -> None:
        """Someone may have been erased, and then nothing of theirs is shown or kept."""
        if self.seen is None:
            self.submit(self._classifier.forget)
        self._classify_again()

    def _classify_again(self) -> None:
        self.classify(self.classifier, self.confidence)

    def _show(self, prediction: ConformalIdentification | None, instead: str = "") -> None:
        self.prediction, self.no_prediction = prediction, instead
        self.classified.emit()

    def _show_progress(self, done: int, total: int) -> None:
        if self.busy:
            self._show(None, f"Preparing the enrolled people: {done / (total or 1):.0%}…")

    def _follow(self) -> None:
        report = self._console.report
        if not (self._is_wanted and report and (seen := report.state.seen)):
            return
        if flaw := enrolment_flaw(seen):
            self.waiting.emit(f"Waiting: {flaw.reason}")
        elif isinstance(seen, Sighting):
            self._is_wanted, self.seen, self.mask = False, seen, report.mask
            self.measured.emit()
            self._classify_again()
