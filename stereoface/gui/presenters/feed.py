"""The cameras' newest pictures, made ready to draw on a thread of their own."""

import threading
import time
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from stereoface.arrays import Grey
from stereoface.capture.source import ENDED, StereoPair, StereoSource
from stereoface.errors import StereofaceError
from stereoface.gui.presenters.jobs import Presenter, sentence
from stereoface.workflows.viewing import Aids, aids

_LONGEST_PX = 800
_WAIT_S, _FROZEN_S = 0.5, 2.0  # a picture that old must not pass for a live one
_AIDS_EVERY_S = 0.2


@dataclass(frozen=True, eq=False)
class Pictures:
    """With no images, `absence` says why."""

    images: tuple[QImage, ...] = ()
    size_px: tuple[int, int] = (4, 3)  # as the cameras gave them
    absence: str = ""
    number: int = -1


class Feed(Presenter):
    """A slow window skips pairs; none queue up. It rests while no view is on the screen."""

    changed = Signal(object)  # Pictures
    aided = Signal(object)  # each view's Aids, while `wants_aids`

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pictures, self.wants_aids = Pictures(), False
        self._source: StereoSource | None = None
        self._newest = self.pictures
        self._views: set[int] = set()
        self._is_watched = threading.Event()

    def follow(self, source: StereoSource | None, absence: str = "Waiting for pictures…") -> None:
        if source is None or source is not self._source:
            self._source = source
            self._offer(Pictures(absence=absence))
            if source:
                threading.Thread(target=self._run, args=[source], name="feed", daemon=True).start()

    def set_shown(self, view: object, is_shown: bool) -> None:
        (self._views.add if is_shown else self._views.discard)(id(view))
        (self._is_watched.set if self._views else self._is_watched.clear)()

    def close(self) -> None:
        self._source = None
        super().close()

    def _run(self, source: StereoSource) -> None:
        pair: StereoPair | None = None
        aided_s, ended = 0.0, False
        while self._source is source and not ended:
            if not self._is_watched.is_set():
                if pair and self._source is source:  # or it would come back as a live one
                    self._offer(Pictures(size_px=self._newest.size_px))
                pair = None
                self._is_watched.wait(_WAIT_S)
                continue
            try:
                pair = source.follow(pair, _WAIT_S)
            except StereofaceError as error:
                if not source.health.fault and pair and pair.age_s < _FROZEN_S:
                    continue
                pictures, ended = Pictures(absence=sentence(error.message)), error.code == ENDED
            else:
                images = pair.images
                size_px = images[0].shape[1], images[0].shape[0]
                pictures = Pictures(tuple(map(_drawable, images)), size_px, number=pair.number)
                if self.wants_aids and time.monotonic() > aided_s + _AIDS_EVERY_S:
                    aided_s = time.monotonic()
                    self._offer_aids([aids(image) for image in images])
            if self._source is source:
                self._offer(pictures)

    def _offer_aids(self, each: list[Aids]) -> None:
        self.soon(lambda: self.aided.emit(each))

    def _offer(self, pictures: Pictures) -> None:
        self._newest = pictures
        self.soon(self._show)

    def _show(self) -> None:
        if self.pictures is not self._newest:
            self.pictures = self._newest
            self.changed.emit(self.pictures)


def _drawable(image: Grey) -> QImage:
    if (shrink := 2 * _LONGEST_PX / max(image.shape)) < 1:  # without reading every pixel
        image = cv2.resize(image, None, fx=shrink, fy=shrink)
    if max(image.shape) > _LONGEST_PX:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    height, width = image.shape
    drawable = QImage(width, height, QImage.Format.Format_RGB32)
    pixels = np.frombuffer(drawable.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA, pixels)
    return drawable
