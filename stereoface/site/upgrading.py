"""Bringing a site of an earlier version up to date, in place and in one transaction."""

from stereoface.errors import StereofaceError
from stereoface.site.database import Database
from stereoface.site.log import recount_days
from stereoface.site.schema import CARRIED, SCHEMA_VERSION

_ROWS_AT_A_TIME = 64  # the pages that they leave are used again, so the file hardly grows


def upgrade(database: Database) -> None:
    if database.version() == SCHEMA_VERSION:
        return
    try:
        database.rows("PRAGMA foreign_keys = OFF")  # or moving a capture would delete its views
        with database.transaction():
            if database.version() != SCHEMA_VERSION:  # another process may have got in first
                _rebuild(database)
        database.rows("PRAGMA foreign_keys = ON")
    except StereofaceError as error:
        needs = "upgrading it needs write access, and free space of its own size"
        message = f"{error}. The site is from an earlier release: {needs}"
        raise StereofaceError(error.code, message) from error


def _rebuild(database: Database) -> None:
    rows = database.rows
    last_ids = database.last_ids()
    old = rows("SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
    tables = [name for kind, name in old if kind == "table"]
    for kind, name in old:
        if kind != "table":
            rows(f"DROP {kind} {name}")
    for table in tables:
        rows(f"ALTER TABLE {table} RENAME TO old_{table}")
    database.create_tables()
    database.prepare_for_bulk()
    for table, columns in CARRIED.items():
        first = f"FROM old_{table} ORDER BY rowid LIMIT {_ROWS_AT_A_TIME}"
        while rows(f"SELECT 1 {first}"):
            rows(f"INSERT INTO {table} ({columns}) SELECT {columns} {first}")
            rows(f"DELETE FROM old_{table} WHERE rowid IN (SELECT rowid {first})")
    rows("UPDATE state SET (origin, password) = (SELECT origin, password FROM old_state)")
    for table in tables:
        rows(f"DROP TABLE old_{table}")
    database.reserve_ids(last_ids)
    recount_days(database)
