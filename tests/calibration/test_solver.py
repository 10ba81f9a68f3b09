from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereoface.calibration.checking import check
from stereoface.calibration.solver import solve
from stereoface.calibration.volume import FACE_RADIUS_MM, expanded_length_u_mm, face_volume
from stereoface.calibration.zhang import calibrate_camera
from stereoface.errors import StereofaceError
from stereoface.geometry.board import Board, BoardPose, parse_board
from stereoface.geometry.rig_uncertainty import from_parameters, to_parameters, u_baseline_mm
from stereoface.geometry.triangulation import triangulate
from stereoface.simulation.boards import PrintedBoard, board_poses
from stereoface.simulation.rigs import paper_rig
from stereoface.workflows.calibrating import calibration_of

RIG = paper_rig()
BOARD = parse_board("chessboard:9x6:18")
SIZE_PX = RIG.image_size_px


def observe(rig=RIG, board=BOARD, shape=(0, 0, 0, 0, 0), count=12, seed=0, move=lambda pose: pose):
    rng = np.random.default_rng(seed)
    printed = PrintedBoard(board, np.array(shape, float))
    poses = board_poses(rig, board, count, rng)
    corners_px = np.stack([printed.corners_px(rig, move(pose)) for pose in poses])
    return corners_px + rng.normal(0, 0.05, corners_px.shape)


def changed(index, by):
    values = to_parameters(RIG)
    values[index] += by
    return from_parameters(values, SIZE_PX)


def turned(axis, angle_deg):
    """The rig with its second camera turned where it stands."""
    turn, second = cv2.Rodrigues(np.eye(3)[axis] * np.radians(angle_deg))[0], RIG.second
    pose = {"rotation": turn @ second.rotation, "translation_mm": turn @ second.translation_mm}
    return replace(RIG, second=replace(second, **pose))


def errors_mm(rig, truth=RIG):
    start_mm, end_mm = (triangulate(rig, truth.project(e)) for e in face_volume(truth).probes_mm)
    return np.linalg.norm(end_mm - start_mm, axis=1) - 100


def assert_right(solution, truth=RIG):
    assert abs(solution.rig.baseline_mm - truth.baseline_mm) < 4 * u_baseline_mm(solution.rig)
    assert errors_mm(solution.rig, truth).std() < 0.03


def test_zhangs_published_result(data):
    folder = data / "boards/zhang"
    board = Board(16, 16, 25.4)
    model_mm = np.loadtxt(folder / "Model.txt").reshape(-1, 2) * 25.4
    vars(board)["corners_mm"] = np.c_[model_mm, np.zeros(256)]  # his squares stand apart
    views = [np.loadtxt(folder / f"data{number}.txt").reshape(-1, 2) for number in range(1, 6)]
    fx, _, fy, cx, cy, k1, k2 = map(float, (folder / "published.txt").read_text().split()[:7])
    values = calibrate_camera(board, np.stack(views), (640, 480)).values
    np.testing.assert_allclose(values[:4], [fx, fy, cx, cy], atol=0.5)
    np.testing.assert_allclose(values[4:6], [k1, k2], atol=0.005)


