import cv2
import numpy as np
import pytest

from stereoface.calibration.chessboards import corner_counts
from stereoface.calibration.detection import find_board
from stereoface.geometry.board import BoardPose, parse_board
from stereoface.simulation.boards import PrintedBoard, board_pairs
from stereoface.simulation.rigs import paper_rig

RIG = paper_rig()
POSE = BoardPose(cv2.Rodrigues(np.array([0.3, 0.2, 0.1]))[0], np.array([5.0, 0, 1000]))
CHESSBOARD = parse_board("chessboard:9x6:18")
CHARUCO = parse_board("charuco:7x6:26:19:DICT_4X4_50")


def picture(board, white_on_black=False, **options):
    printed = PrintedBoard(board, np.array([0.5, -0.3, 0.2, 0, 0]), white_on_black)
    image = printed.render(RIG, POSE, np.random.default_rng(0), **options)[0]
    return image, printed.corners_px(RIG, POSE)[0]


@pytest.fixture(scope="module")
def chessboard():
    return picture(CHESSBOARD)


def assert_found(image, board, true_px, least, within_px=0.02):
    corners_px = find_board(image, board).corners_px
    assert np.isfinite(corners_px[:, 0]).sum() >= least
    assert np.nanmax(np.abs(corners_px - true_px)) < within_px


def test_rendering_repeats_from_a_seed():
    first, again = (next(board_pairs(RIG, CHESSBOARD, 1, seed=3)) for _ in range(2))
    np.testing.assert_array_equal(first, again)


def test_the_renderers_truth_is_where_opencv_sees_the_corners(chessboard):
    image, true_px = chessboard
    until = (cv2.TERM_CRITERIA_COUNT, 30, 0)
    seen_px = cv2.cornerSubPix(image, (true_px + 1).astype(np.float32), (9, 9), (-1, -1), until)
    assert np.abs((seen_px - true_px).mean(axis=0)).max() < 0.02


def test_corners_under_gamma_and_uneven_light(chessboard):
    image, true_px = chessboard
    assert_found(image, CHESSBOARD, true_px, 54)
    lit = 255 * (image / 255 * np.linspace(0.2, 1, image.shape[1])) ** 0.6
    assert_found(lit.astype(np.uint8), CHESSBOARD, true_px, 54, 0.04)


@pytest.mark.parametrize("scale", [0.2, 3])
def test_small_and_large_images(chessboard, scale):
    image, true_px = chessboard
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)
    assert_found(resized, CHESSBOARD, (true_px + 0.5) * scale - 0.5, 54, 0.06)


def test_a_chessboard_cut_by_the_frame_or_under_a_thumb(chessboard):
    image, true_px = chessboard
    assert_found(image[:, :800].copy(), CHESSBOARD, true_px, 30, 0.05)
    thumb = cv2.circle(image.copy(), (true_px[8] + 12).astype(int).tolist(), 35, 150, -1)
    assert_found(thumb, CHESSBOARD, true_px, 52, 0.05)


def test_a_board_of_another_size_is_not_taken_for_ours(chessboard):
    for spec in ("chessboard:8x6:18", "chessboard:10x7:18", "chessboard:9x5:18"):
        assert find_board(chessboard[0], parse_board(spec)) is None
    assert corner_counts(chessboard[0]) == (9, 6)


@pytest.mark.parametrize("white_on_black", [False, True])
def test_a_partly_hidden_charuco_board(white_on_black):
    image, true_px = picture(CHARUCO, white_on_black)
    assert_found(image, CHARUCO, true_px, 30)
    image[:, 790:] = 120
    assert_found(image, CHARUCO, true_px, 15, 0.1)


def test_a_large_charuco_picture_is_as_exact_and_as_complete():
    image, true_px = picture(CHARUCO, white_on_black=True)
    assert_found(cv2.resize(image, None, fx=3, fy=3), CHARUCO, 3 * true_px + 1, 30, 0.06)


def test_a_charuco_board_as_old_opencv_drew_it():
    drawing = CHARUCO.charuco()
    drawing.setLegacyPattern(True)
    image = cv2.GaussianBlur(drawing.generateImage((760, 660), marginSize=30), (0, 0), 1)
    assert_found(image, CHARUCO, CHARUCO.corners_mm[:, :2] * 100 / 26 + [379.5, 329.5], 30)


@pytest.mark.parametrize("board", [CHESSBOARD, CHARUCO])
@pytest.mark.parametrize("size", [(1, 1), (12, 300), (240, 320)])
def test_no_board_in_blank_or_noisy_images(board, size):
    noise = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    assert find_board(noise, board) is None
    assert find_board(noise * 0, board) is None


@pytest.mark.parametrize("scale", [1, 3])
def test_blur_is_measured(scale):
    image = cv2.resize(picture(CHESSBOARD, blur_px=3)[0], None, fx=scale, fy=scale)
    assert find_board(image, CHESSBOARD).blur_px == pytest.approx(3 * scale, 0.2)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (5000, 2)])
def test_a_thin_strip_shows_no_board(shape):
    strip = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert find_board(strip, parse_board("chessboard:9x6:18")) is None
