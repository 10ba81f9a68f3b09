"""Finding the same face in both views."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from stereoface.arrays import Array
from stereoface.geometry.convergence import aim_point_mm
from stereoface.geometry.rig import Rig
from stereoface.geometry.triangulation import epipolar_residual_px
from stereoface.landmarks.detection import QUARTER_TURNS, Search, candidates, scales
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.pyramid import Pyramid
from stereoface.landmarks.single import ViewFit, approach, same_face
from stereoface.landmarks.view_model import ViewModel
from stereoface.threads import on_two_cores

# A face's size in one view gives its distance only as well as faces are of one size.
_DISTANCE_FACTORS = np.exp(np.linspace(-0.15, 0.15, 7))
_CONVERGENT_DEG = 15.0
_AROUND_THE_AIM_MM = np.array(list(product((-60, -20, 20, 60), (-35, 0, 35), [0])))


def sightings(
    model: LandmarkModel, rig: Rig, pyramids: list[Pyramid]
) -> Iterator[list[list[ViewFit]]]:
    """Each view's faces, as each search that finds any gives them, the cheapest search first."""
    aim_mm = aim_point_mm(rig)
    sizes = scales(pyramids[0][0].shape, rig.first.focal_px / float(np.linalg.norm(aim_mm)))
    # Cameras that converge share only a short range of distances.
    for scale, turns in product(
        sizes[: 2 if rig.angle_deg > _CONVERGENT_DEG else None], QUARTER_TURNS
    ):
        if any(found := on_two_cores(partial(_seen, model.views, Search(scale, turns)), pyramids)):
            yield _completed(model, rig, pyramids, found)
    # Under heavy blur the detector sees nothing, but the fit may still hold where the rig looks.
    masks_mm = model.mask.mean_mm * [1, 1, 0] + aim_mm + _AROUND_THE_AIM_MM[:, None]
    starts_px = rig.project(masks_mm.reshape(-1, 3)).reshape(2, len(masks_mm), -1, 2)
    found = on_two_cores(partial(approach, model.views, keep=2), pyramids, starts_px)
    yield _completed(model, rig, pyramids, found)


def _seen(model: ViewModel, search: Search, pyramid: Pyramid) -> list[ViewFit]:
    return approach(model, pyramid, candidates(pyramid, search, model.mean.points_mm))


def _completed(
    model: LandmarkModel, rig: Rig, pyramids: list[Pyramid], found: list[list[ViewFit]]
) -> list[list[ViewFit]]:
    """Add the faces that one view's lead to in the other, where the detector missed them."""
    completed = [list(faces) for faces in found]
    paired = {face for two in product(*found) if _could_be_one(rig, *two) for face in two}
    for view, other in ((0, 1), (1, 0)):
        for face in found[view]:
            if face not in paired:
                starts_px = _starts_in_other_view(model, rig, view, face)
                led_to = approach(model.views, pyramids[other], starts_px, keep=2)[:1]
                known = completed[other]
                known += [new for new in led_to if not any(same_face(new, old) for old in known)]
    return completed


def _could_be_one(rig: Rig, first: ViewFit, second: ViewFit) -> bool:
    """Whether two fits lie on the same epipolar lines, which also makes them of one size."""
    residual_px = epipolar_residual_px(rig, np.stack([first.points_px, second.points_px])[:, ::7])
    return bool(np.abs(residual_px).mean() < 0.1 * second.size_px)


def _starts_in_other_view(model: LandmarkModel, rig: Rig, view: int, face: ViewFit) -> Array:
    """The mean mask, posed as the face is, at a few distances along its line of sight."""
    camera, mean_mm = rig.cameras[view], model.mask.mean_mm
    seen = camera.normalise(face.points_px)
    centre = seen.mean(axis=0)
    weak_perspective = (np.linalg.pinv(mean_mm) @ (seen - centre)).T
    left, scales, right = np.linalg.svd(weak_perspective, full_matrices=False)
    rows = left @ right
    shape_mm = mean_mm @ np.vstack([rows, np.cross(*rows)]).T
    centres_mm = np.outer(_DISTANCE_FACTORS / scales.mean(), [*centre, 1])
    masks_mm = (shape_mm + centres_mm[:, None] - camera.translation_mm) @ camera.rotation
    return rig.cameras[1 - view].project(masks_mm.reshape(-1, 3)).reshape(len(masks_mm), -1, 2)
