from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.evaluation.door_shots import half_size_rig
from stereoface.geometry import scheme
from stereoface.geometry.modes import similarity
from stereoface.geometry.rig import Rig
from stereoface.imaging.annotations import read_points
from stereoface.imaging.degradations import defocus, streak
from stereoface.imaging.reading import read_grey
from stereoface.landmarks.stereo import fit_pair
from stereoface.simulation.captures import (
    Sitting,
    place,
    record,
    render_capture,
    render_print,
    usual_sitting,
)
from stereoface.simulation.patterns import clutter
from stereoface.simulation.people import Person
from stereoface.simulation.rigs import paper_rig


def inner_error_mm(fit, true_mm):
    return np.linalg.norm(fit.mask_mm - true_mm, axis=1)[scheme.INNER].mean()


def refusal(model, rig, images):
    with pytest.raises(StereofaceError) as caught:
        fit_pair(model, rig, images)
    return caught.value


def test_the_mask_is_the_true_one(model, rig, capture):
    fit = fit_pair(model, rig, capture.images)
    assert inner_error_mm(fit, capture.mask_mm) < 1.0
    assert np.abs(fit.epipolar_px[scheme.INNER]).mean() < 0.6
    assert fit.fit_quality.min() > 0.7
    assert fit.relief > 0.7
    assert np.linalg.eigvalsh(fit.covariances_mm2).min() > 0


@pytest.mark.parametrize(
    ("pitch_deg", "yaw_deg"), [(30, 0), (-30, 0), (0, 30), (0, -30), (15, -20)]
)
def test_a_turned_head(model, rig, person, pitch_deg, yaw_deg):
    turned = render_capture(rig, person, 0, Sitting(pitch_deg, yaw_deg))
    assert inner_error_mm(fit_pair(model, rig, turned.images), turned.mask_mm) < 1.6


@pytest.mark.parametrize("number", [53, 70, 81, 88])
def test_a_dark_beard_is_not_taken_for_an_open_mouth(model, number):
    """Left to itself, the upper view puts these people's lower lips 8 to 20 mm low."""
    rig, seed = half_size_rig(), 555_000 + number
    bearded = render_capture(rig, Person(seed, beard_chance=1), number, usual_sitting(seed))
    lip_mm = (fit_pair(model, rig, bearded.images).mask_mm - bearded.mask_mm)[44:47]
    assert np.linalg.norm(lip_mm, axis=1).mean() < 3


@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_cameras_side_by_side_or_on_their_sides(model, person, quarter_turns):
    rig = paper_rig(lens_mm=12, on_sides=True)
    turned = render_capture(rig, person, 0, Sitting(quarter_turns=quarter_turns))
    assert inner_error_mm(fit_pair(model, rig, turned.images), turned.mask_mm) < 1.2


@pytest.mark.parametrize(
    "blur",
    [lambda i: defocus(i, 20), lambda i: streak(i, 110, 0), lambda i: streak(i, 110, 90)],
    ids=["defocus", "sideways", "upwards"],
)
def test_the_papers_worst_blur_is_measured_and_admitted(model, rig, capture, blur):
    fit = fit_pair(model, rig, tuple(map(blur, capture.images)))
    assert inner_error_mm(fit, capture.mask_mm) < 3.5
    assert fit.errors_mm.mean() > 1.2 * fit_pair(model, rig, capture.images).errors_mm.mean()


@pytest.mark.parametrize("bend_per_m", [0, 6, -6])
def test_no_depth_is_invented_for_a_print(model, rig, person, bend_per_m):
    printed = render_print(rig, person, 0, bend_per_m)
    fit = fit_pair(model, rig, printed.images)
    normal = np.linalg.svd(printed.mask_mm - printed.mask_mm.mean(axis=0))[2][2]
    assert np.sqrt(np.mean(((fit.mask_mm - printed.mask_mm) @ normal) ** 2)) < 0.7
    assert abs(fit.relief) < 0.25


