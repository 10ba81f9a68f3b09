"""Times finding pairs among 100,000 files, and decoding images and videos.

python benchmarks/inputs.py
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2

from stereoface import samples_folder
from stereoface.imaging.finding import find_pairs
from stereoface.imaging.pairs import each_frame
from stereoface.imaging.reading import read_grey, write_image

PEOPLE, CAPTURES, FRAMES = 2500, 20, 90
ROLES = "upper", "lower"


def show(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    started_s = time.process_time()
    for _ in range(repeats):
        work()
    print(f"{name:<50} {1000 * (time.process_time() - started_s) / repeats:8.1f} ms of CPU")


def play(video: Path, every: int) -> int:
    return sum(1 for _ in each_frame(find_pairs([video]), every))


def main(folder: Path) -> None:
    for person in range(PEOPLE):
        (home := folder / "tree" / f"p{person}").mkdir(parents=True)
        for name in (f"{number}_{role}.png" for number in range(CAPTURES) for role in ROLES):
            (home / name).touch()
    show(f"find {PEOPLE * CAPTURES:,} pairs", partial(find_pairs, [folder / "tree"]))

    jpeg = samples_folder() / "faces/p000/0_upper.jpg"
    write_image(png := folder / "a.png", image := read_grey(jpeg))
    for path in (jpeg, png):
        show(f"read a full-size {path.suffix}", partial(read_grey, path), 30)
        show("  cv2.imread", partial(cv2.imread, path, cv2.IMREAD_GRAYSCALE), 30)

    for role in ROLES:
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        video = cv2.VideoWriter(folder / f"{role}.mp4", codec, 30, image.shape[::-1], False)
        for _ in range(FRAMES):
            video.write(image)
        video.release()
    for every in (1, 10):
        show(
            f"two videos of {FRAMES} frames, every {every}",
            partial(play, folder / "upper.mp4", every),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
