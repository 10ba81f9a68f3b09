import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.geometry.scheme import OUTLINES
from stereoface.imaging.annotations import read_points, write_asf
from stereoface.imaging.crops import cut_face, paste

SIZE = (640, 480)
POINTS = np.random.default_rng(0).uniform(200, 300, (58, 2))


def test_asf_survives_writing_and_a_windows_editor(tmp_path):
    path = tmp_path / "a.asf"
    write_asf(path, POINTS, SIZE, OUTLINES, "a.png")
    path.write_bytes(b"\xef\xbb\xbf# Nordstr\xf8m\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_points(path, SIZE, 58) == pytest.approx(POINTS, abs=1e-5)


def test_our_asf_joins_its_points_as_the_imm_database_does(tmp_path, data):
    def structure(path):
        rows = [line.split() for line in path.read_text().splitlines()]
        return [(row[0], *row[4:7]) for row in rows if len(row) >= 7 and row[0].isdigit()]

    write_asf(tmp_path / "a.asf", POINTS, SIZE, OUTLINES, "a.png")
    assert structure(tmp_path / "a.asf") == structure(data / "imm/01-1m.asf")


def test_decimal_commas(tmp_path):
    (tmp_path / "a.pts").write_text("n_points: 2\n{\n1,5 2,5\n11, 21\n}")
    assert read_points(tmp_path / "a.pts", SIZE).tolist() == [[0.5, 1.5], [10, 20]]


def test_pts_counts_pixels_from_one(tmp_path):
    (tmp_path / "a.pts").write_text("version: 1\nn_points:  2\n{\n1 1\n10.5 20\n}\n")
    assert read_points(tmp_path / "a.pts", SIZE).tolist() == [[0, 0], [9.5, 19]]
    with pytest.raises(StereofaceError, match="2 points; 58 are needed"):
        read_points(tmp_path / "a.pts", SIZE, 58)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pts", "n_points: 2\n{\n1 1\n10 2"),
        ("a.pts", "n_points: 3\n{\n1 1\n2 2\n}"),
        ("a.pts", "n_points: 1\n{\n1,5\n}"),
        ("a.pts", "n_points: 1\n{\nnan 2\n}"),
        ("a.asf", "2\n0 0 0.5 0.5 0 0 1\n"),
        ("a.asf", "1\n0 0 0.5 0.4"),
        ("a.asf", "1\n0 0 320 240 0 0 0\n"),
        ("a.asf", ""),
    ],
)
def test_broken_annotations(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(StereofaceError, match=name):
        read_points(tmp_path / name, SIZE)


@pytest.mark.parametrize("shift_px", [0, -200])
def test_a_pasted_crop_restores_the_face_and_its_margin(shift_px):
    image = np.random.default_rng(1).integers(0, 256, SIZE[::-1], np.uint8)
    frame = paste(cut_face(image, POINTS + shift_px), SIZE)
    kept = slice(max(0, 168 + shift_px), 332 + shift_px)
    assert frame.shape == image.shape
    assert np.array_equal(frame[kept, kept], image[kept, kept])
    assert not np.array_equal(frame[:, 400:], image[:, 400:])
