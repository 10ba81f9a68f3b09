"""The 2D classifiers through `identify` on MUCT's real pairs, and the shortlist comparers.

STEREOFACE_DATA=... python benchmarks/conformal_muct.py [--weights DIR] [--block a] [--draws 3]

Each person has one lighting probed and the others enrolled. The probed lighting is drawn at
random, or is the last for everyone, which no enrolment then shows and no guarantee covers. With the
weights it takes about 100 s of CPU.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from stereoface.errors import StereofaceError
from stereoface.geometry.rig_file import read_rig
from stereoface.imaging.finding import find_pairs
from stereoface.workflows.conformal_identifying import ConformalIdentifier
from stereoface.workflows.enrolling import capture_of
from stereoface.workflows.faces import Measurer
from stereoface.workflows.options import Options
from stereoface.workflows.shortlisting import Comparer
from stereoface.workflows.sites import init_site, open_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights")
    parser.add_argument("--classifier", action="append", help="only these, and no comparers")
    parser.add_argument("--block", default="a")
    parser.add_argument("--draws", type=int, default=3)
    asked = parser.parse_args()
    folder = Path(os.environ["STEREOFACE_DATA"]) / "muct" / asked.block
    rig, people, refused = read_rig(folder / "rig.yaml"), {}, 0
    measurer = Measurer.for_options(rig, Options())
    for pair in find_pairs([folder / "faces"]):  # measured once, and used by every draw
        try:
            measurement, images = measurer(pair)
            capture = capture_of(measurement.face, images)
            people.setdefault(pair.person, []).append((measurement.face, images, capture))
        except StereofaceError:
            refused += 1
    people = {name: own for name, own in people.items() if len(own) > 1}
    print(f"{len(people)} people; {refused} pairs could not be measured", flush=True)
    rng = np.random.default_rng(2019)
    draws = [{n: rng.integers(len(own)) for n, own in people.items()} for _ in range(asked.draws)]
    last = [{name: len(own) - 1 for name, own in people.items()}]
    classifiers = ["poem", "sift", "combined", *(["embedding"] if asked.weights else [])]
    comparers = {"texture": Comparer.texture()}
    if asked.weights:
        comparers["embedding"] = Comparer.embedding(asked.weights)
    if asked.classifier:
        classifiers, comparers = asked.classifier, {}
    for name, comparer in comparers.items():
        separation(name, comparer, people)
    for title, splits in (("random lighting", draws), ("unseen lighting", last)):
        rows = np.concatenate(
            [trial(rig, people, s, classifiers, asked.weights) for s in splits], 1
        )
        for classifier, own in zip(classifiers, rows, strict=True):
            covered, size, right, ms = own.mean(axis=0)
            print(
                f"{title}, {classifier}: coverage {covered:.1%} of {len(own)} at 95%, set size "
                f"{size:.2f}, forced prediction right {right:.1%}, {ms:.1f} ms of CPU",
                flush=True,
            )


def trial(rig: object, people: dict, probed: dict, classifiers: list, weights: str) -> list:
    with tempfile.TemporaryDirectory() as scratch:
        site, options = Path(scratch, "site"), Options(key_file=Path(scratch, "key"))
        init_site(site, rig, options)
        with open_site(site, options) as opened:
            for name, own in people.items():
                for at in set(range(len(own))) - {probed[name]}:
                    opened.add_capture(name, own[at][2])
        return [
            [outcome(identifier, name, *own[probed[name]][:2]) for name, own in people.items()]
            for c in classifiers
            for identifier in [ConformalIdentifier(site, options, classifier=c, weights=weights)]
        ]


def outcome(identifier: ConformalIdentifier, name: str, face: object, images: tuple) -> tuple:
    started = time.process_time()
    found = identifier.classify(None, face, images)
    ms, names = (time.process_time() - started) * 1000, [c.name for c in found.candidates]
    return name in names, len(names), found.forced.name == name, ms


def separation(title: str, comparer: Comparer, people: dict) -> None:
    """Every pair against every other, one capture against one."""
    labels = np.array([name for name, own in people.items() for _ in own])
    pairs = [(images, face.points_px) for own in people.values() for face, images, _ in own]
    comparer.describe(*pairs[0])
    started = time.process_time()
    described = np.stack([comparer.describe(*pair) for pair in pairs])
    ms = (time.process_time() - started) * 1000 / len(pairs)
    sign = -1 if title == "embedding" else 1
    table = np.full((len(pairs), len(pairs)), np.nan)
    for at in range(1, len(pairs)):
        table[at, :at] = sign * comparer.compare(described[at], described[:at])
    same, known = labels[:, None] == labels, np.isfinite(table)
    genuine, strangers = table[same & known], table[~same & known]
    print(
        f"{title}: {ms:.1f} ms of CPU a pair; {len(genuine)} genuine scores, median "
        f"{sign * np.median(genuine):.3f}; {len(strangers)} of strangers, "
        f"{sign * strangers.mean():.3f} ± {strangers.std():.3f}, the closest "
        f"{sign * strangers.max():.3f}; genuine closer than that: "
        f"{np.mean(genuine > strangers.max()):.1%}",
        flush=True,
    )


if __name__ == "__main__":
    main()
