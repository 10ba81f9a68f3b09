"""One probe against a large gallery with the combined classifier, beside plain NumPy.

STEREOFACE_DATA=... python benchmarks/conformal_scale.py [--people 605] [--images 4316] [--numpy]

The features are LFWcrop's, repeated. A probe's cost does not depend on the gallery's own matches,
so those are filled with a constant unless --build asks for them, and for their time.
"""

import argparse
import os
import resource
import time
from pathlib import Path

import numpy as np

from stereoface.arrays import Array
from stereoface.evaluation.conformal_corpus import TIGHT_FRAMING, crop_view
from stereoface.imaging.reading import read_grey
from stereoface.recognition.classifiers import Classifier
from stereoface.recognition.composed import ComposedModels
from stereoface.recognition.gallery_size import check_size
from stereoface.recognition.lenc_kral import CEILING, UNIT_NORM, with_mirror_image
from stereoface.recognition.match_table import SUM_BYTES
from stereoface.recognition.matchers import POEM, SIFT, LocalMatcher


def numpy_matches(matcher: LocalMatcher, probe: Array, gallery: Array) -> Array:
    """Only the probe's own best matches, which is less than the product's probe works out."""
    ours, best = with_mirror_image(probe, matcher.mirror_order)[0], []
    places = ours[:, None, -2:].astype(int)
    for theirs in gallery[:, 0]:
        near = ((places - theirs[:, -2:]) ** 2).sum(axis=2) <= matcher.reach * (matcher.reach + 1)
        if matcher.histogram_sum:
            table, (i, j) = np.zeros(near.shape, int), np.nonzero(near)
            shared = np.minimum(ours[i, :-2], theirs[j, :-2]).sum(axis=1, dtype=int)
            table[i, j] = shared * CEILING // matcher.histogram_sum
        else:
            dots = (ours[:, :-2].astype(np.float32) @ theirs[:, :-2].T).astype(int)
            table = np.minimum(dots * CEILING // UNIT_NORM**2, CEILING) * near
        best.append(table.max(axis=1).reshape(2, -1).max(axis=0))
    return np.array(best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=605)
    parser.add_argument("--images", type=int, default=4316)
    parser.add_argument("--numpy", action="store_true")
    parser.add_argument("--build", action="store_true")
    asked = parser.parse_args()
    files = sorted(Path(os.environ["STEREOFACE_DATA"], "lfwcrop").glob("*/*.pgm"))[::12]
    views = [[crop_view(read_grey(file), TIGHT_FRAMING)] for file in files]
    matchers = {"sift": SIFT, "poem": POEM}
    shares = np.array_split(np.arange(asked.images) % len(views), asked.people)
    check_size([*map(len, shares)], {m: m.describe(views[0]) for m in matchers.values()})
    sizes = [100 * len(share) if len(share) > 1 else SUM_BYTES for share in shares]
    rows = {f"{person:05}": share for person, share in enumerate(shares)}
    features = {key: np.stack([m.describe(v) for v in views]) for key, m in matchers.items()}
    started, models = time.process_time(), {}
    for key, matcher in matchers.items():
        known = (
            (a, b, b"\x80" * (sizes[int(a)] + sizes[int(b)]))
            for a in ([] if asked.build else rows)
            for b in rows
            if b <= a
        )
        models[key] = ComposedModels(matcher, {n: features[key][r] for n, r in rows.items()}, known)
    classifier, seconds = Classifier("combined", models), []
    print(f"{asked.people} people, {asked.images} images: {time.process_time() - started:.1f} s")
    for view in views[:7]:
        started = time.perf_counter()
        parts = {key: m.evidence(m.matcher.describe(view)) for key, m in models.items()}
        evidence = classifier.evidence(parts)
        classifier.predictor.predict(evidence), classifier.predictor.p_nobody(evidence)
        seconds.append(time.perf_counter() - started)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"a probe, from pixels to p-values: {np.median(seconds):.3f} s; peak {peak_mb:.0f} MB")
    for key, matcher in matchers.items() if asked.numpy else ():
        gallery, probe = features[key][np.concatenate(shares)], features[key][0]
        started = time.perf_counter()
        plain = numpy_matches(matcher, probe, gallery)
        between = time.perf_counter()
        ours = matcher.match(probe, gallery, np.arange(len(gallery)))[0]
        print(
            f"{key} matches: {time.perf_counter() - between:.3f} s; plain NumPy "
            f"{between - started:.2f} s; equal: {np.array_equal(plain, ours)}"
        )


if __name__ == "__main__":
    main()
