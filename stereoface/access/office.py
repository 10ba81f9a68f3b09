"""An operator's work on a site's records, on a thread of its own so that the door never waits.

Whatever changes the site or takes records out of it needs the administrator's password.
"""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from stereoface.capture.profiles import Profile
from stereoface.errors import StereofaceError
from stereoface.geometry.rig import Rig
from stereoface.site.log import Event
from stereoface.site.names import clean_name
from stereoface.site.password import check_password, has_password, set_password
from stereoface.site.people import Person
from stereoface.site.settings import DoorSettings, door_settings
from stereoface.site.store import Revision, Site
from stereoface.workflows.commissioning import equip
from stereoface.workflows.door_settings import change_settings, site_camera
from stereoface.workflows.guided_enrolment import GuidedEnrolment
from stereoface.workflows.options import DEFAULTS, Options
from stereoface.workflows.records import export_log, with_names
from stereoface.workflows.sites import open_site

Result = TypeVar("Result")
Entry = tuple[Event, str | None]  # with the person's present name; the erased have none

IDLE_S = 120.0


@dataclass(frozen=True, eq=False)
class Overview:
    people: list[Person]
    settings: DoorSettings
    cameras: Profile | None
    rig: Rig


@dataclass(frozen=True)
class LogFilter:
    kinds: tuple[str, ...] = ()
    name: str = ""  # whole, or a part that only one person's has
    since: datetime | None = None


def matching(people: list[Person], typed: str) -> list[Person]:
    """Those whose name holds what was typed, in any letter case."""
    part = clean_name(typed).casefold() if typed.strip() else ""
    return [person for person in people if part in person.name.casefold()]


class Office:
    """Any thread may ask it for work. It starts locked, and locks again when left idle."""

    def __init__(self, folder: Path, options: Options = DEFAULTS) -> None:
        self.folder, self.options = folder, options
        self._unlocked_until_s = -math.inf
        self._overview: tuple[tuple[Revision, object], Overview] | None = None
        self._thread = ThreadPoolExecutor(1, "office")
        try:
            self._site = self._thread.submit(open_site, folder, options).result()
            self.has_password = self.do(has_password).result()
        except BaseException:
            self._thread.shutdown()
            raise

    def close(self) -> None:
        """Work that was asked for is finished first."""
        self.lock()
        self.do(Site.close)
        self._thread.shutdown()

    def do(self, work: Callable[[Site], Result]) -> Future[Result]:
        return self._thread.submit(work, self._site)

    @property
    def is_locked(self) -> bool:
        return time.monotonic() > self._unlocked_until_s

    def lock(self) -> None:
        self._unlocked_until_s = -math.inf

    def stay_unlocked(self) -> None:
        """Someone is at the keyboard."""
        if not self.is_locked:
            self._unlocked_until_s = time.monotonic() + IDLE_S

    def require_unlocked(self) -> None:
        if self.is_locked:
            raise StereofaceError("locked", "this needs the administrator's password")

    def unlock(self, password: str) -> Future[None]:
        def work(site: Site) -> None:
            check_password(site, password)
            self._unlocked_until_s = time.monotonic() + IDLE_S

        return self.do(work)

    def set_password(self, password: str, current: str | None = None) -> Future[None]:
        def work(site: Site) -> None:
            set_password(site, password, current=current)
            self.has_password, self._unlocked_until_s = True, time.monotonic() + IDLE_S

        return self.do(work)

    def overview(self) -> Future[Overview]:
        """The very same object for as long as nothing has changed."""

        def work(site: Site) -> Overview:
            state = site.revision(), datetime.now().date()  # passes expire with the day
            if self._overview is None or self._overview[0] != state:
                now = site.people.all(), door_settings(site), site_camera(site), site.rig()
                self._overview = state, Overview(*now)
            return self._overview[1]

        return self.do(work)

    def entries(self, wanted: LogFilter, last: int) -> Future[list[Entry]]:
        """The newest first."""

        def work(site: Site) -> list[Entry]:
            events = site.log.events(**_criteria(site, wanted), last=last)
            return list(with_names(site, events))[::-1]

        return self.do(work)

    def export_log(self, wanted: LogFilter, file: Path) -> Future[int]:
        return self._administer(
            lambda site: export_log(site, site.log.events(**_criteria(site, wanted)), file)
        )

    def enrol(self, enrolment: GuidedEnrolment) -> Future[Person]:
        return self._administer(lambda site: enrolment.store(site, self.options))

    def suspend(self, person_id: str, suspended: bool) -> Future[None]:
        return self._administer(lambda site: site.people.suspend(person_id, suspended))

    def erase(self, person_id: str) -> Future[None]:
        return self._administer(lambda site: site.people.erase(person_id))

    def change_settings(self, changes: Mapping[str, Any]) -> Future[DoorSettings]:
        return self._administer(lambda site: change_settings(site, changes))

    def equip(self, rig: Rig, cameras: Profile | None) -> Future[None]:
        return self._administer(lambda site: equip(site, rig, cameras))

    def _administer(self, work: Callable[[Site], Result]) -> Future[Result]:
        try:
            self.require_unlocked()
        except StereofaceError as error:
            return refused(error)
        return self.do(work)


def refused(error: StereofaceError) -> Future:
    job: Future = Future()
    job.set_exception(error)
    return job


def _criteria(site: Site, wanted: LogFilter) -> dict[str, Any]:
    person_id = None
    if wanted.name.strip():
        found = matching(site.people.all(), wanted.name)
        found = [person for person in found if person.name == clean_name(wanted.name)] or found
        if len(found) != 1:
            cause = f"{len(found)} names hold that; type more" if found else "no name holds that"
            raise StereofaceError("unknown_person", cause)
        person_id = found[0].id
    return {"kinds": wanted.kinds, "person_id": person_id, "since": wanted.since}
