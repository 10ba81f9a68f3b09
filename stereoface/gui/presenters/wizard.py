"""The wizard's steps, and the work behind them. Nothing is written before the last."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from stereoface.access.office import Overview
from stereoface.arrays import Array
from stereoface.calibration.checking import Check
from stereoface.capture.profiles import Profile
from stereoface.errors import StereofaceError
from stereoface.geometry.board import parse_board
from stereoface.geometry.rig import Rig
from stereoface.geometry.rig_file import read_rig
from stereoface.gui.presenters.admin import Admin
from stereoface.gui.presenters.jobs import Done
from stereoface.gui.presenters.wizard_cameras import SIMULATED, CameraChoice
from stereoface.gui.presenters.worker import Worker
from stereoface.workflows.calibrating import Calibration, calibrate, save_rig
from stereoface.workflows.calibration_bench import Bench, Headway, worst_check, write_board
from stereoface.workflows.commissioning import check_new_site, commission
from stereoface.workflows.options import Options

STEPS = "Site", "Cameras", "Board", "Capture", "Result", "Check", "Save"
USUAL_BOARD = "chessboard:9x6:18"


@dataclass(frozen=True, eq=False)
class Errand:
    """What the wizard is for: a new site, a site's new rig, or else a rig file."""

    new_site: Path | None = None
    admin: Admin | None = None
    present: Overview | None = None
    cameras: Profile | None = None  # to begin with


class WizardPresenter(Worker):
    stepped = Signal()
    finished = Signal(object)  # a new site's key file, or the rig file; None if saved in the site

    def __init__(self, parent: QObject, errand: Errand) -> None:
        super().__init__(parent, "wizard")
        self.errand, present, admin = errand, errand.present, errand.admin
        self.steps = STEPS if errand.new_site else STEPS[1:]
        self.step, self.folder, self.password = self.steps[0], errand.new_site, ""
        site = admin.office.folder if admin else None
        self._bench = Bench(present.rig if present else None, site)
        profile = errand.cameras or (present and present.cameras) or SIMULATED
        self.cameras = CameraChoice(self, self._bench, profile, lambda: self.board)
        history = present and present.rig.provenance
        self.board, self.recording = history.board if history else USUAL_BOARD, Path()
        self.method = "guided"  # or folder, file or keep
        self.headway: Headway | None = None
        self.calibration: Calibration | None = None
        self.rig: Rig | None = None
        self.check: Check | None = None
        self.check_corners_px: Array | None = None
        self._trail: list[str] = []
        self._captured_with: object = None

    def start(self) -> None:
        self._enter(self.step)

    def release(self) -> Future[None]:
        """Close. It is done once the cameras and the site are free."""
        self.cameras.feed.close()
        return self.finish(self._bench.close)

    @property
    def has_unsaved_work(self) -> bool:
        return bool(self.calibration or (self.headway and self.headway.guidance.views))

    @property
    def is_saving(self) -> bool:
        return self.busy and self.step == "Save"

    @property
    def can_go_back(self) -> bool:
        return bool(self._trail) and not self.is_saving

    def back(self) -> None:
        self._enter(self._trail.pop())

    def go(self, step: str) -> None:
        if self.step != "Capture" or self.method == "guided":  # a folder is not read twice
            self._trail.append(self.step)
        self._enter(step)

    def name_site(self, folder: str, password: str, again: str) -> None:
        def check() -> Path:
            if not folder.strip():
                raise StereofaceError("bad_option", "name a folder for the site")
            if password != again:
                raise StereofaceError("bad_option", "the two passwords differ")
            check_new_site(path := Path(folder.strip()).expanduser(), password)
            return path

        def done(path: Path) -> None:
            self.folder, self.password = path, password
            self.go("Cameras")

        self.run(check, done)

    def save_board(self, board: str, paper: str, file: Path, done: Done) -> None:
        self.run(lambda: write_board(file, board, paper), done)

    def use_board(self, board: str, method: str, path: Path | None = None) -> None:
        """`path` is the recorded folder or the rig file, for the methods that take one."""

        def prepare() -> tuple[str, Rig | None]:
            if method == "guided" and not self.cameras.connected:
                raise StereofaceError("no_camera", "no cameras are open; go back and choose two")
            present = self.errand.present.rig if self.errand.present and method == "keep" else None
            return parse_board(board).spec, read_rig(path) if path and method == "file" else present

        def done(prepared: tuple[str, Rig | None]) -> None:
            (self.board, self.rig), self.method, self.calibration = prepared, method, None
            self.recording = path or Path()
            self.go("Check" if self.rig else "Capture")

        self.run(prepare, done)

    def capture_afresh(self) -> None:
        self._captured_with = None
        self._enter("Capture")

    def finish_capture(self) -> None:
        self.move_on()
        self.run(self._bench.finish, self._show_result, self._capture_more)

    def check_again(self) -> None:
        self._enter("Check")

    def check_folder(self, folder: Path) -> None:
        rig = self.rig
        assert rig is not None
        self.move_on()
        self.check = self.check_corners_px = None
        options = self._options()
        self.run(lambda: (worst_check(folder, rig, self.board, options), None), self._show_check)

    def save(self, file: Path | None = None) -> None:
        """In the site; or, where there is none, in `file`."""
        rig, admin, folder = self.rig, self.errand.admin, self.folder
        cameras = self.cameras.chosen
        assert rig is not None
        if admin:
            self.await_job(admin.office.equip(rig, cameras), self.finished.emit)
        elif folder:
            self.run(lambda: commission(folder, self.password, rig, cameras), self.finished.emit)
        elif file:
            self.run(lambda: save_rig(file, rig), lambda _: self.finished.emit(file))

    def save_copy(self, file: Path) -> None:
        rig = self.rig
        assert rig is not None
        self.run(lambda: save_rig(file, rig), lambda _: self.told.emit("good", f"Saved {file}"))

    def _enter(self, step: str) -> None:
        self.move_on()
        self.step = step
        self.cameras.feed.wants_aids = step == "Cameras"
        if step == "Cameras" and not self.cameras.connected:
            self.cameras.use(self.cameras.profile)
        elif step == "Capture":
            self._begin_capture()
        elif step == "Check":
            self.check = self.check_corners_px = None
            if self.cameras.connected:
                self._check()
        self.stepped.emit()
        self.changed.emit()

    def _begin_capture(self) -> None:
        board, folder, options = self.board, self.recording, self._options()
        if self.method == "folder":
            return self.run(lambda: calibrate(folder, board, None, options), self._show_result)
        setup = board, self.cameras.profile.model_dump(exclude={"exposure_ms"})
        if setup != self._captured_with:
            self._captured_with, self.headway = setup, None
            self.submit(lambda: self._bench.begin(board))
        self.repeat(self._bench.capture, self._show_headway)

    def _show_headway(self, headway: Headway) -> bool:
        had_target = self.headway and self.headway.guidance.target
        self.headway = headway
        if headway.guidance.target is None and had_target:
            self.finish_capture()
        return headway.guidance.target is not None

    def _capture_more(self, error: StereofaceError) -> None:
        self.complain(error)
        self._begin_capture()

    def _show_result(self, calibration: Calibration) -> None:
        self.calibration, self.rig = calibration, calibration.rig
        self.go("Result")

    def _check(self) -> None:
        rig = self.rig
        assert rig is not None
        self.repeat(lambda: self._bench.check(rig, self.board), self._show_check)

    def _show_check(self, result: tuple[Check, Array | None]) -> bool:
        self.check, self.check_corners_px = result
        return False

    def _options(self) -> Options:
        return Options(progress=self.progress())
