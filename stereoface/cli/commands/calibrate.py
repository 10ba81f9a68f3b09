"""`calibrate` and `import-rig`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stereoface.cli import output
from stereoface.cli.options import AsJson, Every, Jobs, Paths, RoleWords
from stereoface.errors import StereofaceError

if TYPE_CHECKING:
    from stereoface.workflows.calibrating import Calibration
    from stereoface.workflows.calibrating_check import RigCheck

_SPEC_HELP = (
    "chessboard:9x6:18 (inner corners, mm) or charuco:4x5:54:40.5:DICT_4X4_1000 (squares, mm)."
)
_OUT_HELP = "The rig file to write. One that is there already is kept beside it."


def calibrate(
    paths: Paths,
    board: Annotated[str | None, typer.Option(metavar="SPEC", help=_SPEC_HELP)] = None,
    out: Annotated[Path | None, typer.Option(metavar="RIG", help=_OUT_HELP)] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report.")
    ] = None,
    u_square: Annotated[
        float | None,
        typer.Option(metavar="MM", help="Standard uncertainty of a square [default: 0.1% of it]."),
    ] = None,
    exact_print: Annotated[
        bool, typer.Option("--exact-print", help="Trust the board's proportions and right angles.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; tell whether --rig still holds.")
    ] = False,
    rig: Annotated[
        Path | None, typer.Option("--rig", metavar="RIG", help="The rig to check.")
    ] = None,
    roles: RoleWords = None,
    every: Every = 1,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Calibrate two cameras from pairs or videos of a board, or check a rig."""
    from stereoface.workflows import calibrating
    from stereoface.workflows.options import Options

    with output.progress_bars() as progress:
        options = Options(roles=roles, every=every, jobs=jobs, progress=progress)
        if check:
            from stereoface.workflows.calibrating_check import check_rig

            if not (checked := rig or out) or report:
                raise StereofaceError("bad_option", "--check needs --rig, and writes no --report")
            results = check_rig(paths, checked, board, options)
            return output.report(results, as_json, _check_fields, _check_lines)
        if board is None or out is None or rig is not None:
            raise StereofaceError("bad_option", "give --board and --out, or --check and --rig")
        if report and report.resolve() == out.resolve():
            raise StereofaceError("bad_option", "--report and --out name the same file")
        if report:
            calibrating.require_output(report)
        try:
            result = calibrating.calibrate(
                paths, board, out, options, u_square_mm=u_square, exact_print=exact_print
            )
        except StereofaceError as error:
            if as_json:
                output.say_json({"pair": paths[0], "error": error.message, "code": error.code})
            raise
    for failure in result.failures:
        output.note(f"error: {failure.error}")
    if as_json:
        output.say_json({"out": out, **_fields(result)})
    else:
        for line in [*_rejections(result), *result.summary(), _written(out, result.kept)]:
            output.say(line)
    if report:
        from stereoface.workflows.calibrating_report import write_calibration_report

        write_calibration_report(report, result)
    if result.failures:
        raise typer.Exit(1)


def import_rig(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="OpenCV's intrinsics and extrinsics, two ROS camera_info files or Bouguet's .mat.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="RIG", help=_OUT_HELP)],
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The images' size, if the files lack it.")
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            "--unit",
            metavar="UNIT",
            help="Of the files' lengths: mm, cm, m, in, or so many mm [default: mm; for ROS, m].",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a rig file from another tool's stereo calibration."""
    from stereoface.geometry.rig_import import import_rig as read_foreign
    from stereoface.workflows.calibrating import save_rig

    rig = read_foreign(files, size, unit)
    kept = save_rig(out, rig)
    if as_json:
        sizes = {"baseline_mm": rig.baseline_mm, "angle_deg": rig.angle_deg}
        output.say_json({"out": out, "rig": rig.id, **sizes, "kept": kept})
    else:
        output.say(f"Rig {rig.id}: baseline {rig.baseline_mm:.2f} mm, {rig.angle_deg:.2f} degrees.")
        output.say(_written(out, kept))
    output.note("If the cameras are not that far apart, import again with the right --unit.")


def _written(out: Path, kept: Path | None) -> str:
    return f"Wrote {out}" + (f"; the file that was there is now {kept}" if kept else "")


def _rejections(result: "Calibration") -> Iterator[str]:
    """Of a video's many frames, only the first few for each reason are named."""
    unread = {failure.error for failure in result.failures}
    rejected = [item for item in result.pairs_rejected if item.reason not in unread]
    for reason in dict.fromkeys(item.reason for item in rejected):
        pairs = [item.pair for item in rejected if item.reason == reason]
        yield from (f"Rejected {pair}: {reason}" for pair in pairs[:10])
        if pairs[10:]:
            yield f"Rejected {len(pairs) - 10} more for that reason (--json names all)"


def _fields(result: "Calibration") -> dict[str, Any]:
    verdict = dict(vars(result.verdict))
    volume = verdict.pop("volume")
    return {
        "rig": result.rig.id,
        "pairs_used": result.pairs_used,
        "pairs_rejected": [asdict(item) for item in result.pairs_rejected],
        "corners_rejected": int(result.solution.stray.sum()),
        "rms_px": result.rms_px,
        "baseline_mm": result.rig.baseline_mm,
        "u_baseline_mm": result.u_baseline_mm,
        "u_scale": result.rig.u_scale,
        "angle_deg": result.rig.angle_deg,
        "terms": result.solution.fit.terms,
        **verdict,
        "face_volume": {
            "holds_face": volume.holds_face,
            "litres": volume.litres,
            "bounds_mm": volume.bounds_mm,
        },
        "kept": result.kept,
    }


def _check_fields(result: "RigCheck") -> dict[str, Any]:
    frame = {} if result.pair.frame is None else {"frame": result.pair.frame}
    verdict = {"holds": result.check.holds, **asdict(result.check)}
    return {"pair": result.pair.first, **frame, "rig": result.rig_id, **verdict}


def _check_lines(result: "RigCheck") -> Iterator[str]:
    check = result.check
    if check.swapped:
        yield f"{result.pair.label}: the cameras are swapped; the rig holds the other way round"
        return
    verdict = "the rig holds" if check.holds else "the rig does not hold; calibrate again"
    yield (
        f"{result.pair.label}: {verdict} (epipolar error {check.epipolar_px:.2f} px, limit "
        f"{check.epipolar_limit_px:.2f}; error in 100 mm {check.length_error_mm:.2f} mm, limit "
        f"{check.length_limit_mm:.2f})"
    )


def register(app: typer.Typer) -> None:
    for command in (calibrate, import_rig):
        app.command()(command)
