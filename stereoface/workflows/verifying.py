"""Comparing one capture with a site's people: by shape with all, by texture with the nearest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry.triangulation import epipolar_residual_px
from stereoface.imaging.crops import decode
from stereoface.landmarks.model import LandmarkModel
from stereoface.progress import Progress
from stereoface.recognition.verification import Cues, shipped_verifier
from stereoface.site.store import Capture, Site
from stereoface.workflows.gallery import Gallery, load_gallery
from stereoface.workflows.options import Options
from stereoface.workflows.presentation import PLAY_SAMPLE, play_of, slip_mm

_CAPTURES_COMPARED = 5  # of each person
_PEOPLE_IN_MEMORY = 64
_SHORTEST_LIST, _PEOPLE_PER_PLACE, _LONGEST_LIST = 12, 400, 32
_FINALISTS = 2
_REACH = 2.5  # times the limit on shape: a grimace gets another try, not a denial

Describe = Callable[[Sequence[Grey], Array], Array]  # from both views and their landmarks


@dataclass(frozen=True)
class Match:
    """With the best of one person's captures."""

    name: str
    cues: Cues
    strength: float  # in standard deviations of real strangers' strengths
    each_passes: bool  # shape and skin, each by itself
    captures: int


class Descriptions:
    """Each person's captures, described once from their crops and then kept in the site."""

    def __init__(self, site: Site, recipe: str, describe: Describe) -> None:
        self._site, self._recipe, self._describe = site, recipe, describe
        self._recent: dict[str, Array | None] = {}  # the least recently used first
        self._added: dict[str, Mapping[str, list[int]]] = {}  # not yet kept, and their captures

    def of(self, name: str) -> Array | None:
        """A stack, or None for someone who is no longer there."""
        found = self._recent.pop(name) if name in self._recent else self._read(name)
        self._remember(name, found)
        return found

    def add(self, name: str, description: Array, is_first: bool) -> None:
        """Of a capture that has just been stored. It spares describing the person's others anew."""
        self._added[name] = self._site.capture_ids(name=name)
        earlier = self._recent.pop(name, None)
        if earlier is not None:
            self._remember(name, np.vstack([earlier, description])[-_CAPTURES_COMPARED:])
        elif is_first:
            self._remember(name, description[None])

    def store_added(self, progress: Progress) -> None:
        for done, name in enumerate(names := list(self._added), 1):
            self._store(name)
            progress("Describing enrolments", done, len(names))

    def _store(self, name: str) -> None:
        ids, features = self._added.pop(name), self._recent.get(name)
        if features is None or len(features) != len(ids.get(name, [])):
            self._read(name)  # which of many captures count must not depend on their order
        else:
            self._keep(name, features, ids)

    def _remember(self, name: str, descriptions: Array | None) -> None:
        self._recent[name] = descriptions
        if len(self._recent) > _PEOPLE_IN_MEMORY:
            if (oldest := next(iter(self._recent))) in self._added:
                self._store(oldest)
            del self._recent[oldest]

    def _read(self, name: str) -> Array | None:
        site = self._site
        if kept := site.textures.get(self._recipe, name):
            return kept.features
        ids = site.capture_ids(name=name)
        captures = list(filter(None, map(site.capture, ids.get(name, [])[:_CAPTURES_COMPARED])))
        if not captures:
            return None
        features = np.stack([self._of_capture(capture) for capture in captures])
        self._keep(name, features, ids)
        return features

    def _keep(self, name: str, features: Array, ids: Mapping[str, list[int]]) -> None:
        with suppress(StereofaceError):  # only a cache, which a full disk may go without
            self._site.textures.keep(self._recipe, {name: features}, ids)

    def _of_capture(self, capture: Capture) -> Array:
        corners_px = np.array([[[crop.left_px, crop.top_px]] for crop in capture.crops])
        return self._describe(list(map(decode, capture.crops)), capture.points_px - corners_px)


