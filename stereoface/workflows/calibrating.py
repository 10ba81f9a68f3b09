"""From board images or videos to a rig file."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np

from stereoface.arrays import Array
from stereoface.calibration.adjustment import SHAPE
from stereoface.calibration.chessboards import corner_counts
from stereoface.calibration.detection import corners_of, find_board
from stereoface.calibration.solver import REASONS, Solution, solve
from stereoface.calibration.verdict import Verdict, judge
from stereoface.calibration.volume import COVERAGE_FACTOR, LENGTH_MM
from stereoface.errors import StereofaceError
from stereoface.files import MAX_TEXT_BYTES, check_file, require_writable, write_whole
from stereoface.geometry.board import Board, parse_board
from stereoface.geometry.rig import Provenance, Rig
from stereoface.geometry.rig_file import read_rig, rig_to_text
from stereoface.geometry.rig_uncertainty import u_baseline_mm
from stereoface.imaging.manifests import MANIFEST_SUFFIXES
from stereoface.imaging.pairs import Failure, Pair, check_size
from stereoface.imaging.reading import IMAGE_SUFFIXES
from stereoface.imaging.videos import VIDEO_SUFFIXES
from stereoface.threads import own_threads_only
from stereoface.workflows.batches import find_inputs, run_on_pairs
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths, path_list

# A print checked against a ruler: within half a millimetre over 250 mm, as a rectangle.
DEFAULT_U_SCALE = 0.001


@dataclass(frozen=True, eq=False)
class BoardView:
    pair: Pair
    image_size_px: tuple[int, int]
    corners_px: Array  # (2, N, 2); NaN where not found


@dataclass(frozen=True)
class Rejection:
    pair: str
    code: str
    reason: str


@dataclass(frozen=True, eq=False)
class Calibration:
    rig: Rig
    verdict: Verdict
    pairs_rejected: list[Rejection]
    failures: list[Failure]  # the rejected inputs that could not even be read
    solution: Solution
    kept: Path | None = None  # where the file that this one replaced now is

    @property
    def pairs_used(self) -> int:
        return int(self.solution.fit.in_both.sum())

    @property
    def rms_px(self) -> float:
        return self.solution.fit.rms_px

    @property
    def u_baseline_mm(self) -> float:
        return u_baseline_mm(self.rig) or 0.0

    def summary(self) -> list[str]:
        """The verdict in sentences."""
        rig, verdict, volume = self.rig, self.verdict, self.verdict.volume
        near_mm, far_mm = volume.bounds_mm[:, 2]
        space = (
            f"{volume.litres:.3g} litres, {near_mm:.0f} to {far_mm:.0f} mm from the first camera"
        )
        lines = [
            f"Rig {rig.id} from {self.pairs_used} pairs ({self.rms_px:.3f} px RMS): baseline "
            f"{rig.baseline_mm:.2f} mm (u = {self.u_baseline_mm:.2f}), "
            f"{rig.angle_deg:.2f} degrees.",
            f"Held-out lengths of about {verdict.held_out_length_mm:.0f} mm come out "
            f"{verdict.held_out_error_mm:.2g} mm off (RMS).",
            f"Both cameras see a whole face if its centre is within {space}."
            if volume.holds_face
            else f"Nowhere do both cameras see a whole face. They share {space}.",
            f"There, a {LENGTH_MM:g} mm length is good to {_mm(verdict.expanded_length_median_mm)} "
            f"(95%; at worst {_mm(verdict.expanded_length_worst_mm)}), and the printed square "
            f"adds {_mm(COVERAGE_FACTOR * LENGTH_MM * rig.u_scale)}.",
            f"A point's place has u = {_mm(verdict.u_point_median_mm)} "
            f"(at worst {_mm(verdict.u_point_worst_mm)}).",
        ]
        *heights_mm, stretch, shear = np.abs(self.solution.fit.values[SHAPE])
        if max(heights_mm) > 0.1 or max(stretch, shear) > 0.001:
            lines.append(
                f"Allowed for: the board is warped by {max(heights_mm):.2f} mm, its print "
                f"stretched by {stretch:.2%} and {np.degrees(shear):.2f} degrees out of square."
            )
        return lines + [f"To improve it, add {pose}." for pose in verdict.advice]


@own_threads_only()
def calibrate(
    paths: Paths,
    board: str,
    out: PathLike | None = None,
    options: Options = DEFAULTS,
    *,
    u_square_mm: float | None = None,
    exact_print: bool = False,
) -> Calibration:
    """Calibrate, and write `out` unless the views cannot fix the rig. A file there is kept.

    `u_square_mm` is the standard uncertainty of the printed square's side; by default 0.1%, or
    half the print's fitted stretch if that is more.
    `exact_print` takes the board's proportions and right angles on trust.
    """
    drawn, paths = replace(parse_board(board), exact=exact_print), path_list(paths)
    u_scale = relative_u(drawn, u_square_mm)
    inputs = find_inputs(paths, options)
    if out is not None:
        require_output(Path(out))
    results = run_on_pairs(partial(_look, drawn), inputs, "Finding the board", options)
    views, failures = _of_one_size(list(results))
    try:
        _require_a_board(views, failures, drawn)
        calibration = calibration_of(
            solve(drawn, np.stack([view.corners_px for view in views]), views[0].image_size_px),
            [view.pair.label for view in views],
            u_scale,
            failures,
        )
    except StereofaceError as error:
        unread = f" ({len(failures)} unread, as {failures[0].error})" if failures else ""
        message = f"{', '.join(map(str, paths))}: {error.message}{unread}"
        raise StereofaceError(error.code, message) from error
    if out is None:
        return calibration
    return replace(calibration, kept=save_rig(Path(out), calibration.rig))


def calibration_of(
    solution: Solution,
    names: Sequence[str],
    u_scale: float | None,
    failures: Sequence[Failure] = (),
) -> Calibration:
    fit = solution.fit
    # A rig file travels, so it names the images without the folders that they all share.
    paths = [Path(names[view]).parts for view in solution.views]
    shared = sum(1 for _ in takewhile(lambda parts: len({*parts}) == 1, zip(*paths, strict=False)))
    provenance = Provenance(
        board=fit.board.spec,
        pairs=tuple("/".join(parts[shared:]) for parts in paths),
        corners_px=fit.corners_px,
        rms_px=fit.rms_px,
        board_shape=fit.values[SHAPE],
        date=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    rejections = [Rejection(names[v], code, REASONS[code]) for v, code in solution.rejected.items()]
    rejections += [Rejection(str(item.path), item.code, item.error) for item in failures]
    if u_scale is None:
        # The mean of the print's two scales is taken as true, but it may be just one that is off.
        u_scale = max(DEFAULT_U_SCALE, abs(fit.terms.get("stretch", 0)) / 2)
    rig = replace(solution.rig, u_scale=u_scale, provenance=provenance)
    return Calibration(rig, judge(solution), rejections, list(failures), solution)


def relative_u(board: Board, u_square_mm: float | None) -> float | None:
    if u_square_mm is None:
        return None
    if not 0 <= u_square_mm <= 0.1 * board.square_mm:
        raise StereofaceError("bad_option", "--u-square is in mm, from 0 to a tenth of the square")
    return u_square_mm / board.square_mm


def save_rig(path: Path, rig: Rig) -> Path | None:
    """Write a rig file. Whatever it replaces is kept beside it, and that path is returned."""
    if os.path.isdir(path):  # noqa: PTH112
        raise StereofaceError("cannot_write", f"{path}: a folder; name the rig's file")
    kept, content = None, rig_to_text(rig).encode()
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on an overlong name
        check_file(path, MAX_TEXT_BYTES)
        if (old := path.read_bytes()) != content:
            kept = _place_to_keep(path, old)
            write_whole(kept, old)
    write_whole(path, content)
    return kept


def _place_to_keep(path: Path, content: bytes) -> Path:
    """Named by the rig's id, unless it is no rig or another file has that name."""
    with suppress(StereofaceError):
        by_id = path.with_stem(f"{path.stem}.{read_rig(path).id}")
        if not os.path.lexists(by_id):
            return by_id
    return path.with_stem(f"{path.stem}.{hashlib.sha256(content).hexdigest()[:12]}")


