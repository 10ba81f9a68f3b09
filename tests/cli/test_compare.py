import json

import pytest
from typer.testing import CliRunner

from stereoface.cli.app import build_app


def result(folder="a", person="ann", z_mm=900.0, **changes):
    return {
        "pair": f"{folder}/{person}/0_upper.png",
        "mask_mm": [[1.0, 2.0, z_mm], [3.0, 4.0, z_mm]],
        "distances": {"outer_canthal": {"value_mm": 90.0}},
        "points_px": [[10.0, 20.0]],
        "list": [{"name": person, "score": 0.25}],
        "pairs_used": 2000,
        "ms": 20.0,
    } | changes


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *options, encoding="utf-8"):
        for name, lines in (("old", old), ("new", new)):
            text = lines if isinstance(lines, str) else "\r\n".join(map(json.dumps, lines))
            (tmp_path / name).write_text(text, encoding=encoding)
        files = str(tmp_path / "old"), str(tmp_path / "new")
        return CliRunner().invoke(build_app(), ["compare", *files, *options])

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_order_times_folders_and_further_fields_do_not_count(compare, encoding):
    old = [result(), result(person="bo")]
    new = [result("C:\\runs", "bo", ms=5.0, extra=1), result("C:\\runs", z_mm=900.01)]
    done = compare(old, new, encoding=encoding)
    assert (done.exit_code, done.stdout) == (0, "0 of 2 results differ\n")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"z_mm": 900.02}, "mask_mm[0][2]"),
        ({"distances": {"outer_canthal": {"value_mm": 90.02}}}, "distances.outer_canthal.value_mm"),
        ({"points_px": [[10.04, 20.06]]}, "points_px[0][1]"),
        ({"list": [{"name": "bo", "score": 0.25}]}, "list[0].name"),
        ({"list": [{"name": "ann", "score": 0.252}]}, "list[0].score"),
        ({"list": []}, "list.length"),
        ({"pairs_used": 2001}, "pairs_used"),
        ({"distances": None}, "distances"),
    ],
)
def test_a_difference_is_named_and_fails(compare, changes, field):
    done = compare([result()], [result(**changes)], "--json")
    assert done.exit_code == 1
    assert [each["field"] for each in json.loads(done.stdout)["differences"]] == [field]


def test_tolerances_and_ignored_fields(compare):
    new = [result(z_mm=900.4, pairs_used=1)]
    assert "mask_mm[0][2] was 900, is 900.4" in compare([result()], new).stdout
    assert compare([result()], new, "--mm", "0.5", "--ignore", "pairs_used").exit_code == 0
    assert compare([result()], new, "--mm", "nan").exit_code == 2


def test_a_result_that_came_or_went_fails(compare):
    done = compare([result(), result(person="bo")], [result(), result(person="cy")])
    assert done.exit_code == 1
    assert "bo/0_upper.png: only in OLD" in done.stdout
    assert "cy/0_upper.png: only in NEW" in done.stdout


def test_a_failure_that_became_a_result_differs(compare):
    failure = {"pair": result()["pair"], "error": "no face", "code": "no_face"}
    assert "code was 'no_face', is missing" in compare([failure], [result()]).stdout


@pytest.mark.parametrize("text", ["", "a.png: 90 mm", "[1]", '{"pair": "a", "u', '{"u": NaN}'])
def test_what_holds_no_results_never_passes(compare, text):
    done = compare(text, text)
    assert done.exit_code == 1
    assert done.stderr.startswith("error: ")


def test_each_result_meets_its_own_partner_in_any_order(compare):
    old = [result(person=name, z_mm=900.0 + at) for at, name in enumerate(["Zoë", "b", "c"])]
    new = [result(person="c", z_mm=905.0), old[1], old[0] | {"pair": "a/Zoe\u0308/0_upper.png"}]
    assert compare(old, new).stdout.splitlines() == [
        "a/c/0_upper.png: mask_mm[0][2] was 902, is 905 (tolerance 0.01)",
        "1 of 3 results differ",
    ]


@pytest.mark.parametrize("value", ["1e999", "9" * 400, '"1.5"', "[1.5]", "[[1], 2]"])
def test_what_is_no_longer_a_number_differs(compare, value):
    assert "1 of 1" in compare('{"u_mm": 1.5}', f'{{"u_mm": {value}}}').stdout


def test_utf_16_is_named(compare):
    assert "save it again as UTF-8" in compare([result()], [result()], encoding="utf-16").stderr
