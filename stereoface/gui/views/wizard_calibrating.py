"""The wizard's last steps: capturing, the result, the check and saving."""

from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QStackedWidget, QWidget

from stereoface.capture.backends import PHYSICAL
from stereoface.gui.presenters import calibration_words as words
from stereoface.gui.presenters.headline import Headline
from stereoface.gui.presenters.wizard import WizardPresenter
from stereoface.gui.views.banner import Banner
from stereoface.gui.views.charts import Bars, Trend
from stereoface.gui.views.dialogs import Question, choose_folder, choose_new_file
from stereoface.gui.views.live_view import CAMERA_NAMES, LivePair, Overlay
from stereoface.gui.views.parts import Label, button, card, column, form, row, sharing
from stereoface.gui.views.wizard_step import Step

_BANNER_LINES = 6


class CaptureStep(Step):
    title = "Capture the board"
    words = "Views are taken automatically, where the board is still, sharp and in a new pose."
    shows_problems = True

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self.banner, self.live = Banner(_BANNER_LINES), LivePair(presenter.cameras.feed)
        self.trend, self.coverage, self._views = Trend(), Bars("Coverage"), Label(role="lead")
        again = button("Start again…", self._ask_to_restart)
        legend = Label("Yellow outline: the next pose. Green: already covered.", "quiet")
        so_far = card("", row((self._views, 1), again), self.coverage, legend)
        falling = card("Uncertainty of a 100 mm length, in mm", self.trend)
        guided, recorded = QWidget(), QWidget()
        self._bar, self._read = QProgressBar(textVisible=False), Label(role="quiet")
        guided.setLayout(column((self.live, 1), row(sharing(so_far, 1), sharing(falling, 1))))
        recorded.setLayout(column(self._bar, self._read, None))
        self._pages = QStackedWidget()
        for page in (guided, recorded):
            self._pages.addWidget(page)
        self.setLayout(column(self.banner, (self._pages, 1)))
        presenter.stepped.connect(lambda: self._show_progress(0, 0))
        presenter.progressed.connect(self._show_progress)

    def refresh(self) -> None:
        presenter, headway = self.presenter, self.presenter.headway
        self._pages.setCurrentIndex(presenter.method == "folder")
        if presenter.problem:
            headline = Headline("bad", "That did not work", presenter.problem)
        elif presenter.method == "folder":
            headline = Headline("quiet", "Reading the folder…", str(presenter.recording))
        elif presenter.busy:
            headline = Headline("quiet", "Working out the result…")
        else:
            waiting = Headline("quiet", "Show the board to both cameras")
            headline = words.capture_headline(headway.guidance) if headway else waiting
        self.banner.show_headline(headline)
        if headway is None:
            self.live.draw_over(Overlay())
            self._views.setText("Views taken: 0")
            self.coverage.show_bars([])
            self.trend.show_values((), 1)
            return
        guidance, size_px = headway.guidance, presenter.cameras.feed.pictures.size_px
        target_px = words.target_outlines_px(guidance.target, size_px) if guidance.target else None
        self.live.draw_over(Overlay(None, guidance.corners_px, target_px, headway.covered))
        self._views.setText(f"Views taken: {guidance.views}")
        shares = zip(CAMERA_NAMES, headway.covered.mean(axis=(1, 2)).tolist(), strict=True)
        self.coverage.show_bars([(name, share, f"{share:.0%} covered") for name, share in shares])
        self.trend.show_values(headway.expanded_mm, headway.target_mm)

    def next_words(self) -> str:
        headway = self.presenter.headway
        return "Finish &now" if headway and headway.guidance.target else "&Next"

    def can_proceed(self) -> bool:
        headway = self.presenter.headway if self.presenter.method == "guided" else None
        return headway is not None and headway.can_finish

    def proceed(self) -> None:
        self.presenter.finish_capture()

    def _show_progress(self, done: int, total: int) -> None:
        self._bar.setValue(100 * done // max(total, 1))
        solving = " Working out the result…" if done == total else ""
        self._read.setText(f"{done} of {total} pairs read.{solving}" if total else "")

    def _ask_to_restart(self) -> None:
        words = "The views taken so far are dropped."
        question = Question(self, "Start again?", words, "Drop them", danger=True)
        question.then(self.presenter.capture_afresh)


class ResultStep(Step):
    title = "The result"
    words = "How well these two cameras now measure. Go back to capture again."

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self.banner, self._lines = Banner(_BANNER_LINES), QPlainTextEdit(readOnly=True)
        self._lines.setAccessibleName("The result in full")
        self._figures = [(Label(role="title"), Label(role="quiet")) for _ in range(4)]
        tiles = row(*(sharing(card("", *labels), 1) for labels in self._figures))
        self.setLayout(column(self.banner, tiles, (card("In full", self._lines), 1)))

    def refresh(self) -> None:
        if calibration := self.presenter.calibration:
            self.banner.show_headline(words.result_headline(calibration))
            self._lines.setPlainText("\n\n".join(words.result_lines(calibration)))
            for labels, texts in zip(self._figures, words.result_figures(calibration), strict=True):
                for label, text in zip(labels, texts, strict=True):
                    label.setText(text)


class CheckStep(Step):
    title = "Check it"
    words = "Hold the board in a new pose. The cameras measure it, and compare that with its size."
    shows_problems = True

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        self.banner, self._live = Banner(_BANNER_LINES), LivePair(presenter.cameras.feed)
        self._again = button("Check again", presenter.check_again)
        folder = "A folder of board pairs", presenter.check_folder
        recorded = button("Check a recorded folder…", lambda: choose_folder(self, *folder))
        self.setLayout(column(self.banner, (self._live, 1), row(None, self._again, recorded, None)))

    def refresh(self) -> None:
        presenter = self.presenter
        if presenter.check:
            headline = words.check_headline(presenter.check)
        elif presenter.busy:
            headline = Headline("quiet", "Checking…")
        elif presenter.cameras.connected:
            headline = Headline("quiet", "Show the board to both cameras", presenter.problem)
        else:
            advice = presenter.problem or "No cameras are open, but a recorded folder will do."
            headline = Headline("quiet", "Not checked yet", advice)
        self.banner.show_headline(headline)
        self._live.draw_over(Overlay(corners_px=presenter.check_corners_px))
        self._again.setEnabled(presenter.cameras.connected)

    def next_words(self) -> str:
        if self.presenter.check is None:
            return "Go o&n without a check"
        return "&Next" if self.presenter.check.holds else "Go o&n anyway"


class SaveStep(Step):
    title = "Save"
    words = "After this, neither camera nor lens may move. If one does, calibrate again."

    def __init__(self, presenter: WizardPresenter) -> None:
        super().__init__(presenter)
        errand = presenter.errand
        self._in_site = bool(errand.new_site or errand.admin)
        self._facts = {name: Label() for name in ("Where", "Cameras", "Calibration", "Check")}
        parts = [card("What will be saved", form(*self._facts.items()))]
        if self._in_site:
            after = (
                "Next, you enrol the first person."
                if errand.new_site
                else "Everyone stays enrolled."
            )
            copy = "Save a copy", "rig.yaml", presenter.save_copy
            keep = button("Save a copy as a rig file…", lambda: choose_new_file(self, *copy))
            parts.append(card("", row((Label(after), 1), keep)))
        self.setLayout(row((column(*parts, None), 2), None))

    def refresh(self) -> None:
        presenter, facts, admin = self.presenter, self._facts, self.presenter.errand.admin
        folder = admin.office.folder if admin else presenter.folder
        facts["Where"].setText(str(folder) if folder else "A rig file that you choose")
        cameras = presenter.cameras.chosen
        chosen = words.cameras_words(cameras)
        if cameras and cameras.backend not in PHYSICAL and self._in_site:
            facts["Cameras"].say("warn", f"{chosen}. {words.UNREAL}")
        else:
            facts["Cameras"].say("", "As they were" if admin and not cameras else chosen)
        facts["Calibration"].setText(words.rig_words(presenter.rig) if presenter.rig else "")
        verdict = words.check_headline(presenter.check) if presenter.check else ("warn", "Skipped")
        facts["Check"].say(*verdict[:2])

    def next_words(self) -> str:
        return "&Save" if self._in_site else "&Save as…"

    def proceed(self) -> None:
        if self._in_site:
            self.presenter.save()
        else:
            choose_new_file(self, "Save the rig", "rig.yaml", self.presenter.save)
