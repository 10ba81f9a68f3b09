"""stereoface beside dlib, MediaPipe and menpofit: the same images, in the same run.

    python benchmarks/landmarks/compare.py DATA

The peers are installed under .peers/, where the simulated images are kept too. dlib's 68-point
model is for research only, so it is named with --dlib-68 (Debian: libdlib-data).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections import defaultdict
from pathlib import Path

import image_sets
import numpy as np
from image_sets import CORNERS_68, ImageSet

from stereoface.geometry import scheme
from stereoface.geometry.rig_file import read_rig
from stereoface.geometry.rigid import align_to_mean
from stereoface.geometry.triangulation import triangulate
from stereoface.imaging.reading import read_grey
from stereoface.landmarks.model import load_model
from stereoface.recognition.scores import PAPER_REGION_WEIGHTS, PAPER_WEIGHTS, shape_scores
from stereoface.uncertainty.error_model import shipped_errors
from stereoface.workflows.faces import measure_images
from stereoface.workflows.shape_listing import Scorer

PEERS_FOLDER = Path(__file__).parents[2] / ".peers"
PEER_PACKAGES = {
    "dlib": ["dlib-bin", "numpy", "pillow"],
    "mediapipe": ["mediapipe==0.10.21"],
    "menpofit": [
        "menpofit",
        "numpy<2",
        "scipy<1.14",
        "pandas<3",
        "setuptools<80",
        "opencv-python-headless<4.12",
    ],
}
# The region of each of Multi-PIE's 68 points, as a landmark of ours: jaw, brows, nose, eyes, mouth.
WEIGHTS_68 = PAPER_WEIGHTS[np.repeat([0, 29, 47, 13, 39], [17, 10, 9, 12, 20])]


def python_of(name: str) -> Path:
    if name == "stereoface":
        return Path(sys.executable)
    python = PEERS_FOLDER / name / "bin" / "python"
    if not python.exists():
        venv.create(PEERS_FOLDER / name, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEER_PACKAGES[name]], check=True)
    return python


def run(name: str, images: ImageSet, settings: dict) -> dict:
    job = {"inputs": images.inputs, "rig": images.rig, "video": images.video} | settings
    with tempfile.TemporaryDirectory() as folder:
        job_file, out_file = Path(folder, "job.json"), Path(folder, "out.json")
        job_file.write_text(
            json.dumps(job, default=lambda v: str(v) if isinstance(v, Path) else v.tolist())
        )
        command = [python_of(name), Path(__file__).with_name("runner.py"), name, job_file, out_file]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(out_file.read_text())


def stereo_figures(name: str, images: ImageSet, results: list) -> dict[str, str]:
    ours = name == "stereoface"
    corners = scheme.CORNERS if ours else CORNERS_68
    inner, weights = (scheme.INNER, PAPER_WEIGHTS) if ours else (slice(17, 68), WEIGHTS_68)
    rig, found = read_rig(images.rig), [i for i, result in enumerate(results) if result]
    points_px = np.array([results[i]["points_px"] for i in found])
    masks_mm = np.array(
        [results[i]["mask_mm"] for i in found] if ours else [triangulate(rig, p) for p in points_px]
    )
    people = images.people[found]
    firsts = np.unique(images.people, return_index=True)[1]
    enrolled = np.isin(found, firsts)
    scores = [shape_scores(mask, masks_mm[enrolled], weights) for mask in masks_mm[~enrolled]]
    right = people[enrolled][np.argmin(scores, axis=1)] == people[~enrolled]
    repeats = [masks_mm[people == each][:, inner] for each in set(people)]
    variances = [align_to_mean(r).var(axis=0, ddof=1).sum(axis=1) for r in repeats if len(r) > 1]
    figures = {
        "pairs measured": f"{len(found)}/{len(results)}",
        "rank-1 by eq. 4, %": f"{100 * right.sum() / (len(results) - len(firsts)):.1f}",
        "inner points' 3D deviation, mm": f"{np.median(np.sqrt(np.mean(variances, axis=1))):.2f}",
    }
    if ours:
        scorer = Scorer(masks_mm[enrolled, None], PAPER_REGION_WEIGHTS, shipped_errors())
        faces = [
            measure_images(tuple(map(read_grey, images.inputs[i])), rig, load_model())
            for i in np.array(found)[~enrolled]
        ]
        best = [scorer(face.mask_mm, face.quality).argmin() for face in faces]
        right = people[enrolled][best] == people[~enrolled]
        figures["rank-1 by `score`, %"] = f"{100 * right.sum() / (len(results) - len(firsts)):.1f}"
    if images.corners_mm:
        errors_mm = masks_mm[:, corners] - np.array(images.corners_mm)[found]
        rms_mm = np.sqrt(errors_mm.var(axis=0).sum(axis=1).mean())
        figures["corners' RMS 3D error, mm"] = f"{rms_mm:.2f}"
    if images.truth_px:
        truth_px = np.array(images.truth_px)[found]
        eyes_px = np.linalg.norm(truth_px[:, :, 0] - truth_px[:, :, 3], axis=-1)
        errors = np.linalg.norm(points_px[:, :, corners] - truth_px, axis=-1) / eyes_px[..., None]
        figures["corners' error, %"] = medians(errors.reshape(-1, 6))
    return figures


def imm_figures(images: ImageSet, results: list) -> dict[str, str]:
    errors = [
        np.linalg.norm(result["points_px"][0] - truth, axis=1) / scheme.outer_eye_distance(truth)
        if result
        else np.full(len(truth), np.inf)
        for result, truth in zip(results, images.truth_px, strict=True)
    ]
    return {"58 points' error, %": medians(np.array(errors))}


def medians(errors: np.ndarray) -> str:
    """The median of the images' mean errors, and in brackets that of all points."""
    return f"{100 * np.median(errors.mean(axis=1)):.2f} ({100 * np.median(errors):.2f})"


