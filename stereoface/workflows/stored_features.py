"""People's features from a site. Those that it lacks are worked out from its crops, and kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise

from stereoface.arrays import Array
from stereoface.imaging.alignment import FaceView
from stereoface.imaging.crops import decode
from stereoface.progress import silent
from stereoface.recognition.matchers import anchors_px
from stereoface.site.store import Capture, Site
from stereoface.site.textures import Texture
from stereoface.workflows.batches import run_batch
from stereoface.workflows.options import Options

_PEOPLE_AT_A_TIME = 16  # bounds the crops in memory, and the work that an interruption loses
_STEP = "Describing enrolments"

Captures = list[list[FaceView]]  # one person's
Describer = Callable[[Sequence[str], Captures], list[Array]]  # their features, by each recipe


def load_features(
    site: Site,
    recipes: Sequence[str],
    describe: Describer,
    names: Sequence[str],
    options: Options,
    per_burst: int = 1,
) -> dict[str, dict[str, Texture]]:
    """By recipe, then by name. Names that are not enrolled are skipped.

    Reading and decoding the crops is most of the work, so it is done once for all recipes.
    """
    textures = {
        recipe: {name: found for name in names if (found := site.textures.get(recipe, name))}
        for recipe in recipes
    }
    lacking = [recipe for recipe in recipes if len(textures[recipe]) < len(names)]
    if not lacking:
        return textures
    all_ids, used_ids = site.capture_ids(), site.capture_ids(per_burst)
    stale = [n for n in names if n in all_ids and any(n not in textures[r] for r in lacking)]
    starts = range(0, len(stale), _PEOPLE_AT_A_TIME)
    groups = (
        {
            name: captures
            for name in stale[start : start + _PEOPLE_AT_A_TIME]
            if (captures := list(filter(None, map(site.capture, used_ids.get(name, [])))))
        }
        for start in starts
    )
    described = _described(lambda own: describe(lacking, list(map(_views, own))), groups, options)
    for start, group in zip(starts, described, strict=True):
        for at, recipe in enumerate(lacking):
            features = {name: own[at] for name, own in group.items()}
            textures[recipe] |= site.textures.keep(recipe, features, all_ids)
        options.progress(_STEP, min(start + _PEOPLE_AT_A_TIME, len(stale)), len(stale))
    return textures


def _described(
    describe: Callable[[list[Capture]], list[Array]],
    groups: Iterable[dict[str, list[Capture]]],
    options: Options,
) -> Iterator[dict[str, list[Array]]]:
    """A group is worked on while this thread, which alone may use the site, reads the next."""
    quiet = replace(options, progress=silent)

    def work(people: dict[str, list[Capture]]) -> dict[str, list[Array]]:
        features = run_batch(describe, people.values(), len(people), _STEP, quiet)
        return dict(zip(people, features, strict=True))

    with ThreadPoolExecutor(1) as worker:
        begun = chain((worker.submit(work, people) for people in groups), [None])
        yield from (now.result() for now, _ in pairwise(begun) if now)


def _views(capture: Capture) -> list[FaceView]:
    return [
        FaceView(decode(crop), anchors_px(points_px) - [crop.left_px, crop.top_px])
        for crop, points_px in zip(capture.crops, capture.points_px, strict=True)
    ]
