"""All that one pair tells by itself, before any gallery is consulted. Any thread may do it."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry.rig import Rig
from stereoface.imaging.pairs import Pair
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.stereo import FaceCutOff, fit_pair
from stereoface.recognition.verification import shipped_verifier
from stereoface.threads import own_threads_only
from stereoface.workflows.faces import Face, Measurer, fitted_face, ms_since
from stereoface.workflows.presentation import (
    VIEWS_DISAGREE,
    Flaw,
    cut_off,
    disagree,
    flaws,
    signs_of_mismatch,
    slip_mm,
)

GIVEN = Flaw("given_points", "given points cannot show that the face is real", "")


@dataclass(frozen=True, eq=False)
class Sighting:
    face: Face
    flaws: tuple[Flaw, ...]  # the gravest first
    relief: float | None  # 1 for the mean face's depth, 0 for a sheet; None for given points
    images: tuple[Grey, Grey]
    signs: Array | None = None  # that the views are of different things
    apparent_mm: Array | None = None  # the mask with no allowance for cameras out of step

    @property
    def slip_mm(self) -> float:
        """Of the whole face, off its epipolar lines."""
        return float(slip_mm(self.face.rig, self.face.mask_mm, self.face.epipolar_px).mean())

    def held_to(self, play: float) -> "Sighting":
        """With the flaw added, if the views disagree more than such cameras' honest ones do."""
        if self.signs is None or self.flaws or not disagree(self.signs, play):
            return self
        return replace(self, flaws=(VIEWS_DISAGREE,))

    def mask_mm(self, play: float) -> Array:
        """Cameras in step get no allowance, which would also mend a pair of lined-up pictures."""
        if self.apparent_mm is None:
            return self.face.mask_mm
        return self.apparent_mm + play * (self.face.mask_mm - self.apparent_mm)

    @cached_property
    def texture(self) -> Array:
        return shipped_verifier().describer.texture(self.images, self.face.points_px)


@own_threads_only()
def sight(images: tuple[Grey, Grey], rig: Rig, model: LandmarkModel) -> Sighting:
    """The nearest face. It is searched for afresh, so nothing is owed to an earlier pair."""
    fit = fit_pair(model, rig, images)
    face = fitted_face(fit, images, rig, model.id)
    signs = signs_of_mismatch(face, fit, images)
    return Sighting(face, flaws(face, fit, signs), fit.relief, images, signs, fit.mask_mm)


def look(images: tuple[Grey, Grey], rig: Rig, model: LandmarkModel) -> Sighting | Flaw:
    """As `sight`, but a face that a second try might measure gives its flaw, and no error."""
    try:
        return sight(images, rig, model)
    except FaceCutOff as error:
        return cut_off(error, rig)
    except StereofaceError as error:
        if error.code != VIEWS_DISAGREE.code:
            raise
        return VIEWS_DISAGREE


class Sighter(Measurer):
    def sight_pair(self, pair: Pair) -> tuple[Pair, Sighting | Flaw, float]:
        """The pair without its pixels, what it shows, and the milliseconds since decoding."""
        if self.model is None:
            measured, images = self(pair)
            return measured.pair, Sighting(measured.face, (GIVEN,), None, images), measured.ms
        rig = self._rig_of(pair)
        images = pair.read(rig.image_size_px)
        started = time.perf_counter()
        return replace(pair, pixels=None), look(images, rig, self.model), ms_since(started)
