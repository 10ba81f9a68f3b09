import numpy as np
import pytest

from stereoface.geometry.rigid import align
from stereoface.imaging.degradations import defocus
from stereoface.landmarks.stereo import fit_pair
from stereoface.simulation.captures import Sitting, render_capture
from stereoface.workflows.faces import measure_images


@pytest.mark.parametrize("change", [{"jawOpen": 0.2}, {"mouthSmile": 0.6}])
def test_a_change_between_the_exposures_is_not_taken_for_depth(model, rig, person, change):
    before = render_capture(rig, person, 0, Sitting())
    moved = Sitting(offset_mm=np.array([0.5, 0, 0]), expression=change)
    after = render_capture(rig, person, 0, moved)
    images, true_mm = (before.images[0], after.images[1]), (before.mask_mm + after.mask_mm) / 2

    def error_mm(mask_mm):
        return np.sqrt(np.mean(np.sum((align(mask_mm, true_mm) - true_mm)[13:] ** 2, axis=1)))

    apparent, measured = fit_pair(model, rig, images), measure_images(images, rig, model)
    assert error_mm(measured.mask_mm) < 0.85 * error_mm(apparent.mask_mm)


@pytest.mark.parametrize("sigma_px", [0.1, 12])
def test_cameras_in_step_keep_the_mask_as_it_was_measured(model, rig, capture, sigma_px):
    images = tuple(defocus(image, sigma_px) for image in capture.images)
    measured = measure_images(images, rig, model)
    np.testing.assert_array_equal(measured.mask_mm, fit_pair(model, rig, images).mask_mm)
