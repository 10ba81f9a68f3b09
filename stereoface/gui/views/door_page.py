"""The guard's page: the decision, both cameras, the mask, the list, health and recent events."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.views.banner import Banner
from stereoface.gui.views.charts import Bars
from stereoface.gui.views.dialogs import Question
from stereoface.gui.views.live_view import LivePair, Overlay
from stereoface.gui.views.mask_view import MaskView
from stereoface.gui.views.parts import Label, button, card, column, field, row, sharing
from stereoface.gui.views.tables import Table


def face_pair(presenter: ConsolePresenter) -> LivePair:
    """Both live views, upright, with the landmarks."""
    live = LivePair(presenter.feed)

    def follow() -> None:
        if report := presenter.report:
            face = None if presenter.is_stalled else report.state.face
            live.draw_over(Overlay(face.points_px if face else None), report.quarter_turns)

    presenter.changed.connect(follow)
    return live


class DoorPage(QWidget):
    def __init__(self, presenter: ConsolePresenter) -> None:
        super().__init__()
        self._presenter = presenter
        self.banner, self.live, self.mask_view = Banner(), face_pair(presenter), MaskView()
        self.list, self.health = Bars("Classification list"), [Label() for _ in range(3)]
        self.recent = Table(
            "Recent events", ["Time", "Event", "Who or why"], wide=[2], empty="None yet"
        )
        self.recent.setHeaderHidden(True)
        self._retry = button("Try again", presenter.start)
        self._cameras = button("Choose cameras…", presenter.calibration_wanted.emit)
        by_hand = button("&Open the door\nby hand…", self._ask_to_open)
        by_hand.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        turning = Label("The latest face. To turn it, drag or use the arrow keys.", "quiet")
        mask = card("3D mask", (self.mask_view, 1), turning)
        caption = Label(
            "The latest visit, by shape alone. "
            "CL is each one's share of the list, and never opens the door.",
            "quiet",
        )
        listing = card("Classification list", (self.list, 1), caption)
        health = card("Health", *self.health, row(self._retry, self._cameras, None), None)
        recent = card("Recent events", (self.recent, 1))
        views = row(sharing(card("", self.live), 10), sharing(mask, 3))
        lists = row(sharing(listing, 4), sharing(health, 4), sharing(recent, 5))
        self.recent.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setLayout(column(row(self.banner, by_hand), (views, 2), (lists, 1)))
        presenter.changed.connect(self._refresh)
        presenter.recent_changed.connect(self.recent.fill)
        self._refresh()

    def _refresh(self) -> None:
        presenter, listing = self._presenter, self._presenter.listing
        self.banner.show_headline(presenter.headline)
        self.mask_view.show_mask(presenter.mask)
        candidates = listing.candidates if listing else ()
        instead = "Nobody enrolled has this shape." if listing else "Nobody has been compared yet."
        self.list.show_bars([(c.name, c.cl, f"CL {c.cl:.2f}") for c in candidates], instead)
        for label, line in zip(self.health, presenter.health + [("quiet", "")] * 3, strict=False):
            label.say(*line)
        for each in (self._retry, self._cameras):
            each.setVisible(presenter.stopped_by is not None)

    def _ask_to_open(self) -> None:
        note = field("Reason", "Reason, if you wish")
        words = "This is logged. The reason stays in the log, so leave names out of it."
        question = Question(self, "Open the door by hand?", words, "Open the door", note)
        question.outlasts_lock = True
        note.setFocus()
        question.then(lambda: self._presenter.open_by_hand(note.text()))
        note.setFocus()
