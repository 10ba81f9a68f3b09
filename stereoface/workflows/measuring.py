"""A 3D mask for each pair on disk."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.geometry.rig import Rig
from stereoface.geometry.scheme import OUTLINES
from stereoface.imaging.overlay import OVERLAY_SUFFIX, overlay_jpeg
from stereoface.imaging.pairs import Failure, Pair
from stereoface.workflows import exports
from stereoface.workflows.batches import find_inputs, run_on_pairs
from stereoface.workflows.faces import Measurement, Measurer, ms_since
from stereoface.workflows.options import DEFAULTS, Options, PathLike, Paths
from stereoface.workflows.sites import as_rig


def measure(
    paths: Paths,
    rig: Rig | PathLike | None,
    options: Options = DEFAULTS,
    *,
    overlay: PathLike | None = None,
    ply: PathLike | None = None,
    csv: PathLike | None = None,
    overwrite: bool = False,
) -> Iterator[Measurement | Failure]:
    """Measure each pair, in sorted order, as the results are read.

    `rig` may be None if a manifest names the rigs. `overlay`, `ply` and `csv` are folders to save
    files in; only with `overwrite` does one replace a different file.
    """
    default_rig = None if rig is None else as_rig(rig)
    inputs = find_inputs(paths, options)
    pairs = [item for item in inputs if isinstance(item, Pair)]
    if rig is None and pairs and not any(pair.rig for pair in pairs):
        raise StereofaceError("bad_option", "give --rig, or a manifest with a rig column")
    measurer = Measurer.for_options(default_rig, options)
    exports.check_folders(overlay, ply, csv)
    stems = exports.output_stems(pair.first for pair in pairs) if overlay or ply or csv else {}

    def measure_and_save(pair: Pair) -> Measurement:
        measurement, images = measurer(pair)
        started = time.perf_counter()
        _ = measurement.face.uncertainty  # here, so that it is shared among the jobs and timed
        measurement = replace(measurement, ms=measurement.ms + ms_since(started))
        stem = stems.get(pair.first, "") + ("" if pair.frame is None else f".{pair.frame:06}")
        face, files = measurement.face, {}
        if overlay:
            picture = overlay_jpeg(images, face.points_px, OUTLINES)
            files[Path(overlay, stem + OVERLAY_SUFFIX)] = picture
        if ply:
            files[Path(ply, f"{stem}.ply")] = exports.mask_ply(face)
        if csv:
            files[Path(csv, f"{stem}.csv")] = exports.points_csv(face)
            files[Path(csv, f"{stem}.distances.csv")] = exports.distances_csv(face)
        exports.save_all(files, overwrite)
        return measurement

    return run_on_pairs(measure_and_save, inputs, "Measuring", options)
