"""A site and a backup of each stored format open whole.

Never remake a folder of formats/. To change the schema, raise its version, write the upgrade, and
add a folder with `python tests/site/test_formats.py`. The people are simulated, from sample_pairs/.
"""

import hashlib
import json
import shutil
import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np
import pytest

import stereoface
from stereoface.errors import StereofaceError
from stereoface.imaging.crops import decode
from stereoface.site.password import check_password, set_password
from stereoface.site.schema import SCHEMA_VERSION
from stereoface.site.settings import change_door_settings, door_settings
from stereoface.site.store import Site, create_site

FORMATS = Path(__file__).parent / "formats"
KEY, PHRASE = "this key guards nothing but simulated people", "the fixture's passphrase"
VERSIONS = range(1, SCHEMA_VERSION + 1)


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def contents(site):
    """All that it holds, read as the product reads it."""
    people = []
    for person in site.people.all():
        captures = [
            [
                *(each.digest, each.rig.id, each.model_id, each.burst),
                *(digest(array.tobytes()) for array in (each.mask_mm, each.points_px)),
                *([crop.left_px, crop.top_px, digest(crop.png)] for crop in each.crops),
            ]
            for each in map(site.capture, site.capture_ids()[person.name])
        ]
        facts = person.id, person.name, person.last_day, person.card, person.consent
        texture = site.textures.get("recipe", person.name).features.tolist()
        suspended = person.standing == "suspended"
        people.append([*map(str, facts), str(person.consent_time), suspended, captures, texture])
    door = door_settings(site)
    return {
        "people": people,
        "rig": site.rig().id,
        "refits": [t.current_mm is not None and t.current_mm.max() for t in site.templates("new")],
        "settings": [door.retention_days, door.mqtt.host, door.mqtt.password.get_secret_value()],
        "events": [e.receipt for e in site.log.events() if e.kind != "restored"],
    }


def schema(site):
    return site.database.rows("SELECT name, sql FROM sqlite_master ORDER BY name")


@pytest.fixture
def key(tmp_path, monkeypatch):
    (tmp_path / "key").write_text(KEY)
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    return tmp_path / "key"


@pytest.mark.parametrize("source", ["site", "backup"])
@pytest.mark.parametrize("version", VERSIONS)
def test_it_opens_whole_and_with_the_schema_of_a_new_site(version, source, key, tmp_path):
    stored, folder = FORMATS / str(version), tmp_path / "site"
    if source == "site":
        shutil.copytree(stored / "site", folder)
    else:
        stereoface.restore(stored / "backup", folder, PHRASE)
    with Site(folder) as site:
        assert contents(site) == json.loads((stored / "contents.json").read_text())
        check_password(site, PHRASE)
        create_site(tmp_path / "new", site.rig())
        with Site(tmp_path / "new") as new:
            assert schema(site) == schema(new)
        first, second = site.people.all()
        site.people.erase(first.id)
        assert site.add_capture("Dee", replace(site.capture(3), digest="another"))
        assert site.capture_ids() == {"Dee": [5], second.name: [3]}  # no id is used twice
        assert site.database.rows("SELECT count(*) FROM views") == [(4,)]
        site.log.verify()


def test_an_upgrade_that_fails_leaves_the_site_as_it_was(key, tmp_path, monkeypatch):
    from stereoface.site import upgrading

    def full(*arguments):
        raise OSError(28, "No space left on device")

    folder = shutil.copytree(FORMATS / "1/site", tmp_path / "site")
    monkeypatch.setattr(upgrading, "recount_days", full)
    with pytest.raises(StereofaceError, match=r"No space.*earlier release"):
        Site(folder)
    assert (folder / "site.db").read_bytes() == (FORMATS / "1/site/site.db").read_bytes()


def make(folder, scratch):
    def thumbnail(crop):
        small = cv2.resize(decode(crop), (24, 24), interpolation=cv2.INTER_AREA)
        return replace(crop, png=cv2.imencode(".png", small)[1].tobytes())

    samples, options = stereoface.samples_folder(), stereoface.Options(key_file=scratch / "key")
    options.key_file.write_text(KEY)
    for place in (scratch / "full", folder / "site"):
        stereoface.init_site(place, samples / "rig.yaml", options)
    stereoface.enroll(scratch / "full", sorted((samples / "faces").iterdir())[:2], options)
    with Site(scratch / "full", options.key_file) as full:
        captures = [full.capture(number) for number in (1, 2, 4, 5)]
    with Site(folder / "site", options.key_file) as site:
        for name, capture in zip(["Ann", "Ann", "Zoë 李", "Gone"], captures, strict=True):
            crops = tuple(map(thumbnail, capture.crops))
            site.add_capture(name, replace(capture, crops=crops, burst=name[1:] or None))
        ann, gone, zoe = (person.id for person in site.people.all())
        site.people.erase(gone)
        site.people.suspend(zoe)
        site.people.set_card(ann, 4711)
        site.people.set_last_day(ann, date(2999, 6, 30))
        site.people.record_consent(ann, "form 12")
        site.add_refits("new", {1: np.full((58, 3), 0.5), 2: None})
        features = {"Ann": np.arange(3), "Zoë 李": np.arange(4)}
        site.textures.keep("recipe", features, site.capture_ids())
        broker = {"mqtt.host": "broker.example", "mqtt.user": "door", "mqtt.password": "secret"}
        change_door_settings(site, {**broker, "retention_days": 30})
        set_password(site, PHRASE)
        site.log.append("grant", ann, strength=12.5)
        stereoface.backup(site.folder, folder / "backup", PHRASE, options)
        (folder / "contents.json").write_text(json.dumps(contents(site)) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        make(FORMATS / str(SCHEMA_VERSION), Path(name))
