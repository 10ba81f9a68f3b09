"""Running each step once ahead of the first face, so that its time is like any other's."""

import numpy as np

from stereoface.geometry.camera import Camera
from stereoface.geometry.rig import Rig
from stereoface.geometry.triangulation import triangulate
from stereoface.landmarks.detection import Search, candidates, spare_detector
from stereoface.landmarks.fusion import fuse
from stereoface.landmarks.mask_model import MaskModel
from stereoface.landmarks.pyramid import pyramid_of
from stereoface.landmarks.sketch import sketch
from stereoface.landmarks.view_model import ViewModel
from stereoface.threads import own_threads_only

_SIDE_PX = 64


@own_threads_only()
def warm_up(views: ViewModel, mask: MaskModel) -> None:
    """On the mean face, as two blank cameras would see it."""
    lens = np.array([[200.0, 0, _SIDE_PX / 2], [0, 200, _SIDE_PX / 2], [0, 0, 1]]), np.zeros(5)
    rig = Rig(Camera(*lens), Camera(*lens, translation_mm=np.array([0, -50.0, 0])), (_SIDE_PX,) * 2)
    points_px = rig.project(mask.mean_mm + np.array([0, 0, 1000]))
    blank = pyramid_of(np.zeros((_SIDE_PX, _SIDE_PX), np.uint8))
    with spare_detector():  # so that there are two, one for each view
        candidates(blank, Search(1.0, 0), views.mean.points_mm)
    _, errors_mm = views.fine.improve(views.mean, blank, points_px)
    views.aam.improve(views.mean, blank, points_px[0])
    start = sketch(mask, rig, points_px, errors_mm, triangulate(rig, points_px))
    fuse(mask, rig, [blank, blank], start, views.mean.frames(points_px), first_level=2)
