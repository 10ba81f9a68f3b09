"""From the corners of many pairs to one rig, or to a refusal that says what is missing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stereoface.arrays import Array
from stereoface.calibration import sufficiency
from stereoface.calibration.adjustment import Fit, adjust
from stereoface.calibration.detection import spans_plane
from stereoface.calibration.held_out import covariance, overdispersion, with_supported_terms
from stereoface.calibration.joining import join
from stereoface.calibration.noise import (
    excess_limit,
    on_the_grid,
    pair_excess,
    reweighted,
    stray_corners,
)
from stereoface.calibration.volume import spread_out
from stereoface.calibration.zhang import calibrate_camera
from stereoface.geometry.board import Board
from stereoface.geometry.rig import Rig

MOST_VIEWS = 80
_SAME_POSE_PX = 2.0
_MOST_ROUNDS = 12

REASONS = {
    "no_board": "the board was not found in either image",
    "no_board_in_first": "the board was not found in the first image",
    "no_board_in_second": "the board was not found in the second image",
    "same_pose": "the board stands much as in another pair",
    "unsynchronised": "the two images disagree on where the board is: they were not taken at "
    "one instant, or a camera was not where it is in most pairs",
    "bad_corners": "too few of its corners fit the board",
}


@dataclass(frozen=True, eq=False)
class Solution:
    fit: Fit
    rig: Rig  # with its covariance
    views: Array  # which of the given views the fit holds; one with a single image informs a lens
    rejected: dict[int, str]  # the given views that are no pairs of the fit, with a key of REASONS
    stray: Array  # (fit's views, 2, N): the corners that were dropped


def solve(board: Board, corners_px: Array, image_size_px: tuple[int, int]) -> Solution:
    """Calibrate from corners (views, 2, N, 2), NaN where not found, in any order of symmetry."""
    corners_px = np.array([[on_the_grid(board, image) for image in view] for view in corners_px])
    rejected = _unusable(corners_px)
    views = np.array(
        [v for v in range(len(corners_px)) if rejected.get(v) not in ("no_board", "same_pose")], int
    )
    corners_px = corners_px[views]
    found = np.isfinite(corners_px[..., 0]).any(axis=2)
    sufficiency.require_pairs(int(found.all(axis=1).sum()), _tally(list(rejected.values())))
    alone = [calibrate_camera(board, corners_px[found[:, i], i], image_size_px) for i in range(2)]
    sufficiency.require_poses(alone)
    fit, dissents = join(board, corners_px, alone)
    given = fit.seen

    def without(fit: Fit, bad: Array, reason: str) -> Fit:
        nonlocal views, given
        rejected.update(dict.fromkeys(views[bad].tolist(), reason))
        views, given, fit = views[~bad], given[~bad], fit.views(~bad)
        sufficiency.require_pairs(int(fit.in_both.sum()), _tally(list(rejected.values())))
        return fit

    fit = without(fit, dissents, "unsynchronised")
    fit = adjust(reweighted(adjust(fit, tolerance=5)), tolerance=1)
    fit = adjust(reweighted(replace(fit, free=fit.free | True)), tolerance=1)
    limit = None
    for _ in range(_MOST_ROUNDS):
        stray, excess = stray_corners(fit), pair_excess(fit)
        limit = limit or excess_limit(excess[fit.in_both])
        moved = excess > max(limit, excess.max() / 30)
        if not stray.any() and not moved.any():
            break
        fit = replace(fit, corners_px=np.where(stray[..., None], np.nan, fit.corners_px))
        spoilt = np.array([[not spans_plane(board, s) for s in view] for view in fit.seen])
        spoilt = (spoilt & given.any(axis=2)).any(axis=1)
        fit = without(without(fit, moved, "unsynchronised"), spoilt[~moved], "bad_corners")
        fit = adjust(reweighted(fit), tolerance=1)
    # Views that disagree weigh less than their corners promise, also against the prior.
    fit = with_supported_terms(
        adjust(replace(fit, noise_px=fit.noise_px * overdispersion(fit) ** 0.5))
    )
    rig = replace(fit.rig, covariance=covariance(fit))
    sufficiency.require_agreement(fit, alone, list(rejected.values()).count("unsynchronised"))
    sufficiency.require_certainty(fit, rig)
    return Solution(fit, rig, views, dict(sorted(rejected.items())), given & ~fit.seen)


def _unusable(corners_px: Array) -> dict[int, str]:
    """Views that lack a board, or repeat another: copies would pass for independent evidence."""
    found = np.isfinite(corners_px[..., 0])
    lacking = {
        (False, False): "no_board",
        (False, True): "no_board_in_first",
        (True, False): "no_board_in_second",
    }
    rejected = {
        view: lacking[key]
        for view, row in enumerate(found)
        if (key := (*row.any(axis=1),)) in lacking
    }
    # The corners' mean and spread tell a pose whatever their order.
    masked_px = np.ma.masked_invalid(corners_px)
    marks_px = np.c_[masked_px.mean(axis=2).filled(0), masked_px.std(axis=2).filled(0)]
    marks_px = marks_px.reshape(-1, 8)
    counts = found.any(axis=2).sum(axis=1)
    kept: list[int] = []
    for group in (np.flatnonzero(counts == 2), np.flatnonzero(counts == 1)):
        for view in group[spread_out(marks_px[group], len(group))] if len(group) else []:
            gaps_px = np.abs(marks_px[kept] - marks_px[view]).max(axis=1)
            if len(kept) >= MOST_VIEWS or (gaps_px < _SAME_POSE_PX).any():
                rejected[int(view)] = "same_pose"
            else:
                kept.append(view)
    return rejected


def _tally(reasons: Sequence[str]) -> str:
    return "; ".join(f"in {reasons.count(key)}, {REASONS[key]}" for key in sorted(set(reasons)))
