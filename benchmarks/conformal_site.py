"""`identify` with each conformal classifier at a large site, as whole processes.

python benchmarks/conformal_site.py [--people 1170] [--examples 1] [--weights DIR] [CLASSIFIER...]

Each is timed the first time, the next, after one more enrolment, and after an erasure. The people
repeat the samples' pictures. Each classifier starts from a site that holds no features.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from interfaces import timed

HERE = Path(__file__).absolute().parent
CASES = ("The first time", "From then on", "After an enrolment", "After an erasure")


def make_site(people: int, examples: int) -> None:
    import stereoface
    from stereoface.site.store import Site

    shutil.copytree(stereoface.samples_folder(), "samples")
    stereoface.init_site("bare", "samples/rig.yaml")
    stereoface.enroll("bare", Path("samples").glob(f"faces/*/[0-{examples - 1}]_upper.jpg"))
    with Site(Path("bare")) as site, site.transaction():
        originals = [list(map(site.capture, ids)) for ids in site.capture_ids().values()]
        for number in range(len(originals), people):
            for at, like in enumerate(originals[number % len(originals)]):
                site.add_capture(f"p{number:04}", replace(like, digest=f"{number} {at}"))


def change(case: str) -> None:
    from stereoface.site.store import Site

    with Site(Path("site")) as site:
        if case == "enrol":
            like = site.capture(site.capture_ids()["p000"][0])
            site.add_capture("a newcomer", replace(like, digest="new"))
        else:
            site.people.erase(site.people.named("p001").id)


def apart(call: str) -> None:
    """In a process of its own, or each timed one would start with its memory."""
    path = f"import sys; sys.path.append({str(HERE)!r})"
    subprocess.run(
        [sys.executable, "-c", f"{path}; import conformal_site as b; b.{call}"], check=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classifiers", nargs="*")
    parser.add_argument("--people", type=int, default=1170)
    parser.add_argument("--examples", type=int, choices=(1, 2), default=1)
    parser.add_argument("--weights", type=Path)
    asked = parser.parse_args()
    if asked.weights:
        os.environ["STEREOFACE_WEIGHTS"] = str(asked.weights.absolute())
    usual = ["poem", "sift", "combined", *(["embedding"] if asked.weights else [])]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["STEREOFACE_KEY_FILE"] = str(Path("key").absolute())
        apart(f"make_site({asked.people}, {asked.examples})")
        print(f"| Wall s, CPU s, MB | {' | '.join(CASES)} |", flush=True)
        for name in asked.classifiers or usual:
            shutil.copytree("bare", "site")
            call = f"identify site samples/faces/p000/2_upper.jpg --classifier {name}"
            cells = [timed(call), timed(call)]
            for case in ("enrol", "erase"):
                apart(f"change({case!r})")
                cells.append(timed(call))
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
            shutil.rmtree("site")


if __name__ == "__main__":
    main()
