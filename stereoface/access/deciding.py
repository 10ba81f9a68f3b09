"""The door's decision on each of many pairs, from files or from cameras."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from stereoface.access.decision import Doorkeeper, Verdict
from stereoface.errors import StereofaceError
from stereoface.imaging.pairs import Failure
from stereoface.workflows.batches import find_inputs
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths

if TYPE_CHECKING:
    from stereoface.workflows.cameras import Cameras
    from stereoface.workflows.conformal_identifying import ConformalIdentifier


def decide(
    site: PathLike,
    paths: Paths,
    options: Options = DEFAULTS,
    *,
    classifier: str = "shape",
    confidence: float = 0.95,
    weights: PathLike | None = None,
) -> Iterator[Verdict | Failure]:
    """Each pair's decision and list, in sorted order, as the results are read.

    Any other `classifier` adds its conformal set at `confidence`, which the decision never uses.
    """
    inputs = find_inputs(paths, options)
    conformal = _conformal(site, options, classifier, confidence, weights)
    with Doorkeeper(site, options, weights) as keeper:
        _require_people(keeper)
        yield from keeper.decide_each(inputs, conformal)


def decide_live(
    site: PathLike,
    camera: "Cameras",
    options: Options = DEFAULTS,
    *,
    pairs: int | None = None,
    interval_s: float | None = None,
    classifier: str = "shape",
    confidence: float = 0.95,
    weights: PathLike | None = None,
) -> Iterator[Verdict | Failure]:
    """The same for one fresh pair, or for each of `pairs`."""
    from stereoface.workflows.live import run_on_live_pairs

    conformal = _conformal(site, options, classifier, confidence, weights)
    with Doorkeeper(site, options, weights) as keeper:
        _require_people(keeper)
        decide_pair = partial(keeper.decide_pair, classifier=conformal)
        yield from run_on_live_pairs(decide_pair, site, camera, options, pairs, interval_s)


def _conformal(
    site: PathLike, options: Options, classifier: str, confidence: float, weights: PathLike | None
) -> "ConformalIdentifier | None":
    if classifier == "shape":
        return None
    from stereoface.workflows.conformal_identifying import ConformalIdentifier

    return ConformalIdentifier(
        site, options, classifier=classifier, confidence=confidence, weights=weights
    )


def _require_people(keeper: Doorkeeper) -> None:
    if not keeper.people:
        raise StereofaceError("empty_gallery", f"{keeper.site.folder}: nobody is enrolled")
