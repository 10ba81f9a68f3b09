"""`enroll` and `identify`."""

from functools import partial
from typing import Annotated, Any

import typer

from stereoface.cli import conformal, output, results
from stereoface.cli import options as shared
from stereoface.cli.commands import cameras


def enroll(
    site: shared.SiteFolder,
    paths: cameras.PathsUnlessCamera = None,
    name: Annotated[
        str | None, typer.Option(help="Whose pairs these are [default: each one's folder].")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Their face has changed: erase their old captures.")
    ] = False,
    distinct_from: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Someone enrolled whom they only resemble; may repeat."),
    ] = None,
    points: shared.UsePoints = False,
    model: shared.ModelFile = None,
    every: shared.Every = 1,
    camera: cameras.Camera = None,
    pairs: cameras.PairCount = None,
    interval: cameras.Interval = None,
    roles: shared.RoleWords = None,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """Add people, or more captures of them, to a site."""
    cameras.check_inputs(paths, camera, pairs, interval)
    with shared.batch_options(model, points, roles, every, jobs) as options:
        from stereoface.workflows.enrolling import Overrides, enroll_each

        overrides = Overrides(replace, distinct_from or ())
        if camera:
            from stereoface.workflows.live import enroll_live

            done = enroll_live(
                site,
                camera,
                options,
                name=name,
                overrides=overrides,
                pairs=pairs,
                interval_s=interval,
            )
        else:
            done = enroll_each(site, paths or [], options, name, overrides)
        output.report(done, as_json, results.enrolment_fields, results.enrolment_lines)


def identify(
    site: shared.SiteFolder,
    paths: cameras.PathsUnlessCamera = None,
    classifier: conformal.Classifier = conformal.ClassifierName.shape,
    confidence: conformal.Confidence = 0.95,
    weights: conformal.WeightsFolder = None,
    budget: shared.Budgets = False,
    model: shared.ModelFile = None,
    points: shared.UsePoints = False,
    roles: shared.RoleWords = None,
    every: shared.Every = 1,
    camera: cameras.Camera = None,
    pairs: cameras.PairCount = None,
    interval: cameras.Interval = None,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """List who each pair may be, and give the door's decision. It operates no lock."""
    cameras.check_inputs(paths, camera, pairs, interval)
    with shared.batch_options(model, points, roles, every, jobs) as options:
        from stereoface.access import deciding

        asked: dict[str, Any] = {
            "classifier": str(classifier),
            "confidence": confidence,
            "weights": weights,
        }
        if camera:
            asked |= {"pairs": pairs, "interval_s": interval}
            found = deciding.decide_live(site, camera, options, **asked)
        else:
            found = deciding.decide(site, paths or [], options, **asked)
        lines = partial(results.verdict_lines, budgets=budget)
        output.report(found, as_json, results.verdict_fields, lines)


def register(app: typer.Typer) -> None:
    app.command()(enroll)
    app.command()(identify)
