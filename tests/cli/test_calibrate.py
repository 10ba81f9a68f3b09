import json
import shutil
from pathlib import Path

import cv2
import pytest
from typer.testing import CliRunner

from stereoface.cli.app import build_app
from stereoface.geometry.rig_file import read_rig
from stereoface.simulation.rigs import paper_rig
from stereoface.workflows.calibrating import save_rig

SPEC = "chessboard:9x6:18"
EXAMPLE = Path(__file__).parents[2] / "calibration/example-rig.yaml"


def run(*arguments, status=0):
    result = CliRunner().invoke(build_app(), [*map(str, arguments), "--json"])
    assert result.exit_code == status, result.output
    assert not result.exception or isinstance(result.exception, SystemExit)
    return [json.loads(line) for line in result.stdout.splitlines()]


def calibrate(folder, spec, out, *more, status=0):
    (line,) = run("calibrate", folder, "--board", spec, "--out", out, *more, status=status)
    return line


def test_bad_inputs_are_named_the_rest_calibrate_and_the_old_rig_is_kept(samples, tmp_path):
    folder, out = shutil.copytree(samples / "board", tmp_path / "écran"), tmp_path / "rig.yaml"
    uppers = sorted(folder.glob("*upper*"))
    uppers[0].write_bytes(b"broken")
    uppers[1].unlink()
    shutil.copy(EXAMPLE, out)
    line = calibrate(folder, SPEC, out, "--report", tmp_path / "report.html", status=1)
    assert line["pairs_used"] == len(uppers) - 2
    assert [Path(item["pair"]).name[:2] for item in line["pairs_rejected"]] == ["00", "01"]
    assert line["baseline_mm"] == pytest.approx(paper_rig().baseline_mm, abs=0.2)
    assert line["u_baseline_mm"] == pytest.approx(0.001 * line["baseline_mm"], rel=0.05)
    assert Path(line["kept"]).read_bytes() == EXAMPLE.read_bytes()
    rig = read_rig(out)
    assert rig.id == line["rig"]
    assert rig.provenance.pairs == tuple(path.name for path in uppers[2:])
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 4


def test_a_refusal_writes_nothing(samples, tmp_path):
    pair = min((samples / "board").glob("*upper*"))
    assert calibrate(pair, SPEC, tmp_path / "rig.yaml", status=1)["code"] == "too_few_pairs"
    assert not list(tmp_path.iterdir())


def test_a_report_that_cannot_be_written_is_refused_before_the_rig_is_replaced(samples, tmp_path):
    (out := tmp_path / "rig.yaml").write_text("the old rig")
    more = "--out", out, "--report", out / "report.html"
    run("calibrate", samples / "board", "--board", SPEC, *more, status=1)
    assert out.read_text() == "the old rig"


@pytest.mark.parametrize("option", ["--out", "--report"])
def test_no_picture_is_written_over(samples, tmp_path, option):
    picture = min(shutil.copytree(samples / "board", tmp_path / "board").glob("*upper*"))
    before, more = picture.read_bytes(), ("--out", tmp_path / "rig.yaml", option, picture)
    run("calibrate", picture.parent, "--board", SPEC, *more, status=2)
    assert picture.read_bytes() == before


def test_every_file_that_a_rig_replaces_is_kept_though_it_holds_the_same_rig(tmp_path):
    out, rig = tmp_path / "rig.yaml", read_rig(EXAMPLE)
    versions = {EXAMPLE.read_bytes() + note for note in (b"R1: 1\n", b"R1: 2\n")}
    for content in versions:
        out.write_bytes(content)
        save_rig(out, rig)
    assert save_rig(out, rig) is None
    assert {path.read_bytes() for path in tmp_path.glob("rig.*.yaml")} == versions


def test_squares_counted_for_corners_are_pointed_out(samples, tmp_path):
    first, second = sorted((samples / "board").glob("*upper*"))[:2]
    line = calibrate(first, "chessboard:10x7:18", tmp_path / "rig.yaml", second, status=1)
    assert "show 9x6 inner corners" in line["error"]


def test_check_with_one_pair(samples, tmp_path):
    pair = min((samples / "board").glob("*upper*"))
    assert run("calibrate", pair, "--check", "--rig", EXAMPLE)[0]["holds"]
    for role, shift in (("upper", 0), ("lower", 3)):
        image = cv2.imread(str(pair.with_name(pair.name.replace("upper", role))), 0)
        moved = cv2.copyMakeBorder(image, 0, 0, shift, 0, cv2.BORDER_REPLICATE)[:, : image.shape[1]]
        cv2.imwrite(str(tmp_path / f"{role}.png"), moved)
    assert not run("calibrate", tmp_path, "--check", "--rig", EXAMPLE)[0]["holds"]


@pytest.mark.parametrize(
    "call",
    [
        "calibrate . --board 9x6 --out r",
        f"calibrate . --board {SPEC}",
        f"calibrate . --board {SPEC} --out r --u-square nan",
        "calibrate . --check",
        "board --out rig.yaml",
        "import-rig a b --out r --unit feet",
    ],
)
def test_wrong_calls(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(*call.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_board_and_import_rig_write_their_files(tmp_path):
    run("board", SPEC, "--out", tmp_path / "board.pdf")
    assert (tmp_path / "board.pdf").read_bytes().startswith(b"%PDF")
    run("import-rig", EXAMPLE, "--unit", "2", "--out", tmp_path / "rig.yaml")
    run("import-rig", EXAMPLE, "--out", ".", status=1)
    assert read_rig(tmp_path / "rig.yaml").baseline_mm == 2 * read_rig(EXAMPLE).baseline_mm


def test_the_independently_rendered_boards(data, tmp_path):
    line = calibrate(data / "rendered/board", SPEC, tmp_path / "rig.yaml", "--u-square", 0)
    error_mm = abs(line["baseline_mm"] - read_rig(data / "rendered/rig.yaml").baseline_mm)
    assert error_mm < min(0.4, 3 * line["u_baseline_mm"])


def test_twente_uses_the_boards_that_the_frame_cuts(data, tmp_path):
    line = calibrate(data / "twente/board", "chessboard:9x6:10", tmp_path / "rig.yaml")
    assert line["pairs_used"] > 16
    assert line["rms_px"] < 0.13


def test_charuco_videos_in_white_on_black(data, tmp_path):
    spec = "charuco:4x5:54:40.5:DICT_4X4_1000"
    line = calibrate(data / "boards/charuco", spec, tmp_path / "rig.yaml", "--every", 2)
    assert line["pairs_used"] >= 20
    assert line["held_out_error_mm"] < 1
