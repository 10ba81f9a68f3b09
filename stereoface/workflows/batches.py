"""Running one function over many inputs, on all cores, with results in the inputs' order."""

import atexit
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from threading import Event
from typing import TypeVar

from stereoface.errors import StereofaceError
from stereoface.imaging.finding import find_pairs
from stereoface.imaging.pairs import Failure, Pair, each_frame
from stereoface.imaging.roles import parse_roles
from stereoface.imaging.videos import count_frames
from stereoface.threads import one_core, own_threads_only
from stereoface.workflows.options import Options, Paths, path_list

Input = TypeVar("Input")
Result = TypeVar("Result")

_AHEAD_PER_JOB = 16
_LONGEST_TASK_S = 10.0
_EXITING, _RUNNING = Event(), set[Event]()

# A reader that stops early, such as `head`, has done nothing wrong.
warnings.filterwarnings("ignore", r"\d+ tasks .* (not used|cancelled)", UserWarning)


def run_batch(
    function: Callable[[Input], Result],
    inputs: Iterable[Input],
    total: int,
    step: str,
    options: Options,
) -> Iterator[Result]:
    """Threads by default; `joblib.parallel_config` can send the work elsewhere."""
    is_shared = total > 1 and options.jobs != 1
    results = _in_parallel(function, inputs, options.jobs) if is_shared else map(function, inputs)
    with own_threads_only():
        options.progress(step, 0, total)
        for done, result in enumerate(results, 1):
            options.progress(step, done, max(done, total))
            yield result


def _in_parallel(
    function: Callable[[Input], Result], inputs: Iterable[Input], jobs: int | None
) -> Iterator[Result]:
    """In rounds: joblib would run on without its reader, and results may hold whole images."""
    from joblib import Parallel, delayed, effective_n_jobs

    tasks, jobs = map(delayed(partial(_run_task, function)), inputs), jobs or -1
    round_size = _AHEAD_PER_JOB * effective_n_jobs(jobs)
    for first in tasks:
        parallel = Parallel(jobs, prefer="threads", return_as="generator")
        yield from parallel(chain([first], islice(tasks, round_size - 1)))


def _run_task(function: Callable[[Input], Result], item: Input) -> Result:
    _RUNNING.add(done := Event())
    try:
        if _EXITING.is_set():
            raise InterruptedError
        with one_core():
            return function(item)
    finally:
        _RUNNING.discard(done)
        done.set()


@atexit.register
def _let_tasks_end() -> None:
    """Python's exit would end joblib's threads inside OpenCV, which aborts the process."""
    _EXITING.set()
    for done in _RUNNING.copy():
        done.wait(_LONGEST_TASK_S)


def find_inputs(paths: Paths, options: Options) -> list[Pair | Failure]:
    roles = None if options.roles is None else parse_roles(options.roles)
    return find_pairs(path_list(paths), roles)


def run_on_pairs(
    function: Callable[[Pair], Result],
    inputs: list[Pair | Failure],
    step: str,
    options: Options,
    *,
    in_turn: bool = False,
) -> Iterator[Result | Failure]:
    """A pair that fails becomes its `Failure`, and the others still run.

    `in_turn` is for work that fills two cores by itself. With no more than those, a second pair
    at a time would double each one's wait and gain little.
    """
    videos = [item.first for item in inputs if isinstance(item, Pair) and item.is_video]
    total = len(inputs) + sum(max(0, count_frames(v) - 1) // options.every for v in videos)
    frames = each_frame(inputs, options.every)
    if in_turn and options.jobs is None and total > 1 and (os.cpu_count() or 1) < 4:
        options = replace(options, jobs=1)
    return run_batch(partial(_attempt, function), frames, total, step, options)


def _attempt(function: Callable[[Pair], Result], item: Pair | Failure) -> Result | Failure:
    if isinstance(item, Failure):
        return item
    try:
        return function(item)
    except StereofaceError as error:
        return item.failure(error)
