"""Making and opening a site's encrypted database."""

import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlcipher3

from stereoface.errors import StereofaceError
from stereoface.site.keys import locate_key, make_key_unless_present, read_key, write_site_id
from stereoface.site.schema import SCHEMA, SCHEMA_VERSION

DATABASE_NAME = "site.db"

_WAIT_FOR_WRITER_S = 30
_SYNC_EVERY_S = 0.1


class Database:
    """One connection, whose failures name `place`. `key` is a passphrase, or from `read_key`."""

    def __init__(self, path: Path, key: str, place: Path, key_name: str = "its key") -> None:
        self.place = place
        with site_errors(place):
            connection = sqlcipher3.connect(
                path.absolute(), _WAIT_FOR_WRITER_S, isolation_level=None
            )
            try:
                connection.execute("PRAGMA cipher_log_level = NONE")
                connection.execute("PRAGMA key = '{}'".format(key.replace("'", "''")))
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                    "PRAGMA temp_store = MEMORY; PRAGMA synchronous = EXTRA;"
                    "SELECT count(*) FROM sqlite_master;"
                )
            except sqlcipher3.DatabaseError as error:
                connection.close()
                if "not a database" not in str(error):
                    raise
                message = f"{path}: {key_name} does not open it, or the file is damaged"
                raise StereofaceError("wrong_key", message) from error
        self._connection = connection

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        with site_errors(self.place):
            return self._connection.execute(query, values).fetchall()

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with site_errors(self.place):
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One that begins inside another is part of it."""
        if self._connection.in_transaction:
            with site_errors(self.place):
                yield
            return
        with site_errors(self.place), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Its reads see one moment's state. Writers wait meanwhile, so keep it short."""
        with site_errors(self.place), self._connection:
            self._connection.execute("BEGIN")
            yield

    def create_tables(self) -> None:
        for statement in SCHEMA:
            self.rows(statement)

    def prepare_for_bulk(self) -> None:
        """The log's index has a page in use for each person: 40 MB for 10,000."""
        self.rows("PRAGMA cache_size = -64000")

    def last_ids(self) -> dict[str, int]:
        """By table, the highest that it has ever given out."""
        return dict(self.rows("SELECT name, seq FROM sqlite_sequence"))

    def reserve_ids(self, last_ids: Mapping[str, int]) -> None:
        for table, own in (dict.fromkeys(last_ids, 0) | self.last_ids()).items():
            self.rows("DELETE FROM sqlite_sequence WHERE name = ?", table)
            last = max(own, last_ids.get(table, 0))
            self.rows("INSERT INTO sqlite_sequence VALUES (?, ?)", table, last)

    def version(self) -> int:
        return self.rows("PRAGMA user_version")[0][0]

    def check_version(self) -> None:
        if not 1 <= (version := self.version()) <= SCHEMA_VERSION:
            self.close()
            found = f"a site of version {version}; this release reads up to {SCHEMA_VERSION}"
            raise StereofaceError("bad_site", f"{self.place}: {found}")


def create_database(folder: Path, key_file: Path | None, fill: Callable[[Database], None]) -> Path:
    """The site is there only once `fill` has succeeded. Returns the key's file."""
    path, site_id = folder / DATABASE_NAME, uuid.uuid4()
    with site_errors(folder):
        if path.exists():
            raise StereofaceError("site_exists", f"{folder}: is a site already")
        key_file = locate_key(folder, key_file, site_id)
        make_key_unless_present(key_file)
        key = read_key(key_file)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite would play a lost database's journal back into the new one.
        (folder / f"{DATABASE_NAME}-journal").unlink(missing_ok=True)
        with new_database(path, key, folder) as database:
            fill(database)
            write_site_id(folder, site_id)
    return key_file


@contextmanager
def new_database(path: Path, key: str, place: Path) -> Iterator[Database]:
    """Empty tables, in a file that becomes `path` once the block has filled them."""
    with private_draft(path) as draft, closing(Database(draft, key, place)) as database:
        database.rows("PRAGMA journal_mode = OFF")  # a draft that fails is thrown away
        with database.transaction():
            database.create_tables()
            yield database


def open_database(folder: Path, key_file: Path | None) -> Database:
    path = folder / DATABASE_NAME
    with site_errors(folder):
        if not path.is_file():
            raise StereofaceError("no_site", f"{folder}: not a site; `stereoface init` makes one")
        key_file = locate_key(folder, key_file)
    database = Database(path, read_key(key_file), folder, f"the key {key_file}")
    database.check_version()
    return database


@contextmanager
def private_draft(path: Path) -> Iterator[Path]:
    """A file that only its owner can read. It replaces `path` once it is whole and on disk."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(".part", ".", path.parent)
        draft = Path(name)
        try:
            with _syncing(handle):
                yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if os.name == "posix":
            _sync_folder(path.parent)
    except OSError as error:
        raise StereofaceError("cannot_write", f"{path}: {error.strerror}") from error


@contextmanager
def site_errors(folder: Path) -> Iterator[None]:
    """Turn the disk's and the database's failures into one line that names the site."""
    try:
        yield
    except OSError as error:
        raise StereofaceError("site_unavailable", f"{folder}: {error.strerror}") from error
    except sqlcipher3.OperationalError as error:
        raise StereofaceError("site_unavailable", f"{folder}: {error}") from error
    except sqlcipher3.DatabaseError as error:
        raise StereofaceError("bad_site", f"{folder}: the site is damaged ({error})") from error


@contextmanager
def _syncing(handle: int) -> Iterator[None]:
    """As it is written: gigabytes sent to the disk at once would hold up the door's log."""
    done = threading.Event()

    def sync() -> None:
        while not done.wait(_SYNC_EVERY_S):
            os.fsync(handle)
        os.fsync(handle)

    with os.fdopen(handle, "wb"), ThreadPoolExecutor(1, "sync") as thread:
        synced = thread.submit(sync)
        try:
            yield
        finally:
            done.set()
        synced.result()


def _sync_folder(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
