"""The door's decision on one pair, beside the classification list. It operates no lock."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from stereoface.access.policy import (
    Decision,
    Ruling,
    rule_on_flaw,
    rule_on_matches,
    rule_on_standing,
)
from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.imaging.pairs import Failure, Pair
from stereoface.recognition.verification import DEFAULT_STRANGER_RATE, shipped_verifier
from stereoface.site.store import Revision, Site
from stereoface.threads import own_threads_only
from stereoface.workflows.batches import run_on_pairs
from stereoface.workflows.faces import check_images, ms_since
from stereoface.workflows.gallery import Gallery
from stereoface.workflows.identifying import Identification, Identifier
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.presentation import Flaw
from stereoface.workflows.shortlisting import Comparer
from stereoface.workflows.sighting import Sighter, Sighting, look
from stereoface.workflows.sites import open_site
from stereoface.workflows.verifying import Descriptions, Matcher

if TYPE_CHECKING:
    from stereoface.workflows.conformal_identifying import (
        ConformalIdentification,
        ConformalIdentifier,
    )

_DECIDING_PER_LOADING = 5  # in time, at a live door while a batch is being enrolled


@dataclass(frozen=True, eq=False)
class Verdict:
    pair: Pair | None  # None where the images came from memory
    ruling: Ruling
    identification: Identification | None  # None with no mask, or with nobody enrolled
    person_id: str | None  # of whoever was recognised, admitted or not
    evidence: dict[str, Any]  # numbers alone, fit for the log
    ms: float  # from decoded pixels
    conformal: "ConformalIdentification | None" = None  # where a 2D classifier was asked for

    @property
    def decision(self) -> Decision:
        return self.ruling.decision

    @property
    def name(self) -> str | None:
        """Only on a grant."""
        return self.ruling.name

    @property
    def reason(self) -> str:
        return self.ruling.reason


@dataclass(frozen=True, eq=False)
class _Look:
    pair: Pair | None
    seen: Sighting | Flaw
    ms: float
    conformal: "ConformalIdentification | None" = None


class Doorkeeper:
    """Decides by the site as it stands at each pair. Use it on one thread, as a context manager.

    The embedding must agree too, if its weights are installed or lie in `weights`. Where
    enrolments come faster than the gallery loads, a `live` one takes them up in batches.
    """

    def __init__(
        self,
        site: PathLike,
        options: Options = DEFAULTS,
        weights: PathLike | None = None,
        *,
        live: bool = False,
    ) -> None:
        self._options, self._embedder = options, installed_embedding(weights)
        self.site: Site = open_site(site, options)
        self._revision: Revision | None = None
        self._is_live, self._next_additions_s = live, -math.inf
        try:
            self.refresh()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.site.close()

    @property
    def people(self) -> int:
        return len(self._matcher.index.names)

    def refresh(self) -> None:
        """Take up what has changed in the site. It is cheap when nothing has."""
        was, now, started_s = self._revision, self.site.revision(), time.monotonic()
        takes_additions = started_s >= self._next_additions_s
        if _unsettles(was, now) or (was and now.gallery != was.gallery and takes_additions):
            self._load()
            self._revision, ended_s = now, time.monotonic()
            if was and self._is_live:
                self._next_additions_s = ended_s + _DECIDING_PER_LOADING * (ended_s - started_s)

    def _load(self) -> None:
        site = self.site
        self.rig = site.rig()
        self._sighter = Sighter.for_options(self.rig, self._options)
        # Read as it lies: checking all the door's settings would load pydantic into `identify`.
        stored = json.loads(site.setting("door") or "{}")
        self._rate = stored.get("stranger_rate", DEFAULT_STRANGER_RATE)
        self._identifier: Identifier | None = None
        try:
            self._identifier = Identifier(site, self._options)
        except StereofaceError as error:
            if error.code != "empty_gallery":
                raise
        gallery = self._identifier.gallery if self._identifier else Gallery((), ())
        self._matcher = Matcher(site, gallery)
        if embedder := self._embedder:
            self._embeddings = Descriptions(site, f"door {embedder.recipe}", embedder.describe)

    def decide_images(self, images: tuple[Grey, Grey]) -> Verdict:
        """Two 8-bit grey arrays from the site's rig, the first camera's first."""
        started = time.perf_counter()
        return self._decide(_Look(None, self.look(images), ms_since(started)))

    def decide_pair(self, pair: Pair, classifier: "ConformalIdentifier | None" = None) -> Verdict:
        self.refresh()
        return self._decide(_look_at(self._sighter, classifier, pair))

    def decide_each(
        self, inputs: list[Pair | Failure], classifier: "ConformalIdentifier | None" = None
    ) -> Iterator[Verdict | Failure]:
        """Pairs may be measured on other threads, and are decided here in their order."""
        look_at = partial(_look_at, self._sighter, classifier)
        for found in run_on_pairs(look_at, inputs, "Identifying", self._options, in_turn=True):
            yield found if isinstance(found, Failure) else self._decide(found)

    def look(self, images: tuple[Grey, Grey]) -> Sighting | Flaw:
        """The face, or the flaw for which it has no mask. Without a face it raises."""
        self.refresh()
        if self._sighter.model is None:
            raise StereofaceError("bad_option", "--points serves stored images only")
        check_images(images, self.rig)
        seen = look(images, self.rig, self._sighter.model)
        return seen if isinstance(seen, Flaw) else seen.held_to(self._matcher.play)

    def judge(self, seen: Sighting | Flaw) -> Verdict:
        """The verdict on what `look` gave."""
        return self._decide(_Look(None, seen, 0.0))

    @own_threads_only()
    def _decide(self, found: _Look) -> Verdict:
        seen = found.seen
        if isinstance(seen, Flaw):
            return Verdict(found.pair, rule_on_flaw(seen), None, None, {}, found.ms)
        self.refresh()
        started, person_id, seen = time.perf_counter(), None, seen.held_to(self._matcher.play)
        lister = self._identifier
        listed = lister.identify_face(found.pair, seen.face, found.ms) if lister else None
        ruling = rule_on_flaw(seen.flaws[0]) if seen.flaws else self._rule(seen)
        if ruling.name is not None:
            person = None
            with suppress(StereofaceError):
                person = self.site.people.named(ruling.name)
            if _unsettles(self._revision, self.site.revision()):
                return self._decide(found)  # by now the name may have passed to someone else
            if person is None:
                raise StereofaceError("bad_site", f"{self.site.folder}: a person cannot be read")
            person_id = person.id
            if person.standing != "active":
                ruling = rule_on_standing(person.standing, ruling)
        evidence, ms = self._evidence(seen, ruling), found.ms + ms_since(started)
        return Verdict(found.pair, ruling, listed, person_id, evidence, ms, found.conformal)

    def _rule(self, seen: Sighting) -> Ruling:
        matches = self._matcher.matches(seen.mask_mm(self._matcher.play), seen.texture)
        embedder = self._embedder
        distance = partial(self._embedding_distance, embedder, seen) if embedder else None
        return rule_on_matches(matches, self.people, self._rate, seen.face.advice, distance)

    def _embedding_distance(self, embedder: Comparer, seen: Sighting, name: str) -> float:
        enrolled = self._embeddings.of(name)
        probe = embedder.describe(seen.images, seen.face.points_px)
        return math.inf if enrolled is None else float(embedder.compare(probe, enrolled).min())

    def _evidence(self, seen: Sighting, ruling: Ruling) -> dict[str, Any]:
        numbers = {"relief": seen.relief, "threshold": ruling.threshold}
        if ruling.match:
            numbers |= {"strength": ruling.match.strength, **ruling.match.cues._asdict()}
        return {
            **{name: round(float(n), 3) for name, n in numbers.items() if n is not None},
            "people": self.people,
            "stranger_rate": self._rate,
            "extrapolated": shipped_verifier().is_extrapolated(self.people, self._rate),
            "embedding": self._embedder is not None,
        }


def _unsettles(was: Revision | None, now: Revision) -> bool:
    """Whether a grant by the gallery as it was could now be wrong."""
    return was is None or (was.removals, was.settings) != (now.removals, now.settings)


@own_threads_only()
def _look_at(sighter: Sighter, classifier: "ConformalIdentifier | None", pair: Pair) -> _Look:
    """The part of the work that a batch can share out."""
    pair, seen, ms = sighter.sight_pair(pair)
    if isinstance(seen, Flaw):
        return _Look(pair, seen, ms)
    started = time.perf_counter()
    if not seen.flaws:
        _ = seen.texture
    conformal = classifier.classify(pair, seen.face, seen.images, ms) if classifier else None
    return _Look(pair, seen, ms + ms_since(started), conformal)


def installed_embedding(weights: PathLike | None) -> Comparer | None:
    """Weights that are damaged, or absent from a folder that was named, are an error."""
    try:
        return Comparer.embedding(weights)
    except StereofaceError as error:
        if error.code != "no_weights" or weights is not None:
            raise
        return None
