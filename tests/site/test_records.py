import csv
import json
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from stereoface.cli.app import build_app
from stereoface.errors import StereofaceError
from stereoface.imaging.crops import Crop
from stereoface.simulation.rigs import paper_rig
from stereoface.site import copying, log, password
from stereoface.site.database import Database
from stereoface.site.ownership import own_site
from stereoface.site.schema import CARRIED
from stereoface.site.store import Capture, Site, create_site

RIG, APP, PHRASE = paper_rig(), build_app(), "it's a long passphrase\n"


def enrol(site, name):
    crops = (Crop(0, 0, f"picture of {name}.".encode() * 3),) * 2
    site.add_capture(name, Capture(name, RIG, "m", np.ones((58, 3)), np.ones((2, 58, 2)), crops))


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.chdir(tmp_path)
    create_site(tmp_path / "site", RIG)
    with Site(tmp_path / "site") as site:
        for name in ("ann", "bob", "=Zoë 李"):
            enrol(site, name)
        yield site


def run(*words, typed=None, status=0):
    result = CliRunner().invoke(APP, words, typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(*words):
    return [json.loads(line) for line in run(*words, "--json").stdout.splitlines()]


def at(monkeypatch, time):
    monkeypatch.setattr(log, "now", lambda: time)


def test_an_open_site_sees_each_change_at_once(site, monkeypatch):
    ann, before = site.people.named("ann").id, site.revision()
    run("people", "site", "ann", "--suspend", "--card", "0042", "--consent", "signed form")
    assert (site.people.get(ann).standing, site.people.get(ann).card) == ("suspended", 42)
    assert site.revision().gallery == before.gallery and site.revision().people > before.people
    run("people", "site", "ann", "--resume", "--rename", "Anna", "--expires", f"{date.today()}")
    assert site.people.get(ann).standing == "active" and site.revision().gallery > before.gallery
    for time in (log.now() + timedelta(days=1, hours=1), datetime(1970, 1, 2, tzinfo=UTC)):
        at(monkeypatch, time)
        assert site.people.get(ann).standing == "expired"


def test_a_refused_change_changes_nothing(site):
    run("people", "site", "ann", "--card", "7")
    before = rows("people", "site"), rows("log", "site")
    run("people", "site", "bob", "--suspend", "--card", "7", status=1)
    run("people", "site", "bob", "--rename", "ann", status=1)
    run("people", "site", "bob", "--suspend", "--expires", "1/2/27", status=2)
    run("people", "site", "bob", "--erase", status=1)
    run("people", "site", "--erase", "--yes", status=2)
    run("people", "site", "bob", "nobody", "--erase", "--yes", status=1)
    run("settings", "site", "shadow=yes", "relay.pulse_s=600", "relay.port=x", status=2)
    run("settings", "site", "shadow=yes", "camera.colour=red", status=2)
    assert (rows("people", "site"), rows("log", "site")) == before


def test_exports(site, tmp_path):
    site.log.append("deny", score=np.float32(0.5), margin=np.nan)
    run("people", "site", "ann", "--export", "ann.zip")
    with zipfile.ZipFile("ann.zip") as archive:
        record = json.loads(archive.read("person.json"))
        assert archive.read(record["captures"][0]["pictures"][1]).startswith(b"picture of ann")
    assert [event["kind"] for event in record["events"]] == ["enrolled"]
    run("log", "site", "--kind", "enrolled,deny", "--last", "2", "--csv", "log.csv")
    table = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in table] == ["'=Zoë 李", ""]
    assert json.loads(table[1]["details"]) == {"score": 0.5, "margin": None}
    assert (tmp_path / "ann.zip").stat().st_mode & 0o077 == 0
    for taken in ("key", "site/log.csv"):
        run("log", "site", "--csv", taken, status=1)
    today = f"{date.today()}"
    assert len(rows("log", "site", "--person", "ann", "--since", today, "--until", today)) == 2
    assert rows("log", "site", "--until", "2001-01-01 12:00") == []


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE events SET kind = 'grant' WHERE id = 2",
        *(f"DELETE FROM events WHERE id = {id_}" for id_ in (1, 3, 4)),
    ],
)
def test_a_changed_log_does_not_verify(site, edit):
    run("log", "site", "--verify")
    site.database.rows(edit)
    run("log", "site", "--verify", status=1)


def test_a_receipt_exposes_a_log_that_was_rewritten_with_care(site):
    receipt = rows("log", "site", "--verify")[0]["receipt"]
    run("log", "site", "--receipt", receipt)
    site.database.rows("DELETE FROM events WHERE id = 4")
    site.database.rows("UPDATE sqlite_sequence SET seq = 3 WHERE name = 'events'")
    site.log.append("deny")
    run("log", "site", "--receipt", receipt, status=1)


