"""Training the stages and the AAM on labelled pictures, each on the mistakes of the one before."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from stereoface.arrays import Array
from stereoface.geometry import scheme
from stereoface.geometry.modes import principal_modes, procrustes, similarity, transformed
from stereoface.landmarks.descent import Batch, descend
from stereoface.landmarks.mean_face import (
    MeanFace,
    departures_mm,
    into_frames,
    out_of_frames,
    shape_features,
)
from stereoface.landmarks.pyramid import Pyramid
from stereoface.landmarks.view_model import AppearanceModel, Stage, describe_all
from stereoface.progress import Progress

BATCH = 128
_LOST_MM = 25.0  # no move is asked to be longer, so that a hopeless start only teaches "unsure"
_WRONG_START_CHANCE = 0.03
_SHAPE_MODES, _APPEARANCE_MODES = 84, 24
_AAM_STEPS_MM = np.array([0.9])


@dataclass(frozen=True, eq=False)
class Pictures:
    """What is trained on. A picture is mirrored by numbering its points as a mirror would."""

    pyramids: list[Pyramid]
    truth_px: Array  # (N, 58, 2)
    is_face: Array  # (N,)


class ViewTrainer:
    """Keeps, for every picture, where the stages so far have left its points."""

    def __init__(self, mean: MeanFace, pictures: Pictures, seed: int, progress: Progress) -> None:
        self._mean, self._pictures, self._progress = mean, pictures, progress
        self._rng = np.random.default_rng(seed)
        self._upright_px = np.stack(
            [transformed(similarity(mean.points_mm, t), mean.points_mm) for t in pictures.truth_px]
        )
        self.reached_px: Array | None = None

    def train(self, start: Stage, steps: int, rate: float, jitter_mm: float, name: str) -> Stage:
        def batches() -> Iterator[Batch]:
            with ThreadPoolExecutor(1) as feeder:
                coming = feeder.submit(self._batch, start.steps_mm, jitter_mm)
                for step in range(steps):
                    batch = coming.result()
                    coming = feeder.submit(self._batch, start.steps_mm, jitter_mm)
                    self._progress(name, step + 1, steps)
                    yield batch

        return Stage(start.steps_mm, descend(start.network, batches(), steps, rate))

    def advance(self, stage: Stage, passes: int) -> Array:
        """Move every picture's points on by `stage`; returns the errors that it expects, in mm."""
        everyone = np.arange(len(self._upright_px))
        points_px = self._detections(everyone) if self.reached_px is None else self.reached_px
        expected_mm = np.empty(points_px.shape[:2])

        def advance_one(index: int) -> None:
            for _ in range(passes):
                (points_px[index],), (expected_mm[index],) = stage.improve(
                    self._mean, self._pictures.pyramids[index], points_px[index, None]
                )

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(advance_one, everyone))
        self.reached_px = points_px
        return expected_mm

    def train_aam(self, steps: int, jitter_mm: float) -> AppearanceModel:
        mean, pictures = self._mean, self._pictures
        faces = np.flatnonzero(pictures.is_face)
        some = self._rng.choice(faces, 1200)
        truth_px = pictures.truth_px[some]
        pyramids = [pictures.pyramids[index] for index in some]
        described = describe_all(pyramids, truth_px, mean.frames(truth_px), _AAM_STEPS_MM)
        appearances = described.transpose(1, 0, 2).reshape(len(some), -1)
        mean_appearance = appearances.mean(axis=0)
        appearance_modes, _ = principal_modes(appearances - mean_appearance, _APPEARANCE_MODES)
        shape_modes = self._shape_modes(pictures.truth_px[faces[:4000]])
        model = AppearanceModel(
            _AAM_STEPS_MM, shape_modes, mean_appearance, appearance_modes, np.empty(0)
        )
        gram = np.zeros((len(mean_appearance),) * 2, np.float32, order="F")
        cross = np.zeros((len(mean_appearance), len(shape_modes)), np.float32)
        for step in range(steps):
            described, _, moves = self._batch(_AAM_STEPS_MM, jitter_mm, size=8 * BATCH)
            moves_mm = moves.reshape(len(moves), -1) * np.float32(_AAM_STEPS_MM[0])
            # Least squares would otherwise spend itself on the few fits that are far off.
            weights = 1 / (0.5 + np.mean(moves_mm**2, axis=1, keepdims=True))
            residuals = model.residuals(described) * np.sqrt(weights)
            gram = blas.ssyrk(1.0, residuals.T, 1.0, gram, overwrite_c=True)
            cross += residuals.T @ (moves_mm * np.sqrt(weights) @ shape_modes.T)
            self._progress("Appearance model", step + 1, steps)
        gram[np.diag_indices_from(gram)] += np.trace(gram) / len(gram) * 400 / steps
        update = cho_solve(cho_factor(gram, overwrite_a=True, check_finite=False), cross)
        return AppearanceModel(
            _AAM_STEPS_MM, shape_modes, mean_appearance, appearance_modes, update
        )

    def _shape_modes(self, shapes_px: Array) -> Array:
        mean_mm = self._mean.points_mm
        aligned_mm = procrustes(
            np.concatenate([shapes_px, shapes_px[:, scheme.MIRRORED] * [-1, 1]]), mean_mm
        )
        modes, _ = principal_modes(
            (aligned_mm - mean_mm).reshape(len(aligned_mm), -1), _SHAPE_MODES
        )
        ones = np.ones_like(mean_mm)
        poses = np.stack([mean_mm, mean_mm[:, ::-1] * [-1, 1], ones * [1, 0], ones * [0, 1]])
        return np.linalg.qr(np.concatenate([poses.reshape(4, -1), modes]).T)[0].T.astype(np.float32)

    def _detections(self, chosen: Array) -> Array:
        """The mean face where a detector might put it."""
        rng, count = self._rng, len(chosen)
        looseness = rng.uniform(0.3, 1.3, (count, 1))
        turn = np.exp(looseness * rng.normal(0, [0.14, 0.2], (count, 2)) @ [1, 1j])
        return self._moved(
            self._upright_px[chosen], turn, looseness * rng.normal(0, 12, (count, 2))
        )

    def _moved(self, points_px: Array, turn: Array, shift_mm: Array) -> Array:
        """Shapes turned and scaled about their centres by complex factors, and shifted."""
        centres_px = points_px.mean(axis=1, keepdims=True)
        turned = ((points_px - centres_px) @ [1, 1j]) * turn[:, None]
        shift_px = out_of_frames(shift_mm[:, None], self._mean.frames(points_px))
        return np.stack([turned.real, turned.imag], axis=-1) + centres_px + shift_px

    def _starts(self, chosen: Array, jitter_mm: float) -> Array:
        """Where the earlier stages left off, shaken so that only the picture tells the way."""
        rng, count, mean = self._rng, len(chosen), self._mean
        if self.reached_px is None:
            # Some starts are part of the way there, so that the first stage can be run twice.
            share = np.maximum(rng.uniform(-1, 0.9, (count, 1, 1)), 0)
            starts_px = self._detections(chosen)
            starts_px += share * (self._pictures.truth_px[chosen] - starts_px)
            shake_mm = share[:, 0] * jitter_mm
        else:
            starts_px = self.reached_px[chosen]
            shake_mm = jitter_mm * rng.uniform(0.2, 1.6, (count, 1))
        first, second = self._pictures.truth_px[
            rng.integers(len(self._upright_px), size=(2, count))
        ]
        unlike_mm = departures_mm(mean.points_mm, first, mean.frames(first))
        unlike_mm -= departures_mm(mean.points_mm, second, mean.frames(second))
        unlike_mm /= np.sqrt(np.mean(unlike_mm**2, axis=(1, 2), keepdims=True)) + 0.5
        unlike_mm += rng.normal(0, 0.25, unlike_mm.shape)
        starts_px = starts_px + out_of_frames(
            0.7 * shake_mm[:, None] * unlike_mm, mean.frames(starts_px)
        )
        turn = np.exp(shake_mm * rng.normal(0, 0.008, (count, 2)) @ [1, 1j])
        shift_mm = shake_mm * rng.normal(0, 0.6, (count, 2))
        wrong = rng.uniform(size=count) < _WRONG_START_CHANCE
        turn[wrong] *= 1j ** rng.integers(4, size=wrong.sum()) * rng.uniform(0.5, 1.2, wrong.sum())
        shift_mm[wrong] = rng.normal(0, 25, (wrong.sum(), 2))
        return self._moved(starts_px, turn, shift_mm)

    def _batch(self, steps_mm: Array, jitter_mm: float, size: int = BATCH) -> Batch:
        rng, pictures = self._rng, self._pictures
        chosen = rng.integers(len(pictures.pyramids), size=size)
        starts_px, truth_px = self._starts(chosen, jitter_mm), pictures.truth_px[chosen]
        for points_px in (starts_px, truth_px):
            points_px[::2] = points_px[::2, scheme.MIRRORED]
        frames = self._mean.frames(starts_px)
        moves_mm = into_frames(truth_px - starts_px, frames)
        faceless = ~pictures.is_face[chosen]
        moves_mm[faceless] = rng.normal(0, _LOST_MM, moves_mm[faceless].shape)
        longest_mm = max(_LOST_MM, 12 * steps_mm[0])
        moves_mm /= np.maximum(np.linalg.norm(moves_mm, axis=2, keepdims=True) / longest_mm, 1)
        pyramids = [pictures.pyramids[index] for index in chosen]
        return (
            describe_all(pyramids, starts_px, frames, steps_mm),
            shape_features(self._mean.points_mm, starts_px, frames),
            (moves_mm / steps_mm[0]).astype(np.float32),
        )
