from dataclasses import replace

import cv2
import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.geometry.rig import Provenance
from stereoface.geometry.rig_file import read_rig, rig_from_text, rig_to_text, write_rig
from stereoface.geometry.rig_import import import_rig
from stereoface.simulation.rigs import paper_rig

RIG = paper_rig()
TEXT = rig_to_text(RIG)


def with_second(**changes):
    return rig_to_text(replace(RIG, second=replace(RIG.second, **changes)))


def test_everything_survives_the_file(tmp_path):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(24, 24))
    corners_px = rng.uniform(0, 1000, (3, 2, 54, 2))
    corners_px[1, 0, 5] = np.nan
    names = ("007", 'Zoë\'s: "left" #1\n.png', "-1.5e3")
    provenance = Provenance(
        "chessboard:9x6:18", names, corners_px, 0.1, "2027-01-02T10:00:00Z", np.ones(5)
    )
    rig = replace(RIG, covariance=root @ root.T, u_scale=1e-3, provenance=provenance)
    write_rig(tmp_path / "é" / "rig.yaml", rig)
    read = read_rig(tmp_path / "é" / "rig.yaml")
    assert read.id == rig.id != RIG.id
    assert (read.provenance.pairs, read.provenance.date) == (names, provenance.date)
    np.testing.assert_allclose(read.provenance.corners_px, corners_px, atol=1e-3)


def test_opencv_reads_our_file():
    storage = cv2.FileStorage(TEXT, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    np.testing.assert_array_equal(storage.getNode("R").mat(), RIG.second.rotation)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        (TEXT + "# caméra").encode("cp1252"),
        TEXT.replace("%YAML:1.0", "%YAML 1.2").encode(),
        TEXT.replace("---\n", "").encode(),
        ("\n# a note\n" + TEXT).encode(),
        TEXT.removeprefix("%YAML:1.0\n---\n").encode(),
    ],
    ids=range(7),
)
def test_other_editors_and_releases_give_the_same_rig(tmp_path, content):
    (tmp_path / "rig.yaml").write_bytes(content)
    assert read_rig(tmp_path / "rig.yaml").id == RIG.id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing|not an OpenCV"),
        ("just some words", "not an OpenCV"),
        ("- 1\n- 2\n", "not an OpenCV"),
        (TEXT[:-30], "damaged"),
        (TEXT.replace("M2:", "K2:"), "M2 is missing"),
        (TEXT + "T: [1, 2, 3]\n", "T is given twice"),
        (TEXT.replace("1388", "wide"), "image_width"),
        (TEXT.replace("1388", "-4"), "image size"),
        (TEXT.replace("format_version: 1", "format_version: 2"), "version 2"),
        (with_second(translation_mm=np.zeros(3)), "T is zero"),
        (with_second(translation_mm=np.array([1, np.nan, 500])), "finite"),
        (with_second(translation_mm=RIG.second.translation_mm / 1000), "metres"),
        (with_second(translation_mm=-RIG.second.translation_mm), "nothing in common"),
        (with_second(rotation=RIG.second.rotation * 1.1), "not a rotation"),
        (with_second(rotation=-RIG.second.rotation), "not a rotation"),
        (with_second(matrix=RIG.second.matrix.T.copy()), "M2 is not a camera matrix"),
        (with_second(distortion=np.zeros(3)), "D2 has 3 numbers"),
        (rig_to_text(replace(RIG, covariance=-np.eye(24))), "covariance"),
    ],
    ids=range(18),
)
def test_a_bad_rig_is_named_with_its_cause(text, cause):
    with pytest.raises(StereofaceError, match=f"^my.yaml: .*({cause})") as raised:
        rig_from_text(text, "my.yaml")
    assert "\n" not in raised.value.message


@pytest.mark.parametrize("suffix", ["xml", "json", "yml"])
def test_each_of_opencvs_formats_by_a_plain_string(tmp_path, suffix):
    ours = cv2.FileStorage(TEXT, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    theirs = cv2.FileStorage(path := str(tmp_path / f"rig.{suffix}"), cv2.FILE_STORAGE_WRITE)
    for name in ("image_width", "image_height"):
        theirs.write(name, int(ours.getNode(name).real()))
    for name in ("M1", "D1", "M2", "D2", "R", "T"):
        theirs.write(name, ours.getNode(name).mat())
    theirs.release()
    assert read_rig(path).id == import_rig(path).id == RIG.id


def test_a_slip_is_named_by_its_line_in_the_users_file():
    with pytest.raises(StereofaceError, match="line 3: Incorrect indentation"):
        rig_from_text("M1:\n    rows: 3\n  cols: 3\n", "my.yaml")


def test_utf_16_is_named(tmp_path):
    (tmp_path / "rig.yaml").write_text(TEXT, encoding="utf-16")
    with pytest.raises(StereofaceError, match="UTF-8"):
        read_rig(tmp_path / "rig.yaml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StereofaceError, match=r"none\.yaml: no such file"):
        read_rig(tmp_path / "none.yaml")


@pytest.mark.parametrize("name", ["rendered", "muct/a", "muct/b"])
def test_outside_rigs_keep_their_id_when_written_again(data, name):
    rig = read_rig(data / name / "rig.yaml")
    assert rig_from_text(rig_to_text(rig), name).id == rig.id
