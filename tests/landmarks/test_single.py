import cv2
import dlib
import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.geometry import scheme
from stereoface.landmarks.detection import spare_detector
from stereoface.landmarks.pyramid import sample
from stereoface.landmarks.single import fit_image


def error_share(points_px, true_px):
    errors_px = np.linalg.norm(points_px - true_px, axis=1)[scheme.INNER]
    return errors_px.mean() / scheme.outer_eye_distance(true_px)


@pytest.mark.parametrize("eye_distance_px", [60, 130, 400, 900])
def test_faces_of_any_size(model, capture, eye_distance_px):
    scale = eye_distance_px / scheme.outer_eye_distance(capture.points_px[1])
    image = cv2.resize(capture.images[1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    image = np.pad(image, ((0, 300), (0, 400)), "edge")
    true_px = (capture.points_px[1] + 0.5) * scale - 0.5
    assert error_share(fit_image(model, image).points_px, true_px) < 0.015


def test_a_face_on_its_side(model, capture):
    x, y = capture.points_px[0].T
    fit = fit_image(model, np.rot90(capture.images[0]))
    assert error_share(fit.points_px, np.c_[y, 1387 - x]) < 0.015


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (50, 50), (480, 640)])
def test_an_empty_image_of_any_shape_has_no_face(model, shape):
    with pytest.raises(StereofaceError, match="no face"):
        fit_image(model, np.zeros(shape, np.uint8))


def test_the_shipped_detector_is_dlibs():
    with spare_detector() as detector:
        assert detector.__getstate__() == dlib.get_frontal_face_detector().__getstate__()


def test_sampling_is_bilinear_and_stays_inside_the_image():
    image = np.array([[0, 100], [200, 40]], np.uint8)
    xs = np.array([0.25, -5, 1e30, np.nan, np.inf], np.float32)
    ys = np.array([0.5, 0, -1e30, np.nan, np.inf], np.float32)
    values = np.empty(5, np.float32)
    sample(image, xs, ys, values)
    assert values[:2] == pytest.approx([92.5, 0])
    assert ((values >= 0) & (values <= 200)).all()
