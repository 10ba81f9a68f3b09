"""`landmarks` and `measure`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from stereoface.cli import options as shared
from stereoface.cli import output, results

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are in the way.")]


def landmarks(
    images: Annotated[list[Path], shared.input_paths("IMAGE...", "Images or folders.")],
    asf: Annotated[bool, typer.Option("--asf", help="Write an .asf beside each image.")] = False,
    overwrite: Overwrite = False,
    overlay: shared.OverlayFolder = None,
    model: shared.ModelFile = None,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """Find the 58 landmarks in each image."""
    from stereoface.workflows.landmarking import find_landmarks

    with shared.batch_options(model, jobs=jobs) as options:
        found = find_landmarks(images, options, overlay=overlay, asf=asf, overwrite=overwrite)
        output.report(found, as_json, results.landmarks_fields, results.landmarks_lines, "image")


def measure(
    paths: shared.Paths,
    rig: Annotated[
        Path | None,
        typer.Option("--rig", metavar="RIG", help="The rig file, unless a manifest names it."),
    ] = None,
    overlay: shared.OverlayFolder = None,
    ply: Annotated[Path | None, typer.Option(metavar="DIR", help="Save masks as PLY here.")] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save masks and distances as CSV here.")
    ] = None,
    overwrite: Overwrite = False,
    model: shared.ModelFile = None,
    budget: shared.Budgets = False,
    points: shared.UsePoints = False,
    roles: shared.RoleWords = None,
    every: shared.Every = 1,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """Measure a 3D mask and the standard distances from each pair, with their uncertainties."""
    from stereoface.workflows import measuring

    with shared.batch_options(model, points, roles, every, jobs) as options:
        found = measuring.measure(
            paths, rig, options, overlay=overlay, ply=ply, csv=csv, overwrite=overwrite
        )
        lines = partial(results.measurement_lines, budgets=budget)
        output.report(found, as_json, results.measurement_fields, lines)


def register(app: typer.Typer) -> None:
    app.command()(landmarks)
    app.command()(measure)
