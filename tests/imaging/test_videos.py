import sys

import cv2
import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.imaging.finding import find_pairs
from stereoface.imaging.pairs import Pair, each_frame

TEXTURE = np.random.default_rng(0).integers(0, 2, (48, 64, 3), np.uint8)


def film(path, count, rate=10, codec="MJPG"):
    plain = path.with_stem("plain")
    video = cv2.VideoWriter(plain, cv2.VideoWriter.fourcc(*codec), rate, (64, 48))
    for frame in range(count):
        video.write(TEXTURE + 40 * frame % 240)
    video.release()
    return plain.rename(path)


def frames(folder, every=1):
    return list(each_frame(find_pairs([folder]), every))


@pytest.mark.parametrize("name", ["é", *["\udce9"] * (sys.platform == "linux")], ids=ascii)
def test_two_videos_are_a_run_of_pairs_and_a_short_one_is_named(tmp_path, name):
    film(tmp_path / f"{name}_left.avi", 5), film(tmp_path / f"{name}_right.avi", 6)
    *pairs, last = frames(tmp_path, every=2)
    assert [pair.frame for pair in pairs] == [0, 2, 4]
    assert [pair.read()[1].mean() for pair in pairs] == pytest.approx([0, 80, 160], abs=3)
    assert f"{name}_left.avi: ends after 5 frames" in last.error
    with pytest.raises(StereofaceError, match=r"64 x 48 .* 48 x 64; the picture has been turned"):
        pairs[0].read((48, 64))


@pytest.mark.parametrize(("suffix", "codec"), [("avi", "MJPG"), ("mkv", "MJPG"), ("mp4", "mp4v")])
def test_two_videos_that_are_both_cut_short_fail(tmp_path, suffix, codec):
    paths = [film(tmp_path / f"{role}.{suffix}", 60, codec=codec) for role in ("left", "right")]
    whole = frames(tmp_path)
    assert [pair.frame for pair in whole] == list(range(60))
    for path in paths:
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    *pairs, last = frames(tmp_path)
    assert last.code == "bad_video"
    assert all(np.array_equal(pair.pixels, whole[pair.frame].pixels) for pair in pairs)


def test_videos_at_different_rates_make_no_pairs_unless_one_trigger_took_them(tmp_path):
    film(tmp_path / "left.avi", 6, rate=30), film(tmp_path / "right.avi", 5, rate=25)
    (failure,) = frames(tmp_path)
    assert "30 frames a second" in failure.error
    film(tmp_path / "right.avi", 6, rate=25)
    assert [type(item) for item in frames(tmp_path)] == [Pair] * 6
