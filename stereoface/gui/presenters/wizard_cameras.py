"""The wizard's choice of cameras, and their pictures."""

from collections.abc import Callable
from pathlib import Path

from stereoface.capture.profiles import BackendName, Profile, read_profile
from stereoface.capture.source import StereoSource
from stereoface.errors import StereofaceError
from stereoface.gui.presenters.feed import Feed
from stereoface.gui.presenters.worker import Worker
from stereoface.workflows.calibration_bench import Bench

SIMULATED = Profile(backend="simulated", source="empty")


class CameraChoice:
    def __init__(
        self, worker: Worker, bench: Bench, profile: Profile, board: Callable[[], str]
    ) -> None:
        """Simulated cameras are shown the `board`."""
        self._worker, self._bench, self._board = worker, bench, board
        self.profile, self.connected, self.feed = profile, False, Feed(worker)
        self.found: list[tuple[str, str]] = []  # serial numbers and models

    @property
    def chosen(self) -> Profile | None:
        """Only cameras that have opened count."""
        return self.profile if self.connected else None

    def search(self, backend: BackendName) -> None:
        if backend == self.profile.backend:
            self.use(self.profile.model_copy(update={"serials": None}))
        else:
            self.use(SIMULATED if backend == "simulated" else Profile(backend=backend))

    def replay(self, folder: Path) -> None:
        self.use(Profile(backend="replay", source=str(folder), loop=True))

    def load(self, file: Path) -> None:
        self._worker.run(lambda: read_profile(file), self.use)

    def use(self, profile: Profile, search: bool = True) -> None:
        """Without serial numbers, the first two that are found."""

        def connect(found: list[tuple[str, str]]) -> None:
            self.found, serials = found, [serial for serial, _ in found]
            if len(serials) >= 2 and not profile.serials:
                self.profile = profile.changed(serials=serials[:2])
            chosen, board = self.profile, self._board()
            self._worker.run(lambda: self._bench.connect(chosen, board), show)

        def show(source: StereoSource) -> None:
            self.connected = True
            self.feed.follow(source)

        def fail(error: StereofaceError) -> None:
            self.found = []
            self._worker.fail(error)

        self.profile, self.connected = profile, False
        self.feed.follow(None, "No picture")
        self._worker.move_on()
        if search:
            self._worker.run(lambda: self._bench.find(profile), connect, fail)
        else:
            connect(self.found)

    def pick(self, view: int, serial: str) -> None:
        """Picking the other view's camera swaps the two."""
        serials = list(self.profile.serials or ("", ""))
        if serials[1 - view] == serial:
            serials.reverse()
        serials[view] = serial
        if all(serials):
            self.use(self.profile.changed(serials=serials), search=False)

    def set_exposure(self, exposure_ms: float | None) -> None:
        if exposure_ms != self.profile.exposure_ms:
            self.use(self.profile.model_copy(update={"exposure_ms": exposure_ms}), search=False)

    def set_on_sides(self, on_sides: bool) -> None:
        geometry = {**self.profile.geometry.model_dump(), "on_sides": on_sides}
        self.use(self.profile.changed(geometry=geometry), search=False)
