"""Landmark files: the IMM database's .asf and iBUG's .pts."""

from pathlib import Path

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import read_text, write_whole

ANNOTATION_SUFFIXES = (".asf", ".pts", ".ASF", ".PTS")
_MAX_BYTES = 1_000_000
_OPEN_OUTLINE_TYPE = 4


def annotation_beside(image: Path) -> Path | None:
    return next(
        (path for s in ANNOTATION_SUFFIXES if (path := image.with_suffix(s)).is_file()), None
    )


def read_points(path: Path, image_size_px: tuple[int, int], count: int | None = None) -> Array:
    """Pixels (N, 2) from either kind of file; `count` is the N that the caller needs.

    An .asf holds shares of the image's width and height. A .pts counts pixels from 1.
    """
    # Only digits matter here, so comments may be in any code page.
    lines = read_text(path, "bad_points", _MAX_BYTES, errors="replace").splitlines()
    # Spaces part the numbers, so a comma can only be the decimal one.
    rows = [words for line in lines if (words := line.partition("#")[0].replace(",", ".").split())]
    is_asf = path.suffix.lower() == ".asf"
    try:
        points_px = _asf_points(rows) * image_size_px if is_asf else _pts_points(rows) - 1
    except (ValueError, IndexError) as error:
        kind = path.suffix.lower()
        message = f"{path}: not a whole {kind} file in UTF-8"
        raise StereofaceError("bad_points", message) from error
    if count is not None and len(points_px) != count:
        raise StereofaceError("bad_points", f"{path}: {len(points_px)} points; {count} are needed")
    if not (np.abs(points_px / image_size_px - 0.5) < 1).all():
        raise StereofaceError("bad_points", f"{path}: some points lie far outside the image")
    return points_px


def write_asf(
    path: Path,
    points_px: Array,
    image_size_px: tuple[int, int],
    outlines: tuple[tuple[range, bool], ...],
    image_name: str,
) -> None:
    """`outlines` holds each outline's points, and whether it closes on itself."""
    shares = points_px / image_size_px
    lines = ["# AAM Shape File", "", "# number of model points", str(len(shares)), ""]
    lines.append(
        "# format: <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>"
    )
    for number, (points, closed) in enumerate(outlines):
        before = [points[-1 if closed else 0], *points[:-1]]
        after = [*points[1:], points[0 if closed else -1]]
        kind = 0 if closed else _OPEN_OUTLINE_TYPE
        for point, previous, following in zip(points, before, after, strict=True):
            x, y = shares[point]
            lines.append(f"{number}\t{kind}\t{x:.8f}\t{y:.8f}\t{point}\t{previous}\t{following}")
    lines += ["", "# host image", image_name, ""]
    write_whole(path, "\n".join(lines).encode(errors="replace"))


def _asf_points(rows: list[list[str]]) -> Array:
    (count,) = map(int, rows[0])
    if count < 1:
        raise ValueError
    # The point's number follows its coordinates, so its presence shows that they are whole.
    return np.array([row[2:5] for row in rows[1 : count + 1]], float).reshape(count, 3)[:, :2]


def _pts_points(rows: list[list[str]]) -> Array:
    header, _, rest = " ".join(word for row in rows for word in row).partition("{")
    body, _ = rest.split("}")
    count = int(header.lower().split("n_points")[1].replace(":", " ").split()[0])
    return np.array(body.split(), float).reshape(count, 2)
