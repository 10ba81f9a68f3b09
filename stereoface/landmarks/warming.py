"""Loading the compiled loops ahead of the first face, so that its time is like any other's."""

import numpy as np

from stereoface.landmarks import matching
from stereoface.landmarks.detection import detector
from stereoface.landmarks.pyramid import octave_for, pyramid_of
from stereoface.landmarks.view_model import ViewModel


def warm_up(model: ViewModel) -> None:
    blank = np.zeros((16, 16), np.uint8)
    detector()
    model.fine.improve(model.mean, pyramid_of(blank), model.mean.points_mm[None])
    model.aam.improve(model.mean, pyramid_of(blank), model.mean.points_mm)
    octave_for(pyramid_of(blank), 1.0)

    def none(*shape: int) -> np.ndarray:
        return np.zeros((0, *shape), np.float32)

    patches = none(matching.SIDE**2)
    matching.facing_both(patches, none(3, matching.SIDE**2), none(2, 3))
    matching.match_patches(
        blank, blank, none(2, 2, 4), none(2), patches, patches, np.zeros((0, 2)), np.ones(4), 1
    )
