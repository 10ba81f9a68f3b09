"""A whole site in one file under a passphrase, and back."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.site.copying import copy_records
from stereoface.site.database import DATABASE_NAME, Database, create_database, new_database
from stereoface.site.keys import locate_key
from stereoface.site.log import Log
from stereoface.site.names import clean_secret
from stereoface.site.ownership import own_site
from stereoface.site.people import People, Person
from stereoface.site.store import Site

SHORTEST_PASSPHRASE = 12


@dataclass(frozen=True)
class Replacement:
    """What restoring over a site would change, by name."""

    brought_back: tuple[str, ...]  # in the backup alone, such as people erased since
    readmitted: tuple[str, ...]  # suspended or expired now, but not in the backup
    lost: tuple[str, ...]  # in the site alone
    keeps_log: bool  # the site's log goes on from the backup's; otherwise it is replaced


def write_backup(site: Site, path: Path, passphrase: str) -> None:
    passphrase = clean_secret(passphrase, "passphrase", SHORTEST_PASSPHRASE)
    event = site.log.append("backed_up")  # nothing leaves the site that was not logged first
    try:
        with new_database(path, passphrase, path) as backup:
            copy_records(site.database, backup)
    except BaseException:
        with suppress(StereofaceError):
            site.log.append("backup_failed", event=event.id)
        raise


def restore_backup(
    path: Path,
    folder: Path,
    passphrase: str,
    key_file: Path | None,
    agree: Callable[[Replacement], bool],
) -> Path:
    """A site that is there already is replaced only if `agree` says so. Returns the key's file."""
    with closing(_open_backup(path, passphrase)) as backup:
        if not (folder / DATABASE_NAME).exists():
            return create_database(folder, key_file, lambda new: _fill(new, backup, False, []))
        with _open_replaced(folder, key_file) as site, own_site(folder):
            revision = site.revision()
            theirs = People(backup, Log(backup)).all()
            replacement = _compare(site, theirs, _continues(site.database, backup))
            if not agree(replacement):
                raise StereofaceError("not_confirmed", f"{folder}: left as it was")
            back = {*replacement.brought_back, *replacement.readmitted}
            ids = [person.id for person in theirs if person.name in back]
            with site.transaction():  # in place, so that whoever has the site open sees it
                if site.revision() != revision:
                    raise StereofaceError("site_busy", f"{folder}: changed meanwhile; try again")
                _empty(site, replacement.keeps_log)
                _fill(site.database, backup, replacement.keeps_log, ids)
            return locate_key(folder, key_file)


def _open_backup(path: Path, passphrase: str) -> Database:
    if not path.is_file():
        raise StereofaceError("bad_backup", f"{path}: no such file")
    try:
        passphrase = clean_secret(passphrase, "passphrase", 1)
        backup = Database(path, passphrase, path, "the passphrase")
        backup.check_version()
        if backup.rows("PRAGMA cipher_integrity_check"):
            backup.close()
            raise StereofaceError("bad_backup", f"{path}: the backup is damaged")
    except StereofaceError as error:
        raise StereofaceError("bad_backup", error.message) from error
    return backup


def _open_replaced(folder: Path, key_file: Path | None) -> Site:
    try:
        return Site(folder, key_file)
    except StereofaceError as error:
        message = f"{error}. A site that cannot be read is not replaced: restore to a new folder"
        raise StereofaceError(error.code, message) from error


def _continues(site: Database, backup: Database) -> bool:
    query = "SELECT origin, (SELECT coalesce(max(id), 0) FROM events) FROM state"
    (ours, our_last), (theirs, their_last) = site.rows(query)[0], backup.rows(query)[0]
    return ours == theirs and our_last >= their_last


def _compare(site: Site, theirs: list[Person], keeps_log: bool) -> Replacement:
    ours = {person.id: person for person in site.people.all()}
    barred = {person.id for person in ours.values() if person.standing != "active"}
    kept = {person.id for person in theirs}
    return Replacement(
        tuple(p.name for p in theirs if p.id not in ours),
        tuple(p.name for p in theirs if p.id in barred and p.standing == "active"),
        tuple(p.name for p in ours.values() if p.id not in kept),
        keeps_log,
    )


def _empty(site: Site, keeps_log: bool) -> None:
    rows = site.database.rows
    for table in ("people", "settings", "rigs"):
        rows(f"DELETE FROM {table}")
    site.people.remove_traces()
    if not keeps_log:
        rows("DELETE FROM events")
        rows("DELETE FROM sqlite_sequence WHERE name = 'events'")


def _fill(site: Database, backup: Database, keeps_log: bool, brought_back: list[str]) -> None:
    copy_records(backup, site, with_log=not keeps_log)
    Log(site).append("restored", brought_back=brought_back)
