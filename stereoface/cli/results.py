"""How the pipeline's results read, as JSON fields and as lines for people."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from stereoface.cli import conformal

if TYPE_CHECKING:
    from stereoface.access.decision import Verdict
    from stereoface.imaging.pairs import Pair
    from stereoface.uncertainty.budget import Budget
    from stereoface.workflows.enrolling import Enrolment
    from stereoface.workflows.faces import Face, Measurement
    from stereoface.workflows.identifying import Identification
    from stereoface.workflows.landmarking import Landmarks

_DECIMALS = 4
_CANDIDATES_SHOWN = 10


def landmarks_fields(result: Landmarks) -> dict[str, Any]:
    return {
        "image": result.image,
        "points_px": _rounded(result.points_px),
        "fit_quality": round(result.fit_quality, _DECIMALS),
        "model": result.model_id,
        "ms": round(result.ms, 2),
    }


def landmarks_lines(result: Landmarks) -> Iterator[str]:
    (left, top), (right, bottom) = result.points_px.min(axis=0), result.points_px.max(axis=0)
    yield (
        f"{result.image}: {len(result.points_px)} points from ({left:.0f}, {top:.0f}) to "
        f"({right:.0f}, {bottom:.0f}), fit quality {result.fit_quality:.2f}, "
        f"model {result.model_id}"
    )


def measurement_fields(result: Measurement) -> dict[str, Any]:
    from stereoface.uncertainty.budget import CALIBRATION_UNKNOWN

    face, known = result.face, result.face.uncertainty
    distances = {
        name: {
            "value_mm": round(each.value_mm, _DECIMALS),
            "u_mm": round(each.u_mm, _DECIMALS),
            "expanded_u_mm": round(each.expanded_mm, _DECIMALS),
            "repeatability_mm": round(each.repeatability_mm, _DECIMALS),
            "budget": _budget_fields(each.budget),
        }
        for name, each in known.distances.items()
    }
    fields = {
        "mask_mm": _rounded(face.mask_mm),
        "points_px": _rounded(face.points_px),
        "u_mm": _rounded(known.u_mm),
        "covariance_mm2": _rounded(known.covariances_mm2),
        "distances": distances,
        "distance_correlations": _rounded(known.correlations),
        "calibration": "included" if known.calibration_known else CALIBRATION_UNKNOWN,
        **_quality_fields(face),
        "epipolar_px": _rounded(face.epipolar_px),
    }
    if face.fit_quality is not None:
        fields["fit_quality"] = _rounded(face.fit_quality)
    return pair_fields(result.pair, face, fields, result.ms)


def measurement_lines(result: Measurement, budgets: bool = False) -> Iterator[str]:
    from stereoface.uncertainty.budget import CALIBRATION_UNKNOWN, rounded

    known = result.face.uncertainty
    yield f"{result.pair.label} {_made_by(result.face)}"
    for name, each in known.distances.items():
        value, expanded = rounded(each.value_mm, each.expanded_mm)
        yield (
            f"  {name.replace('_', ' '):<18} {value:>6} ± {expanded:<4} mm (k = 2), "
            f"repeatability {rounded(0, each.repeatability_mm)[1]} mm"
        )
        if budgets:
            yield from _budget_lines(each.budget)
    if not known.calibration_known:
        yield f"  {CALIBRATION_UNKNOWN}: the rig has no covariance, so its share is left out"
    yield from _advice_lines(result.face)


def enrolment_fields(result: Enrolment) -> dict[str, Any]:
    measured = result.measurement
    fields = {"name": result.name, "new": result.is_new}
    return pair_fields(measured.pair, measured.face, fields, measured.ms)


def enrolment_lines(result: Enrolment) -> Iterator[str]:
    done = "enrolled" if result.is_new else "was already enrolled"
    yield f"{result.measurement.pair.label}: {done} as {result.name}"


def identification_fields(result: Identification) -> dict[str, Any]:
    fields = {
        "list": [
            {**vars(candidate), "rigid_score": rigid}
            for candidate, rigid in zip(result.candidates, result.rigid_scores, strict=True)
        ],
        "undecided": [candidate.name for candidate in result.undecided],
        "u_score": result.u_score,
        "lambda_score": result.lambda_score,
        "lowest_score": result.lowest_score,
        "budget": _budget_fields(result.budget),
        "characterisation": result.characterisation,
        **_quality_fields(result.face),
    }
    return pair_fields(result.pair, result.face, fields, result.ms)


def identification_lines(result: Identification, budgets: bool = False) -> Iterator[str]:
    label = result.pair.label if result.pair else ""
    yield f"{label}: u = {result.u_score:#.2g} {_made_by(result.face)}"
    if budgets:
        yield from _budget_lines(result.budget)
    if result.undecided:
        yield f"  too blurred to tell {' from '.join(c.name for c in result.undecided[:2])}"
    elif not result.candidates:
        yield f"  nobody is listed; the lowest score is {result.lowest_score:.2f}"
    for rank, c in enumerate(result.candidates[:_CANDIDATES_SHOWN], 1):
        yield f"  {rank:2}. CL {c.cl:.2f}  P {c.probability:.2f}  score {c.score:5.2f}  {c.name}"
    if len(result.candidates) > _CANDIDATES_SHOWN:
        yield f"  and {len(result.candidates) - _CANDIDATES_SHOWN} more, which --json lists"
    yield from _advice_lines(result.face)


def verdict_fields(result: Verdict) -> dict[str, Any]:
    if result.conformal:
        listed = conformal.fields(result.conformal)
        listed["u_score"] = result.identification and result.identification.u_score
    elif result.identification:
        listed = identification_fields(result.identification)
    else:
        listed = {**_source(result.pair), "list": [], "u_score": None}
    return {**listed, **decision_fields(result), "ms": round(result.ms, 2)}


def decision_fields(result: Verdict) -> dict[str, Any]:
    return {
        "decision": result.decision,
        **({} if result.name is None else {"name": result.name}),
        "reason": result.reason,
        "reason_code": result.ruling.code,
        "evidence": result.evidence,
    }


def verdict_lines(result: Verdict, budgets: bool = False) -> Iterator[str]:
    if result.conformal:
        yield from conformal.lines(result.conformal)
    elif result.identification:
        yield from identification_lines(result.identification, budgets)
    else:
        yield f"{result.pair.label if result.pair else ''}: no mask"
    yield decision_line(result)


def decision_line(result: Verdict) -> str:
    whom = "" if result.name is None else f" to {result.name}"
    return f"  door: {result.decision}{whom} ({result.reason})"


def _quality_fields(face: Face) -> dict[str, Any]:
    views = [{name: round(value, 2) for name, value in vars(view).items()} for view in face.quality]
    return {"quality": views, "advice": face.advice}


def _advice_lines(face: Face) -> Iterator[str]:
    return (f"  advice: {advice}" for advice in face.advice)


def _budget_fields(budget: Budget) -> list[dict[str, Any]]:
    return [
        {name: round(v, 6) if isinstance(v, float) else v for name, v in vars(line).items()}
        for line in budget.contributions
    ]


def _budget_lines(budget: Budget) -> Iterator[str]:
    for line in budget.contributions:
        value = "" if line.value is None else f"{line.value:6.1f} {line.unit}"
        size = "unknown" if line.u is None else f"u {line.u:.3f} {line.share:5.0%}"
        yield f"      {line.influence:<14} {value:<15} {size}"


def pair_fields(pair: Pair | None, face: Face, fields: dict[str, Any], ms: float) -> dict[str, Any]:
    made_by = {"model": face.model_id, "rig": face.rig.id}
    return {**_source(pair), **fields, **made_by, "ms": round(ms, 2)}


def _source(pair: Pair | None) -> dict[str, Any]:
    source: dict[str, Any] = {"pair": pair and pair.first}
    if pair and pair.frame is not None:
        source["frame"] = pair.frame
    return source


def _made_by(face: Face) -> str:
    return f"(model {face.model_id}, rig {face.rig.id})"


def _rounded(array: Any) -> Any:
    return array.astype(float).round(_DECIMALS)