def kinds(site):
    return [event.kind for event in site.log.events() if event.kind != "log_pruned"]


@pytest.mark.parametrize("misdated_days", [-9000, 9000])
def test_old_events_go_and_the_rest_still_verifies(site, monkeypatch, misdated_days):
    run("settings", "site", "retention_days=10")
    start, everything = log.now(), kinds(site)
    for day in range(1, 20):
        if day == 3:
            at(monkeypatch, start + timedelta(days=misdated_days))
            site.log.append("misdated")
        at(monkeypatch, start + timedelta(days=day))
        site.log.append(f"day {day}") if day % 4 == 0 else site.log.tend()
        if day == 10:
            assert kinds(site) == [*everything, "misdated", "day 4", "day 8"]
    assert kinds(site) == ["day 8", "day 12", "day 16"]
    site.log.verify()


def test_a_clock_that_jumps_ahead_drops_nothing_unless_it_is_vouched_for(site, monkeypatch):
    run("settings", "site", "retention_days=1")
    start, everything = log.now(), kinds(site)
    for days in (9000, 0) * 3:
        at(monkeypatch, start + timedelta(days=days))
        site.log.append("deny")
        run("log", "site")
    assert kinds(site) == everything + ["deny"] * 6
    at(monkeypatch, start + timedelta(days=9000))
    run("log", "site", "--prune", status=1)
    monkeypatch.setattr(log, "_PAGE", 2)
    assert rows("log", "site", "--prune", "--yes") == [{"pruned": len(everything)}]
    run("log", "site", "--verify")


def test_filters_agree_with_a_plain_search(site, monkeypatch):
    monkeypatch.setattr(log, "_PAGE", 7)
    chance, start = np.random.default_rng(0), log.now()
    with site.transaction():
        for minutes in chance.integers(0, 100, 60).tolist():  # in no order, as if the clock was set
            at(monkeypatch, start + timedelta(minutes=minutes))
            site.log.append("abc"[minutes % 3], "pq"[minutes % 2])
    everything, times = list(site.log.events()), [start + timedelta(minutes=m) for m in (50, 200)]
    for sorts, person, since, before, last in product(
        [(), ("a",), ("a", "c"), ("z",)], [None, "p"], [None, *times], [None, *times], [None, 5, 99]
    ):
        found = site.log.events(
            kinds=sorts, person_id=person, since=since, before=before, last=last
        )
        assert (
            list(found)
            == [
                event
                for event in everything
                if (not sorts or event.kind in sorts)
                and person in (None, event.person_id)
                and (not since or log.stamp(event.time) >= log.stamp(since))
                and (not before or log.stamp(event.time) < log.stamp(before))
            ][-(last or 99) :]
        )


def test_no_cell_is_a_formula_where_semicolons_part_them_either(site, tmp_path):
    enrol(site, 'x;=1+1; "@a')
    site.log.append("manual_opening", note="x;=2+2")
    run("log", "site", "--csv", "log.csv")
    lines = (tmp_path / "log.csv").read_text("utf-8-sig").splitlines()
    for delimiter in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
        assert not any(cell.strip(' "').startswith(tuple("=+-@")) for cell in cells)
    assert json.loads(list(csv.DictReader(lines))[-1]["details"]) == {"note": "x;=2+2"}


def test_unsetting_one_field_of_the_camera_is_kept(site):
    run("settings", "site", "camera=simulated", "camera.exposure_ms=5")
    run("settings", "site", "--unset", "camera.exposure_ms")
    assert "camera.exposure_ms" not in rows("settings", "site")[0]


def test_secrets_are_never_arguments_nor_shown_nor_logged(site):
    broker = "settings", "site", "mqtt.host=localhost", "mqtt.user=door"
    assert "hunter" not in run(*broker, "mqtt.password=hunter2", status=2).output
    shown = run(
        *broker, "camera=simulated", "--secret", "mqtt.password", typed="hunter2\r\n"
    ).output
    assert "hunter" not in shown + run("log", "site").output and "mqtt.port = 8883" in shown
    assert '"hunter2"' in site.setting("door")
    reader = "settings", "site", "osdp.port=x", "--secret", "osdp.key"
    run(*reader, typed=bytes(range(0x30, 0x40)).hex(), status=2)
    assert rows("settings", "site", "--unset", "mqtt")[0]["mqtt"] is None


