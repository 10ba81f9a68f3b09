"""Who is enrolled, and whether they may come in. Each change is logged in its own transaction."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from stereoface.errors import StereofaceError
from stereoface.site import log
from stereoface.site.database import Database
from stereoface.site.names import clean_name, clean_note

Standing = Literal["active", "suspended", "expired"]  # only the first may be admitted

MAX_CARD = 2**32 - 1

_PEOPLE = (
    "SELECT id, name, suspended, last_day, last_day_set, card, consent, consent_utc,"
    " (SELECT count(*) FROM captures WHERE person = people.id) FROM people"
)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    standing: Standing  # when this record was read
    last_day: date | None  # on which they are admitted, in local time
    card: int | None
    consent: str | None  # how it was given
    consent_time: datetime | None
    captures: int


class People:
    def __init__(self, database: Database, events: log.Log) -> None:
        self._database, self._rows, self._log = database, database.rows, events

    def all(self) -> list[Person]:
        """By name."""
        return [_person(row) for row in self._rows(f"{_PEOPLE} ORDER BY name")]

    def get(self, person_id: str) -> Person | None:
        return next(map(_person, self._rows(f"{_PEOPLE} WHERE id = ?", person_id)), None)

    def named(self, name: str) -> Person:
        """By name, or else by id."""
        name = clean_name(name)
        for row in self._rows(f"{_PEOPLE} WHERE name = ?1 OR id = ?1 ORDER BY name != ?1", name):
            return _person(row)
        raise StereofaceError("unknown_person", f"{name} is not enrolled")

    def rename(self, person_id: str, name: str) -> None:
        self._change(person_id, "renamed", {"name": clean_name(name)})

    def suspend(self, person_id: str, suspended: bool = True) -> None:
        self._change(person_id, "suspended" if suspended else "resumed", {"suspended": suspended})

    def set_last_day(self, person_id: str, last_day: date | None) -> None:
        day = last_day and f"{last_day:%F}".zfill(10)
        columns = {"last_day": day, "last_day_set": day and _today().isoformat()}
        self._change(person_id, "expiry_changed", columns, last_day=day)

    def set_card(self, person_id: str, card: int | None) -> None:
        if card is not None and not 0 < card <= MAX_CARD:
            raise StereofaceError("bad_option", f"a card number lies between 1 and {MAX_CARD}")
        self._change(person_id, "card_changed", {"card": card})

    def record_consent(self, person_id: str, how: str) -> None:
        """To withdraw it, erase the person."""
        columns = {"consent": clean_note(how), "consent_utc": log.stamp(log.now())}
        self._change(person_id, "consent_recorded", columns)

    def erase(self, *person_ids: str) -> None:
        """Their captures go too, and all that was worked out from them."""
        with self._database.transaction():
            for person_id in dict.fromkeys(person_ids):
                self._require(person_id)
                self._rows("DELETE FROM people WHERE id = ?", person_id)
                self._log.append("erased", person_id)
            self.remove_traces()

    def remove_traces(self) -> None:
        """Write the table anew, within a transaction: its pages may hold copies of deleted rows."""
        query = "SELECT sql FROM sqlite_master WHERE tbl_name = 'people' AND type = ?"
        (table,), triggers = self._rows(query, "table"), self._rows(query, "trigger")
        self._rows("CREATE TEMP TABLE remaining AS SELECT * FROM people")
        self._rows("DROP TABLE people")
        self._rows(*table)
        self._rows("INSERT INTO people SELECT * FROM remaining")
        self._rows("DROP TABLE remaining")
        for trigger in triggers:
            self._rows(*trigger)
        for draft in self._database.place.glob(".*.part"):  # of a restore that was killed
            draft.unlink(missing_ok=True)

    def _change(self, person_id: str, event: str, columns: dict[str, Any], **logged: Any) -> None:
        with self._database.transaction():
            self._require(person_id)
            for column in columns.keys() & {"name", "card"}:
                query = f"SELECT name FROM people WHERE {column} = ? AND id != ?"
                for (holder,) in self._rows(query, columns[column], person_id):
                    raise StereofaceError(f"{column}_taken", f"{holder} has that {column} already")
            assignments = ", ".join(f"{column} = ?" for column in columns)
            query = f"UPDATE people SET {assignments} WHERE id = ?"
            self._rows(query, *columns.values(), person_id)
            self._log.append(event, person_id, **logged)

    def _require(self, person_id: str) -> None:
        if self.get(person_id) is None:
            raise StereofaceError("unknown_person", f"nobody enrolled has the id {person_id}")


def _today() -> date:
    return log.now().astimezone().date()


def _person(row: Any) -> Person:
    id_, name, suspended, last_day, last_day_set, card, consent, consent_utc, captures = row
    last_day = last_day and date.fromisoformat(last_day)
    standing: Standing = "suspended" if suspended else "active"
    # A clock that has fallen back, as after a flat battery, must not revive an expired pass.
    if last_day and not suspended:
        earliest = date.fromisoformat(last_day_set) - timedelta(days=1)
        standing = "active" if earliest <= _today() <= last_day else "expired"
    consent_time = consent_utc and datetime.fromisoformat(consent_utc)
    return Person(id_, name, standing, last_day, card, consent, consent_time, captures)
