"""`evaluate conformal`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stereoface.cli import options as shared
from stereoface.cli import output
from stereoface.cli.conformal import WeightsFolder
from stereoface.cli.evaluations import add_evaluations, evaluate_app

if TYPE_CHECKING:
    from stereoface.evaluation.conformal import ClassifierResult, Criteria
    from stereoface.imaging.pairs import Failure

Row = tuple["ClassifierResult", "Criteria"]


def conformal(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A folder per person, or train/ and test/.")
    ],
    gallery: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Enrol each person's first N files.")
    ] = None,
    classifier: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="poem, sift, combined or embedding; may be repeated [default: the first three].",
        ),
    ] = None,
    ncm: Annotated[
        list[int] | None,
        typer.Option(min=1, max=5, help="A nonconformity measure; may be repeated [default: all]."),
    ] = None,
    strangers: Annotated[
        int, typer.Option(min=0, metavar="N", help="Leave the last N people out of the gallery.")
    ] = 0,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report here.")
    ] = None,
    weights: WeightsFolder = None,
    jobs: shared.Jobs = None,
    as_json: shared.AsJson = False,
) -> None:
    """The experiment of Eliades et al. on face crops: accuracy, set sizes and coverage."""
    from stereoface.evaluation.conformal import PAPER_CLASSIFIERS, evaluate_conformal
    from stereoface.files import require_writable
    from stereoface.recognition.conformal import MEASURES

    if report:
        require_writable(report)
    with shared.batch_options(jobs=jobs) as options:
        experiment = evaluate_conformal(
            folder,
            gallery,
            options,
            classifiers=classifier or PAPER_CLASSIFIERS,
            measures=sorted(set(ncm or MEASURES)),
            strangers=strangers,
            weights=weights,
        )
    if caveat := experiment.results[0].caveat:
        output.note(caveat)
    rows: list[Row | Failure] = [(r, c) for r in experiment.results for c in r.criteria]
    rows += experiment.corpus.failures
    try:
        output.report(rows, as_json, _fields, _lines, "image")
    finally:
        if report:
            from stereoface.evaluation.conformal_report import write_conformal_report

            write_conformal_report(report, experiment)
            output.note(f"The report is {report}")


def _fields(row: Row) -> dict[str, Any]:
    result, criteria = row
    fields = {
        "classifier": result.name,
        "ncm": criteria.measure,
        "accuracy": criteria.accuracy,
        "confidence": criteria.confidence,
        "credibility": criteria.credibility,
        "S": criteria.s,
        "OF": criteria.of,
        "N": criteria.n,
        "OE": criteria.oe,
        "coverage": criteria.coverage,
        "plain_accuracy": result.accuracy,
        "sift_weight": result.sift_weight,
        "examples": result.examples,
        "probes": len(result.members_p_nobody),
        "unsupported": result.unsupported,
    }
    return fields | {
        f"{group}_taken_for_members": rates for group, rates in result.open_set.items()
    }


def _lines(row: Row) -> Iterator[str]:
    result, c = row
    if c is result.criteria[0]:
        weight = "" if result.sift_weight is None else f", weight of SIFT {result.sift_weight:.2f}"
        probes = len(result.members_p_nobody)
        yield f"{result.name}: accuracy {result.accuracy:.2%} on {probes} probes{weight}"
        yield _by_level("significance", {level: level for level in c.n}, ".2f")
        for group, rates in result.open_set.items():
            yield _by_level(f"{group} taken for members", rates, ".1%")
    yield (
        f"  measure {c.measure}: accuracy {c.accuracy:.2%}, confidence {c.confidence:.2%}, "
        f"credibility {c.credibility:.2%}, S {c.s:.2f}, OF {c.of:.2f}"
    )
    yield _by_level("  N, the mean set size", c.n, ".2f")
    yield _by_level("  OE, its false labels", c.oe, ".2f")
    yield _by_level("  coverage", c.coverage, ".1%")


def _by_level(label: str, values: dict[float, float], style: str) -> str:
    return f"  {label:<28}" + "".join(f"{value:8{style}}" for value in values.values())


def register(app: typer.Typer) -> None:
    evaluate_app.command("conformal")(conformal)
    add_evaluations(app)
