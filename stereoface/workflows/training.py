"""Training a landmark model: from the two open data sets, or on a user's own annotations."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.geometry import scheme
from stereoface.geometry.modes import similarity, transformed
from stereoface.imaging.annotations import annotation_beside, read_points
from stereoface.imaging.finding import find_images
from stereoface.imaging.pairs import Failure
from stereoface.imaging.reading import read_grey
from stereoface.landmarks import curriculum, matching
from stereoface.landmarks.mask_model import MATCH_STEPS_MM, build_mask_model
from stereoface.landmarks.mean_face import MeanFace
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.pyramid import pyramid_of
from stereoface.landmarks.view_training import Pictures
from stereoface.progress import Progress, silent
from stereoface.simulation import london
from stereoface.simulation.facekit import read_facekit
from stereoface.simulation.head_learning import learn_head_model, register
from stereoface.simulation.head_model import HeadModel
from stereoface.simulation.head_surface import mask_statistics, surface_patches
from stereoface.simulation.lessons import Syllabus, shrunk_to_lesson_size
from stereoface.workflows.options import Paths, path_list

# Each seed gives about five pictures. Training seeds lie far from those of simulated cohorts.
_SEEDS, _UNSEEN_SEEDS, _FIRST_SEED, _SEEDS_PER_JOB = 6000, 300, 2**40, 50
_ADAPTING_EFFORT = 0.1
_MOST_UNLIKE_MM = 25.0  # root mean square; a turned head reaches half of this


def train_on_open_data(
    london_folder: Path, facekit_folder: Path, effort: float = 1.0, progress: Progress = silent
) -> tuple[LandmarkModel, HeadModel]:
    """The shipped models. Every tenth person is kept back, to learn how fits err on new faces."""
    portraits = london.read_portraits(london_folder)
    portraits = [each for each in portraits if each.person not in london.TEST_PEOPLE]
    if len(portraits) < 10:
        raise StereofaceError("no_input", f"{london_folder}: holds fewer than 10 people")
    kit = read_facekit(facekit_folder)
    registration = register(kit, portraits)
    skins = np.stack([registration.skin(each) for each in portraits])
    kept_back = np.arange(len(portraits)) % 10 == 5
    head = learn_head_model(kit, registration, skins[~kept_back])
    mean_mm, identities_mm, expressions_mm = mask_statistics(head)
    mean = MeanFace((mean_mm + mean_mm[scheme.MIRRORED] * [-1, 1, 1])[:, :2] / 2)

    def pictures(people: Array, seeds: range) -> Pictures:
        photographs = [
            shrunk_to_lesson_size(
                read_grey(each.path), registration.mixtures @ each.points_px, mean.points_mm
            )
            for each, chosen in zip(portraits, people, strict=True)
            if chosen
        ]
        return _draw(Syllabus(mean.points_mm, photographs, head, skins[people]), seeds, progress)

    stages = curriculum.untrained_stages(mean)
    seen = pictures(~kept_back, _seeds(_SEEDS, effort, _FIRST_SEED))
    views = curriculum.train_views(mean, stages, seen, effort, progress)
    unseen = pictures(kept_back, _seeds(_UNSEEN_SEEDS, effort, 2 * _FIRST_SEED))
    patches = surface_patches(head, MATCH_STEPS_MM, matching.SIDE)
    errors = curriculum.scaled_errors(views, unseen)
    mask = build_mask_model(mean_mm, identities_mm, expressions_mm, *patches, errors)
    return LandmarkModel(views, mask), head


def train_on_annotations(
    base: LandmarkModel,
    labelled: Iterable[tuple[Grey, Array]],
    effort: float = 1.0,
    progress: Progress = silent,
) -> LandmarkModel:
    """`base`, taught further on images with their 58 points. What it knows of depth is kept."""
    mean = base.views.mean
    photographs = [shrunk_to_lesson_size(*each, mean.points_mm) for each in labelled]
    if not photographs:
        raise StereofaceError("no_input", "there is no annotated image to train on")
    effort *= _ADAPTING_EFFORT
    seen = _draw(Syllabus(mean.points_mm, photographs), _seeds(_SEEDS, effort, 0), progress)
    views = curriculum.train_views(mean, base.views.stages, seen, effort, progress, adapting=True)
    return replace(base, views=views, id="unsaved")


def read_annotated(paths: Paths, base: LandmarkModel) -> Iterable[tuple[Grey, Array]]:
    """Each image under `paths` that has an .asf or .pts beside it, with those points."""
    for image in find_images(path_list(paths)):
        if isinstance(image, Failure):
            raise StereofaceError(image.code, image.error)
        if (annotation := annotation_beside(image)) is not None:
            grey = read_grey(image)
            points_px = read_points(annotation, grey.shape[::-1], scheme.POINT_COUNT)
            _check_annotation(annotation, points_px, grey, base.views.mean.points_mm)
            yield grey, points_px


def _check_annotation(path: Path, points_px: Array, image: Grey, mean_mm: Array) -> None:
    centre_px = points_px.mean(axis=0)
    if not ((centre_px > 0) & (centre_px < image.shape[::-1])).all() or points_px.std(0).min() < 5:
        raise StereofaceError("bad_points", f"{path}: the points mark no face inside the image")
    laid_px = transformed(placed := similarity(mean_mm, points_px), mean_mm)
    unlike_px = np.sqrt(np.mean(np.sum((laid_px - points_px) ** 2, axis=1)))
    if not unlike_px < _MOST_UNLIKE_MM * np.linalg.norm(placed[:, 0]):
        raise StereofaceError("bad_points", f"{path}: the points are not in the IMM scheme's order")


def _seeds(count: int, effort: float, first: int) -> range:
    return range(first, first + max(round(count * min(effort, 1)), 8))


def _draw(syllabus: Syllabus, seeds: range, progress: Progress) -> Pictures:
    shares = [seeds[at : at + _SEEDS_PER_JOB] for at in range(0, len(seeds), _SEEDS_PER_JOB)]
    drawn = Parallel(-1, prefer="threads", return_as="generator")(
        map(delayed(syllabus.lessons), shares)
    )
    lessons = []
    for done, some in enumerate(drawn, 1):
        lessons += some
        progress("Drawing pictures", done, len(shares))
    return Pictures(
        [pyramid_of(lesson.image) for lesson in lessons],
        np.stack([lesson.points_px for lesson in lessons]),
        np.array([lesson.is_face for lesson in lessons]),
    )
