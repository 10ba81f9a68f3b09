"""Times each command and the Python API, as whole processes, on small and on large inputs.

    python benchmarks/interfaces.py FOLDER [WORD...]

FOLDER keeps the inputs (3 GB) between runs, and with them what a "first time" has worked out.
Words choose the rows whose names hold them.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

PEOPLE, BOARDS, PAIRS, CROP_PEOPLE = 1170, 200, 300, 100
ENLARGEMENT = 3.125  # 1388 x 1038 to 14 megapixels
BOARD = "--board chessboard:9x6:18"
API = "import numpy, stereoface as s; "  # a script has usually loaded NumPy first
UNUSUAL_VARIABLES = ("_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")

# Each row: its name, then the small call and the large one. `out` is emptied before each call.
ROWS = [
    ("--help", "--help", None),
    ("demo", "demo", None),
    ("board", "board --out out/a.pdf", None),
    ("simulate: 1, 20 pairs", "simulate out/a --people 1 --captures 1",
     "simulate out/a --people 10 --captures 2"),
    ("calibrate: 12, 200 pairs", f"calibrate samples/board {BOARD} --out out/a.yaml",
     f"calibrate boards/board {BOARD} --out out/a.yaml"),
    ("calibrate --report; 12 pairs of 14 MP",
     f"calibrate samples/board {BOARD} --out out/a.yaml --report out/a.html",
     f"calibrate huge/board {BOARD} --out out/a.yaml"),
    ("landmarks: 1, 600 images", "landmarks one/0_upper.jpg", "landmarks many"),
    ("measure: 1, 300 pairs", "measure one --rig samples/rig.yaml --json",
     "measure many --rig samples/rig.yaml --json"),
    ("measure: 1, 12 pairs of 14 MP", "measure huge/faces/p000/0_upper.jpg --rig huge/rig.yaml",
     "measure huge/faces --rig huge/rig.yaml"),
    ("init", "init out/site --rig samples/rig.yaml", None),
    ("enroll: 1 pair into 4, 1,170 people", "enroll small one --name p000",
     "enroll large one --name p000"),
    ("enroll: 12, 351 pairs into a new site", "enroll out/new samples/faces",
     "enroll out/new cohort/faces"),
    ("characterize: 12, 1,170 people", "characterize dozen", "characterize twice"),
    ("identify: 1 pair among 4, 1,170 people", "identify small one", "identify large one"),
    ("identify: 300 pairs among 4, 1,170 people", "identify small many", "identify large many"),
    *((f"identify --classifier poem, {which} time: 4, 1,170 people",
       "identify small one --classifier poem", "identify large one --classifier poem")
      for which in ("first", "next")),
    ("run: 1, 300 replayed pairs, 1,170 people", "run large --camera replay:one",
     "run large --camera replay:many"),
    ("record: 1, 50 simulated pairs", "record out/a --camera simulated --pairs 1",
     "record out/a --camera simulated --pairs 50"),
    ("evaluate conformal: 10, 100 people of 5 crops",
     "evaluate conformal few-crops --gallery 3 --classifier poem",
     "evaluate conformal crops --gallery 3 --classifier poem"),
    ("evaluate door: 4, 117 people",
     *(f"evaluate door {f}/faces --rig {f}/rig.yaml --report out/a.html"
       for f in ("samples", "cohort"))),
    ("evaluate stereo: 4, 40 people",
     *(f"evaluate stereo cohort/faces --rig cohort/rig.yaml --people {n} --no-angles"
       " --report out/a.html" for n in (4, 40))),
    ("train: 24, 702 annotated images",
     "train few-annotated --out out/a.npz", "train cohort/faces --out out/a.npz"),
    ("compare: 1, 1,170 results", "compare one.jsonl one.jsonl", "compare many.jsonl many.jsonl"),
    ("API calibrate: 12 pairs", API + "s.calibrate('samples/board', 'chessboard:9x6:18')", None),
    ("API measure: 1, 300 pairs", API + "[*s.measure('one', 'samples/rig.yaml')]",
     API + "[*s.measure('many', 'samples/rig.yaml')]"),
    ("API identify_images: 100 calls among 4, 1,170 people",
     *(API + f"i = s.Identifier('{site}'); p = s.Pair(*sorted(__import__('pathlib').Path('one')"
       ".iterdir())[::-1]).read(); [i.identify_images(p) for _ in range(100)]"
       for site in ("small", "large"))),
]  # fmt: skip


def main(folder: str, *words: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ["STEREOFACE_KEY_FILE"] = str(Path("key").absolute())
    # In a process of its own, or each child would start with its memory.
    subprocess.run([sys.executable, __file__, "--make-inputs"], check=True)
    print("| Interface | Small: wall s, CPU s, MB | Large: wall s, CPU s, MB |")
    print("| --- | --- | --- |")
    for name, *calls in ROWS:
        if not words or any(word in name for word in words):
            print(f"| {name} | {' | '.join(map(timed, calls))} |", flush=True)


def timed(call: str | None) -> str:
    if call is None:
        return ""
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    if "out/new" in call:
        rig = call.split()[-1].replace("faces", "rig.yaml")
        init = [sys.executable, "-m", "stereoface", "init", "out/new", "--rig", rig]
        subprocess.run(init, check=True, capture_output=True)
    arguments = ["-c", call] if call.startswith(API) else ["-m", "stereoface", *call.split()]
    environment = {k: v for k, v in os.environ.items() if not k.endswith(UNUSUAL_VARIABLES)}
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{wall_s:.2f}, {cpu_s:.2f}, {usage.ru_maxrss / 1024:.0f}" + " FAILED" * bool(status)


def make_inputs() -> None:
    import stereoface

    makers: dict[str, Callable[[Path], object]] = {
        "samples": lambda out: shutil.copytree(stereoface.samples_folder(), out),
        "one": lambda out: _link_pair(Path("samples/faces/p000/2_upper.jpg"), out),
        "many": _many_pairs,
        "boards": lambda out: stereoface.simulate(
            out, stereoface.Cohort(people=0, boards=BOARDS, seed=77, jpeg_quality=90)
        ),
        "cohort": lambda out: stereoface.simulate(
            out, stereoface.Cohort(people=117, seed=78, jpeg_quality=90, asf=True)
        ),
        "few-annotated": lambda out: [
            shutil.copytree(f"cohort/faces/p00{n}", out / str(n)) for n in range(4)
        ],
        "huge": _enlarged,
        "small": lambda out: _site(out, 4),
        "large": lambda out: _site(out, PEOPLE),
        "dozen": lambda out: _site(out, 12, captures_each=2),
        "twice": lambda out: _site(out, PEOPLE, captures_each=2),
        "few-crops": lambda out: _crops(out, 10),
        "crops": lambda out: _crops(out, CROP_PEOPLE),
        "one.jsonl": lambda out: _results(out, 1),
        "many.jsonl": lambda out: _results(out, PEOPLE),
    }
    for name, make in makers.items():
        if not Path(name).exists():
            with _whole(Path(name)) as draft:
                make(draft)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    draft = Path("draft")
    shutil.rmtree(draft, ignore_errors=True)
    yield draft
    draft.rename(path)


def _link_pair(upper: Path, out: Path) -> None:
    out.mkdir(parents=True)
    for role in ("upper", "lower"):
        (out / f"0_{role}.jpg").hardlink_to(str(upper).replace("upper", role))


def _many_pairs(out: Path) -> None:
    uppers = sorted(Path("samples/faces").glob("*/*_upper.jpg"))
    for number in range(PAIRS):
        _link_pair(uppers[number % len(uppers)], out / f"{number:04}")


def _enlarged(out: Path) -> None:
    import cv2
    import numpy as np

    from stereoface.geometry.rig_file import read_rig, write_rig
    from stereoface.imaging.reading import read_grey, write_image

    for path in [*Path("samples").glob("board/*.jpg"), *Path("samples").glob("faces/*/*.jpg")]:
        image = cv2.resize(read_grey(path), None, fx=ENLARGEMENT, fy=ENLARGEMENT)
        write_image(out / path.relative_to("samples"), image)
    rig, shift = read_rig(Path("samples/rig.yaml")), (ENLARGEMENT - 1) / 2
    enlarge = np.array([[ENLARGEMENT, 0, shift], [0, ENLARGEMENT, shift], [0, 0, 1]])
    first, second = (replace(c, matrix=enlarge @ c.matrix) for c in (rig.first, rig.second))
    write_rig(out / "rig.yaml", type(rig)(first, second, image.shape[::-1]))


def _site(out: Path, people: int, captures_each: int = 1) -> None:
    """The samples' people, then others who have their pictures but masks of their own."""
    import numpy as np

    import stereoface
    from stereoface.site.store import Site

    stereoface.init_site(out, "samples/rig.yaml")
    stereoface.enroll(out, Path("samples").glob("faces/*/[01]_upper.jpg"))
    random = np.random.default_rng(0)
    with Site(out) as site, site.transaction():
        samples = [list(map(site.capture, ids)) for ids in site.capture_ids().values()][1:]
        for number in range(4, people):
            own_mm = random.normal(0, 1.5, (58, 3))
            for take, like in enumerate(samples[number % len(samples)][:captures_each]):
                capture = replace(like, digest=f"{number} {take}", mask_mm=like.mask_mm + own_mm)
                site.add_capture(f"p{number:04}", capture)


def _crops(out: Path, people: int) -> None:
    import cv2
    import numpy as np

    from stereoface.imaging.reading import write_image

    random = np.random.default_rng(0)
    for person in range(people):
        texture = cv2.resize(random.uniform(40, 215, (16, 16)), (64, 64))
        for number in range(5):
            crop = np.clip(texture + random.normal(0, 25, texture.shape), 0, 255)
            write_image(out / f"p{person}/{number}.png", crop.astype(np.uint8))


def _results(out: Path, count: int) -> None:
    call = "-m stereoface measure one --rig samples/rig.yaml --json"
    line = subprocess.check_output([sys.executable, *call.split()], text=True)
    out.write_text("".join(line.replace("one/", f"{number}/") for number in range(count)))


if __name__ == "__main__":
    if sys.argv[1:] == ["--make-inputs"]:
        make_inputs()
    elif sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
