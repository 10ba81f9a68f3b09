from pathlib import Path

import pytest

from stereoface.errors import StereofaceError
from stereoface.imaging.finding import find_images, find_pairs
from stereoface.imaging.pairs import Pair


@pytest.fixture
def touch(tmp_path, monkeypatch):
    home = tmp_path / "top secret" / "left" / "cam1"
    home.mkdir(parents=True)
    monkeypatch.chdir(home)

    def make(*names):
        paths = [Path(name) for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return paths

    return make


@pytest.mark.parametrize(
    "names",
    [
        ("ann/0_upper.jpg", "ann/0_lower.jpg"),
        ("ann/left01.jpg", "ann/right01.jpg"),
        ("ann/upper/7.png", "ann/lower/7.png"),
        ("ann/TOP/7.PNG", "ann/Bottom/7.PNG"),
        ("ann/imgLeft.tif", "ann/imgRIGHT.tif"),
        ("ann/cam0_1.bmp", "ann/cam1_1.bmp"),
        ("ann/cam1/1.pgm", "ann/cam2/1.pgm"),
        ("ann/left/left01.jpg", "ann/right/right01.jpg"),
        ("ann/laptop_top.jpg", "ann/laptop_bottom.jpg"),
        ("ann/upper/look_left.jpg", "ann/lower/look_left.jpg"),
        ("ann/e\u0301_upper.jpg", "ann/\xe9_lower.jpg"),
        ("upper/ann/1.jpg", "lower/ann/1.jpg"),
        ("ann/upper/1_upper.jpg", "ann/upper/1_lower.jpg"),
    ],
)
def test_each_naming_from_the_folder_or_from_either_file(touch, names):
    first, second = touch(*names)
    for paths in ([Path()], [first], [second], [second, first, Path()]):
        assert find_pairs(paths) == [Pair(first, second, "ann")]


def test_sibling_folders_with_role_names_do_not_pair_across(touch):
    a, b, lone = touch("left/0_upper.png", "left/0_lower.png", "right/0_upper.png")
    pair, half = find_pairs([Path()])
    assert (pair.first, pair.second) == (a, b)
    assert (half.path, half.code) == (lone, "half_pair")


def test_clutter_is_passed_over_and_half_a_pair_is_reported(touch):
    touch("a/.DS_Store", "a/._0_upper.jpg", "a/Thumbs.db", "a/notes.txt", "a/copyright.png")
    touch("__MACOSX/a/0_upper.jpg", "a/0_upper.overlay.jpg", "a/0_upper.jpg", "a/0_lower.jpg")
    halves = touch("a/1_lower.jpg", "b/upper/1.png")
    Path("a/loop").symlink_to("..")
    pair, *failures = find_pairs([Path()])
    assert pair.first == Path("a/0_upper.jpg")
    assert [(f.path, f.code) for f in failures] == [(path, "half_pair") for path in halves]
    assert "'upper'" in failures[0].error
    assert len(find_images([Path("a")])) == 5


def test_three_cameras_need_roles(touch):
    _, first, second = touch("a/cam0.png", "a/cam1.png", "a/cam2.png")
    with pytest.raises(StereofaceError, match="--roles cam1,cam2"):
        find_pairs([Path()])
    assert find_pairs([Path()], ("cam1", "cam2")) == [Pair(first, second, "a")]


def test_folders_that_differ_between_the_views_name_nobody(touch):
    touch("ann_left/1.png", "ann_right/1.png")
    assert [pair.person for pair in find_pairs([Path()])] == [None]


def test_no_input_and_missing_input(touch):
    with pytest.raises(StereofaceError, match="no pairs"):
        find_pairs([Path()])
    assert [item.code for item in find_pairs([Path("gone"), *touch("x.png")])] == [
        "not_found",
        "half_pair",
    ]


def test_what_a_shell_pattern_brings_along_is_passed_over(touch):
    first, second = touch("a/0_upper.png", "a/0_lower.png")
    touch("a/0.json", "a/rig.yaml", "a/notes.txt", "a/Thumbs.db", "a/0_upper.asf", "a/._0_top.png")
    assert find_pairs(Path("a").iterdir()) == [Pair(first, second, "a")]
    assert find_images(Path("a").iterdir()) == [second, first]
    named = find_pairs([first, Path("a/gone.txt"), *touch("a/list.xlsx", "b/notes.txt")])
    assert [item.code for item in named[1:]] == ["not_found", "bad_image", "bad_manifest"]


def test_a_manifest_saved_as_tabbed_text(touch):
    Path("m.txt").write_text("first\tsecond\na.png\tb.png")
    assert find_pairs([Path("m.txt")]) == [Pair(Path("a.png"), Path("b.png"))]


def test_two_spellings_of_a_folder_give_each_result_once(touch):
    touch("a/0_upper.png", "a/0_lower.png", "a/1_upper.png")
    assert len(find_pairs([Path("a"), Path("a").absolute(), Path("a/../a/0_lower.png")])) == 2


def test_the_partner_of_a_file_in_this_folder_may_lie_outside_it(touch, monkeypatch):
    touch("ann/upper/1.png", "ann/lower/1.png")
    monkeypatch.chdir("ann/upper")
    assert find_pairs([Path()]) == [Pair(Path("1.png"), Path("../lower/1.png"), "ann")]
