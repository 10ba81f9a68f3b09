"""The audit log: a chain of sealed events. It knows people by id alone, so it outlives erasure."""

import hashlib
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from stereoface.errors import StereofaceError
from stereoface.site.database import Database

DEFAULT_RETENTION_DAYS = 90

# Events read or dropped at a time, so that neither a slow reader nor pruning holds up the door.
_PAGE = 4000


@dataclass(frozen=True)
class Event:
    id: int
    time: datetime
    kind: str
    person_id: str | None
    details: dict[str, Any]
    seal: str

    @property
    def receipt(self) -> str:
        """Kept elsewhere, it shows later that the log up to here has not been rewritten."""
        return f"{self.id}:{self.seal}"


def now() -> datetime:
    return datetime.now(UTC)


def stamp(time: datetime) -> str:
    """Text that sorts as the times do."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds")


class Log:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    def append(self, kind: str, person_id: str | None = None, /, **details: Any) -> Event:
        """On disk when it returns. `details` must hold no name, picture or template."""
        with self._database.transaction():
            self._prune_page(trust_clock=False)
            return self._append(kind, person_id, details)

    def events(
        self,
        *,
        kinds: Collection[str] = (),
        person_id: str | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
        last: int | None = None,
    ) -> Iterator[Event]:
        """In the order in which they happened; with `last`, only so many of the newest."""
        asked = {
            "person = ?": person_id,
            "+time_utc >= ?": since and stamp(since),  # + keeps SQLite to the order of the ids
            "+time_utc < ?": before and stamp(before),
        }
        terms = [term for term, value in asked.items() if value is not None]
        values = [*(asked[term] for term in terms), *kinds]
        if kinds:  # a person's events are the fewer
            terms.append(f"{'+' if person_id else ''}kind IN ({', '.join('?' * len(kinds))})")
        matching, first, end = " AND ".join(terms) or "1", *self._span(since)
        if last is not None:
            query = f"SELECT id FROM events WHERE {matching} AND id >= ? ORDER BY id DESC"
            newest = self._rows(f"{query} LIMIT ?", *values, first, last)
            (first,), (end,) = (newest[-1], newest[0]) if newest else ((1,), (0,))
        return map(_event, self._pages(first, end, matching, *values))

    def prune(self, *, trust_clock: bool = False) -> int:
        """Drop what is past the retention period. Returns how many events that was."""
        count = 0
        while dropped := self._prune_page(trust_clock):
            count += dropped
        return count

    def tend(self) -> None:
        """A door with no visitors is in use too. It is cheap when there is nothing to do."""
        self._prune_page(trust_clock=False)

    def verify(self, receipt: str | None = None) -> Event:
        """Returns the newest event if the chain is whole, and passes through `receipt`."""
        while True:
            start = self._chain_start()
            try:
                return self._verify_from(*start, receipt)
            except StereofaceError:
                if self._chain_start() == start:  # or else it was pruned as we read
                    raise

    def _chain_start(self) -> tuple[int, str]:
        for pruning in self.events(kinds=["log_pruned"], last=1):
            return pruning.details.get("up_to", 0), pruning.details.get("seal", "")
        return 0, ""

    def _verify_from(self, id_: int, seal: str, receipt: str | None) -> Event:
        first_id, expected_id, newest = id_ + 1, self._last_id(), None
        witnessed = receipt in (None, f"{id_}:{seal}")
        for newest in self._pages(*self._span(), "1"):
            if newest[0] != id_ + 1 or newest[5] != _seal(seal, *newest[:5]):
                raise self._broken(f"event {id_ + 1} is missing or has been changed")
            id_, seal = newest[0], newest[5]
            witnessed = witnessed or receipt == f"{id_}:{seal}"
        if newest is None or id_ < expected_id:
            raise self._broken(f"the events after {id_} are missing")
        if not witnessed:
            raise self._broken(f"none of its events, {first_id} to {id_}, has that receipt")
        return _event(newest)

    def _prune_page(self, trust_clock: bool) -> int:
        """Only from the front, so that the rest is still a chain, whose beginning is logged."""
        today = now().astimezone(UTC).date().isoformat()
        if not self._rows("SELECT 1 FROM days WHERE day_utc = ?", today):
            self._rows("INSERT OR IGNORE INTO days VALUES (?, ?)", today, self._last_id() + 1)
        if not self._overdue(trust_clock, 1):
            return 0
        with self._database.transaction():
            overdue = self._overdue(trust_clock, _PAGE)
            for up_to, seal in overdue[-1:]:
                self._append("log_pruned", None, {"up_to": up_to, "seal": seal})
                self._rows("DELETE FROM events WHERE id <= ?", up_to)
        return len(overdue)

    def _overdue(self, trust_clock: bool, most: int) -> list[tuple[int, str]]:
        """The clock alone is not believed: however far it jumps, that is one more day of use."""
        ((days,),) = self._rows(
            "SELECT (SELECT json_extract(value, '$.retention_days') FROM settings"
            " WHERE name = 'door')"
        )
        days, today = days or DEFAULT_RETENTION_DAYS, now().astimezone(UTC).date()
        query = "SELECT first_event FROM days ORDER BY first_event DESC LIMIT 1 OFFSET ?"
        ((long_ago_id,),) = self._rows(query, days + 1) or [(0,)]
        cutoff, future = (str(today + timedelta(days=away)) for away in (-days, 2))
        overdue = []
        query = "SELECT id, time_utc, seal FROM events ORDER BY id LIMIT ?"
        for id_, time_utc, seal in self._rows(query, most):
            by_clock, by_use = time_utc < cutoff, id_ < long_ago_id
            # An event that was misdated to the future must not keep all after it for ever.
            if not ((by_clock and (by_use or trust_clock)) or (by_use and time_utc >= future)):
                break
            overdue.append((id_, seal))
        return overdue

    def _append(self, kind: str, person_id: str | None, details: dict[str, Any]) -> Event:
        ((before,),) = self._rows("SELECT seal FROM events ORDER BY id DESC LIMIT 1") or [("",)]
        # NumPy's numbers become plain ones, and those that JSON lacks become null.
        text = json.dumps(details, default=lambda value: value.tolist())
        text = json.dumps(json.loads(text, parse_constant=lambda name: None))
        row = self._last_id() + 1, stamp(now()), kind, person_id, text
        sealed = (*row, _seal(before, *row))
        self._rows("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", *sealed)
        return _event(sealed)

    def _last_id(self) -> int:
        return self._database.last_ids().get("events", 0)

    def _span(self, since: datetime | None = None) -> tuple[int, int]:
        """The first and the last id worth looking at."""
        events = "events INDEXED BY events_by_time WHERE time_utc >= ?" if since else "events"
        query = f"SELECT (SELECT min(id) FROM {events}), (SELECT max(id) FROM events)"
        ((first, end),) = self._rows(query, *([stamp(since)] if since else []))
        return (1, 0) if first is None else (first, end)

    def _pages(self, first: int, end: int, matching: str, *values: object) -> Iterator[Any]:
        query = f"SELECT * FROM events WHERE {matching} AND id BETWEEN ? AND ? ORDER BY id"
        for start in range(first, end + 1, _PAGE):
            yield from self._rows(query, *values, start, min(start + _PAGE - 1, end))

    def _broken(self, cause: str) -> StereofaceError:
        message = f"{self._database.place}: the log does not verify: {cause}"
        return StereofaceError("log_broken", message)


def recount_days(database: Database) -> None:
    """For a log that has come from elsewhere: its days of use are those that have events."""
    database.rows("DELETE FROM days")
    database.rows("INSERT INTO days SELECT substr(time_utc, 1, 10), min(id) FROM events GROUP BY 1")


def _seal(*fields: object) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def _event(row: Any) -> Event:
    id_, time_utc, kind, person_id, details, seal = row
    return Event(id_, datetime.fromisoformat(time_utc), kind, person_id, json.loads(details), seal)