def require_output(path: Path) -> None:
    """Fail before the work if a rig or a report cannot go here, as over one of the pictures."""
    is_like_input = path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES | MANIFEST_SUFFIXES
    if is_like_input and os.path.lexists(path):
        raise StereofaceError("bad_option", f"{path}: may be an input, so it is not replaced")
    require_writable(path)


def _look(board: Board, pair: Pair) -> BoardView:
    first, second = pair.read()
    height, width = first.shape
    check_size(second, (width, height), str(pair.second))
    corners_px = corners_of([find_board(image, board) for image in (first, second)], board)
    return BoardView(replace(pair, pixels=None), (width, height), corners_px)


def _of_one_size(results: list[BoardView | Failure]) -> tuple[list[BoardView], list[Failure]]:
    sizes = Counter(item.image_size_px for item in results if isinstance(item, BoardView))
    views, failures = [], []
    for item in results:
        if isinstance(item, Failure):
            failures.append(item)
        elif item.image_size_px == (usual := sizes.most_common(1)[0][0]):
            views.append(item)
        else:
            cause = "{} x {} pixels, but most pairs have {} x {}".format(
                *item.image_size_px, *usual
            )
            failures.append(item.pair.failure(StereofaceError("wrong_size", cause)))
    return views, failures


def _require_a_board(views: list[BoardView], failures: list[Failure], board: Board) -> None:
    """Name the commonest slip, which is to count a chessboard's squares for its corners."""
    if not views:
        raise StereofaceError(failures[0].code, "no pair could be read")
    found = np.array([np.isfinite(view.corners_px).any(axis=(1, 2)) for view in views])
    if not board.dictionary:
        stills = [view.pair for view in views if not view.pair.is_video]
        whole = [np.isfinite(view.corners_px).all(axis=(1, 2)).any() for view in views]
        counts = Counter(corner_counts(pair.read()[0]) for pair in stills[:5] if not any(whole))
        for shown, times in counts.most_common(1):
            other = shown and sorted(shown) != sorted([board.rows, board.columns])
            if shown and other and times > 1 and min(shown) > 3:  # smaller ones occur by chance
                raise StereofaceError(
                    "no_board",
                    f"no {board.spec}; the images show {shown[0]}x{shown[1]} inner corners",
                )
    if not found.any():
        raise StereofaceError("no_board", f"no image shows the board {board.spec}")


def _mm(length_mm: float) -> str:
    return f"{float(f'{length_mm:.2g}'):g} mm"
