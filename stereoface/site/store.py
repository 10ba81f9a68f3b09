"""What a site holds: its rigs, its people and their captures. Each change is one transaction."""

import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.geometry.rig import Rig
from stereoface.geometry.rig_file import rig_from_text, rig_to_text
from stereoface.imaging.crops import Crop
from stereoface.site.database import Database, create_database, open_database
from stereoface.site.log import Log
from stereoface.site.names import clean_name
from stereoface.site.people import People
from stereoface.site.textures import Textures
from stereoface.site.upgrading import upgrade


@dataclass(frozen=True, eq=False)
class Capture:
    """An enrolled pair, with all that is needed to measure it again."""

    digest: str
    rig: Rig
    model_id: str
    mask_mm: Array
    points_px: Array
    crops: tuple[Crop, ...]
    burst: str | None = None  # the same for frames of one recording


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    enrolled_mm: Array  # as it was measured at enrolment
    current_mm: Array | None  # as the model asked for measures it, if it can
    person_id: str


class Revision(NamedTuple):
    """Each number changes with every change of its kind, whichever process makes it."""

    gallery: int  # captures and names
    people: int  # anything about a person but their captures
    settings: int  # the rig too
    removals: int  # the gallery's changes, apart from captures added


def create_site(folder: Path, rig: Rig, key_file: Path | None = None) -> Path:
    """Returns the key's file."""
    return create_database(folder, key_file, lambda database: _use_rig(database, rig, "site_made"))


