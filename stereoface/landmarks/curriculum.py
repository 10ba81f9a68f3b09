"""The order and length of training, from labelled pictures to a landmark model."""

from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array
from stereoface.landmarks.descriptors import LENGTH
from stereoface.landmarks.mean_face import MeanFace, into_frames
from stereoface.landmarks.network import untrained_network
from stereoface.landmarks.single import polish
from stereoface.landmarks.view_model import Stage, ViewModel
from stereoface.landmarks.view_training import Pictures, ViewTrainer
from stereoface.progress import Progress, silent

_SHARED_UNITS = 192
_RATE, _ADAPTING_RATE = 2e-3, 3e-4
_SURE_MM = 3.0


@dataclass(frozen=True)
class _Plan:
    name: str
    steps_mm: tuple[float, ...]
    local_units: int
    batches: int
    jitter_mm: float
    passes: int  # how often a fit runs the stage


_PLANS = (
    _Plan("coarse", (4.0,), 24, 4000, 3.0, 2),
    _Plan("middle", (2.0,), 32, 5000, 2.0, 1),
    _Plan("fine", (0.9, 2.2), 32, 10_000, 1.4, 1),
)
_AAM_BATCHES, _AAM_JITTER_MM = 30, 0.3


def untrained_stages(mean: MeanFace) -> dict[str, Stage]:
    rng, (points, _) = np.random.default_rng(0), mean.points_mm.shape
    return {
        plan.name: Stage(
            np.array(plan.steps_mm),
            untrained_network(
                rng,
                points,
                LENGTH * len(plan.steps_mm),
                2 * points + 2,
                plan.local_units,
                _SHARED_UNITS,
            ),
        )
        for plan in _PLANS
    }


def train_views(
    mean: MeanFace,
    start: dict[str, Stage],
    pictures: Pictures,
    effort: float,
    progress: Progress,
    adapting: bool = False,
) -> ViewModel:
    """The stages trained, and a new AAM. `effort` scales the number of batches."""
    trainer = ViewTrainer(mean, pictures, 0, progress)
    stages = {}
    for plan in _PLANS:
        stages[plan.name] = trainer.train(
            start[plan.name],
            max(round(plan.batches * effort), 1),
            _ADAPTING_RATE if adapting else _RATE,
            plan.jitter_mm,
            f"Training the {plan.name} stage",
        )
        trainer.advance(stages[plan.name], plan.passes)
    aam = trainer.train_aam(max(round(_AAM_BATCHES * min(effort, 1)), 1), _AAM_JITTER_MM)
    return ViewModel(mean=mean, aam=aam, **stages)


def scaled_errors(model: ViewModel, unseen: Pictures) -> Array:
    """The errors (N, 58, 2) of sure fits to unseen faces, over those that the fits expected."""
    trainer = ViewTrainer(model.mean, unseen, 1, silent)
    for plan in _PLANS[:-1]:
        trainer.advance(model.stages[plan.name], plan.passes)
    assert trainer.reached_px is not None
    fits = [polish(model, *each) for each in zip(unseen.pyramids, trainer.reached_px, strict=True)]
    points_px = np.stack([fit.points_px for fit in fits])
    errors_mm = into_frames(points_px - unseen.truth_px, model.mean.frames(points_px))
    scaled = errors_mm / np.stack([fit.errors_mm for fit in fits])[..., None]
    expected_mm = np.array([fit.error_mm for fit in fits])
    return scaled[unseen.is_face & (expected_mm <= max(_SURE_MM, np.median(expected_mm)))]
