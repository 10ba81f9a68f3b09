"""From a video file to 8-bit grey frames."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from stereoface.arrays import Grey
from stereoface.errors import StereofaceError
from stereoface.files import check_file
from stereoface.imaging.reading import check_pixels

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg"})

# Only an AVI counts its frames exactly. Other headers include longer sound or a trimmed start.
_HEADER_SLACK_S = 0.5

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def read_video(path: Path, every: int = 1) -> Iterator[Grey | None]:
    """Every `every`-th frame as the camera stored it, and None for those between."""
    check_file(path)
    video = _open(path)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_pixels(path, width * height)
        count, has_more = 0, video.grab()
        if not has_more:
            raise StereofaceError("bad_video", f"{path}: not a video, or damaged")
        while has_more:
            frame = None if count % every else cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY)
            time_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # Looking ahead, since the frame at which a file breaks off is only partly there.
            has_more = video.grab()
            if not has_more:
                _check_whole(path, video, count + 1, time_s)
            yield frame
            count += 1
    except cv2.error as error:
        raise StereofaceError("bad_video", f"{path}: the video is damaged") from error
    finally:
        video.release()


def check_same_rate(first: Path, second: Path) -> None:
    """Frames are paired by their numbers. Equal counts show a common trigger, at any rate."""
    (count, rate), (other_count, other_rate) = _header(first), _header(second)
    if rate > 0 and other_rate > 0 and count != other_count and abs(other_rate / rate - 1) > 0.02:
        cause = f"{rate:.4g} frames a second, but {second} has {other_rate:.4g}"
        raise StereofaceError("bad_video", f"{first}: {cause}, so their frames are not in step")


def count_frames(path: Path) -> int:
    """What a video's header claims; 0 if it has none."""
    return _header(path)[0]


def _header(path: Path) -> tuple[int, float]:
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on an overlong name
        return 0, 0.0
    video = _open(path)
    return max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT))), video.get(cv2.CAP_PROP_FPS)


def _open(path: Path) -> cv2.VideoCapture:
    # As bytes, since OpenCV crashes on a name that is not UTF-8. Absolute, so that it is no URL.
    return cv2.VideoCapture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG)  # type: ignore[call-overload]


def _check_whole(path: Path, video: cv2.VideoCapture, count: int, last_s: float) -> None:
    """By time too, since a header also counts the frames that the recorder dropped."""
    claimed, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
    slack = 0.5 if path.suffix.lower() == ".avi" else _HEADER_SLACK_S * rate
    if max(count, last_s * rate + 1) + slack < claimed:
        message = f"{path}: damaged or cut short at frame {count - 1} of {claimed:.0f}"
        raise StereofaceError("bad_video", message)
