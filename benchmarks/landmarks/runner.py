"""Runs one landmarker on a job file, in that landmarker's own environment.

    python runner.py NAME JOB.json OUT.json

It imports nothing of stereoface unless NAME asks for it. Times run from decoded pixels.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

Fit = Callable[[list[np.ndarray]], dict[str, Any] | None]

# The Face Mesh vertices nearest to Multi-PIE's 68 points.
MESH_68 = [162, 234, 93, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 323, 454, 389]
MESH_68 += [71, 63, 105, 66, 107, 336, 296, 334, 293, 301, 168, 197, 5, 4, 75, 97, 2, 326, 305]
MESH_68 += [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380, 61, 39, 37, 0, 267, 269]
MESH_68 += [291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87]


def stereoface_fit(job: dict[str, Any]) -> Fit:
    from stereoface.errors import StereofaceError
    from stereoface.geometry.rig_file import read_rig
    from stereoface.landmarks.model import load_model
    from stereoface.landmarks.single import fit_image
    from stereoface.landmarks.stereo import fit_pair
    from stereoface.workflows.faces import fitted_face

    model, last = load_model(), None
    rig = read_rig(Path(job["rig"])) if job["rig"] else None

    def fit(images: list[np.ndarray]) -> dict[str, Any] | None:
        nonlocal last
        try:
            if rig is None:
                return {"points_px": [fit_image(model, images[0]).points_px]}
            last = fit_pair(model, rig, (images[0], images[1]), last if job["video"] else None)
        except StereofaceError:
            return None
        face = partial(fitted_face, last, (images[0], images[1]), rig, model.id)
        return {"points_px": last.points_px, "mask_mm": lambda: face().mask_mm}

    return fit


def dlib_fit(job: dict[str, Any]) -> Fit:
    import dlib

    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(job["dlib_68"])

    def fit(images: list[np.ndarray]) -> dict[str, Any] | None:
        boxes = [max(detector(image, 0), key=lambda b: b.area(), default=None) for image in images]
        if any(box is None for box in boxes):
            return None
        shapes = map(predictor, images, boxes)
        return {"points_px": [[(point.x, point.y) for point in shape.parts()] for shape in shapes]}

    return fit


def mediapipe_fit(job: dict[str, Any]) -> Fit:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    meshes = [FaceMesh(static_image_mode=not job["video"], refine_landmarks=True) for _ in range(2)]

    def fit(images: list[np.ndarray]) -> dict[str, Any] | None:
        views = []
        for mesh, image in zip(meshes, images, strict=False):
            faces = mesh.process(image).multi_face_landmarks
            if not faces:
                return None
            shares = [(faces[0].landmark[k].x, faces[0].landmark[k].y) for k in MESH_68]
            views.append(np.array(shares) * image.shape[1::-1] - 0.5)
        return {"points_px": views}

    return fit


def menpofit_fit(job: dict[str, Any]) -> Fit:
    """A patch AAM, trained on the job's labelled images and started from each face's true box."""
    from menpo.feature import igo
    from menpo.image import Image as MenpoImage
    from menpo.shape import PointCloud
    from menpofit.aam import LucasKanadeAAMFitter, PatchAAM

    training = []
    for path, points_px in job["training"]:
        image = MenpoImage(read(path, "L") / 255)
        image.landmarks["points"] = PointCloud(np.array(points_px)[:, ::-1])
        training.append(image.crop_to_landmarks_proportion(0.3))
    aam = PatchAAM(
        training, group="points", holistic_features=igo, diagonal=150, patch_shape=(15, 15)
    )
    fitter = LucasKanadeAAMFitter(aam, n_shape=[5, 20], n_appearance=[20, 50])
    truths = iter([job["truth_px"][0], *job["truth_px"]])  # the first image also warms it up

    def fit(images: list[np.ndarray]) -> dict[str, Any] | None:
        box = PointCloud(np.array(next(truths))[:, ::-1]).bounding_box()
        result = fitter.fit_from_bb(MenpoImage(images[0] / 255), box)
        return {"points_px": [result.final_shape.points[:, ::-1]]}

    return fit


def read(path: str, mode: str) -> np.ndarray:
    with Image.open(path) as picture:
        return np.array(picture.convert(mode))


def main(name: str, job_file: str, out_file: str) -> None:
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    makers = stereoface_fit, dlib_fit, mediapipe_fit, menpofit_fit
    fit = {maker.__name__: maker for maker in makers}[f"{name}_fit"](job)
    results, times_ms = [], []
    for paths in [job["inputs"][0], *job["inputs"]]:
        images = [read(path, "RGB" if name == "mediapipe" else "L") for path in paths]
        started = time.perf_counter()
        results.append(fit(images))
        times_ms.append((time.perf_counter() - started) * 1000)
        if results[-1] and "mask_mm" in results[-1]:  # the peers' masks are not timed either
            results[-1]["mask_mm"] = results[-1]["mask_mm"]()
    status = Path("/proc/self/status").read_text(encoding="ascii")
    peak_mb = int(status.split("VmHWM:")[1].split()[0]) / 1024
    report = {"results": results[1:], "ms": times_ms[1:], "peak_mb": peak_mb}
    Path(out_file).write_text(json.dumps(report, default=np.ndarray.tolist), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
