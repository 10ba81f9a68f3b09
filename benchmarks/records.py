"""Each command on a site's records, as a whole process, and how long it keeps a door waiting.

Each person has one made-up capture of a real one's size (0.7 MB with its features) and 100 events.
A second process logs an event ten times a second.
"""

import argparse
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

COMMANDS = (
    "people site",
    "people site p1 --rename q1",
    "people site q1 --suspend",
    "people site q1 --export q1.zip",
    "people site p3 --erase --yes",
    "settings site shadow=true",
    "log site --last 20",
    "log site --person p2 --kind grant",
    "log site --since 2999-01-01",
    "log site --csv log.csv",
    "log site --verify",
    "run site --camera simulated:empty",  # until it has started
    "backup site backup",
    "restore backup copy",
    "doctor",
)
_EVIDENCE = dict.fromkeys(["relief", "threshold", "strength", "shape", "features", "skin"], 1.234)


def make_site(people: int, thumbnails: bool) -> None:
    import numpy as np  # not above: this process's memory would count in each command's

    import stereoface
    from stereoface.recognition.verification import shipped_verifier
    from stereoface.site.store import Site

    samples, rng = stereoface.samples_folder(), np.random.default_rng(0)
    stereoface.init_site("site", samples / "rig.yaml")
    stereoface.enroll("site", samples / "faces/p000/0_upper.jpg", name="p0")
    recipe = shipped_verifier().describer.recipe
    with Site(Path("site")) as site, site.transaction():
        model, features = site.capture(1), site.textures.get(recipe, "p0").features
        if thumbnails:
            crops = tuple(replace(crop, png=crop.png[:999]) for crop in model.crops)
            model, features = replace(model, crops=crops), features[:, :999]
        for name in (f"p{number}" for number in range(1, people)):
            mask_mm = model.mask_mm + rng.normal(0, 2, (58, 3))
            site.add_capture(name, replace(model, digest=rng.bytes(32).hex(), mask_mm=mask_mm))
            site.textures.keep(recipe, {name: features}, site.capture_ids(name=name))
        site.database.rows("PRAGMA cache_size = -64000")
        ids = [person.id for person in site.people.all()]
        for number in rng.integers(people, size=100 * people):
            site.log.append("grant", ids[number], reason="match", tries=1, **_EVIDENCE)


def door(line: Connection) -> None:
    """Answers each message with its longest wait since the one before."""
    from stereoface.errors import StereofaceError
    from stereoface.site.store import Site

    with Site(Path("site")) as site:
        while True:
            longest_s = 0.0
            while not line.poll(0.1):
                started_s = time.perf_counter()
                try:
                    site.log.append("deny")
                except StereofaceError as error:
                    print(f"  the door failed: {error}", flush=True)
                longest_s = max(longest_s, time.perf_counter() - started_s)
            line.recv()
            line.send(longest_s)


def timed(command: str) -> str:
    started_s, call = time.perf_counter(), [sys.executable, "-m", "stereoface", *command.split()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(call, bufsize=0, **pipes) as process:
        process.stdin.write(b"a long passphrase\n")
        if command.startswith("run"):
            process.stdout.readline()
            process.send_signal(signal.SIGTERM)
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return (
        f"{time.perf_counter() - started_s:7.2f} s {usage.ru_utime + usage.ru_stime:7.2f} s CPU "
        f"{usage.ru_maxrss / 1024:4.0f} MB{' FAILED' * bool(status)}"
    )


def measure(people: int, thumbnails: bool, commands: list[str]) -> None:
    apart = multiprocessing.get_context("spawn")
    maker = apart.Process(target=make_site, args=(people, thumbnails))
    maker.start()
    maker.join()
    print(f"{people} people, {Path('site/site.db').stat().st_size / 1e6:.0f} MB", flush=True)
    line, far_end = apart.Pipe()
    writer = apart.Process(target=door, args=(far_end,), daemon=True)
    writer.start()
    line.send(None)
    line.recv()
    for command in commands:
        cost = timed(command)
        line.send(None)
        print(f"  {command:36}{cost}; the door waits {line.recv():.2f} s", flush=True)
    writer.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[4, 1170, 10_000])
    parser.add_argument("--thumbnails", action="store_true", help="spare the disk: 2 kB of crops")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the commands")
    given = parser.parse_args()
    chosen = [command for command in COMMANDS if re.search(given.only, command)]
    for size in given.people:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["STEREOFACE_KEY_FILE"] = f"{folder}/key"
            measure(size, given.thumbnails, chosen)
            os.chdir("..")
