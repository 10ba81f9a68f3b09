"""The commands, from calibration to the list, on the shipped samples and with no screen."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from stereoface.cli.app import build_app
from stereoface.imaging.annotations import read_points

PEOPLE = ["p000", "p001", "p002", "p003"]


def invoke(*arguments, status=0):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def run(*arguments, status=0):
    stdout = invoke(*arguments, "--json", status=status).stdout
    return [json.loads(line) for line in stdout.splitlines()]


def without_ms(lines):
    return [{name: value for name, value in line.items() if name != "ms"} for line in lines]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def truth(samples):
    return json.loads((samples / "truth.json").read_text())["pairs"]


def test_from_calibration_to_the_list(samples):
    run("calibrate", samples / "board", "--board", "chessboard:9x6:18", "--out", "rig.yaml")
    run("init", "site", "--rig", "rig.yaml")
    enrolled = run("enroll", "site", *samples.glob("faces/*/[01]_lower.jpg"))
    assert [line["name"] for line in enrolled] == sorted(PEOPLE * 2)
    found = run("identify", "site", *samples.glob("faces/*/2_upper.jpg"))
    assert [line["list"][0]["name"] for line in found] == PEOPLE
    for line in found:
        assert sum(candidate["cl"] for candidate in line["list"]) == pytest.approx(1)
        assert (line["rig"], line["model"]) == (run("rig", "site")[0]["rig"], enrolled[0]["model"])
    assert run("identify", "site", samples / "prints")[0]["list"] == []


def test_the_demo_as_a_program(tmp_path):
    done = subprocess.run([sys.executable, "-m", "stereoface", "demo"], capture_output=True)
    assert done.returncode == 0, done.stderr
    tops = [line.split()[-1] for line in done.stdout.decode().splitlines() if " 1. CL" in line]
    assert tops == PEOPLE
    decisions = [line.split()[1] for line in done.stdout.decode().splitlines() if "door: " in line]
    assert decisions == ["grant"] * 4 + ["deny"]
    assert list(tmp_path.iterdir()) == []


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "stereoface", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "identify" in done.stdout
    assert "numpy" not in done.stderr


def test_measure_is_near_the_truth_whatever_the_order_or_jobs(samples, truth):
    folders, rig = [samples / "faces" / person for person in PEOPLE[:2]], samples / "rig.yaml"
    lines = run("measure", *folders, "--rig", rig, "--jobs", 1)
    assert without_ms(run("measure", *folders[::-1], "--rig", rig, "-j", 3)) == without_ms(lines)
    assert [line["pair"] for line in lines] == [str(samples / name) for name in list(truth)[:6]]
    for line, true in zip(lines, truth.values(), strict=False):
        true_mm = np.array(true["mask_mm"])
        assert np.median(np.linalg.norm(line["mask_mm"] - true_mm, axis=1)) < 3
        eyes_mm = np.linalg.norm(true_mm[13] - true_mm[21])
        assert line["distances"]["outer_canthal"]["value_mm"] == pytest.approx(eyes_mm, abs=4)
        assert (len(line["fit_quality"]), len(line["epipolar_px"])) == (2, 58)


def test_an_archive_by_manifest_and_points_with_every_export(samples, truth, tmp_path):
    rows = [
        f"=cmd|{p};{samples}/faces/{p}/0_upper.jpg;{samples}/faces/{p}/0_lower.jpg;{samples}/rig.yaml"
        for p in PEOPLE[:2]
    ]
    (tmp_path / "m.csv").write_text("\n".join(["person;first;second;rig", *rows]))
    saves = "--ply", "out", "--csv", "out", "--overlay", "out"
    _, line = run("measure", "m.csv", "--points", *saves)
    true_mm = pytest.approx(np.array(truth["faces/p001/0_upper.jpg"]["mask_mm"]), abs=0.005)
    assert (line["mask_mm"], line["model"]) == (true_mm, "points")
    assert cv2.loadPointCloud("out/p001/0_upper.ply")[0].reshape(-1, 3) == true_mm
    table = np.loadtxt("out/p001/0_upper.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4))
    assert table == true_mm
    x, y = np.rint(line["points_px"][1][52]).astype(int)
    blue, _, red = cv2.imread("out/p001/0_upper.overlay.jpg")[y, 1388 + x].astype(int)
    assert red - blue > 100
    run("init", "site", "--rig", samples / "rig.yaml")
    run("enroll", "site", "m.csv", "--points")
    (found,) = run("identify", "site", samples / "faces/p001/1_upper.jpg", "--points")
    assert found["list"][0]["name"] == "=cmd|p001"


def test_bad_inputs_are_named_and_the_rest_still_run(samples, tmp_path):
    folder = tmp_path / "ann"
    folder.mkdir()
    upper, lower = (samples / f"faces/p000/0_{role}.jpg" for role in ("upper", "lower"))
    blank, small = (
        cv2.imencode(".jpg", np.full(shape, 128, np.uint8))[1].tobytes()
        for shape in ((1038, 1388), (480, 640))
    )
    first, second = upper.read_bytes(), lower.read_bytes()
    cases = {
        "bad_image": (first, second[:20000]),
        "good": (first, second),
        "half_pair": (first,),
        "no_face": (blank, blank),
        "same_image": (first, first),
        "views_swapped": (second, first),
        "wrong_size": (first, small),
    }
    for case, contents in cases.items():
        for role, content in zip(("upper", "lower"), contents, strict=False):
            (folder / f"{case}_{role}.jpg").write_bytes(content)
    run("init", "site", "--rig", samples / "rig.yaml")
    lines = run("enroll", "site", folder, status=1)
    assert [line.get("code", "good") for line in lines] == list(cases)
    assert all(f"{folder}/{line['code']}_" in line["error"] for line in lines if "code" in line)
    assert "bad_image_lower.jpg" in lines[0]["error"]
    assert run("enroll", "site", folder / "good_lower.jpg")[0]["new"] is False


def test_whole_calls_that_fail_say_why_in_one_line(samples, tmp_path):
    faces, rig = samples / "faces", samples / "rig.yaml"
    (tmp_path / "broken.yaml").write_text("M1: [")
    run("init", "site", "--rig", rig)
    for status, cause, arguments in [
        (1, "gone.yaml", ["measure", faces, "--rig", "gone.yaml"]),
        (1, "broken.yaml", ["init", "other", "--rig", "broken.yaml"]),
        (1, "no pairs", ["measure", "site", "--rig", rig]),
        (1, "not a site", ["enroll", "other", faces]),
        (1, "nobody is enrolled", ["identify", "site", faces]),
        (1, "not empty", ["simulate", "site"]),
        (2, "--rig", ["measure", faces]),
        (2, "--roles", ["measure", faces, "--rig", rig, "--roles", "cam1"]),
    ]:
        result = invoke(*arguments, status=status)
        assert (result.stdout, result.stderr.count("\n")) == ("", 1)
        assert cause in result.stderr


def test_a_file_name_cannot_drive_the_terminal():
    stderr = invoke("landmarks", "a\x1b[2J\n[red].png", status=1).stderr
    assert stderr == "error: a\\x1b[2J\\n[red].png: no such file\n"


def test_landmarks_writes_asf_but_never_over_an_annotation(samples, truth, tmp_path):
    shutil.copy(samples / "faces/p000/0_upper.jpg", "a.jpg")
    (line,) = run("landmarks", "a.jpg", "--asf")
    true_px = np.array(truth["faces/p000/0_upper.jpg"]["points_px"][0])
    assert np.median(np.linalg.norm(line["points_px"] - true_px, axis=1)) < 12
    saved_px = read_points(tmp_path / "a.asf", (1388, 1038))
    assert saved_px == pytest.approx(np.array(line["points_px"]), abs=1e-3)
    (tmp_path / "a.asf").write_text("an afternoon's work")
    assert run("landmarks", "a.jpg", "--asf", status=1)[0]["code"] == "exists"
    assert (tmp_path / "a.asf").read_text() == "an afternoon's work"


def test_saved_files_replace_different_ones_only_when_asked(samples, tmp_path):
    ann, bob = (samples / "faces" / person / "0_upper.jpg" for person in PEOPLE[:2])
    options = "--rig", samples / "rig.yaml", "--points", "--csv", "out"

    def saved():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    run("measure", ann, *options)
    anns = saved()
    run("measure", ann, *options)
    assert run("measure", bob, *options, "--ply", "out", status=1)[0]["code"] == "exists"
    assert saved() == anns
    run("measure", bob, *options, "--overwrite")
    assert saved()["0_upper.csv"] != anns["0_upper.csv"]
    run("landmarks", ann, "--overlay", "out")
    assert run("landmarks", bob, "--overlay", "out", status=1)[0]["code"] == "exists"


def test_an_empty_path_is_not_the_current_folder():
    assert "a path is empty" in invoke("enroll", "site", "", status=2).stderr
