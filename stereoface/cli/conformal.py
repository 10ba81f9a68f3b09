"""`identify` with a conformal classifier: its options, and how its results read."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from stereoface.workflows.conformal_identifying import ConformalIdentification

_CANDIDATES_SHOWN = 10


class ClassifierName(StrEnum):
    shape = "shape"
    poem = "poem"
    sift = "sift"
    combined = "combined"
    embedding = "embedding"


Classifier = Annotated[
    ClassifierName,
    typer.Option("--classifier", help="3D shape, or a 2D matcher with conformal prediction."),
]
Confidence = Annotated[
    float,
    typer.Option("--confidence", help="How often a 2D matcher's list is to hold the right name."),
]
WeightsFolder = Annotated[
    Path | None,
    typer.Option("--weights", metavar="DIR", help="The folder of the embedding's weights."),
]


def fields(result: "ConformalIdentification") -> dict[str, Any]:
    from stereoface.cli.results import pair_fields

    own = {
        "list": [vars(candidate) for candidate in result.candidates],
        "classifier": result.classifier,
        "set_confidence": result.set_confidence,
        "forced": result.forced.name,
        "confidence": result.confidence,
        "credibility": result.credibility,
        "p_nobody": result.p_nobody,
        "examples": result.examples,
        "supported": result.is_supported,
    }
    if note := _note(result):
        own["note"] = note
    return pair_fields(result.pair, result.face, own, result.ms)


def lines(result: "ConformalIdentification") -> Iterator[str]:
    label, count = result.pair.label if result.pair else "", len(result.candidates)
    yield f"{label}: {count} listed at {_percent(result.set_confidence)} ({result.classifier})"
    for rank, c in enumerate(result.candidates[:_CANDIDATES_SHOWN], 1):
        yield f"  {rank:2}. p-value {c.p_value:.3f}  similarity {c.similarity:.3f}  {c.name}"
    if count > _CANDIDATES_SHOWN:
        yield f"  and {count - _CANDIDATES_SHOWN} more, which --json lists"
    yield (
        f"  forced prediction, confidence {result.confidence:.3f}, "
        f"credibility {result.credibility:.3f}: {result.forced.name}"
    )
    yield f"  p-value of nobody enrolled {result.p_nobody:.3f}"
    if note := _note(result):
        yield f"  {note}"


def _note(result: "ConformalIdentification") -> str | None:
    if not result.is_supported:
        most = _percent(int(1000 * result.examples / (result.examples + 1)) / 1000)
        return (
            f"Everyone is listed: the gallery's examples ({result.examples} usable) support a "
            f"confidence of {most} at most. Enrol people on two or more separate occasions, or "
            "lower --confidence."
        )
    if not result.candidates:
        return (
            "The list is empty: the pair is typical of nobody enrolled. That is so for strangers "
            f"and unusual pictures, and for up to {_percent(1 - result.set_confidence)} of members."
        )
    return None


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
