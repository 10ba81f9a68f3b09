"""One person's enrolment: their name and consent, the captures, and the outcome."""

from functools import partial

from PySide6.QtCore import Signal

from stereoface.errors import StereofaceError
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.presenters.headline import Headline
from stereoface.gui.presenters.jobs import Presenter, sentence
from stereoface.site.people import Person
from stereoface.workflows.guided_enrolment import GuidedEnrolment

_BEGIN = Headline("quiet", "Enrol a person", "The door admits nobody while this page is open.")


class EnrolmentPresenter(Presenter):
    changed = Signal()

    def __init__(self, console: ConsolePresenter) -> None:
        super().__init__(console)
        self._console, self._post = console, console.post
        self.stage, self.headline, self.taken = "form", _BEGIN, 0  # then capture, store and done
        console.changed.connect(self._follow)

    def set_open(self, is_open: bool) -> None:
        """While it is open the door decides nothing. Captures that were not stored are dropped."""
        self._post.paused = is_open
        self.reset()

    def reset(self) -> None:
        if self.stage != "form" and self._console.rehearsal:
            self._console.rehearsal.clear()
        self._post.enrolment, self.taken = None, 0
        self._show("form", _BEGIN)

    def begin(self, name: str, consent: str) -> None:
        try:
            if self._console.report is None:
                raise StereofaceError("no_camera", "the cameras are not running")
            self._post.enrolment = enrolment = GuidedEnrolment(name, consent)
        except StereofaceError as error:
            return self._refuse(error)
        if self._console.rehearsal:
            self._console.rehearsal.sit(enrolment.name)
        self._show("capture", Headline("quiet", "Stand before the cameras"))

    def _follow(self) -> None:
        report = self._console.report
        if self.stage == "capture" and (cause := self._console.stopped_by):
            return self._refuse(cause)
        if self.stage != "capture" or not (report and report.enrolment):
            return
        enrolment, step = report.enrolment
        if enrolment is not self._post.enrolment:
            return
        self.taken, office = step.taken, self._console.office
        if step.is_last:
            self._show("store", Headline("quiet", "Saving…"))
            job = office.enrol(enrolment)
            self._console.watch(job, partial(self._end, enrolment), partial(self._end, enrolment))
        else:
            obstacle = report.state.alarms.get("camera") or step.obstacle
            tone = "warn" if obstacle else "quiet"
            self._show("capture", Headline(tone, step.hint, sentence(obstacle)))

    def _end(self, enrolment: GuidedEnrolment, outcome: Person | StereofaceError) -> None:
        self._console.refresh()
        if isinstance(outcome, StereofaceError):
            headline = Headline("bad", f"Not enrolled: {enrolment.name}", sentence(outcome.message))
        else:
            detail = "Their consent is recorded. They can now use the door."
            if outcome.standing != "active":
                detail = f"Their consent is recorded, but their access is {outcome.standing}."
            headline = Headline("good", f"Enrolled: {outcome.name}", detail)
        if enrolment is not self._post.enrolment:  # the page has been left meanwhile
            self._console.told.emit(headline.tone, f"{headline.title}. {headline.detail}")
        elif headline.tone == "bad":
            self.reset()
            self._show("form", headline)
        else:
            self._show("done", headline)

    def _refuse(self, error: StereofaceError) -> None:
        self.reset()
        self._show("form", Headline("bad", "Not enrolled", sentence(error.message)))

    def _show(self, stage: str, headline: Headline) -> None:
        self.stage, self.headline = stage, headline
        self.changed.emit()
