"""Adding people, or more captures of them, to a site."""

import hashlib
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.imaging.crops import cut_face
from stereoface.imaging.pairs import Failure, Pair
from stereoface.landmarks.model import load_model
from stereoface.recognition.verification import DEFAULT_STRANGER_RATE, shipped_verifier
from stereoface.site.names import clean_name
from stereoface.site.store import Capture, Site
from stereoface.workflows.batches import find_inputs, run_on_pairs
from stereoface.workflows.faces import Face, Measurement
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths, optional_path
from stereoface.workflows.presentation import VIEWS_DISAGREE, Flaw
from stereoface.workflows.sighting import GIVEN, Sighter, Sighting
from stereoface.workflows.sites import open_site
from stereoface.workflows.verifying import Matcher, gallery_or_nobody

_IF_ALIKE = "for a true look-alike, see `stereoface enroll --distinct-from`"
_IF_CHANGED = "if their face has changed, see `stereoface enroll --replace`"


@dataclass(frozen=True, eq=False)
class Enrolment:
    measurement: Measurement
    name: str
    is_new: bool  # False if this very pair had been enrolled already


@dataclass(frozen=True)
class Overrides:
    """What an administrator knows about one person, against the evidence. Its use is logged."""

    replace: bool = False  # their face has changed: the first good pair replaces their captures
    distinct_from: Collection[str] = ()  # the enrolled people whom they only resemble


NO_OVERRIDES = Overrides()


def enroll(
    site: PathLike,
    paths: Paths,
    options: Options = DEFAULTS,
    *,
    name: str | None = None,
    replace: bool = False,
    distinct_from: Collection[str] = (),
) -> list[Enrolment | Failure]:
    """Enrol each pair under `name`, or else under its folder's or its manifest's.

    `replace` and `distinct_from` are as `Overrides` has them, and need `name`.
    """
    return list(enroll_each(site, paths, options, name, Overrides(replace, distinct_from)))


def enroll_each(
    site: PathLike,
    paths: Paths,
    options: Options,
    name: str | None,
    overrides: Overrides = NO_OVERRIDES,
    *,
    inputs: list[Pair | Failure] | None = None,
) -> Iterator[Enrolment | Failure]:
    """Each result comes once its capture is safely on disk. `inputs` replaces `paths`."""
    given_name = None if name is None else clean_name(name)
    if given_name is None and (overrides.replace or overrides.distinct_from):
        raise StereofaceError("bad_option", "--replace and --distinct-from need --name")
    with open_site(site, options) as opened:
        inputs = find_inputs(paths, options) if inputs is None else inputs
        sitting, enroller = uuid.uuid4().hex, Enroller(opened, options, overrides)
        if given_name and overrides.replace:
            opened.people.named(given_name)
        sighter = Sighter.for_options(opened.rig(), options)

        def prepare(pair: Pair) -> tuple[Measurement, str, Sighting, Capture]:
            person = given_name or pair.person
            if person is None:
                raise StereofaceError("no_name", "no folder or manifest names it; give --name")
            pair, seen, ms = sighter.sight_pair(pair)
            if isinstance(seen, Flaw):
                raise _refusal(seen)
            if not seen.flaws:
                _ = seen.texture  # here, so that it is shared among the jobs
            capture = capture_of(seen.face, seen.images, _burst_of(pair, sitting))
            return Measurement(pair, seen.face, ms), person, seen, capture

        for result in run_on_pairs(prepare, inputs, "Enrolling", options):
            if isinstance(result, Failure):
                yield result
                continue
            measurement, person, seen, capture = result
            try:
                is_new = enroller.add_capture(person, seen, capture)
            except StereofaceError as error:
                yield measurement.pair.failure(error)
            else:
                yield Enrolment(measurement, clean_name(person), is_new)
        enroller.finish()


def enrolment_flaw(seen: Sighting | Flaw) -> Flaw | None:
    """Why it cannot be enrolled. Views a little out of step may be, as an operator is watching."""
    if isinstance(seen, Flaw):
        return seen
    return next((flaw for flaw in seen.flaws if flaw not in (VIEWS_DISAGREE, GIVEN)), None)


