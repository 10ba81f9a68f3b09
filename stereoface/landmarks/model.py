"""The landmark model and its file: plain arrays with a version."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import SHIPPED_MODELS, load_arrays, save_arrays
from stereoface.landmarks.mask_model import MaskModel
from stereoface.landmarks.mean_face import MeanFace
from stereoface.landmarks.network import Network
from stereoface.landmarks.view_model import STAGE_NAMES, AppearanceModel, Stage, ViewModel
from stereoface.landmarks.warming import warm_up

_FORMAT = "stereoface landmark model", 2
_FITTER_VERSION = b"2"  # raise it when the same model would give other masks
_HALVED_ABOVE = 40_000  # weights; the small arrays include precisions, which need every digit
SHIPPED_LANDMARK_MODEL = SHIPPED_MODELS / "landmarks.npz"


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    views: ViewModel
    mask: MaskModel
    id: str = "unsaved"


def save_model(path: Path, model: LandmarkModel) -> None:
    arrays = {"mean.points_mm": model.views.mean.points_mm}
    arrays |= _flattened("aam", model.views.aam) | _flattened("mask", model.mask)
    for name, stage in model.views.stages.items():
        arrays |= {f"{name}.steps_mm": stage.steps_mm} | _flattened(name, stage.network)
    digest = hashlib.sha256()
    for name, array in arrays.items():
        arrays[name] = np.ascontiguousarray(
            array, np.float16 if array.size > _HALVED_ABOVE else None
        )
        digest.update(arrays[name].data)
    save_arrays(path, *_FORMAT, arrays | {"digest": np.array(digest.hexdigest())})


def load_model(path: Path | None = None) -> LandmarkModel:
    """The model in `path`, or the shipped one, ready to fit."""
    return _shipped() if path is None else _read(Path(path))


@cache
def _shipped() -> LandmarkModel:
    return _read(SHIPPED_LANDMARK_MODEL)


def _read(path: Path) -> LandmarkModel:
    arrays = load_arrays(path, *_FORMAT, {1: _with_expressions})

    def part(kind: Any, name: str) -> Any:
        return kind(**{field: arrays[f"{name}.{field}"] for field in kind.__annotations__})

    try:
        stages = {
            name: Stage(arrays[f"{name}.steps_mm"], part(Network, name)) for name in STAGE_NAMES
        }
        model = LandmarkModel(
            views=ViewModel(
                mean=part(MeanFace, "mean"), aam=part(AppearanceModel, "aam"), **stages
            ),
            mask=part(MaskModel, "mask"),
            id=hashlib.sha256(_FITTER_VERSION + str(arrays["digest"]).encode()).hexdigest()[:12],
        )
    except KeyError as error:
        raise StereofaceError("bad_model", f"{path}: the array {error} is missing") from error
    if not all(stage.fits(model.views.mean) for stage in stages.values()):
        raise StereofaceError("bad_model", f"{path}: its networks' sizes do not fit together")
    warm_up(model.views, model.mask)
    return model


def _with_expressions(arrays: dict[str, Array]) -> dict[str, Array]:
    """Version 1 had none. Every model has the shipped one's 3D prior, so it takes those."""
    return arrays | {"mask.expressions_mm": _shipped().mask.expressions_mm}


def _flattened(name: str, part: Any) -> dict[str, Array]:
    return {f"{name}.{field}": getattr(part, field) for field in type(part).__annotations__}
