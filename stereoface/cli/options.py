"""Arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from stereoface.cli.output import progress_bars
from stereoface.workflows.options import Options


def _input_path(text: str) -> Path:
    """An unset variable in a script would otherwise stand for all of the current folder."""
    if not text:
        raise typer.BadParameter("a path is empty")
    return Path(text)


def input_paths(metavar: str, help: str = "Folders, CSV manifests, or one file of a pair.") -> Any:
    return typer.Argument(metavar=metavar, help=help, parser=_input_path)


Paths = Annotated[list[Path], input_paths("PATH...")]
SiteFolder = Annotated[Path, typer.Argument(metavar="SITE", help="The site's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines, a line per input.")]
RoleWords = Annotated[
    str | None,
    typer.Option("--roles", metavar="FIRST,SECOND", help="The two cameras' words in file names."),
]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A landmark model made by `stereoface train`."),
]
UsePoints = Annotated[
    bool, typer.Option("--points", help="Use the .asf or .pts beside each image, not a fit.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Inputs at a time [default: all cores]."),
]
Every = Annotated[
    int, typer.Option("--every", min=1, metavar="N", help="Of videos, take every Nth frame.")
]
Budgets = Annotated[bool, typer.Option("--budget", help="Show where each uncertainty comes from.")]
OverlayFolder = Annotated[
    Path | None, typer.Option("--overlay", metavar="DIR", help="Save pictures of the points here.")
]


@contextmanager
def batch_options(
    model: Path | None = None,
    points: bool = False,
    roles: str | None = None,
    every: int = 1,
    jobs: int | None = None,
) -> Iterator[Options]:
    """The pipeline's options, with progress bars for as long as the block lasts."""
    with progress_bars() as progress:
        yield Options(
            model=model, use_points=points, roles=roles, every=every, jobs=jobs, progress=progress
        )
