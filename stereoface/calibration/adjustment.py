"""Least squares over the rig, the board's shape and every pose, by Levenberg-Marquardt.

Each view's pose is eliminated from the normal equations, which leaves one small block per view.
Sums of those blocks give the step, the covariance, and the fit with any view left out.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from stereoface.arrays import Array
from stereoface.geometry.board import SHAPE_TERMS, Board
from stereoface.geometry.rig import PARAMETERS, Rig
from stereoface.geometry.rig_uncertainty import from_parameters, pixel_derivatives

UNKNOWNS = (*PARAMETERS, *SHAPE_TERMS)
SHAPE = slice(len(PARAMETERS), None)
_MOST_STEPS = 40
_VIEWS_AT_A_TIME = 16  # whose derivatives stay in the processor's cache
LEAST_DAMPING = 1e-13


def unknowns(*names: str) -> Array:
    """A mask over UNKNOWNS; `k1` stands for both cameras' and `k1_2` for the second's."""
    return np.array([name in names or name.rpartition("_")[0] in names for name in UNKNOWNS])


@dataclass(frozen=True, eq=False)
class Fit:
    """Views of a board, and the present estimate of all that explains them."""

    board: Board
    image_size_px: tuple[int, int]
    corners_px: Array  # (views, 2, N, 2); NaN where not used
    noise_px: Array  # (views, 2): the standard deviation of one coordinate in each image
    rotations: Array  # (views, 3, 3), from the board's frame to the rig's
    centres_mm: Array  # (views, 3)
    values: Array  # of UNKNOWNS
    free: Array  # which of them are fitted

    @cached_property
    def rig(self) -> Rig:
        return from_parameters(self.values, self.image_size_px)

    @cached_property
    def seen(self) -> Array:
        return np.isfinite(self.corners_px[..., 0])

    @property
    def in_both(self) -> Array:
        """Which views are pairs."""
        return np.count_nonzero(self.seen, axis=2).min(axis=1) > 0

    @property
    def terms(self) -> dict[str, float]:
        """The unknowns that are fitted, by name."""
        return {UNKNOWNS[index]: float(self.values[index]) for index in np.flatnonzero(self.free)}

    @cached_property
    def points_mm(self) -> Array:
        """The corners (views, N, 3) in the rig's frame."""
        shaped_mm = self.board.warped_corners_mm(self.values[SHAPE])
        return shaped_mm @ self.rotations.transpose(0, 2, 1) + self.centres_mm[:, None]

    @cached_property
    def residuals_px(self) -> Array:
        """Observed less predicted, shaped like `corners_px`."""
        return self.corners_px - self._derivatives[0]

    @cached_property
    def squares_px2(self) -> Array:
        """Each corner's squared residual, (views, 2, N); 0 where not used."""
        return np.where(self.seen, np.square(self.residuals_px).sum(axis=-1), 0)

    @property
    def rms_px(self) -> float:
        return float(np.sqrt(self.squares_px2.sum() / self.seen.sum()))

    @cached_property
    def misfit(self) -> float:
        return float(np.sum(self.squares_px2.sum(axis=2) / self.noise_px**2))

    @cached_property
    def cost(self) -> float:
        expected, precision = self.prior
        return float(self.misfit + precision @ (self.values - expected) ** 2)

    @cached_property
    def prior(self) -> tuple[Array, Array]:
        """What any lens and any print keep to, as values and 1/variance.

        It is far wider than what usable views give, and holds what they leave loose.
        """
        width, height = self.image_size_px
        expected, deviation = np.zeros(len(UNKNOWNS)), np.full(len(UNKNOWNS), np.inf)
        expected[unknowns("cx")], expected[unknowns("cy")] = (width - 1) / 2, (height - 1) / 2
        for names, value in [
            (("cx", "cy"), 0.15 * max(width, height)),
            (("k1", "k2"), 2.0),
            (("k3",), 5.0),
            (("p1", "p2"), 0.005),
            (SHAPE_TERMS[:3], 0.02 * self.board.size_mm.max()),
            (SHAPE_TERMS[3:], 1e-7 if self.board.exact else 0.005),
        ]:
            deviation[unknowns(*names)] = value
        return expected, deviation**-2

    @cached_property
    def blocks(self) -> "Blocks":
        views = range(0, len(self.rotations), _VIEWS_AT_A_TIME)
        normal = np.concatenate([self._normal(slice(at, at + _VIEWS_AT_A_TIME)) for at in views])
        pose_steps = np.linalg.solve(normal[:, :6, :6] + 1e-12 * np.eye(6), normal[:, :6, 6:])
        reduced = normal[:, 6:, 6:] - normal[:, 6:, :6] @ pose_steps
        return Blocks(reduced[:, :-1, :-1], reduced[:, :-1, -1], reduced[:, -1, -1], pose_steps)

    @property
    def information(self) -> Array:
        return self.blocks.information.sum(axis=0) + np.diag(self.prior[1])

    @property
    def gradient(self) -> Array:
        expected, precision = self.prior
        return self.blocks.gradient.sum(axis=0) + precision * (expected - self.values)

    def views(self, which: Array) -> "Fit":
        return replace(
            self,
            corners_px=self.corners_px[which],
            noise_px=self.noise_px[which],
            rotations=self.rotations[which],
            centres_mm=self.centres_mm[which],
        )

    def _normal(self, views: slice) -> Array:
        """Each view's normal equations: its pose, then UNKNOWNS, then the right-hand side."""
        _, by_point, by_rig = (part[views] for part in self._derivatives)
        arms_mm = (self.points_mm[views] - self.centres_mm[views, None])[:, None, :, None]
        basis = self.rotations[views, None, None] @ self.board.shape_basis(self.board.corners_mm)
        residuals_px = self.residuals_px[views, ..., None]
        parts = np.cross(arms_mm, by_point), by_point, by_rig, by_point @ basis, residuals_px
        rows = np.concatenate(parts, axis=-1)
        rows[~self.seen[views]] = 0
        rows = rows.reshape(len(rows), 2, -1, rows.shape[-1])
        return (rows.swapaxes(2, 3) @ rows / self.noise_px[views, :, None, None] ** 2).sum(axis=1)

    @cached_property
    def _derivatives(self) -> tuple[Array, ...]:
        parts = pixel_derivatives(self.rig, self.points_mm.reshape(-1, 3))
        views = len(self.rotations)
        return tuple(part.reshape(2, views, -1, *part.shape[2:]).swapaxes(0, 1) for part in parts)


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each view's cost after a step s, its pose refitted: cost - 2 gradient s + s information s."""

    information: Array
    gradient: Array
    cost: Array
    pose_steps: Array  # (views, 6, unknowns + 1): the last column, less the others times s