@pytest.mark.parametrize("spec", ["chessboard:9x6:18", "chessboard:7x7:18"])
@pytest.mark.parametrize("rig", [RIG, paper_rig(on_sides=True), turned(2, 180)], ids=range(3))
def test_corner_order_is_resolved_per_pair_however_the_cameras_stand(rig, spec):
    board = parse_board(spec)
    corners_px = observe(rig, board)
    for view, pair_px in enumerate(corners_px):
        pair_px[view % 2] = pair_px[view % 2, board.symmetries[view // 2 % len(board.symmetries)]]
    solution = solve(board, corners_px, SIZE_PX)
    assert not solution.rejected
    assert_right(solution, rig)


def test_a_bent_and_misprinted_board_does_not_bend_the_rig():
    shape = [0.6, -0.4, 0.2, 0.003, -0.002]
    solution = solve(BOARD, observe(shape=shape), SIZE_PX)
    np.testing.assert_allclose(solution.fit.values[-5:], shape, rtol=0.1)
    assert_right(solution)
    trusting = solve(replace(BOARD, exact=True), observe(shape=shape), SIZE_PX)
    assert errors_mm(trusting.rig).std() > 3 * errors_mm(solution.rig).std()


def test_a_print_that_is_off_in_one_direction_widens_the_uncertainty_of_scale():
    names, long_by = "abcdefghijkl", 0.008
    larger = replace(BOARD, square_mm=BOARD.square_mm * (1 + long_by / 2))
    solution = solve(BOARD, observe(board=larger, shape=(0, 0, 0, long_by, 0)), SIZE_PX)
    rig = calibration_of(solution, names, None).rig
    assert -errors_mm(rig).mean() == pytest.approx(100 * rig.u_scale, rel=0.1)
    assert calibration_of(solution, names, 0.0002).rig.u_scale == 0.0002
    assert calibration_of(solve(BOARD, observe(), SIZE_PX), names, None).rig.u_scale == 0.001


def test_bad_pairs_and_corners_are_rejected_and_named():
    corners_px = observe(count=16)
    corners_px[1, 1] = observe(seed=1)[0, 1]
    corners_px[4, 1] += 1.0
    corners_px[5] = corners_px[5, ::-1]
    corners_px[6, 0, 10] += 4
    corners_px[7, 1] = np.random.default_rng(0).permutation(corners_px[7, 1])
    corners_px[8] = np.nan
    corners_px[10] = corners_px[9] + 0.1
    solution = solve(BOARD, corners_px, SIZE_PX)
    rejected = dict(solution.rejected)
    assert [rejected.pop(view, None) for view in (9, 10)].count("same_pose") == 1
    expected = dict.fromkeys([1, 4, 5], "unsynchronised")
    assert rejected == expected | {7: "no_board_in_second", 8: "no_board"}
    assert [(solution.views[v], c, n) for v, c, n in np.argwhere(solution.stray)] == [(6, 0, 10)]
    assert_right(solution)


def test_only_supported_distortion_terms_are_kept():
    plain = solve(BOARD, observe(), SIZE_PX).fit.terms
    assert {"k1_1", "k1_2"} <= set(plain)
    assert not {"k3_1", "k3_2", "p1_1"} & set(plain)
    decentred = solve(BOARD, observe(changed(6, 0.005)), SIZE_PX).fit.terms
    assert decentred["p1_1"] == pytest.approx(0.005, abs=0.001)


def test_intervals_cover_the_truth():
    covered, probes_mm = [], face_volume(RIG).probes_mm
    for seed in range(12):
        rig = solve(BOARD, observe(shape=[0.3, 0, 0, 0, 0], count=8, seed=seed), SIZE_PX).rig
        covered.append(np.abs(errors_mm(rig)) < expanded_length_u_mm(rig, probes_mm))
    assert 0.9 < np.mean(covered) < 0.998


def one_tilt(pose):
    return BoardPose(np.array([[1, 0, 0], [0, 0.96, -0.28], [0, 0.28, 0.96]]), pose.centre_mm)


def one_place(pose):
    return BoardPose(pose.rotation, np.array([0, 0, 1000.0]))


@pytest.mark.parametrize(
    ("board", "corners_px", "message"),
    [
        (BOARD, lambda: observe(move=one_tilt), "same tilt.*left and right.*up and down"),
        (
            Board(9, 6, 8),
            lambda: observe(board=Board(9, 6, 8), move=one_place),
            r"covers \d% .*first image's edges",
        ),
        (BOARD, lambda: observe(count=3), "3 usable"),
        (BOARD, lambda: observe(count=1).repeat(12, axis=0), "1 usable.*as in another pair"),
        (BOARD, lambda: np.stack([observe()[1:, 0], observe()[:-1, 1]], 1), "out of step"),
        (BOARD, lambda: observe()[:, [0, 0]], "one camera"),
        (BOARD, lambda: np.r_[observe(), observe(changed(19, 0.01), seed=1)], "camera moved"),
    ],
    ids=["one tilt", "small", "few", "copies", "offset", "one camera", "knocked"],
)
def test_views_that_cannot_fix_the_rig_are_refused(board, corners_px, message):
    with pytest.raises(StereofaceError, match=message):
        solve(board, corners_px(), SIZE_PX)


def test_the_face_volume_matches_sampling():
    volume = face_volume(RIG)
    rng = np.random.default_rng(0)
    centres_mm = rng.uniform([-150, -100, 850], [150, 100, 1250], (1500, 3))
    rim = rng.normal(size=(150, 3))
    rim_mm = FACE_RADIUS_MM * rim / np.linalg.norm(rim, axis=1, keepdims=True)
    whole = RIG.sees(centres_mm[:, None] + rim_mm).all(axis=1)
    assert volume.litres == pytest.approx(24 * whole.mean(), rel=0.2)
    pixels = RIG.project(volume.probes_mm.reshape(-1, 3))
    assert ((pixels > 0) & (pixels < SIZE_PX)).all()
    assert not face_volume(paper_rig(lens_mm=50)).holds_face


@pytest.fixture(scope="module")
def calibrated():
    return calibration_of(solve(BOARD, observe(), SIZE_PX), "abcdefghijkl", 0.001).rig


def test_check_passes_a_sound_rig_and_names_swapped_cameras(calibrated):
    for pair_px in observe(seed=5):
        assert check(calibrated, BOARD, pair_px).holds
    verdict = check(calibrated, BOARD, pair_px[::-1])
    assert verdict.swapped
    assert not verdict.holds


@pytest.mark.parametrize("axis", [0, 1], ids=["along the baseline", "across it"])
def test_check_sees_a_knock_of_a_tenth_of_a_degree(calibrated, axis):
    for pair_px in observe(turned(axis, 0.1), seed=5, count=4):
        assert not check(calibrated, BOARD, pair_px).holds
