"""Files that a measurement can leave: a mask as PLY or CSV, its distances, and where they go."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.files import check_file, require_writable, write_whole
from stereoface.geometry.scheme import OUTLINES, REGIONS
from stereoface.imaging.finding import absolute_path
from stereoface.uncertainty.budget import CALIBRATION_UNKNOWN, COVERAGE_FACTOR, rounded
from stereoface.workflows.faces import Face
from stereoface.workflows.options import PathLike


def output_stems(inputs: Iterable[Path]) -> dict[Path, str]:
    """A distinct relative name for each input: its path below the folder that they all share."""
    absolute = {path: absolute_path(path) for path in inputs}
    if not absolute:
        return {}
    shared = os.path.commonpath([path.parent for path in absolute.values()])
    names = {path: str(whole.relative_to(shared)) for path, whole in absolute.items()}
    stems = {path: name.removesuffix(path.suffix) for path, name in names.items()}
    uses = Counter(stems.values())
    return {path: stem if uses[stem] == 1 else names[path] for path, stem in stems.items()}


def check_folders(*folders: PathLike | None) -> None:
    """Fail before the work if nothing could be saved."""
    for folder in filter(None, folders):
        require_writable(Path(folder, "*"))


def save_all(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """None is saved if one would replace something else, such as another visit's `0_upper`."""
    for path, content in contents.items():
        if not overwrite and os.access(path, os.F_OK):
            check_file(path)
            if path.stat().st_size != len(content) or path.read_bytes() != content:
                raise StereofaceError("exists", f"{path} holds something else; see --overwrite")
    for path, content in contents.items():
        write_whole(path, content)


def mask_ply(face: Face) -> bytes:
    """The points, and the outlines as edges."""
    edges = [
        edge
        for points, closed in OUTLINES
        for edge in pairwise([*points, points[0]] if closed else points)
    ]
    lines = [
        "ply",
        "format ascii 1.0",
        f"comment millimetres, first camera's frame; model {face.model_id}, rig {face.rig.id}",
        f"element vertex {len(face.mask_mm)}",
        *(f"property float {axis}" for axis in "xyz"),
        f"element edge {len(edges)}",
        "property int vertex1",
        "property int vertex2",
        "end_header",
        *(f"{x:.4f} {y:.4f} {z:.4f}" for x, y, z in face.mask_mm),
        *(f"{one} {other}" for one, other in edges),
    ]
    return "\n".join([*lines, ""]).encode()


def points_csv(face: Face) -> bytes:
    """A row per landmark. It holds no text of the user's."""
    columns = "x_mm,y_mm,z_mm,first_x_px,first_y_px,second_x_px,second_y_px,u_x_mm,u_y_mm,u_z_mm"
    lines, u_mm = [f"point,region,{columns},made_by"], face.uncertainty.u_mm
    for region, points in REGIONS.items():
        for point in points:
            values = (*face.mask_mm[point], *face.points_px[:, point].ravel(), *u_mm[point])
            numbers = ",".join(f"{value:.4f}" for value in values)
            lines.append(f"{point},{region},{numbers},{_made_by(face)}")
    return "\n".join([*lines, ""]).encode()


def distances_csv(face: Face) -> bytes:
    """A row per distance, rounded as the GUM asks, with its correlation to each of the others."""
    known = face.uncertainty
    columns = ["distance", "value_mm", "expanded_u_mm", "k", "u_mm", "repeatability_mm"]
    lines = [",".join([*columns, *(f"r_{name}" for name in known.distances), "made_by"])]
    for (name, each), correlations in zip(known.distances.items(), known.correlations, strict=True):
        cells = [
            name,
            *rounded(each.value_mm, each.expanded_mm),
            f"{COVERAGE_FACTOR:g}",
            *(rounded(0, u_mm)[1] for u_mm in (each.u_mm, each.repeatability_mm)),
            *(f"{correlation:.3f}" for correlation in correlations),
            _made_by(face),
        ]
        lines.append(",".join(cells))
    return "\n".join([*lines, ""]).encode()


def _made_by(face: Face) -> str:
    caveat = "" if face.uncertainty.calibration_known else f"; {CALIBRATION_UNKNOWN}"
    return f"model {face.model_id} rig {face.rig.id}{caveat}"
