"""Role words in paths: which file is the other view of this one, and whose face it shows."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from stereoface.errors import StereofaceError

Roles = tuple[str, str]  # the first camera's word, then the second's
Parts = tuple[str, ...]  # of an absolute path; `Path` objects would take most of the time

ROLES: tuple[Roles, ...] = (
    ("upper", "lower"),
    ("top", "bottom"),
    ("left", "right"),
    ("cam0", "cam1"),
    ("cam1", "cam2"),
)
_MOST_REPEATS = 4  # of one word along a path, counted from the file


def parse_roles(text: str) -> Roles:
    words = [word.strip().lower() for word in text.split(",")]
    if len(words) != 2 or words[0] == words[1] or not all(w.isalnum() for w in words):
        raise StereofaceError("bad_option", f"--roles takes two words, as in cam1,cam2: {text!r}")
    return words[0], words[1]


class Partner(NamedTuple):
    path: Parts
    roles: Roles
    is_second: bool
    depth: int  # of the innermost part that differs: 0 is the file's name, 1 its folder


class _Mention(NamedTuple):
    part: int
    start: int
    end: int


class PartnerFinder:
    """Looks for partners on disk, listing each folder once."""

    def __init__(self, roles: Roles | None = None) -> None:
        wanted = (roles,) if roles else ROLES
        self._words = {word for both in (*ROLES, *wanted) for word in both}
        self._directions = [(*way, both) for both in wanted for way in (both, both[::-1])]
        self._patterns = {
            word: re.compile(re.escape(word) + (r"(?!\d)" if word[-1].isdigit() else ""), re.I)
            for word in self._words
        }
        self._listings: dict[Parts, dict[str, list[str]]] = {}
        self._partners: dict[Parts, Partner | None] = {}

    def partner(self, path: Parts) -> Partner | None:
        """The other view, provided that it has no better partner of its own."""
        partner = self._nearest(path)
        back = partner and self._nearest(partner.path)
        return partner if back and back.path == path else None

    def missing_role(self, path: Parts) -> str | None:
        """The role that a lone file's partner would have, or None if the file claims no role."""
        for mentions, other, _ in self._words_in(path):
            for mention in mentions:
                name, depth = path[mention.part], len(path) - 1 - mention.part
                if (
                    (depth == 0 and _stands_alone(name, mention))
                    or (depth == 1 and len(name) == mention.end - mention.start)
                    or (depth and self._on_disk(path[: mention.part + 1], (mention,), other))
                ):
                    return other
        return None

    def person(self, first: Parts, second: Parts) -> str | None:
        """The nearest folder that is no role word; None where the two views disagree on it."""
        for one, other in zip(first[-2:0:-1], second[-2:0:-1], strict=True):
            if one.lower() not in self._words:
                return one if _folded(one) == _folded(other) else None
        return None

    def _nearest(self, path: Parts) -> Partner | None:
        if path not in self._partners:
            found = sorted(self._candidates(path), key=lambda partner: partner.depth)
            if len(found) > 1 and found[0].depth == found[1].depth:
                choices = " or ".join(f"--roles {','.join(p.roles)}" for p in found[:2])
                cause = f"more than two cameras match; choose with {choices}"
                raise StereofaceError("ambiguous_roles", f"{_joined(path)}: {cause}")
            self._partners[path] = found[0] if found else None
        return self._partners[path]

    def _candidates(self, path: Parts) -> Iterator[Partner]:
        for mentions, other, roles in self._words_in(path):
            # A word may be repeated, as in left/left01.jpg, or also name some outer folder.
            choices = (
                (innermost, *outer)
                for index, innermost in enumerate(mentions)
                for count in range(len(mentions) - index)
                for outer in combinations(mentions[index + 1 :], count)
            )
            for chosen in choices:
                if found := self._on_disk(path, chosen, other):
                    yield Partner(found, roles, other == roles[1], len(path) - 1 - chosen[0].part)
                    break

    def _words_in(self, path: Parts) -> Iterator[tuple[list[_Mention], str, Roles]]:
        """For each role word: its mentions, innermost first; the other word; and the two."""
        whole = "/".join(path).lower()
        for word, other, roles in self._directions:
            if word in whole:
                find = self._patterns[word].finditer
                found = [_Mention(i, *m.span()) for i, part in enumerate(path) for m in find(part)]
                yield found[::-1][:_MOST_REPEATS], other, roles

    def _on_disk(self, path: Parts, mentions: tuple[_Mention, ...], word: str) -> Parts | None:
        """The path with `word` in place of the mentions, in whatever letter case it exists."""
        wanted = list(path)
        for part, start, end in mentions:
            wanted[part] = wanted[part][:start] + word + wanted[part][end:]
        for index in range(mentions[-1].part, len(wanted)):
            name = wanted[index]
            names = self._listing(tuple(wanted[:index])).get(_folded(name))
            if not names:
                return None
            wanted[index] = names[0] if len(names) == 1 else _most_like(name, names)
        return tuple(wanted)

    def _listing(self, folder: Parts) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError):
                for name in os.listdir(_joined(folder)):  # noqa: PTH208
                    listing.setdefault(_folded(name), []).append(name)
        return self._listings[folder]


def _joined(parts: Parts) -> str:
    return os.path.join(*parts)  # noqa: PTH118


def _folded(name: str) -> str:
    """Without case, and with accents alike: macOS writes them apart from their letters."""
    return unicodedata.normalize("NFC", name).lower()


def _most_like(name: str, names: list[str]) -> str:
    return max(sorted(names), key=lambda found: sum(map(str.__eq__, found, name)))


def _stands_alone(name: str, mention: _Mention) -> bool:
    """True of imgLeft01 and 0_top, but not of laptop or copyright."""

    def is_break(at: int) -> bool:
        before, after = name[at - 1 : at], name[at : at + 1]
        return not (before.isalpha() and after.isalpha()) or (before.islower() and after.isupper())

    return is_break(mention.start) and is_break(mention.end)
