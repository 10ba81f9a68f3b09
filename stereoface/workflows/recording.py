"""Taking a timed sequence of pairs, and saving it without loss."""

import itertools
import json
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from stereoface.capture.camera import Frame
from stereoface.capture.source import ENDED, Health, StereoPair, StereoSource
from stereoface.errors import StereofaceError
from stereoface.files import write_whole
from stereoface.imaging.reading import write_image
from stereoface.progress import Progress, silent
from stereoface.workflows.cameras import Cameras, open_cameras
from stereoface.workflows.options import DEFAULTS, Options, PathLike

RECORDING_VERSION = 1
PAPER_PAIRS, PAPER_INTERVAL_S = 5, 5.0
_PATIENCE_S = 30.0  # for a camera to come back, or the simulator to be compiled
_ROLES = ("upper", "lower")


@dataclass(frozen=True)
class Recorded:
    first: Path
    second: Path
    skew_ms: float
    taken: str  # ISO 8601, in UTC
    health: Health  # so far


def take(
    source: StereoSource, count: int, interval_s: float, progress: Progress = silent
) -> Iterator[StereoPair]:
    """Fresh pairs, `interval_s` apart or as soon after as they are asked for."""
    if count < 1 or not 0 <= interval_s < 1e6:
        raise StereofaceError("bad_option", "take at least 1 pair, 0 or more seconds apart")
    due_s = -math.inf
    for number in range(count):
        progress("Capturing", number, count)
        time.sleep(max(0.0, due_s - time.monotonic()))
        try:
            pair = source.read(_PATIENCE_S)
        except StereofaceError as error:
            if error.code == ENDED:
                message = f"{error.message}, after {number} of {count} pairs"
                raise StereofaceError(ENDED, message) from None
            raise
        due_s = pair.taken_s + interval_s
        yield pair
    progress("Capturing", count, count)


def record(
    out: PathLike,
    camera: Cameras,
    options: Options = DEFAULTS,
    *,
    pairs: int = PAPER_PAIRS,
    interval_s: float = 0.0,
    tiff: bool = False,
) -> Iterator[Recorded]:
    """Each result comes once its files are on disk. A folder's earlier pairs are kept, and the
    numbers go on after them. Deep pixels fill the top of 16 bits."""
    folder, suffix = Path(out), "tif" if tiff else "png"
    with open_cameras(camera) as source, ThreadPoolExecutor(1) as writer:
        numbers = _free_numbers(folder)
        for pair in take(source, pairs, interval_s, options.progress):
            taken = (datetime.now(UTC) - timedelta(seconds=pair.age_s)).isoformat()
            notes = next(numbers)
            first, second = (folder / f"{notes.stem}_{role}.{suffix}" for role in _ROLES)
            try:
                beside = writer.submit(_save, second, pair.frames[1])
                _save(first, pair.frames[0])
                beside.result()
                write_whole(notes, json.dumps(_metadata(source, pair, taken), indent=1).encode())
            except BaseException:  # leave no half pair
                writer.shutdown()
                for path in (first, second, notes):
                    path.unlink(missing_ok=True)
                raise
            yield Recorded(first, second, pair.skew_ms, taken, source.health)


def _save(path: Path, frame: Frame) -> None:
    assert frame.pixels is not None
    write_image(path, frame.pixels << 8 * frame.pixels.itemsize - frame.bits)


def _free_numbers(folder: Path) -> Iterator[Path]:
    """Makes each pair's metadata file, so that another recorder cannot take its number."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stems = (path.stem.partition("_")[0] for path in folder.iterdir())
        last = max((int(stem) for stem in stems if stem.isdecimal()), default=-1)
        for number in itertools.count(last + 1):
            with suppress(FileExistsError):
                (notes := folder / f"{number:06}.json").touch(exist_ok=False)
                yield notes
    except OSError as error:
        raise StereofaceError("cannot_write", f"{folder}: {error.strerror}") from error


def _metadata(source: StereoSource, pair: StereoPair, taken: str) -> dict[str, Any]:
    assert source.cameras and source.modes, "a pair has come"
    cameras = [
        {
            **asdict(camera),
            **asdict(mode),
            "bits": frame.bits,
            "frame_id": frame.frame_id,
            "device_s": frame.device_s,
        }
        for camera, mode, frame in zip(source.cameras, source.modes, pair.frames, strict=True)
    ]
    return {
        "version": RECORDING_VERSION,
        "taken": taken,
        "skew_ms": pair.skew_ms,
        "cameras": dict(zip(_ROLES, cameras, strict=True)),
        "profile": source.backend.profile.model_dump(exclude_defaults=True),
    }