class Enroller:
    """Adds good captures to an open site, keeping one face to one name."""

    def __init__(
        self, site: Site, options: Options = DEFAULTS, overrides: Overrides = NO_OVERRIDES
    ) -> None:
        self._site, self._options, self._replaces = site, options, overrides.replace
        others = overrides.distinct_from
        others = [others] if isinstance(others, str) else others
        self._look_alikes = {site.people.named(other).id for other in others}
        self._matcher: Matcher | None = None
        self._revision = -1

    def add(self, name: str, seen: Sighting, burst: str | None = None) -> bool:
        """False if this very pair was enrolled under this name before."""
        return self.add_capture(name, seen, capture_of(seen.face, seen.images, burst))

    def add_capture(self, name: str, seen: Sighting, capture: Capture) -> bool:
        name, site = clean_name(name), self._site
        if flaw := enrolment_flaw(seen):
            raise _refusal(flaw)
        is_checked = GIVEN not in seen.flaws  # the thresholds are for the model's points
        if is_checked:
            self._current_matcher()  # the slow part, before the site is locked
        with site.transaction():
            resembled = self._check(name, seen) if is_checked else []
            if self._replaces:
                site.replace_captures(name, capture)
            elif not site.add_capture(name, capture):
                return False
            for other in resembled:
                site.log.append("look_alike_enrolled", site.people.named(name).id, resembles=other)
            revision = site.revision().gallery
        if self._matcher and is_checked and not self._replaces:
            self._matcher.add(name, seen.face.mask_mm, seen.texture)
            self._revision = revision
        self._replaces = False  # the next captures must be of this face
        return True

    def _check(self, name: str, seen: Sighting) -> list[str]:
        """Refuses only on strong evidence. Returns the ids of the look-alikes that it let pass."""
        matcher, verifier = self._current_matcher(), shipped_verifier()
        matches = matcher.matches(seen.mask_mm(matcher.play), seen.texture, also=name)
        resembled, people = [], len(matcher.index.names)
        for match in (match for match in matches if match.name != name and match.each_passes):
            if match.strength >= verifier.threshold(people, DEFAULT_STRANGER_RATE, match.captures):
                resembled.append(self._site.people.named(match.name).id)
                if resembled[-1] not in self._look_alikes:
                    message = f"this face is enrolled as {match.name}; {_IF_ALIKE}"
                    raise StereofaceError("already_enrolled", message)
        for own in (match for match in matches if match.name == name and not self._replaces):
            has_their_shape = own.cues.shape <= verifier.shape_limits[1]
            if own.strength < (verifier.unlike if has_their_shape else verifier.doubtful):
                message = f"this is not the face that is enrolled as {name}; {_IF_CHANGED}"
                raise StereofaceError("different_face", message)
        return resembled

    def finish(self) -> None:
        """Describe the new people now, which their first visit would otherwise wait for."""
        if self._matcher:
            self._matcher.textures.store_added(self._options.progress)

    def _current_matcher(self) -> Matcher:
        revision = self._site.revision().gallery
        if self._matcher is None or revision != self._revision:
            model = load_model(optional_path(self._options.model))
            gallery = gallery_or_nobody(self._site, model, self._options)
            self._matcher, self._revision = Matcher(self._site, gallery), revision
        return self._matcher


def _refusal(flaw: Flaw) -> StereofaceError:
    return StereofaceError(flaw.code, f"not enrolled: {flaw.reason}")


def capture_of(face: Face, images: tuple[Grey, Grey], burst: str | None = None) -> Capture:
    """Frames taken in one go share a `burst`, so that they do not pass for separate visits."""
    digest = hashlib.sha256(b"".join(image.tobytes() for image in images)).hexdigest()
    crops = tuple(map(cut_face, images, face.points_px))
    return Capture(digest, face.rig, face.model_id, face.mask_mm, face.points_px, crops, burst)


def _burst_of(pair: Pair, sitting: str) -> str | None:
    if pair.is_video:  # its name and size tell it from the person's others, wherever it is copied
        return f"{pair.first.name!a} {pair.first.stat().st_size}"
    return None if pair.frame is None else sitting
