"""Copying a site's records to another database, in reads so short that its door never waits."""

from stereoface.errors import StereofaceError
from stereoface.site.database import Database
from stereoface.site.log import recount_days
from stereoface.site.schema import CARRIED

# These tables' rows never change. Each has a key that only rises, and a step of some megabytes.
_GROWING = {
    "captures": ("id", 500),
    "views": ("capture", 8),
    "refits": ("capture", 500),
    "textures": ("id", 8),
    "events": ("id", 4000),
}
_IDENTITY = "SELECT origin, (SELECT max(id) FROM events WHERE kind = 'restored') FROM state"


def copy_records(source: Database, target: Database, *, with_log: bool = True) -> None:
    """`target`, which has none, gets the records as they stand when the copy ends."""
    identity = source.rows(_IDENTITY)
    reached = {table: 0 for table in _GROWING if with_log or table != "events"}
    target.prepare_for_bulk()
    with target.transaction():
        target.rows("PRAGMA defer_foreign_keys = ON")
        for _ in range(2):  # the second pass takes what was added during the first
            _catch_up(source, target, reached)
        with source.snapshot():
            if source.rows(_IDENTITY) != identity:
                raise StereofaceError("site_busy", f"{source.place}: restored meanwhile; try again")
            _catch_up(source, target, reached)
            rest = {
                table: source.rows(f"SELECT {columns} FROM {table}")
                for table, columns in CARRIED.items()
                if table not in _GROWING
            }
            captures = set(source.rows("SELECT id FROM captures"))
            ((first_event,),) = source.rows("SELECT min(id) FROM events")
            (state,) = source.rows("SELECT origin, password FROM state")
            last_ids = source.last_ids()
        for table, rows in rest.items():
            _insert(target, table, rows)
        target.rows("UPDATE state SET origin = ?, password = ?", *state)
        _keep_only(target, captures)
        if with_log:
            target.rows("DELETE FROM events WHERE id < ?", first_event)
            recount_days(target)
        target.reserve_ids(last_ids)


def _catch_up(source: Database, target: Database, reached: dict[str, int]) -> None:
    for table in reached:
        key, step = _GROWING[table]
        first, last = source.rows(
            f"SELECT (SELECT min({key}) FROM {table} WHERE {key} > ?),"
            f" (SELECT max({key}) FROM {table})",
            reached[table],
        )[0]
        if first is None:
            continue
        query = f"SELECT {CARRIED[table]} FROM {table} WHERE {key} BETWEEN ? AND ?"
        for start in range(first, last + 1, step):
            _insert(target, table, source.rows(query, start, min(start + step - 1, last)))
        reached[table] = last


def _insert(target: Database, table: str, rows: list[tuple]) -> None:
    marks = ", ".join("?" for _ in CARRIED[table].split())
    target.each(f"INSERT OR REPLACE INTO {table} ({CARRIED[table]}) VALUES ({marks})", rows)


def _keep_only(target: Database, captures: set[tuple[int]]) -> None:
    """Others were erased during the copy, perhaps between one table's turn and the next's."""
    gone = set(target.rows("SELECT id FROM captures")) - captures
    target.each("DELETE FROM captures WHERE id = ?", gone)
    for table in ("views", "refits"):
        gone = set(target.rows(f"SELECT capture FROM {table}")) - captures
        target.each(f"DELETE FROM {table} WHERE capture = ?", gone)
    gone = set(target.rows("SELECT person FROM textures EXCEPT SELECT id FROM people"))
    target.each("DELETE FROM textures WHERE person = ?", gone)
