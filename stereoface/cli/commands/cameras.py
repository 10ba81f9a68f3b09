"""`cameras`, and the options of every command that takes `--camera`."""

from pathlib import Path
from typing import Annotated

import typer

from stereoface.cli import output
from stereoface.cli.options import AsJson, input_paths
from stereoface.errors import StereofaceError

CAMERA_HELP = (
    "BACKEND[:SERIAL,SERIAL] or a PROFILE.toml. Backends: simulated, replay:PATH, pylon, "
    "pylon-emulator, aravis, gentl, dc1394, uvc."
)
Camera = Annotated[str | None, typer.Option("--camera", metavar="CAMERAS", help=CAMERA_HELP)]
PairCount = Annotated[
    int | None, typer.Option("--pairs", min=1, metavar="N", help="How many pairs to take.")
]
Interval = Annotated[
    float | None,
    typer.Option("--interval", min=0, metavar="SECONDS", help="The time between them."),
]
PathsUnlessCamera = Annotated[list[Path] | None, input_paths("[PATH...]")]


def check_inputs(
    paths: list[Path] | None, camera: str | None, pairs: int | None, interval: float | None
) -> None:
    if bool(paths) == bool(camera):
        raise StereofaceError("bad_option", "give either a PATH or --camera")
    if paths and (pairs, interval) != (None, None):
        raise StereofaceError("bad_option", "--pairs and --interval go with --camera")


def cameras(
    backends: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BACKEND...]", help="Where to look [default: every real one]."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the connected cameras, with their serial numbers."""
    from stereoface.workflows.cameras import list_cameras

    found = list_cameras(backends) if backends else list_cameras()
    errors = [item for item in found if isinstance(item, StereofaceError)]
    for item in found:
        if isinstance(item, StereofaceError):
            output.note(f"{'error' if backends else 'not searched'}: {item.message}")
            if as_json and backends:
                output.say_json({"error": item.message, "code": item.code})
        elif as_json:
            output.say_json(vars(item))
        else:
            output.say(f"{item.backend:<15} {item.serial:<18} {item.model}")
    if len(found) == len(errors):
        output.note("No camera was found. `stereoface doctor` checks the usual causes.")
    if backends and errors:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(cameras)
