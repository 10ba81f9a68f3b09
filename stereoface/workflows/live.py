"""Enrolling and identifying from cameras."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from stereoface.capture.source import StereoSource
from stereoface.errors import StereofaceError
from stereoface.imaging.pairs import Failure, Pair
from stereoface.site.names import clean_name
from stereoface.site.ownership import own_site
from stereoface.workflows.cameras import Cameras, open_cameras
from stereoface.workflows.enrolling import NO_OVERRIDES, Enrolment, Overrides, enroll_each
from stereoface.workflows.identifying import Identification, Identifier
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.recording import take
from stereoface.workflows.sites import site_rig

Result = TypeVar("Result")


def identify_live(
    site: PathLike,
    camera: Cameras,
    options: Options = DEFAULTS,
    *,
    pairs: int | None = None,
    interval_s: float | None = None,
) -> Iterator[Identification | Failure]:
    """The classification list of one fresh pair, or of each of `pairs`."""
    identify_pair = Identifier(site, options).identify_pair
    return run_on_live_pairs(identify_pair, site, camera, options, pairs, interval_s)


def run_on_live_pairs(
    function: Callable[[Pair], Result],
    site: PathLike,
    camera: Cameras,
    options: Options,
    pairs: int | None,
    interval_s: float | None,
) -> Iterator[Result | Failure]:
    """Each pair is exposed only once the result before it has been read."""
    _refuse_points(options)
    with _cameras_of(site, camera, options) as source:
        for pair in _as_inputs(source, pairs or 1, interval_s or 0.0, options):
            try:
                yield function(pair)
            except StereofaceError as error:
                yield pair.failure(error)


def enroll_live(
    site: PathLike,
    camera: Cameras,
    options: Options = DEFAULTS,
    *,
    name: str | None,
    overrides: Overrides = NO_OVERRIDES,
    pairs: int | None = None,
    interval_s: float | None = None,
) -> Iterator[Enrolment | Failure]:
    """By default 5 pairs, 2 s apart: frames of one burst would be near copies."""
    _refuse_points(options)
    if name is None:
        raise StereofaceError("bad_option", "say who is before the cameras, with --name")
    name = clean_name(name)
    with _cameras_of(site, camera, options) as source:
        apart_s = 2.0 if interval_s is None else interval_s
        inputs: list[Pair | Failure] = list(_as_inputs(source, pairs or 5, apart_s, options))
    yield from enroll_each(site, [], options, name, overrides, inputs=inputs)


@contextmanager
def _cameras_of(site: PathLike, camera: Cameras, options: Options) -> Iterator[StereoSource]:
    """Refused while the door or the console has them."""
    rig = site_rig(site, options)
    with own_site(Path(site)), open_cameras(camera, rig) as source:
        yield source


def _as_inputs(
    source: StereoSource, count: int, interval_s: float, options: Options
) -> Iterator[Pair]:
    label = Path(f"camera:{source.backend.profile.backend}")
    for number, pair in enumerate(take(source, count, interval_s, options.progress)):
        yield Pair(label, label, frame=number, pixels=pair.images)


def _refuse_points(options: Options) -> None:
    if options.use_points:
        raise StereofaceError("bad_option", "--points serves stored images, not --camera")
