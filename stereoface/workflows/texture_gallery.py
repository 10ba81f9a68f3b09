"""A site's people as composed models. Only what has changed since last time is worked out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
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
from stereoface.recognition.matchers import POEM, SIFT, AnyMatcher, EmbeddingMatcher
from stereoface.recognition.mean_models import MeanModels
from stereoface.site.store import Site
from stereoface.site.textures import Texture
from stereoface.workflows.batches import run_batch
from stereoface.workflows.embedding_weights import read_weights
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.sites import open_site
from stereoface.workflows.stored_features import Captures, load_features

_SIFT_WEIGHT = "sift_weight"
_BLOCKS_AT_A_TIME = 20_000  # a transaction holds up the site's other writers, such as the door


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
        return load_features(site, list(recipes), describe, names, options)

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


def sift_weight(site: Site) -> float:
    return float(site.setting(_SIFT_WEIGHT) or USUAL_SIFT_WEIGHT)


def refit_sift_weight(site: PathLike, options: Options = DEFAULTS) -> float:
    """Choose the combined classifier's weight by leave-one-out. It stays until the next refit."""
    with open_site(site, options) as opened:
        weight = leave_one_out_weight(load_models(opened, matchers_for(["combined"]), options))
        opened.set_setting(_SIFT_WEIGHT, repr(weight))
    return weight


def _composed(
    site: Site, matcher: AnyMatcher, textures: Mapping[str, Texture], options: Options
) -> Models:
    people = {name: texture.features for name, texture in textures.items()}
    if isinstance(matcher, EmbeddingMatcher):
        return MeanModels(matcher, people)

    kind, all_blocks = matcher.recipe.split()[0], len(people) * (len(people) + 1) // 2

    def read() -> Iterator[Iterator[Block]]:
        step, count = f"Reading matches ({kind})", 0
        for some in _in_lots(site.textures.matches(textures)):
            options.progress(step, count, max(count, all_blocks))
            count += _BLOCKS_AT_A_TIME
            yield some
        if count:
            options.progress(step, all_blocks, all_blocks)

    def keep(blocks: Iterator[Block]) -> None:
        for some in _in_lots(blocks):
            # A few second people at a time, whose pages of the site's index then stay in its cache.
            in_order = sorted(some, key=lambda block: (textures[block[1]].id or 0) // 64)
            site.textures.keep_matches(textures, in_order)

    run = runner(f"Matching enrolments ({kind})", options)
    return ComposedModels(matcher, people, chain.from_iterable(read()), run, keep)


def _in_lots(blocks: Iterator[Block]) -> Iterator[Iterator[Block]]:
    """Each lot is to be used up before the next is taken."""
    return (chain([first], islice(blocks, _BLOCKS_AT_A_TIME - 1)) for first in blocks)


def _counts(textures: Mapping[str, Texture]) -> dict[str, int]:
    return {name: len(texture.features) for name, texture in textures.items()}


def _describe_bursts(
    matchers: Mapping[str, AnyMatcher], recipes: Sequence[str], captures: Captures
) -> list[Array]:
    examples = [captures[first] for first in one_of_each_burst(captures)]
    return [
        np.stack([matchers[recipe].describe(views) for views in examples]) for recipe in recipes
    ]
