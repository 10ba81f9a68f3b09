"""The 58 landmarks of single photographs."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.geometry.scheme import OUTLINES
from stereoface.imaging.annotations import annotation_beside, write_asf
from stereoface.imaging.finding import find_images
from stereoface.imaging.overlay import OVERLAY_SUFFIX, overlay_jpeg
from stereoface.imaging.pairs import Failure
from stereoface.imaging.reading import read_grey
from stereoface.landmarks.model import load_model
from stereoface.landmarks.single import fit_image
from stereoface.workflows.batches import run_batch
from stereoface.workflows.exports import check_folders, output_stems, save_all
from stereoface.workflows.faces import ms_since
from stereoface.workflows.options import (
    DEFAULTS,
    Options,
    PathLike,
    Paths,
    optional_path,
    path_list,
)


@dataclass(frozen=True, eq=False)
class Landmarks:
    image: Path
    points_px: Array  # (58, 2), in the upright picture
    fit_quality: float
    model_id: str
    ms: float


def find_landmarks(
    paths: Paths,
    options: Options = DEFAULTS,
    *,
    overlay: PathLike | None = None,
    asf: bool = False,
    overwrite: bool = False,
) -> Iterator[Landmarks | Failure]:
    """Fit each image, in sorted order, as the results are read.

    `asf` writes an .asf beside each image that has no annotation yet. With `overwrite`,
    annotations and different overlays are replaced.
    """
    inputs = find_images(path_list(paths))
    model = load_model(optional_path(options.model))
    images = [item for item in inputs if isinstance(item, Path)]
    check_folders(overlay)
    stems = output_stems(images) if overlay else {}
    namesakes = Counter((path.parent, path.stem) for path in images)

    def fit_and_save(path: Path) -> Landmarks:
        image = read_grey(path)
        if asf and not overwrite and (existing := annotation_beside(path)):
            raise StereofaceError("exists", f"{existing} is there already; see --overwrite")
        if asf and namesakes[path.parent, path.stem] > 1:
            raise StereofaceError("exists", "another image here would need the same .asf")
        started = time.perf_counter()
        fit = fit_image(model, image)
        result = Landmarks(path, fit.points_px, float(fit.quality), model.id, ms_since(started))
        if overlay:
            picture = overlay_jpeg([image], [fit.points_px], OUTLINES)
            save_all({Path(overlay, stems[path] + OVERLAY_SUFFIX): picture}, overwrite)
        if asf:
            size_px = image.shape[1], image.shape[0]
            write_asf(path.with_suffix(".asf"), fit.points_px, size_px, OUTLINES, path.name)
        return result

    def attempt(item: Path | Failure) -> Landmarks | Failure:
        if isinstance(item, Failure):
            return item
        try:
            return fit_and_save(item)
        except StereofaceError as error:
            return Failure(item, error.code, f"{item}: {error.message.removeprefix(f'{item}: ')}")

    return run_batch(attempt, inputs, len(inputs), "Fitting", options)
