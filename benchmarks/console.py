"""Times the console and the wizard on small and on large inputs, each in a process of its own.

    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/console.py FOLDER [WORD...]

FOLDER keeps the inputs between runs, and is shared with interfaces.py. Words choose the scenes
whose names hold them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EVENTS = 100_000
FRAMES_A_VISIT = 30
PASSWORD = "a benchmark's"

# Each scene's name, its function in console_scenes.py, and its input.
SCENES = [
    ("4 people", "pages", "console/small"),
    ("1,170 people, 100,000 events", "pages", "console/large"),
    ("14 megapixels", "door", "console/huge"),
    ("practice", "practice", "one"),
    ("wizard, 12 pairs", "wizard", "samples/board"),
    ("wizard, 200 pairs", "wizard", "boards/board"),
]


def main(folder: str, *words: str) -> None:
    here, inputs = Path(__file__).absolute().parent, Path(folder).absolute()
    inputs.mkdir(parents=True, exist_ok=True)
    os.chdir(inputs)
    os.environ["STEREOFACE_KEY_FILE"] = str(inputs / "key")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command line has it
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not Path("console").exists():
        subprocess.run([sys.executable, here / "interfaces.py", "--make-inputs"], check=True)
        make_inputs()
    print("| Scene | Doing | Takes s | Pairs shown a second | Longest pause ms | Cores |")
    print("| --- | --- | --- | --- | --- | --- |", flush=True)
    for name, scene, source in SCENES:
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as scratch:
                copy = shutil.copytree(source, Path(scratch, "input"))
                os.sync()  # or the site's first write would wait for the copy
                call = [here / "console_scenes.py", name, scene, copy, str(time.time())]
                subprocess.run([sys.executable, *call], check=True)


def make_inputs() -> None:
    """Sites whose cameras are replays, and whose galleries have been described once."""
    import stereoface
    from stereoface.capture.profiles import Profile
    from stereoface.site.password import set_password
    from stereoface.site.store import Site
    from stereoface.workflows.door_settings import change_settings

    draft = Path("console-draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree("small", draft / "small")
    shutil.copytree("large", draft / "large")
    stereoface.init_site(draft / "huge", "huge/rig.yaml")
    stereoface.enroll(draft / "huge", Path("huge").glob("faces/*/[01]_upper.jpg"))
    replays = {"small": _replay(), "large": _replay(), "huge": Path("huge/faces/p000")}
    for name, replay in replays.items():
        with Site(draft / name) as site:
            cameras = Profile(backend="replay", source=str(replay), loop=True)
            change_settings(site, {"camera": cameras})
            set_password(site, PASSWORD)
            people = site.people.all()
            with site.transaction():
                for number in range(EVENTS if name == "large" else 100):
                    person = people[number % len(people)].id
                    site.log.append("grant", person, reason="match", tries=1, strength=12.3)
        if name != "huge":
            list(stereoface.identify(draft / name, "one"))
            list(stereoface.identify_conformal(draft / name, "one", classifier="poem"))
    draft.rename("console")


def _replay() -> Path:
    """Three people, who each stand for a second, in a pair that is not enrolled."""
    replay = Path("console-replay")
    replay.mkdir(exist_ok=True)
    for frame in range(3 * FRAMES_A_VISIT):
        for role in ("upper", "lower"):
            picture = f"samples/faces/p00{frame // FRAMES_A_VISIT}/2_{role}.jpg"
            shutil.copy(picture, replay / f"{frame:03}_{role}.jpg")
    return replay


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
