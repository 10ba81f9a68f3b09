"""`demo`."""

from collections.abc import Iterator
from typing import Any

import typer

from stereoface.cli import output, results
from stereoface.cli.options import AsJson, batch_options


def demo(as_json: AsJson = False) -> None:
    """Calibrate, enrol and identify on the shipped samples."""
    from stereoface.access.deciding import decide
    from stereoface.access.decision import Verdict
    from stereoface.workflows.demo import run_demo, samples_folder
    from stereoface.workflows.enrolling import Enrolment

    def fields(result: Any) -> dict[str, Any]:
        if isinstance(result, Enrolment):
            return {"step": "enroll", **results.enrolment_fields(result)}
        if isinstance(result, Verdict):
            return {"step": "identify", **results.verdict_fields(result)}
        return {"step": "calibrate", "pairs_used": result.pairs_used, "rms_px": result.rms_px}

    def lines(result: Any) -> Iterator[str]:
        if isinstance(result, Enrolment):
            yield from results.enrolment_lines(result)
        elif isinstance(result, Verdict):
            yield from ("", *results.verdict_lines(result))
        else:
            yield (
                f"Calibrated from {result.pairs_used} board pairs: {result.rms_px:.2f} px RMS, "
                f"cameras {result.rig.baseline_mm:.1f} mm apart"
            )
            yield ""

    def short_lines(result: Any) -> Iterator[str]:
        return (line.removeprefix(str(samples_folder())).lstrip("/\\") for line in lines(result))

    output.note(f"Simulated people and boards from {samples_folder()}")
    with batch_options() as options:
        output.report(run_demo(decide, options), as_json, fields, short_lines)
    output.note("CL is a share among those listed, not proof: a lone candidate always has CL 1.")


def register(app: typer.Typer) -> None:
    app.command()(demo)
