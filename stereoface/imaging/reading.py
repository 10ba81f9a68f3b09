"""From an image file to 8-bit grey pixels, and back to a file."""

import io
import re
import warnings
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageFile

from stereoface.arrays import Array, Grey
from stereoface.errors import StereofaceError
from stereoface.files import check_file, write_whole

FORMAT_NAMES = "PNG, JPEG, TIFF, BMP, PGM or WebP"
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".webp"}
)
MAX_PIXELS = 80_000_000
MAX_IMAGE_BYTES = 500_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
_FULL_RANGE = "stereoface"  # the Software tag of our own 16-bit files, whose white is 65535
_JPEG_DAMAGE = re.compile(r"premature end|bad \w+ code|instead of RST|(\d{3,}) extraneous", re.I)
# An EXIF orientation as: mirror left and right or not, then so many quarter turns anticlockwise.
_TURNS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}

# Decoders would add their own lines to the one that names the file and the cause.
warnings.filterwarnings("ignore", module=r"PIL\.")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_grey(path: Path, upright: bool = True) -> Grey:
    """A photograph is turned as its EXIF tag asks; a rig's frame (`upright=False`) never is."""
    check_file(path, MAX_IMAGE_BYTES)
    try:
        with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            check_pixels(path, image.width * image.height)
            if image.format == "TIFF":  # its decoders apply the tag unasked
                mirror, turns = _orientation(image)
                pixels = _decode(image, path)
                if not upright:
                    pixels = np.rot90(pixels, -turns)[:, :: -1 if mirror else 1]
            else:
                pixels = _decode(image, path)
                if upright:
                    mirror, turns = _orientation(image)
                    pixels = np.rot90(pixels[:, :: -1 if mirror else 1], turns)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(path) from error
    except Image.UnidentifiedImageError as error:
        message = f"{path}: not a {FORMAT_NAMES} image, or damaged"
        raise StereofaceError("bad_image", message) from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError, cv2.error) as error:
        raise StereofaceError("bad_image", f"{path}: the image is damaged or cut short") from error
    return np.require(pixels, requirements=["C", "W"])


def write_image(path: Path, pixels: Array, jpeg_quality: int = 95) -> None:
    """Save grey or BGR pixels in the format that the suffix names."""
    write_whole(path, encode_image(path.suffix.lower(), pixels, jpeg_quality))


def encode_image(suffix: str, pixels: Array, jpeg_quality: int = 95) -> bytes:
    if pixels.dtype == np.uint16:
        content, tags = io.BytesIO(), Image.Exif()
        tags[ExifTags.Base.Software] = _FULL_RANGE
        kind = Image.registered_extensions()[suffix]
        Image.fromarray(pixels).save(content, kind, exif=tags, compress_level=1)
        return content.getvalue()
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    tiff = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_NONE]
    options = {".jpg": jpeg, ".jpeg": jpeg, ".tif": tiff}.get(suffix, [])
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def check_pixels(path: Path, count: float) -> None:
    if count > MAX_PIXELS:
        raise _too_many_pixels(path)


def _too_many_pixels(path: Path) -> StereofaceError:
    return StereofaceError("too_large", f"{path}: over {MAX_PIXELS // 10**6} megapixels")


def _orientation(image: Image.Image) -> tuple[int, int]:
    return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0, 0))


def _decode_jpeg(image: Image.Image, path: Path) -> Grey | None:
    """Pillow fills in what is missing without a word. None for a harmless oddity, left to it."""
    content = path.read_bytes()
    try:
        if image.mode == "L":
            return simplejpeg.decode_jpeg(content, "GRAY")[..., 0]
        return np.asarray(Image.fromarray(simplejpeg.decode_jpeg(content, "RGB")).convert("L"))
    except ValueError as error:
        damage = _JPEG_DAMAGE.search(str(error))
        # Bytes left over show that the decoder lost its step, unless they are a webcam's padding.
        if damage and not (damage[1] and bytes(64) + b"\xff\xd9" in content):
            raise
        return None


def _decode(image: ImageFile.ImageFile, path: Path) -> Grey:
    if image.format in ("JPEG", "MPO") and (pixels := _decode_jpeg(image, path)) is not None:
        return pixels
    # Pillow keeps only the high byte of 16-bit colour, and reads deep PGM in a Python loop.
    deep_colour = not image.mode.startswith("I") and ";16" in str(image.tile[:1])
    if image.format == "PPM" or (deep_colour and image.format in ("PNG", "TIFF")):
        if image.format != "PPM":
            image.load()  # Pillow is the one that notices truncation without printing
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
        decoded = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        if decoded is None:
            raise ValueError
        if image.tile and image.tile[0][0] == "ppm":  # the header states an unusual white
            white = image.tile[0][3][-1]  # type: ignore[index]
            decoded = np.minimum(decoded.astype(np.uint32) * 256 // (int(white) + 1), 255)
        pixels = _to_eight_bits(decoded, path)
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    if image.mode.startswith(("I", "F")):
        is_ours = image.getexif().get(ExifTags.Base.Software) == _FULL_RANGE
        return _to_eight_bits(np.asarray(image), path, 16 if is_ours else None)
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _to_eight_bits(pixels: Array, path: Path, bits: int | None = None) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "f" or pixels.min() < 0 or pixels.max() > 0xFFFF:
        raise StereofaceError("bad_image", f"{path}: only pixels of 8 to 16 whole bits are read")
    return (pixels >> ((bits or _depth(pixels)) - 8)).clip(0, 255).astype(np.uint8)


def _depth(pixels: Array) -> int:
    """Cameras store 10, 12 or 14 bits in 16 and do not say so: the bits in use tell."""
    rows = pixels[1:-1] if len(pixels) > 2 else pixels  # some stamp a counter on an outer row
    in_use = int(np.bitwise_or.reduce(rows, axis=None))
    top, unused_low = in_use.bit_length(), (in_use & -in_use).bit_length() - 1
    if top <= 8:
        return 8
    if top <= 8 + unused_low:  # eight bits, moved up
        return min(16, 8 + unused_low)
    return 16 if unused_low >= 4 else top + top % 2  # 10 or 12 bits may also fill the top
