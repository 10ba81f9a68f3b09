"""Features and matches kept in the site. They go by themselves when a person's captures change."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stereoface.arrays import Array
from stereoface.site.database import Database

_TWO_SCORES_BYTES = 8  # they tell no more than the log does, and a large site has a million


class Texture(NamedTuple):
    id: int | None  # None if the person's captures changed while it was being worked out
    features: Array
    secret: bytes = b""  # without which their matches cannot be read


class Textures:
    def __init__(self, database: Database) -> None:
        self._database, self._rows = database, database.rows

    def get(self, recipe: str, name: str) -> Texture | None:
        for id_, secret, packed in self._rows(
            "SELECT textures.id, secret, features FROM textures JOIN people ON people.id = person"
            " WHERE name = ? AND recipe = ?",
            name,
            recipe,
        ):
            return Texture(id_, np.load(io.BytesIO(packed)), secret)
        return None

    def keep(
        self, recipe: str, features: Mapping[str, Array], capture_ids: Mapping[str, Sequence[int]]
    ) -> dict[str, Texture]:
        """`capture_ids` holds all that each person had when the work began."""
        kept = {}
        with self._database.transaction():
            for name, array in features.items():
                now = self._rows(
                    "SELECT captures.id FROM captures JOIN people ON people.id = person"
                    " WHERE name = ?",
                    name,
                )
                if {id_ for (id_,) in now} != set(capture_ids[name]):
                    kept[name] = Texture(None, array)
                    continue
                packed = io.BytesIO()
                np.save(packed, array)
                self._rows(
                    "INSERT OR IGNORE INTO textures (person, recipe, features)"
                    " SELECT id, ?, ? FROM people WHERE name = ?",
                    *(recipe, packed.getvalue(), name),
                )
                kept[name] = self.get(recipe, name) or Texture(None, array)
        return kept

    def matches(self, textures: Mapping[str, Texture]) -> Iterator[tuple[str, str, bytes]]:
        """Those that are kept between any two of these people."""
        names = {texture.id: name for name, texture in textures.items()}
        for id_, name in names.items():
            own, query = textures[name], "SELECT second, matches FROM matches WHERE first = ?"
            for second, packed in self._rows(query, id_):
                if (other := names.get(second)) is not None:
                    yield name, other, _veil(packed, own, textures[other])

    def keep_matches(
        self, textures: Mapping[str, Texture], matches: Iterable[tuple[str, str, bytes]]
    ) -> None:
        between = ((textures[a], textures[b], packed) for a, b, packed in matches)
        with self._database.transaction():
            self._database.each(
                "INSERT OR IGNORE INTO matches SELECT a.id, b.id, ? FROM textures a, textures b"
                " WHERE a.id = ? AND b.id = ?",
                ((_veil(packed, a, b), a.id, b.id) for a, b, packed in between),
            )


def _veil(packed: bytes, first: Texture, second: Texture) -> bytes:
    """Its own inverse. A stray copy in the file is noise once either person has been erased."""
    if len(packed) <= _TWO_SCORES_BYTES:
        return packed
    noise = hashlib.shake_128(first.secret + second.secret).digest(len(packed))
    return (np.frombuffer(packed, np.uint8) ^ np.frombuffer(noise, np.uint8)).tobytes()
