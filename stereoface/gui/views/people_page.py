"""Who is enrolled: search, suspend and erase."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from stereoface.access.office import matching
from stereoface.errors import StereofaceError
from stereoface.gui.presenters.console import ConsolePresenter
from stereoface.gui.theme import MARKS
from stereoface.gui.views.dialogs import Question
from stereoface.gui.views.parts import Label, button, card, column, field, row
from stereoface.gui.views.tables import Pager, Table
from stereoface.site.people import Person


class PeoplePage(QWidget):
    def __init__(self, presenter: ConsolePresenter, enrol: Callable[[], object]) -> None:
        super().__init__()
        self._presenter, self._count = presenter, Label(role="quiet")
        self._shown: list[Person] = []
        self.search = field("Search", "Search by name")
        self.table = Table("People", ["Name", "Access", "Last day", "Captures", "Consent"])
        self._pager = Pager(self.table, "Previous", "Next")
        self.suspend = button("S&uspend", self._toggle_suspension)
        self.erase = button("E&rase…", self._ask_to_erase, "danger")
        add = button("&Enrol a person…", enrol, "primary")
        head = row(Label("People", "title", wrap=False), None, (self.search, 1), add)
        foot = row((self._count, 1), self._pager, self.suspend, self.erase)
        self.setLayout(column(head, (card("", self.table, foot), 1)))
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(lambda: self._pager.go(0))
        self._pager.turned.connect(self._refresh)
        self.table.itemSelectionChanged.connect(self._refresh_buttons)
        presenter.overview_changed.connect(self._refresh)

    @property
    def _person(self) -> Person | None:
        return self._shown[self.table.chosen] if self.table.chosen >= 0 else None

    def _refresh(self) -> None:
        people = self._presenter.overview.people if self._presenter.overview else []
        try:
            found = matching(people, self.search.text())
        except StereofaceError:  # no name could hold such text
            found = []
        earlier, self._shown = self._person, self._pager.cut(found)
        ids = [person.id for person in self._shown]
        chosen = ids.index(earlier.id) if earlier and earlier.id in ids else -1
        self.table.fill(map(_cells, self._shown), chosen)
        first = self._pager.first
        shown = f"{first + 1:,} to {first + len(ids):,}" if len(ids) < len(found) else len(ids)
        count = f"{shown} of {len(people):,} shown. Choose someone to suspend or erase."
        self._count.setText(count if people else "Nobody is enrolled yet.")
        self._refresh_buttons()

    def _refresh_buttons(self) -> None:
        person = self._person
        self.suspend.setText("Res&ume" if person and person.standing == "suspended" else "S&uspend")
        for each in (self.suspend, self.erase):
            each.setEnabled(person is not None)

    def _toggle_suspension(self) -> None:
        presenter, person = self._presenter, self._person
        assert person is not None
        suspend = person.standing != "suspended"
        news = f"{person.name} is {'suspended' if suspend else 'no longer suspended'}."
        presenter.admin.guard(
            lambda: presenter.change(presenter.office.suspend(person.id, suspend), news)
        )

    def _ask_to_erase(self) -> None:
        presenter, person = self._presenter, self._person
        assert person is not None
        words = "Their name, pictures and measurements go for good. Their events stay, nameless."

        def erase() -> None:
            job = presenter.office.erase(person.id)
            presenter.change(job, f"{person.name} is erased.", doing="Erasing…")

        presenter.admin.guard(
            lambda: Question(self, f"Erase {person.name}?", words, "Erase", danger=True).then(erase)
        )


def _cells(person: Person) -> list[str]:
    given = person.consent_time and f"{person.consent_time.astimezone():%Y-%m-%d}: {person.consent}"
    consent = given or "Not recorded"
    mark = MARKS["good" if person.standing == "active" else "bad"]
    return [
        person.name,
        f"{mark}  {person.standing.capitalize()}",
        str(person.last_day or "No limit"),
        str(person.captures),
        consent if len(consent) < 50 else f"{consent[:48]}…",
    ]
