import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from stereoface.errors import StereofaceError
from stereoface.imaging.reading import MAX_IMAGE_BYTES, read_grey, write_image

PICTURE = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)


def refusal(path):
    with pytest.raises(StereofaceError) as caught:
        read_grey(path)
    assert str(path) in caught.value.message
    return caught.value.code


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "pnm"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_lossless_formats_under_an_accented_name(tmp_path, suffix, mode):
    path = tmp_path / f"Zoë 顔.{suffix}"
    Image.fromarray(PICTURE).convert(mode).save(path)
    assert np.array_equal(read_grey(path), PICTURE)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(20_000)], ids=["closed", "padded"])
def test_a_jpeg_that_stops_early_is_no_half_grey_picture(tmp_path, mode, ending):
    path = tmp_path / "a.jpg"
    Image.fromarray(PICTURE).convert(mode).save(path, quality=95)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3] + ending)
    assert refusal(path) == "bad_image"


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_with_a_lost_sector_is_refused(tmp_path, samples, progressive):
    with Image.open(samples / "faces/p000/0_upper.jpg") as image:
        image.save(path := tmp_path / "a.jpg", quality=90, optimize=True, progressive=progressive)
    content = bytearray(path.read_bytes())
    content[40960:45056] = bytes(4096)
    path.write_bytes(content)
    assert refusal(path) == "bad_image"


@pytest.mark.parametrize("padding", [b"\x01" * 20, bytes(2000)], ids=["odd", "zeros"])
def test_a_webcams_padding_inside_a_jpeg_does_no_harm(tmp_path, padding):
    Image.fromarray(PICTURE).save(path := tmp_path / "a.jpg")
    clean = read_grey(path)
    path.write_bytes(path.read_bytes()[:-2] + padding + b"\xff\xd9")
    assert np.array_equal(read_grey(path), clean)


def test_a_whole_jpeg_may_be_grey_and_padded(tmp_path):
    path = tmp_path / "a.jpg"
    Image.new("L", (64, 48), 128).save(path)
    path.write_bytes(path.read_bytes() + bytes(500))
    assert (read_grey(path) == 128).all()


@pytest.mark.parametrize("white", [511, 1023, 4095])
def test_a_dark_pgm_is_scaled_by_the_white_that_it_states(tmp_path, white):
    dark = PICTURE // 8
    pixels = (dark.astype(int) * (white + 1) // 256).astype(">u2")
    (tmp_path / "a.pgm").write_bytes(b"P5 64 48 %d\n" % white + pixels.tobytes())
    assert np.array_equal(read_grey(tmp_path / "a.pgm"), dark)


@pytest.mark.parametrize("mode", ["LA", "RGBA", "P"])
def test_alpha_and_palettes(tmp_path, mode):
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_grey(tmp_path / "a.png"), PICTURE)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(
    ("suffix", "channels"), [("png", 1), ("png", 3), ("png", 4), ("tif", 1), ("tif", 3), ("pgm", 1)]
)
def test_any_depth_in_a_16_bit_file_gives_the_8_bit_picture(tmp_path, bits, suffix, channels):
    deep = np.rint(PICTURE / 255 * (2**bits - 1)).astype(np.uint16)
    cv2.imwrite(tmp_path / f"a.{suffix}", np.dstack([deep] * channels))
    assert np.array_equal(read_grey(tmp_path / f"a.{suffix}"), PICTURE)


@pytest.mark.parametrize("bits", range(9, 17))
@pytest.mark.parametrize("dimming", [1, 5])
def test_eight_bits_moved_up_keep_their_brightness(tmp_path, bits, dimming):
    picture = PICTURE // (dimming if bits > 10 else 1)
    cv2.imwrite(tmp_path / "a.png", picture.astype(np.uint16) << bits - 8)
    assert np.array_equal(read_grey(tmp_path / "a.png"), picture)


def test_a_dim_12_bit_picture_at_the_top_of_16_bits_stays_dim(tmp_path):
    deep = np.random.default_rng(0).integers(0, 800, (48, 64), np.uint16) << 4
    cv2.imwrite(tmp_path / "a.png", deep)
    assert np.array_equal(read_grey(tmp_path / "a.png"), deep >> 8)


def test_a_counter_stamped_on_the_first_row_does_not_darken_the_picture(tmp_path):
    deep = PICTURE.astype(np.uint16) << 4
    deep[0, :2] = 0xFFFF, 0x8001
    cv2.imwrite(tmp_path / "a.png", deep)
    assert np.array_equal(read_grey(tmp_path / "a.png")[1:], PICTURE[1:])


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_our_own_deep_files_need_no_guess_however_dark(tmp_path, suffix):
    deep = np.random.default_rng(0).integers(0, 4000, (48, 64), np.uint16)
    write_image(path := tmp_path / f"a.{suffix}", deep)
    assert np.array_equal(cv2.imread(path, cv2.IMREAD_UNCHANGED), deep)
    assert np.array_equal(read_grey(path), deep >> 8)


def test_a_pgm_that_states_12_bits(tmp_path):
    (tmp_path / "a.pgm").write_bytes(
        b"P5 64 48 4095\n" + (PICTURE.astype(int) * 16).astype(">u2").tobytes()
    )
    assert np.array_equal(read_grey(tmp_path / "a.pgm"), PICTURE)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright_and_rig_frames_are_not(tmp_path, suffix, orientation):
    plain, tagged = tmp_path / f"plain.{suffix}", tmp_path / f"tagged.{suffix}"
    Image.fromarray(PICTURE).save(plain)
    expected = Image.fromarray(read_grey(plain))
    expected.getexif()[0x0112] = orientation
    Image.fromarray(PICTURE).save(tagged, exif=expected.getexif())
    assert np.array_equal(read_grey(tagged), ImageOps.exif_transpose(expected))
    assert np.array_equal(read_grey(tagged, upright=False), read_grey(plain))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "pgm", "webp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_truncated_image_is_an_error_and_nothing_else_is_printed(tmp_path, capfd, suffix, share):
    whole = cv2.imencode(f".{suffix}", PICTURE)[1].tobytes()
    (tmp_path / f"a.{suffix}").write_bytes(whole[: int(len(whole) * share)])
    assert refusal(tmp_path / f"a.{suffix}") == "bad_image"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_a_vast_picture_is_refused_from_its_header(tmp_path, side):
    png = bytearray(cv2.imencode(".png", PICTURE)[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    assert refusal(tmp_path / "a.png") == "too_large"


def test_files_that_are_no_picture(tmp_path):
    with (tmp_path / "vast.png").open("wb") as file:
        file.truncate(MAX_IMAGE_BYTES + 1)
    cv2.imwrite(tmp_path / "float.tif", PICTURE.astype(np.float32))
    assert refusal(tmp_path / "vast.png") == "too_large"
    assert refusal(tmp_path / "float.tif") == "bad_image"
    assert refusal(tmp_path / "absent.png") == "not_found"
    assert refusal(tmp_path / ("x" * 300)) == "cannot_read"
    assert refusal(tmp_path) == "cannot_read"
