"""What leaves a site's records: the log as a table, and all that is held about one person."""

import csv
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

from stereoface.site.database import private_draft
from stereoface.site.log import Event, stamp
from stereoface.site.people import Person
from stereoface.site.store import Site
from stereoface.workflows.options import PathLike
from stereoface.workflows.sites import new_file_outside

LOG_COLUMNS = ("event", "time", "kind", "person", "name", "details", "seal")

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def person_fields(person: Person) -> dict[str, Any]:
    return {
        **asdict(person),
        "last_day": person.last_day and person.last_day.isoformat(),
        "consent_time": person.consent_time and stamp(person.consent_time),
    }


def with_names(site: Site, events: Iterable[Event]) -> Iterator[tuple[Event, str | None]]:
    """With each person's present name; the erased have none."""

    @cache
    def name(person_id: str | None) -> str | None:
        person = site.people.get(person_id) if person_id else None
        return person.name if person else None

    return ((event, name(event.person_id)) for event in events)


def log_rows(site: Site, events: Iterable[Event]) -> Iterator[dict[str, Any]]:
    for each, name in with_names(site, events):
        cells = each.id, stamp(each.time), each.kind, each.person_id, name, each.details, each.seal
        yield dict(zip(LOG_COLUMNS, cells, strict=True))


def export_log(site: Site, events: Iterable[Event], file: PathLike) -> int:
    """Write a new CSV file. Returns how many events it holds."""
    count = 0
    with (
        private_draft(new_file_outside(site, file)) as draft,
        draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as text,
    ):
        table = csv.writer(text)
        table.writerow(LOG_COLUMNS)
        for row in log_rows(site, events):
            row["name"] = spreadsheet_text(row["name"] or "")
            row["details"] = _as_json(row["details"]).replace(";", r"\u003b")
            table.writerow(row.values())
            count += 1
        site.log.append("log_exported", events=count)
    return count


def export_person(site: Site, person: Person, file: PathLike) -> None:
    """Write a new ZIP file: their record, their events, and each capture's pictures and points."""
    with (
        private_draft(new_file_outside(site, file)) as draft,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        captures = []
        for number, capture_id in enumerate(
            site.capture_ids(name=person.name).get(person.name, []), 1
        ):
            if capture := site.capture(capture_id):
                pictures = [f"{number}_{view}.png" for view in ("first", "second")]
                for picture, crop in zip(pictures, capture.crops, strict=True):
                    archive.writestr(picture, crop.png)
                corners_px = [[crop.left_px, crop.top_px] for crop in capture.crops]
                points = {"mask_mm": capture.mask_mm, "points_px": capture.points_px}
                measured = {name: array.tolist() for name, array in points.items()}
                captures.append({"pictures": pictures, "corners_px": corners_px, **measured})
        events = list(log_rows(site, site.log.events(person_id=person.id)))
        record = {"version": 1, **person_fields(person), "captures": captures, "events": events}
        archive.writestr("person.json", json.dumps(record, indent=1))
        site.log.append("exported", person.id)


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. Many also part cells at `;`."""
    return re.sub(r'(^|;)(?=[\s"]*[=+\-@])', r"\1'", text)