def test_a_backup_opens_elsewhere_with_its_passphrase_alone(site, tmp_path, monkeypatch):
    run("backup", "site", "copy", typed="short\n", status=1)
    run("backup", "site", "copy", typed=PHRASE)
    people, content = rows("people", "site"), (tmp_path / "copy").read_bytes()
    assert b"picture" not in content
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "other key"))
    (tmp_path / "flipped").write_bytes(content[:-99] + bytes([content[-99] ^ 1]) + content[-98:])
    (tmp_path / "cut").write_bytes(content[:-4096])
    for file, typed in (("copy", "another passphrase"), ("flipped", PHRASE), ("cut", PHRASE)):
        run("restore", file, "new", typed=typed, status=1)
    assert not (tmp_path / "new").exists()
    run("restore", "copy", "new", typed=PHRASE)
    assert rows("people", "new") == people
    with Site(tmp_path / "new") as new:
        before = new.revision()
        new.people.erase(new.people.named("ann").id)
        assert new.revision().gallery > before.gallery and len(new.templates("m")) == 2
        assert new.log.verify().kind == "erased"


def test_restoring_over_a_site_says_whom_it_brings_back_and_keeps_the_log(site):
    run("backup", "site", "copy", typed=PHRASE)
    site.people.erase(site.people.named("ann").id)
    site.people.suspend(site.people.named("bob").id)
    enrol(site, "cy")
    before = site.revision()
    said = run("restore", "copy", "site", typed=PHRASE, status=1).stderr.splitlines()
    assert said[:3] == ["Brings back: ann", "Admits again: bob", "Loses: cy"]
    with own_site(site.folder):
        run("restore", "copy", "site", "--yes", typed=PHRASE, status=1)
    assert site.people.named("cy")
    run("restore", "copy", "site", "--yes", typed=PHRASE)
    assert [row["name"] for row in rows("people", "site")] == ["=Zoë 李", "ann", "bob"]
    assert kinds(site)[-4:] == ["erased", "suspended", "enrolled", "restored"]
    run("log", "site", "--verify")
    assert site.revision().gallery > before.gallery  # so whoever has it open reads it again
    assert list(site.capture_ids()) == ["=Zoë 李", "ann", "bob"]


def test_restoring_over_another_site_replaces_its_log_too(site, tmp_path):
    run("backup", "site", "copy", typed=PHRASE)
    create_site(tmp_path / "other", paper_rig(30))
    with Site(tmp_path / "other") as other:
        for name in "abcdefgh":
            enrol(other, name)
        run("restore", "copy", "other", "--yes", typed=PHRASE)
        assert (other.people.all(), other.rig().id) == (site.people.all(), RIG.id)
        assert kinds(other) == [*kinds(site), "restored"]
        other.log.verify()


@pytest.mark.parametrize("step", [0, 3, 6, 9])
def test_a_backup_lets_others_write_and_holds_the_site_as_it_ends(site, monkeypatch, step):
    monkeypatch.setattr(copying, "_GROWING", {t: (k, 1) for t, (k, _) in copying._GROWING.items()})
    site.textures.keep("recipe", {"ann": np.ones(3)}, site.capture_ids())
    site.database.rows("PRAGMA busy_timeout = 0")
    steps, insert = count(), copying._insert

    def meanwhile(*arguments):
        insert(*arguments)
        now = next(steps)
        if now == step:
            enrol(site, "cy"), enrol(site, "dee")
            site.people.suspend(site.people.named("bob").id)
        elif now == step + 2:
            site.people.erase(site.people.named("ann").id, site.people.named("dee").id)

    monkeypatch.setattr(copying, "_insert", meanwhile)
    run("backup", "site", "copy", typed=PHRASE)
    with closing(Database(Path("copy"), PHRASE.strip(), Path())) as copy:
        for table in CARRIED:
            query = f"SELECT * FROM {table} ORDER BY 1, 2"
            assert copy.rows(query) == site.database.rows(query)
    assert list(site.capture_ids()) == ["=Zoë 李", "bob", "cy"]


def test_a_backup_that_fails_is_logged_as_such(site):
    run("backup", "site", "key/copy", typed=PHRASE, status=1)
    assert kinds(site)[-2:] == ["backed_up", "backup_failed"]


def test_the_password(site):
    def code(function, *arguments):
        with pytest.raises(StereofaceError) as caught:
            function(site, *arguments)
        return caught.value.code

    assert code(password.check_password, "") == "no_password"
    assert code(password.set_password, "short") == "weak_secret"
    password.set_password(site, "first password")
    assert code(password.set_password, "second password") == "wrong_password"
    for _ in range(4):
        site.log.append("password_wrong")
    assert code(password.check_password, "first password") == "password_paused"
    run("password", "site", typed="Zo\u00eb's password\n")
    password.check_password(site, "Zoe\u0308's password")
    assert kinds(site)[-2:] == ["password_reset", "password_accepted"]
