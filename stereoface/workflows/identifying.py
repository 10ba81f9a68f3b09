"""The pipeline's second half: from a measured face to the classification list."""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.imaging.pairs import Failure, Pair
from stereoface.imaging.quality import shipped_estimator
from stereoface.recognition.classification import Candidate
from stereoface.site.store import Site
from stereoface.threads import own_threads_only
from stereoface.uncertainty.budget import Budget
from stereoface.uncertainty.error_model import shipped_errors
from stereoface.workflows.batches import find_inputs, run_on_pairs
from stereoface.workflows.characterisation import site_characterisation
from stereoface.workflows.faces import GIVEN_POINTS, Face, Measurer, measure_images, ms_since
from stereoface.workflows.gallery import load_gallery
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths
from stereoface.workflows.shape_listing import ShapeLister
from stereoface.workflows.sites import open_site


@dataclass(frozen=True, eq=False)
class Identification:
    pair: Pair | None  # None where the images came from memory
    face: Face
    candidates: tuple[Candidate, ...]  # the classification list, best first; it may be empty
    rigid_scores: tuple[float, ...]  # each candidate's by eq. 4 alone, for comparison
    u_score: float
    lambda_score: float
    budget: Budget  # of u_score
    lowest_score: float  # in the whole gallery, listed or not
    characterisation: str  # whose models gave u: "shipped" or "site"
    ms: float  # from decoded pixels to the list
    undecided: tuple[Candidate, ...] = ()  # the list, if blur left its first two too close to order


class Identifier:
    """A site's gallery, read once, against which any number of pairs can be identified."""

    def __init__(self, site: PathLike | Site, options: Options = DEFAULTS) -> None:
        with nullcontext(site) if isinstance(site, Site) else open_site(site, options) as opened:
            self._rig = opened.rig()
            self._measurer = Measurer.for_options(self._rig, options)
            model = self._measurer.model
            self.gallery = gallery = load_gallery(opened, model, options)
            known = site_characterisation(opened, model.id if model else GIVEN_POINTS)
        self.lister = ShapeLister(gallery.names, gallery.masks_mm, known, shipped_errors())
        self._numbers = {name: number for number, name in enumerate(gallery.names)}
        shipped_estimator()  # loaded now, and not within the first pair's time

    def identify_images(self, images: tuple[Grey, Grey]) -> Identification:
        """Two 8-bit grey arrays from the site's rig, the first camera's first."""
        if self._measurer.model is None:
            raise StereofaceError("bad_option", "images in memory have no points beside them")
        started = time.perf_counter()
        face = measure_images(images, self._rig, self._measurer.model)
        return self.identify_face(None, face, ms_since(started))

    def identify_pair(self, pair: Pair) -> Identification:
        measurement, _ = self._measurer(pair)
        return self.identify_face(measurement.pair, measurement.face, measurement.ms)

    @own_threads_only()
    def identify_face(self, pair: Pair | None, face: Face, ms_so_far: float) -> Identification:
        started = time.perf_counter()
        listing = self.lister(face.mask_mm, face.quality, face.fit_blocks_mm2)
        listed = [self._numbers[candidate.name] for candidate in listing.candidates]
        return Identification(
            pair=pair,
            face=face,
            candidates=listing.candidates,
            rigid_scores=tuple(self.lister.scorer.rigid_scores(face.mask_mm, listed).tolist()),
            u_score=listing.scatter.u,
            lambda_score=listing.scatter.mean,
            budget=listing.budget,
            lowest_score=float(listing.scores.min()),
            characterisation=self.lister.characterisation.source,
            ms=ms_so_far + ms_since(started),
            undecided=listing.undecided,
        )


def identify(
    site: PathLike, paths: Paths, options: Options = DEFAULTS
) -> Iterator[Identification | Failure]:
    """The classification list of each pair, in sorted order, as the results are read."""
    inputs = find_inputs(paths, options)
    return run_on_pairs(Identifier(site, options).identify_pair, inputs, "Identifying", options)