class ShapeIndex:
    """Each person's mean shape."""

    def __init__(self, gallery: Gallery) -> None:
        self._shapes = shipped_verifier().describer.shapes
        self.names = list(gallery.names)
        self._counts = [len(masks_mm) for masks_mm in gallery.masks_mm]
        self._means = self._shapes(np.reshape(list(chain(*gallery.masks_mm)), (-1, 58, 3)))
        if self.names:
            sums = np.add.reduceat(self._means, np.cumsum([0, *self._counts[:-1]]))
            self._means = sums / np.array(self._counts, np.float32)[:, None]

    def add(self, name: str, mask_mm: Array) -> None:
        shape = self._shapes(mask_mm)
        if name not in self.names:
            self.names.append(name)
            self._counts.append(0)
            self._means = np.vstack([self._means, shape])
        person = self.names.index(name)
        self._counts[person] += 1
        self._means[person] += (shape - self._means[person]) / self._counts[person]

    def scores(self, mask_mm: Array) -> Array:
        apart = self._means - self._shapes(mask_mm)
        return np.einsum("pk,pk->p", apart, apart)


class Matcher:
    """Use it on the site's thread, and make another when the gallery changes."""

    def __init__(self, site: Site, gallery: Gallery) -> None:
        self._site = site
        self.index, self.play = ShapeIndex(gallery), _site_play(site, gallery.names)
        describer = shipped_verifier().describer
        self.textures = Descriptions(site, describer.recipe, describer.texture)

    def add(self, name: str, mask_mm: Array, texture: Array) -> None:
        self.textures.add(name, texture, is_first=name not in self.index.names)
        self.index.add(name, mask_mm)
        if len(self.index.names) <= PLAY_SAMPLE:
            self.play = _site_play(self._site, self.index.names)

    def matches(self, mask_mm: Array, texture: Array, also: str | None = None) -> list[Match]:
        scores, names = self.index.scores(mask_mm), self.index.names
        return best_matches(names, scores, texture, self.textures.of, self.play, also)


def best_matches(
    names: Sequence[str],
    shape_scores: Array,
    texture: Array,
    textures_of: Callable[[str], Array | None],
    play: float,
    also: str | None = None,
) -> list[Match]:
    """Strongest first. Shape picks a shortlist, and features the few whose skin is compared.

    `also` is compared whatever their shape.
    """
    verifier = shipped_verifier()
    tight, loose = verifier.shape_limits
    length = min(_SHORTEST_LIST + len(names) // _PEOPLE_PER_PLACE, _LONGEST_LIST)
    nearest = np.argsort(shape_scores, kind="stable")[:length]
    reach = np.interp(play, (0, 1), (min(_REACH * tight, loose), loose))

    def enrolled(people: Iterable[int]) -> dict[int, Array]:
        return {n: found for n in people if (found := textures_of(names[n])) is not None}

    listed = enrolled(nearest[shape_scores[nearest] <= reach].tolist())
    if len(listed) > _FINALISTS:
        promise = {n: verifier.promise(shape_scores[n], texture, own) for n, own in listed.items()}
        listed = {n: listed[n] for n in nlargest(_FINALISTS, promise, promise.__getitem__)}
    listed |= enrolled([names.index(also)] if also in names else [])
    matches = []
    for number, own in listed.items():
        cues = verifier.describer.compare(shape_scores[number], texture, own)
        strengths = verifier.strength(cues)
        best = Cues(*(cue[strengths.argmax()] for cue in cues))
        passes = bool(verifier.each_passes(best, play))
        matches.append(Match(names[number], best, float(strengths.max()), passes, len(own)))
    return sorted(matches, key=lambda match: -match.strength)


def gallery_or_nobody(site: Site, model: LandmarkModel | None, options: Options) -> Gallery:
    try:
        return load_gallery(site, model, options)
    except StereofaceError as error:
        if error.code != "empty_gallery":
            raise
        return Gallery((), ())


def _site_play(site: Site, names: Sequence[str]) -> float:
    """How far out of step this site's cameras are, as a few of its enrolments show."""
    ids = (site.capture_ids(name=name).get(name, [])[:1] for name in names[:PLAY_SAMPLE])
    slips_mm = []
    for capture in filter(None, map(site.capture, chain(*ids))):
        epipolar_px = epipolar_residual_px(capture.rig, capture.points_px)
        slips_mm.append(float(slip_mm(capture.rig, capture.mask_mm, epipolar_px).mean()))
    return play_of(slips_mm)
