"""Pairs of images, and the inputs that could not be used."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.imaging.reading import read_grey
from stereoface.imaging.videos import VIDEO_SUFFIXES, check_same_rate, read_video
from stereoface.threads import on_two_cores


@dataclass(frozen=True)
class Failure:
    """One input that gave no result. The others still run."""

    path: Path
    code: str
    error: str  # names the file and the cause
    frame: int | None = None


@dataclass(frozen=True)
class Pair:
    """Two image files, two videos, or one frame of two videos."""

    first: Path
    second: Path
    person: str | None = None
    rig: Path | None = None  # where a manifest names one
    frame: int | None = None
    pixels: tuple[Grey, Grey] | None = field(default=None, compare=False, repr=False)

    @property
    def label(self) -> str:
        return str(self.first) if self.frame is None else f"{self.first}, frame {self.frame}"

    @property
    def is_video(self) -> bool:
        return self.first.suffix.lower() in VIDEO_SUFFIXES

    def read(self, size_px: tuple[int, int] | None = None) -> tuple[Grey, Grey]:
        """Both views as the sensors gave them; `size_px` is the rig's width and height."""
        paths = self.first, self.second
        first, second = self.pixels or on_two_cores(partial(read_grey, upright=False), paths)
        images = first, second
        for path, image in zip(paths, images, strict=True):
            check_size(image, size_px or image.shape[::-1], str(path))
        # Two cameras never agree to the last bit, and a copy would measure as a flat face.
        if size_px and np.array_equal(*images) and np.ptp(images[0]):
            raise StereofaceError("same_image", f"{self.second}: is a copy of the first view")
        return images

    def failure(self, error: StereofaceError) -> Failure:
        """`error` as this pair's result, with the pair named unless one of its files is."""
        named = any(str(p.with_suffix("")) in error.message for p in (self.first, self.second))
        message = error.message if named else f"{self.label}: {error.message}"
        return Failure(self.first, error.code, message, self.frame)


def check_size(image: Grey, size_px: tuple[int, ...], name: str) -> None:
    height, width = image.shape
    if (width, height) != tuple(size_px):
        message = (
            f"{name}: {width} x {height} pixels, but the rig's are {size_px[0]} x {size_px[1]}"
        )
        if (height, width) == tuple(size_px):
            message += "; the picture has been turned"
        raise StereofaceError("wrong_size", message)


def each_frame(inputs: Iterable[Pair | Failure], every: int = 1) -> Iterator[Pair | Failure]:
    """The inputs, with two videos replaced by a pair for every `every`-th frame, read lazily."""
    for item in inputs:
        if isinstance(item, Failure) or not item.is_video or item.pixels:
            yield item
            continue
        try:
            yield from _frames_of(item, every)
        except StereofaceError as error:
            yield item.failure(error)


def _frames_of(videos: Pair, every: int) -> Iterator[Pair | Failure]:
    check_same_rate(videos.first, videos.second)
    views = (enumerate(read_video(path, every)) for path in (videos.first, videos.second))
    for number, (first, second) in enumerate(zip_longest(*views)):
        if first is None or second is None:
            shorter = videos.first if first is None else videos.second
            message = f"{shorter}: ends after {number} frames, before the other video"
            yield Failure(videos.first, "half_pair", message, number)
            return
        if first[1] is not None and second[1] is not None:
            yield replace(videos, frame=number, pixels=(first[1], second[1]))
