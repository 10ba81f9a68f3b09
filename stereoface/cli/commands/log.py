"""`log`."""

import json
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from stereoface.cli import asking, output
from stereoface.cli.options import AsJson, SiteFolder
from stereoface.errors import StereofaceError

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def log(
    site: SiteFolder,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="A name or an id.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Such as grant; may repeat.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="YYYY-MM-DD [HH:MM], in local time.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="A day given alone is included.")
    ] = None,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, help="Only the newest.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Export to a new file.")] = None,
    verify: Annotated[bool, typer.Option("--verify", help="Check the whole chain.")] = False,
    receipt: Annotated[
        str | None, typer.Option(metavar="ID:SEAL", help="Verify against an earlier receipt.")
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop all that this clock says is past retention.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Prune without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show, export or verify a site's audit log."""
    from stereoface.site.store import Site
    from stereoface.workflows.records import export_log, log_rows

    start, end = _moment(since, 0), _moment(until, 1)
    with Site(site) as opened:
        if verify or receipt:
            newest = opened.log.verify(receipt and receipt.strip())
            if as_json:
                output.say_json({"verified": True, "receipt": newest.receipt})
            else:
                output.say(f"The log is whole. Keep this receipt elsewhere: {newest.receipt}")
            return
        if prune:
            if not asking.agrees(f"Is today {date.today()}? Old events go for good.", yes):
                raise StereofaceError("not_confirmed", "the log was left as it was")
            count = opened.log.prune(trust_clock=True)
            output.say_json({"pruned": count}) if as_json else output.say(f"Dropped {count} events")
            return
        with suppress(StereofaceError):  # the log can be read on a full disk
            opened.log.prune()
        if person is not None and not re.fullmatch("[0-9a-f]{32}", person):
            person = opened.people.named(person).id
        kinds = [word.strip().lower() for words in kind or [] for word in words.split(",")]
        events = opened.log.events(
            kinds=kinds, person_id=person, since=start, before=end, last=last
        )
        if csv:
            output.note(f"Wrote {export_log(opened, events, csv)} events to {csv}")
            return
        row = None
        for row in log_rows(opened, events):
            output.say_json(row) if as_json else output.say(_line(row))
        if row is None:
            output.note("No event matches.")


def _line(row: dict[str, Any]) -> str:
    time = datetime.fromisoformat(row["time"]).astimezone()
    who = row["name"] or (row["person"] and f"(erased {row['person']})")
    facts = (f"{name}={_as_json(value)}" for name, value in row["details"].items())
    cells = f"{row['event']:>6}", f"{time:%Y-%m-%d %H:%M:%S}", row["kind"], who, *facts
    return "  ".join(cell for cell in cells if cell)


def _moment(text: str | None, days_on_if_whole_day: int) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        with suppress(ValueError):
            date.fromisoformat(text.strip())
            moment += timedelta(days=days_on_if_whole_day)
        return moment.astimezone()
    except (ValueError, OverflowError):
        raise StereofaceError(
            "bad_option", f"{text}: give YYYY-MM-DD, perhaps with HH:MM"
        ) from None


def register(app: typer.Typer) -> None:
    app.command()(log)
