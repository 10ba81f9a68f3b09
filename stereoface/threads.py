"""How the cores are used: a thread for each view or each input, and none of the libraries' own.

Our matrices and images are small. The threads of BLAS and OpenCV spin beside ours, and slow both.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_LOCK = threading.RLock()  # collecting an abandoned batch may leave while this thread enters
_HOLDERS: list[None] = []
_CALLERS_SETTINGS = ExitStack()
_ON_ONE_CORE = ContextVar("on one core", default=False)


def on_two_cores(work: Callable[..., Result], *twos: Any) -> list[Result]:
    """`map` over two views or halves, for work that is mostly free of the GIL.

    If the second core has not begun when the first is done, this thread does both.
    """
    one, other = zip(*twos, strict=True)
    if _ON_ONE_CORE.get():
        return [work(*one), work(*other)]
    offered = _second_core(os.getpid()).submit(work, *other)
    return [work(*one), work(*other) if offered.cancel() else offered.result()]


@contextmanager
def one_core() -> Iterator[None]:
    """For one of several jobs, which keep the other cores busy as it is."""
    token = _ON_ONE_CORE.set(True)
    try:
        yield
    finally:
        _ON_ONE_CORE.reset(token)


@cache
def _second_core(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)  # one to a process, since a fork does not carry threads along


@contextmanager
def own_threads_only() -> Iterator[None]:
    """Also a decorator. The settings are the whole process's: the last to leave gives them back."""
    with _LOCK:
        if not _HOLDERS:
            _CALLERS_SETTINGS.enter_context(_blas("scipy.linalg" in sys.modules).limit(limits=1))
            _CALLERS_SETTINGS.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _HOLDERS.append(None)
    try:
        yield
    finally:
        with _LOCK:
            _HOLDERS.pop()
            if not _HOLDERS:
                _CALLERS_SETTINGS.close()


@cache
def _blas(with_scipy: bool) -> ThreadpoolController:
    """The search is slow, so it is repeated only once SciPy has brought a BLAS of its own."""
    return ThreadpoolController().select(user_api="blas")