def test_what_is_no_face_gets_no_mask(model, rig, samples):
    rng = np.random.default_rng(0)
    scenes = [np.full((1038, 1388), 128), rng.integers(0, 256, (1038, 1388))]
    scenes += [clutter(rng, (1038, 1388)).clip(0, 255) for _ in range(5)]
    scenes += [cv2.imread(str(path), 0) for path in sorted((samples / "board").iterdir())[:3]]
    for scene in scenes:
        assert refusal(model, rig, (scene.astype(np.uint8),) * 2).code == "no_face"


def test_the_sure_view_corrects_one_that_takes_a_pale_lip_for_teeth(model, rig, samples):
    paths = [samples / f"faces/p000/2_{role}.jpg" for role in ("upper", "lower")]
    fit = fit_pair(model, rig, tuple(map(read_grey, paths)))
    true_px = read_points(paths[0].with_suffix(".asf"), rig.image_size_px)
    assert np.abs(fit.points_px[0] - true_px)[scheme.REGIONS["mouth"]].max() < 7


def test_a_blind_camera_is_named(model, rig, capture):
    error = refusal(model, rig, (capture.images[0], np.zeros_like(capture.images[1])))
    assert (error.code, error.message) == ("no_face", "no face found in the second view")


def test_swapped_views_are_named(model, rig, capture):
    assert refusal(model, rig, capture.images[::-1]).code == "views_swapped"


@pytest.mark.parametrize("seed", range(20, 24))
def test_two_people_are_told_apart_even_when_lined_up(model, rig, capture, seed):
    other = render_capture(rig, Person(seed), 0)
    lining_up = similarity(other.points_px[1], capture.points_px[1])
    second = cv2.warpAffine(other.images[1], lining_up, rig.image_size_px)
    assert refusal(model, rig, (capture.images[0], second)).code == "views_disagree"


def test_a_knocked_camera_is_named(model, rig, capture):
    knock = cv2.Rodrigues(np.radians([0, 0.6, 0]))[0]
    second = replace(
        rig.second,
        rotation=knock @ rig.second.rotation,
        translation_mm=knock @ rig.second.translation_mm,
    )
    knocked = Rig(rig.first, second, rig.image_size_px)
    assert refusal(model, knocked, capture.images).code == "rig_mismatch"


def test_a_small_slip_shows_in_the_residuals_and_not_in_the_mask(model, rig, capture):
    fit = fit_pair(model, rig, (capture.images[0], np.roll(capture.images[1], 8, axis=1)))
    assert abs(np.median(fit.epipolar_px)) == pytest.approx(8, abs=0.3)
    assert inner_error_mm(fit, capture.mask_mm) < 1.0


def test_a_face_cut_off_is_named(model, rig, person):
    high = render_capture(rig, person, 0, Sitting(offset_mm=np.array([0, -115, 0])))
    assert refusal(model, rig, high.images).code == "face_cut_off"


@pytest.mark.parametrize("side", [1, -1])
def test_of_two_faces_the_nearer_is_taken(model, person, side):
    rig = paper_rig(lens_mm=12)
    far, _ = place(rig, Person(5), Sitting(offset_mm=np.array([130 * side, 0, 90])))
    near, near_mm = place(rig, person, Sitting(offset_mm=np.array([-110 * side, 0, -40])))
    assert inner_error_mm(fit_pair(model, rig, record(rig, [far, near], 0)), near_mm) < 1.5


def test_tracking_neither_drifts_nor_stays_lost(model, rig, person, capture):
    fit = first = fit_pair(model, rig, capture.images)
    for _ in range(40):
        fit = fit_pair(model, rig, capture.images, fit)
    assert fit.tracked
    assert inner_error_mm(fit, first.mask_mm) < 0.3
    leapt = render_capture(rig, person, 1, Sitting(offset_mm=np.array([95, 0, 0])))
    assert inner_error_mm(fit_pair(model, rig, leapt.images, fit), leapt.mask_mm) < 1.2
    with pytest.raises(StereofaceError, match="no face"):
        fit_pair(model, rig, (np.full_like(capture.images[0], 90),) * 2, fit)
