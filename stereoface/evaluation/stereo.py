"""The experiment of Betta et al., on a folder of people or on simulated ones."""

import csv
import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.evaluation import stereo_checks as checks
from stereoface.evaluation.stereo_cohort import (
    Sitter,
    measure_sitter,
    simulated_sitters,
    stored_sitters,
)
from stereoface.evaluation.stereo_protocols import ProtocolResult, run_protocols
from stereoface.files import writing_whole
from stereoface.geometry.rig import Rig
from stereoface.imaging.pairs import Failure
from stereoface.landmarks.model import load_model, save_model
from stereoface.simulation.rigs import paper_rig
from stereoface.workflows.batches import run_batch
from stereoface.workflows.observing import processes_for
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths, optional_path
from stereoface.workflows.records import spreadsheet_text
from stereoface.workflows.sites import as_rig

PAPER_PEOPLE = 117


@dataclass(frozen=True, eq=False)
class StereoExperiment:
    simulated: bool
    trained: bool  # whether the landmark model had learnt each person's first pair
    model_id: str
    protocols: list[ProtocolResult]
    blind_errors: dict[str, float]
    coverage: dict[str, dict[str, checks.Coverage]]  # empty where the truth is unknown
    angles: list[checks.AngleResult]
    not_enrolled: list[str]  # people whose first pair was refused
    failures: list[Failure]  # files that could not be read


def evaluate_stereo(
    paths: Paths | None = None,
    rig: Rig | PathLike | None = None,
    options: Options = DEFAULTS,
    *,
    people: int | None = None,
    seed: int = 0,
    train: bool = False,
    angles: bool = True,
) -> StereoExperiment:
    """Without `paths`, simulated people stand before `rig`, or before the paper's."""
    known_rig = None if rig is None else as_rig(rig)
    failures: list[Failure] = []
    if paths is None:
        known_rig = known_rig or paper_rig()
        sitters = simulated_sitters(people or PAPER_PEOPLE, seed, known_rig)
    else:
        sitters, failures = stored_sitters(paths, known_rig, options)
        sitters = sitters[:people]
    _require_two(len(sitters), failures)
    with tempfile.TemporaryDirectory(prefix="stereoface-") as scratch, processes_for(len(sitters)):
        model_file = _train(sitters, Path(scratch), options) if train else options.model
        model_id = load_model(optional_path(model_file)).id
        measure = partial(measure_sitter, model_file)
        everyone = list(run_batch(measure, sitters, len(sitters), "Degrading pairs", options))
        failures += [failure for subject in everyone for failure in subject.failures]
        subjects = [subject for subject in everyone if subject.first]
        _require_two(len(subjects), failures)
        by_angle = checks.against_angle(len(sitters), seed, options) if angles else []
    tested = [series for each in subjects if (series := each.probe or each.first)]
    return StereoExperiment(
        simulated=paths is None,
        trained=train,
        model_id=model_id,
        protocols=run_protocols(subjects, model_id),
        blind_errors=checks.blind_errors(tested),
        coverage=checks.coverage(subjects, known_rig) if known_rig else {},
        angles=by_angle,
        not_enrolled=[subject.name for subject in everyone if not subject.first],
        failures=failures,
    )


def write_scores(path: Path, experiment: StereoExperiment) -> None:
    """A row per trial, with a column of scores for each enrolled person."""
    names = list(map(spreadsheet_text, experiment.protocols[0].names))
    columns = "protocol", "score", "person", "influence", "level", "views", "outcome", "basic", "u"
    with (
        writing_whole(path) as file,
        io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text,
    ):
        table = csv.writer(text)
        table.writerow([*columns, *names])
        for result in experiment.protocols:
            for trial in result.trials:
                condition, seen = trial.condition, trial.seen
                views = "+".join(("first", "second")[view] for view in condition.views)
                numbers = [trial.u, *result.scorer(seen.mask_mm, seen.quality)] if seen else []
                cells = [f"{number:.5g}" for number in numbers] or [""] * (1 + len(names))
                what = names[trial.person], condition.influence, condition.level, views
                table.writerow(
                    [result.protocol, result.score, *what, trial.outcome, trial.basic, *cells]
                )


def _require_two(people: int, failures: list[Failure]) -> None:
    if people < 2:
        cause = f" ({failures[0].error})" if failures else ""
        message = f"the experiment needs two people whose first pair can be measured{cause}"
        raise StereofaceError("no_input", message)


def _train(sitters: Sequence[Sitter], folder: Path, options: Options) -> Path:
    from stereoface.workflows.training import train_on_annotations

    labelled = (view for sitter in sitters for view in sitter.first_labelled())
    base, path = load_model(optional_path(options.model)), folder / "landmarks.npz"
    save_model(path, train_on_annotations(base, labelled, progress=options.progress))
    return path