def inverse(information: Array, free: Array, damping: float = LEAST_DAMPING) -> Array:
    """The inverse over the free unknowns and zero elsewhere; leading axes broadcast."""
    scale = free / np.sqrt(np.abs(np.einsum("...ii->...i", information)) + 1e-30)
    outer = scale[..., :, None] * scale[..., None, :]
    ridge = np.eye(len(UNKNOWNS)) * np.where(free, damping, 1.0)[..., None]
    return np.linalg.inv(information * outer + ridge) * outer


def adjust(fit: Fit, tolerance: float = 0.01) -> Fit:
    """The nearest minimum of the cost, to within `tolerance` of it."""
    damping, reach = LEAST_DAMPING, 1.0
    for _ in range(_MOST_STEPS):
        within_reach = fit.gradient @ inverse(fit.information, fit.free) @ fit.gradient
        within_reach += fit.misfit - fit.blocks.cost.sum()
        trial = _moved(fit, damping, reach)
        if not within_reach > tolerance:
            return trial if trial.cost < fit.cost else fit
        # A narrow lens trades its centre against a turn along a curved valley. A good step leaves
        # that valley's floor, and a second one returns to it.
        if trial.cost >= fit.cost and np.isfinite(trial.cost):
            with suppress(np.linalg.LinAlgError):
                trial = _moved(trial, max(damping, 1e-6), reach)
        if trial.cost < fit.cost:
            fit, damping, reach = trial, max(damping / 30, LEAST_DAMPING), min(1.0, 2 * reach)
        elif damping < 1e-3:
            damping = max(damping * 30, 1e-8)
        elif (reach := reach / 4) < 1e-3:  # not even the poses' own step helps
            break
    return fit


def _moved(fit: Fit, damping: float, reach: float) -> Fit:
    step = reach * inverse(fit.information, fit.free, damping) @ fit.gradient
    poses = fit.blocks.pose_steps @ np.r_[-step, reach]
    turns = np.stack([cv2.Rodrigues(turn)[0] for turn in poses[:, :3]])
    return replace(
        fit,
        rotations=turns @ fit.rotations,
        centres_mm=fit.centres_mm + poses[:, 3:],
        values=fit.values + step,
    )
