"""A site's people as composed models. Only what has changed since last time is worked out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.imaging.alignment import FaceView
from stereoface.imaging.crops import decode
from stereoface.progress import silent
from stereoface.recognition.bursts import one_of_each_burst
from stereoface.recognition.classifiers import (
    MATCHERS_OF,
    USUAL_SIFT_WEIGHT,
    Models,
    leave_one_out_weight,
)
from stereoface.recognition.composed import Block, ComposedModels, Runner
from stereoface.recognition.embedding import FaceNetwork
from stereoface.recognition.gallery_size import check_size
from stereoface.recognition.matchers import POEM, SIFT, AnyMatcher, EmbeddingMatcher, anchors_px
from stereoface.recognition.mean_models import MeanModels
from stereoface.site.store import Capture, Site
from stereoface.site.textures import Texture
from stereoface.workflows.batches import run_batch
from stereoface.workflows.embedding_weights import read_weights
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.sites import open_site

_SIFT_WEIGHT = "sift_weight"
_PEOPLE_AT_A_TIME = 32  # bounds the crops in memory, and the work that an interruption loses
_BLOCKS_AT_A_TIME = 20_000  # a transaction holds up the site's other writers, such as the door
_DESCRIBING = "Describing enrolments"

Captures = list[list[FaceView]]  # one person's
Describer = Callable[[Sequence[str], Captures], list[Array]]  # their features, by each recipe


def matchers_for(
    classifiers: Sequence[str], weights: PathLike | None = None
) -> dict[str, AnyMatcher]:
    """`weights` is the folder of the embedding's, which nothing else needs."""
    for name in classifiers:
        if name not in MATCHERS_OF:
            message = f"'{name}' is no conformal classifier; they are {', '.join(MATCHERS_OF)}"
            raise StereofaceError("bad_option", message)
    local: dict[str, AnyMatcher] = {"poem": POEM, "sift": SIFT}
    return {
        name: local.get(name) or EmbeddingMatcher(FaceNetwork(read_weights(weights)))
        for classifier in classifiers
        for name in MATCHERS_OF[classifier]
    }


def runner(step: str, options: Options) -> Runner:
    """Its tasks fill one array, so they stay on this machine's threads whatever joblib is told."""

    def run(function: Callable[[int], int], items: Sequence[int]) -> Iterator[int]:
        if len(items) < 2:
            yield from map(function, items)
            return
        from joblib import parallel_config

        with parallel_config(backend="threading"):
            yield from run_batch(function, items, len(items), step, options)

    return run


def load_models(
    site: Site, matchers: Mapping[str, AnyMatcher], options: Options
) -> dict[str, Models]:
    names = list(site.capture_ids())
    recipes = {matcher.recipe: matcher for matcher in matchers.values()}
    describe = partial(_describe_bursts, recipes)

    def load(names: Sequence[str]) -> dict[str, dict[str, Texture]]:
        return _load_recipes(site, list(recipes), describe, names, options, per_burst=1)

    samples = {
        recipes[recipe]: texture.features[0]
        for recipe, first in load(names[:1]).items()
        for texture in first.values()
    }
    check_size([1] * len(names), samples)
    textures = load(names)
    counts, *other_counts = map(_counts, textures.values())
    if not counts:
        raise StereofaceError("empty_gallery", f"{site.folder}: nobody is enrolled")
    if any(other != counts for other in other_counts):
        return load_models(site, matchers, options)  # someone was enrolled or erased meanwhile
    check_size(counts.values(), samples)
    return {
        key: _composed(site, matcher, textures.pop(matcher.recipe), options)
        for key, matcher in matchers.items()
    }


def load_textures(
    site: Site,
    recipe: str,
    describe: Callable[[Captures], Array],
    names: Sequence[str],
    options: Options,
    per_burst: int = 1,
) -> dict[str, Texture]:
    """Features from the site, or else from the crops. Names that are not enrolled are skipped."""
    loaded = _load_recipes(
        site, [recipe], lambda _, own: [describe(own)], names, options, per_burst
    )
    return loaded[recipe]


def sift_weight(site: Site) -> float:
    return float(site.setting(_SIFT_WEIGHT) or USUAL_SIFT_WEIGHT)


def refit_sift_weight(site: PathLike, options: Options = DEFAULTS) -> float:
    """Choose the combined classifier's weight by leave-one-out. It stays until the next refit."""
    with open_site(site, options) as opened:
        weight = leave_one_out_weight(load_models(opened, matchers_for(["combined"]), options))
        opened.set_setting(_SIFT_WEIGHT, repr(weight))
    return weight


def _load_recipes(
    site: Site,
    recipes: Sequence[str],
    describe: Describer,
    names: Sequence[str],
    options: Options,
    per_burst: int,
) -> dict[str, dict[str, Texture]]:
    """Reading and decoding the crops is most of the work, so it is done once for all recipes."""
    textures = {
        recipe: {name: found for name in names if (found := site.textures.get(recipe, name))}
        for recipe in recipes
    }
    lacking = [recipe for recipe in recipes if len(textures[recipe]) < len(names)]
    if not lacking:
        return textures
    all_ids, used_ids = site.capture_ids(), site.capture_ids(per_burst)
    stale = [n for n in names if n in all_ids and any(n not in textures[r] for r in lacking)]
    quiet = replace(options, progress=silent)
    function = partial(_described, partial(describe, lacking))
    for start in range(0, len(stale), _PEOPLE_AT_A_TIME):
        options.progress(_DESCRIBING, start, len(stale))
        people = {
            name: captures
            for name in stale[start : start + _PEOPLE_AT_A_TIME]
            if (captures := list(filter(None, map(site.capture, used_ids.get(name, [])))))
        }
        described = list(run_batch(function, people.values(), len(people), "", quiet))
        for at, recipe in enumerate(lacking):
            features = {name: own[at] for name, own in zip(people, described, strict=True)}
            textures[recipe] |= site.textures.keep(recipe, features, all_ids)
    if stale:
        options.progress(_DESCRIBING, len(stale), len(stale))
    return textures


def _composed(
    site: Site, matcher: AnyMatcher, textures: Mapping[str, Texture], options: Options
) -> Models:
    people = {name: texture.features for name, texture in textures.items()}
    if isinstance(matcher, EmbeddingMatcher):
        return MeanModels(matcher, people)

    def keep(blocks: Iterator[Block]) -> None:
        while some := list(islice(blocks, _BLOCKS_AT_A_TIME)):
            site.textures.keep_matches(textures, some)

    run = runner(f"Matching enrolments ({matcher.recipe.split()[0]})", options)
    return ComposedModels(matcher, people, site.textures.matches(textures), run, keep)


def _counts(textures: Mapping[str, Texture]) -> dict[str, int]:
    return {name: len(texture.features) for name, texture in textures.items()}


def _described(describe: Callable[[Captures], list[Array]], captures: list[Capture]) -> list[Array]:
    return describe([_views(capture) for capture in captures])


def _views(capture: Capture) -> list[FaceView]:
    return [
        FaceView(decode(crop), anchors_px(points_px) - [crop.left_px, crop.top_px])
        for crop, points_px in zip(capture.crops, capture.points_px, strict=True)
    ]


def _describe_bursts(
    matchers: Mapping[str, AnyMatcher], recipes: Sequence[str], captures: Captures
) -> list[Array]:
    examples = [captures[first] for first in one_of_each_burst(captures)]
    return [
        np.stack([matchers[recipe].describe(views) for views in examples]) for recipe in recipes
    ]
