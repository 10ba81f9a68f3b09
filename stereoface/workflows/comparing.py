"""Whether two runs gave the same results, within tolerances."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, takewhile, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import MAX_TEXT_BYTES, open_text
from stereoface.workflows.options import PathLike

# Times, places on disk, and ids that any change in the last digit alters.
NOT_RESULTS = frozenset(
    {"ms", "taken", "time", "model", "rig", "out", "kept", "site", "key_file", "error"}
)
_INPUT_FIELDS = ("pair", "image")
_ROW_FIELDS = ("step", "frame", "classifier", "ncm", "protocol")
_HUGE = 1e300  # past this, a difference may overflow

_Line = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Tolerances:
    mm: float = 0.01  # for the fields whose names end in _mm
    px: float = 0.05  # and in _px
    other: float = 0.001  # a share of the old value, or of 1 if that is more

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in vars(self).values()):
            raise StereofaceError("bad_option", "a tolerance is a number from 0 up")

    def allowed(self, field: str, old: Any) -> Any:
        """For a number, or for each of an array's."""
        unit = _unit(field)
        return getattr(self, unit) if unit else self.other * np.maximum(1.0, abs(old))


@dataclass(frozen=True)
class Difference:
    field: str  # as in "distances.outer_canthal.value_mm" or "list[0].name"
    old: Any
    new: Any
    tolerance: float | None = None  # None where the two had to be equal


@dataclass(frozen=True)
class Comparison:
    result: str  # its input, or else what sets it apart in its file
    differences: tuple[Difference, ...] = ()  # of an array, only the largest
    only_in: str | None = None  # "old" or "new"

    @property
    def same(self) -> bool:
        return not self.differences and self.only_in is None


USUAL = Tolerances()


def compare(
    old: PathLike, new: PathLike, tolerances: Tolerances = USUAL, *, ignore: Iterable[str] = ()
) -> list[Comparison]:
    """A verdict for each result in two files of `--json` lines. NEW may have further fields."""
    ignored = NOT_RESULTS | {*_INPUT_FIELDS, *([ignore] if isinstance(ignore, str) else ignore)}

    def differences(old_line: _Line, new_line: _Line) -> tuple[Difference, ...]:
        return tuple(_differences("", old_line, new_line, tolerances, ignored))

    olds, news = _Results(Path(old)), _Results(Path(new))
    # Most files are in step, and are read once. No more than a line of each is ever held.
    in_step = {
        (index, index): differences(one, other)
        for index, (one, other) in enumerate(zip_longest(olds.read(), news.read()))
        if one is not None and other is not None and _input(one)[-2:] == _input(other)[-2:]
    }
    # The inputs may have moved, as from one checkout to another.
    moved = not olds.inputs & news.inputs
    old_at, new_at = olds.indices_by_name(moved), news.indices_by_name(moved)
    found = []
    for name in old_at | new_at:
        if name not in old_at or name not in new_at:
            found.append(Comparison(name, only_in="old" if name in old_at else "new"))
        elif (both := (old_at[name], new_at[name])) in in_step:
            found.append(Comparison(name, in_step[both]))
        else:
            found.append(Comparison(name, differences(olds.again(both[0]), news.again(both[1]))))
    return found


class _Entry(NamedTuple):
    input: tuple[str, ...]
    row: list[str]  # what else sets it apart
    position: int
    line_number: int


class _Results:
    """A file of results, of which only the names and places are kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: list[_Entry] = []

    def read(self) -> Iterator[_Line]:
        with open_text(self._path, "bad_results") as file:
            for number in count(1):
                position, text = file.tell(), file.readline(MAX_TEXT_BYTES)
                if not text:
                    break
                if text.strip():
                    line = self._parsed(text, number)
                    row = [f"{field} {line[field]}" for field in _ROW_FIELDS if field in line]
                    self._entries.append(_Entry(_input(line), row, position, number))
                    yield line
        if not self._entries:
            raise StereofaceError("no_input", f"{self._path}: holds no results")

    def again(self, index: int) -> _Line:
        entry = self._entries[index]
        with open_text(self._path, "bad_results") as file:
            file.seek(entry.position)
            return self._parsed(file.readline(MAX_TEXT_BYTES), entry.line_number)

    @property
    def inputs(self) -> set[tuple[str, ...]]:
        return {entry.input for entry in self._entries if entry.input}

    def indices_by_name(self, without_shared_folders: bool) -> dict[str, int]:
        """Lines that nothing else tells apart are matched in their order."""
        levels = zip(*(path[:-1] for path in self.inputs), strict=False)
        shared = sum(1 for _ in takewhile(lambda names: len({*names}) == 1, levels))
        named, seen = {}, Counter[str]()
        for index, entry in enumerate(self._entries):
            path = "/".join(entry.input[shared if without_shared_folders else 0 :])
            name = ", ".join(filter(None, [path, *entry.row])) or "result"
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = index
        return named

    def _parsed(self, text: str, number: int) -> _Line:
        try:
            return {**json.loads(text, parse_constant=int)}  # which refuses NaN
        except (ValueError, TypeError, RecursionError) as error:
            message = f"{self._path}, line {number}: not a whole line of --json output"
            raise StereofaceError("bad_results", message) from error


def _input(line: _Line) -> tuple[str, ...]:
    path = next((str(line[field]) for field in _INPUT_FIELDS if line.get(field)), None)
    return tuple(re.split(r"[/\\]", unicodedata.normalize("NFC", path))) if path else ()


def _differences(
    field: str, old: Any, new: Any, tolerances: Tolerances, ignored: frozenset[str]
) -> Iterator[Difference]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in ignored:
                inner = f"{field}.{key}".lstrip(".")
                yield from _differences(inner, old[key], new.get(key), tolerances, ignored)
    elif isinstance(old, list) and isinstance(new, list):
        if arrays := _as_arrays(old, new):
            was, now = arrays
            gaps = np.abs(now - was)
            gaps[gaps <= tolerances.allowed(field, was)] = 0
            at = np.unravel_index(gaps.argmax(), gaps.shape)
            place = field + "".join(f"[{index}]" for index in at)
            yield from _differences(place, was[at].item(), now[at].item(), tolerances, ignored)
            return
        if len(old) != len(new):
            yield Difference(f"{field}.length", len(old), len(new))
        for index, (one, other) in enumerate(zip(old, new, strict=False)):
            yield from _differences(f"{field}[{index}]", one, other, tolerances, ignored)
    # Two counts must be equal.
    elif {type(old), type(new)} in ({float}, {float, int}) and max(abs(old), abs(new)) < _HUGE:
        allowed = float(tolerances.allowed(field, old))
        if abs(new - old) > allowed * (1 + 1e-9):
            yield Difference(field, old, new, allowed)
    else:
        yield Difference(field, old, new)


def _as_arrays(old: list[Any], new: list[Any]) -> tuple[Array, Array] | None:
    """If both hold finite fractions, in one shape."""
    with suppress(ValueError):  # ragged
        both = np.array([old, new])
        if both.dtype == float and np.abs(both).max() < _HUGE:
            return both[0], both[1]
    return None


@lru_cache(maxsize=4096)
def _unit(field: str) -> str | None:
    return next(reversed(re.findall(r"_(mm|px)\b", field)), None)