class TrialSite:
    """A site with each person's first pair enrolled, driven through the command line."""

    def __init__(self, folder: Path, images: ImageSet) -> None:
        self._site = folder / "site"
        self._environment = os.environ | {"STEREOFACE_KEY_FILE": str(folder / "key")}
        firsts = np.unique(images.people, return_index=True)[1]
        self.probes = [paths[0] for i, paths in enumerate(images.inputs) if i not in firsts]
        self.call("init", "--rig", images.rig)
        self.call("enroll", *[images.inputs[i][0] for i in firsts])

    def call(self, command: str, *words: object) -> tuple[str, float, float]:
        """What it printed, its seconds, and its peak MB."""
        line = [Path(sys.executable).with_name("stereoface"), command, self._site, *map(str, words)]
        started = time.perf_counter()
        with subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=self._environment
        ) as child:
            printed, usage = child.stdout.read().decode(), os.wait4(child.pid, 0)[2]
        return printed, time.perf_counter() - started, usage.ru_maxrss / 1024


def identify_figures(images: ImageSet) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        site = TrialSite(Path(folder), images)
        printed = site.call("identify", "--json", "--jobs", 1, *site.probes)[0]
        whole = [site.call("identify", probe)[1:] for probe in site.probes[:5]]
    lines = [line for line in map(json.loads, printed.splitlines()) if "list" in line]
    topped = sum(
        line["list"][0]["name"] == Path(line["pair"]).parent.name for line in lines if line["list"]
    )
    seconds, peak_mb = np.median(whole, axis=0)
    return {
        "`identify` lists the right person first, %": f"{100 * topped / len(site.probes):.1f}",
        "`identify`, pair to decision, ms": f"{np.median([line['ms'] for line in lines]):.1f}",
        "`identify`, whole process, s": f"{seconds:.2f}",
        "`identify`, whole process, peak MB": f"{peak_mb:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--dlib-68", default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    )
    parser.add_argument("--only", nargs="+", default=["stereoface", *PEER_PACKAGES])
    arguments = parser.parse_args()
    data, settings = arguments.data, {"dlib_68": arguments.dlib_68}
    cohort, taught = image_sets.cohort(data, PEERS_FOLDER), image_sets.imm(data, range(1, 13))
    triangulated, aams = ["stereoface", "dlib", "mediapipe"], ["stereoface", "menpofit"]
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for label, images, names in [
        ("rendered", image_sets.rendered(data), triangulated),
        ("cohort", cohort, triangulated),
        ("MUCT a", image_sets.muct(data, "a"), triangulated),
        ("IMM 13-30", image_sets.imm(data, range(13, 31)), aams),
        ("tracking", image_sets.video(data, PEERS_FOLDER), ["stereoface", "mediapipe"]),
    ]:
        for name in (each for each in names if each in arguments.only):
            training = [
                (paths[0], px) for paths, px in zip(taught.inputs, taught.truth_px, strict=True)
            ]
            extras = (
                {"training": training, "truth_px": images.truth_px} if name == "menpofit" else {}
            )
            report = run(name, images, settings | extras)
            if images.video:
                figures = {"pairs measured": f"{sum(map(bool, report['results']))}"}
            elif images.rig:
                figures = stereo_figures(name, images, report["results"])
            else:
                figures = imm_figures(images, report["results"])
            figures |= {
                "ms": f"{np.median(report['ms']):.1f}",
                "peak MB": f"{report['peak_mb']:.0f}",
            }
            if name == "stereoface" and label in ("cohort", "MUCT a"):
                figures |= identify_figures(images)
            for figure, value in figures.items():
                table[f"{label}: {figure}"][name] = value
    print(f"| | {' | '.join(arguments.only)} |\n|{' --- |' * (len(arguments.only) + 1)}")
    for figure, values in table.items():
        print(f"| {figure} | {' | '.join(values.get(name, '') for name in arguments.only)} |")


if __name__ == "__main__":
    main()
