"""A calibration in progress: its cameras, the views so far, and the check. Use it on one thread."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.calibration.checking import Check, check
from stereoface.calibration.detection import corners_of, find_board
from stereoface.capture.backends.simulated import Simulated
from stereoface.capture.profiles import Profile
from stereoface.capture.source import StereoPair, StereoSource
from stereoface.errors import StereofaceError
from stereoface.files import write_whole
from stereoface.geometry.board import BoardPose, parse_board
from stereoface.geometry.rig import Rig
from stereoface.imaging.pairs import Failure, check_size
from stereoface.site.ownership import own_site
from stereoface.workflows.calibrating import Calibration
from stereoface.workflows.calibrating_check import check_rig
from stereoface.workflows.cameras import list_cameras, open_cameras
from stereoface.workflows.options import Options
from stereoface.workflows.viewing import coverage

if TYPE_CHECKING:
    from stereoface.workflows.guided_calibration import Guidance, GuidedCalibration

_WAIT_S, _STILL_PX = 2.0, 1.0
_CHECK_TILT_DEG = 12.0, -10.0  # none of the opening views has it
_LEAST_VIEWS = 5
_PATIENCE_TURNS = 8  # before the simulated hand tries a pose again


@dataclass(frozen=True, eq=False)
class Headway:
    guidance: "Guidance"
    covered: Array  # (2, across, down)
    expanded_mm: tuple[tuple[int, float], ...]  # U of 100 mm after so many views
    target_mm: float

    @property
    def can_finish(self) -> bool:
        return self.guidance.views >= _LEAST_VIEWS


class Bench:
    """It writes nothing, so leaving it at any point loses no earlier calibration."""

    def __init__(self, simulated_rig: Rig | None = None, site: Path | None = None) -> None:
        """The `site` is owned from the first use of its cameras until `close`."""
        self._unowned_site, self._owned = site, ExitStack()
        self.source: StereoSource | None = None
        self._simulated_rig = simulated_rig
        self._pair: StereoPair | None = None
        self._guide: GuidedCalibration | None = None
        self._views_px: list[Array] = []
        self._expanded_mm: list[tuple[int, float]] = []
        self._held: object = None  # what the simulated hand was last asked for
        self._refused_turns = 0
        self._checked_px: Array | None = None

    def find(self, profile: Profile) -> list[tuple[str, str]]:
        """Each camera's serial number and model."""
        self._free_cameras()
        found = []
        for camera in list_cameras([profile]):
            if isinstance(camera, StereofaceError):
                raise camera
            found.append((camera.serial, camera.model))
        return found

    def connect(self, profile: Profile, board: str) -> StereoSource:
        self._free_cameras()
        self.source = open_cameras(profile, self._simulated_rig)
        self._hold(board, (0, 0))
        return self.source

    def close(self) -> None:
        with self._owned:
            self._disconnect()

    def begin(self, board: str) -> None:
        from stereoface.workflows import guided_calibration  # its SciPy would delay the console

        self._guide = guided_calibration.GuidedCalibration(board)
        self._views_px, self._expanded_mm = [], []

    def capture(self) -> Headway:
        """Offer the next pair to the guide."""
        assert self._guide, "`begin` comes first"
        guide = self._guide
        if guide.target and (self._held is not guide.target or self._is_stuck()):
            self._hold(guide.board.spec, guide.target.tilt_deg, guide.target.pose)
            self._held, self._refused_turns = guide.target, 0
        first, second = self._images()
        guidance = guide.offer(first, second)
        self._refused_turns += guidance.state in ("adds_little", "no_board")
        if guidance.views > len(self._views_px):
            self._views_px.append(guidance.corners_px)
            if guidance.expanded_mm is not None:
                self._expanded_mm.append((guidance.views, guidance.expanded_mm))
        covered = coverage(self._views_px, (first.shape[1], first.shape[0]))
        return Headway(guidance, covered, tuple(self._expanded_mm), guide.target_mm)

    def finish(self) -> Calibration:
        assert self._guide, "`begin` comes first"
        return self._guide.finish()

    def check(self, rig: Rig, board: str) -> tuple[Check, Array]:
        """The verdict on the next pair, and its corners. It raises until the board is still."""
        if self._held is not rig:
            self._hold(board, _CHECK_TILT_DEG)
            self._held, self._pair, self._checked_px = rig, None, None
        parsed, images = parse_board(board), self._images()
        check_size(images[0], rig.image_size_px, "the first camera")
        corners_px = corners_of([find_board(image, parsed) for image in images], parsed)
        verdict, centres_px = check(rig, parsed, corners_px), np.nanmean(corners_px, axis=1)
        earlier_px, self._checked_px = self._checked_px, centres_px
        if earlier_px is None or np.abs(centres_px - earlier_px).max() > _STILL_PX:
            raise StereofaceError("moving", "hold the board still")
        return verdict, corners_px

    def _free_cameras(self) -> None:
        self._disconnect()
        if self._unowned_site:
            self._owned.enter_context(own_site(self._unowned_site))
            self._unowned_site = None

    def _disconnect(self) -> None:
        if self.source:
            self.source.close()
        self.source = self._pair = self._held = None

    def _is_stuck(self) -> bool:
        return self._refused_turns >= _PATIENCE_TURNS

    def _images(self) -> tuple[Grey, Grey]:
        if self.source is None:
            raise StereofaceError("no_camera", "no cameras are open")
        self._pair = self.source.follow(self._pair, _WAIT_S)
        return self._pair.images

    def _hold(
        self, board: str, tilt_deg: tuple[float, float], pose: BoardPose | None = None
    ) -> None:
        """Before simulated cameras, a simulated hand does as it is told."""
        if not (self.source and isinstance(self.source.backend, Simulated)):
            return
        stage, serials = self.source.backend.stage, self.source.backend.profile.serials
        if pose and serials and serials[0] > serials[1]:  # the pose is in the other camera's frame
            back = stage.rig.second.rotation.T
            centre_mm = back @ pose.centre_mm + stage.rig.second.centre_mm
            pose = replace(pose, rotation=back @ pose.rotation, centre_mm=centre_mm)
        stage.hold_board(board, tilt_deg, pose)


def worst_check(folder: Path, rig: Rig, board: str, options: Options) -> Check:
    """Of the recorded pairs that show the board."""
    results = list(check_rig(folder, rig, board, options))
    checks = [result.check for result in results if not isinstance(result, Failure)]
    if not checks:
        raise next(StereofaceError(r.code, r.error) for r in results if isinstance(r, Failure))
    return max(checks, key=lambda each: (not each.holds, each.length_error_mm))


def write_board(path: Path, board: str, paper: str) -> None:
    from stereoface.calibration.printing import board_pdf

    write_whole(path, board_pdf(parse_board(board), paper))