class Site:
    """An open site. Use it as a context manager, on one thread."""

    def __init__(self, folder: Path, key_file: Path | None = None) -> None:
        self.folder = folder
        self.database = open_database(folder, key_file)  # for this package alone
        self._rows = self.database.rows
        self.transaction = self.database.transaction  # `with` it, several changes are one
        self._rigs: dict[str, Rig] = {}
        self.textures = Textures(self.database)
        self.log = Log(self.database)
        self.people = People(self.database, self.log)
        try:
            upgrade(self.database)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def revision(self) -> Revision:
        """Cheap enough to ask before every decision."""
        added = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'captures'"
        query = f"SELECT gallery, people, settings, gallery - ({added}) FROM state"
        return Revision(*self._rows(query)[0])

    def rig(self) -> Rig:
        """The rig that takes new pairs."""
        return self._rig(self._rows("SELECT value FROM settings WHERE name = 'rig'")[0][0])

    def use_rig(self, rig: Rig) -> None:
        """Earlier captures keep the rig that took them."""
        _use_rig(self.database, rig, "rig_changed")

    def setting(self, name: str) -> str | None:
        rows = self._rows("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_setting(self, name: str, value: str, **logged: object) -> None:
        """The log gets the setting's name and `logged`, never the value."""
        with self.transaction():
            self._rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)
            self.log.append("setting_changed", setting=name, **logged)

    def add_capture(self, name: str, capture: Capture) -> bool:
        """False if this very pair was enrolled under this name before, which changes nothing."""
        name = clean_name(name)
        with self.transaction():
            for (owner,) in self._rows(
                "SELECT name FROM captures JOIN people ON people.id = person"
                " WHERE substr(digest, -3) = substr(?1, -3) AND digest = ?1",
                capture.digest,
            ):
                if owner == name:
                    return False
                raise StereofaceError("already_enrolled", f"this pair is enrolled as {owner}")
            _keep_rig(self.database, capture.rig)
            query = "INSERT OR IGNORE INTO people (id, name) VALUES (?, ?)"
            self._rows(query, uuid.uuid4().hex, name)
            person_id, mask = self.people.named(name).id, _pack(capture.mask_mm)
            ((capture_id,),) = self._rows(
                "INSERT INTO captures (person, rig, digest, model, mask, burst)"
                " VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                *(person_id, capture.rig.id, capture.digest, capture.model_id, mask, capture.burst),
            )
            for camera, crop in enumerate(capture.crops):
                points = _pack(capture.points_px[camera])
                self._rows(
                    "INSERT INTO views (capture, camera, points, left_px, top_px, png)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    *(capture_id, camera, points, crop.left_px, crop.top_px, crop.png),
                )
            self.log.append("enrolled", person_id, capture=capture_id)
        return True

    def replace_captures(self, name: str, capture: Capture) -> None:
        """Erase a person's captures in favour of this one. Their record stays as it is."""
        with self.transaction():
            person_id = self.people.named(name).id
            gone = self._rows("DELETE FROM captures WHERE person = ? RETURNING id", person_id)
            self.log.append("captures_replaced", person_id, erased=len(gone))
            self.add_capture(name, capture)

    def capture_ids(
        self, per_burst: int | None = None, name: str | None = None
    ) -> dict[str, list[int]]:
        """By name, in an order that does not depend on enrolment's; at most `per_burst` of each."""
        ids: dict[str, list[int]] = {}
        whose, values = ("1", []) if name is None else ("name = ?", [name])
        for owner, capture_id in self._rows(
            "SELECT name, id FROM (SELECT name, captures.id, digest, row_number() OVER"
            " (PARTITION BY person, coalesce(burst, digest) ORDER BY digest) AS place"
            f" FROM captures JOIN people ON people.id = person WHERE {whose})"
            " WHERE place <= coalesce(?, place) ORDER BY name, digest",
            *values,
            per_burst,
        ):
            ids.setdefault(owner, []).append(capture_id)
        return ids

    def capture(self, capture_id: int) -> Capture | None:
        """None if it is no longer there."""
        views = self._rows(
            "SELECT digest, rig, model, mask, burst, points, left_px, top_px, png"
            " FROM captures JOIN views ON capture = id WHERE id = ? ORDER BY camera",
            capture_id,
        )
        if not views:
            return None
        digest, rig_id, model_id, mask, burst = views[0][:5]
        points_px = np.stack([_unpack(view[5], 2) for view in views])
        crops = tuple(Crop(*view[6:]) for view in views)
        rig = self._rig(rig_id)
        return Capture(digest, rig, model_id, _unpack(mask, 3), points_px, crops, burst)

    def unmeasured_by(self, model_id: str) -> list[int]:
        """The ids of the captures that this model has not tried yet."""
        rows = self._rows(
            "SELECT id FROM captures WHERE model != ?1"
            " AND id NOT IN (SELECT capture FROM refits WHERE model = ?1) ORDER BY id",
            model_id,
        )
        return [capture_id for (capture_id,) in rows]

    def add_refits(self, model_id: str, masks_mm: dict[int, Array | None]) -> None:
        """`masks_mm` is keyed by capture; None records that the model found no face."""
        with self.transaction():
            self.database.each(
                "INSERT OR REPLACE INTO refits (capture, model, mask)"
                " SELECT id, ?, ? FROM captures WHERE id = ?",
                [(model_id, None if m is None else _pack(m), id_) for id_, m in masks_mm.items()],
            )

    def templates(self, model_id: str) -> list[Template]:
        """A template per capture, by name, in an order that does not depend on enrolment's."""
        rows: list[Any] = []
        while page := self._rows(  # a page at a time, since the door cannot log during a read
            "SELECT id, person, digest, captures.mask, captures.model = ?1, refits.mask"
            " FROM captures LEFT JOIN refits ON capture = id AND refits.model = ?1"
            " WHERE id > ?2 ORDER BY id LIMIT 500",
            model_id,
            rows[-1][0] if rows else 0,
        ):
            rows += page
        names = dict(self._rows("SELECT id, name FROM people"))
        rows = sorted((r for r in rows if r[1] in names), key=lambda r: (names[r[1]], r[2]))
        templates = []
        for _, person_id, _, mask, is_current, refit in rows:
            enrolled_mm = _unpack(mask, 3)
            current_mm = enrolled_mm if is_current else refit and _unpack(refit, 3)
            templates.append(Template(names[person_id], enrolled_mm, current_mm, person_id))
        return templates

    def _rig(self, rig_id: str) -> Rig:
        if rig_id not in self._rigs:
            text = self._rows("SELECT yaml FROM rigs WHERE id = ?", rig_id)[0][0]
            self._rigs[rig_id] = rig_from_text(text, str(self.folder))
        return self._rigs[rig_id]


def _keep_rig(database: Database, rig: Rig) -> None:
    database.rows("INSERT OR IGNORE INTO rigs VALUES (?, ?)", rig.id, rig_to_text(rig))


def _use_rig(database: Database, rig: Rig, event: str) -> None:
    with database.transaction():
        _keep_rig(database, rig)
        database.rows("INSERT OR REPLACE INTO settings VALUES ('rig', ?)", rig.id)
        Log(database).append(event, rig=rig.id)


def _pack(points: Array) -> bytes:
    return points.astype("<f8").tobytes()


def _unpack(packed: bytes, dimensions: int) -> Array:
    return np.frombuffer(packed, "<f8").reshape(-1, dimensions)
