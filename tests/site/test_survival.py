"""Kills, a full disk and a second process. The work runs in forks of one plain interpreter."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.imaging.crops import Crop
from stereoface.simulation.rigs import paper_rig
from stereoface.site.ownership import own_site
from stereoface.site.store import Capture, Site, create_site

RIG = paper_rig()


def enrol(site, name):
    crops = (Crop(0, 0, bytes(20_000)),) * 2
    site.add_capture(name, Capture(name, RIG, "m", np.ones((58, 3)), np.ones((2, 58, 2)), crops))


def whole(folder):
    """The names of a site that opens, is sound, and agrees with its log."""
    with Site(folder) as site:
        assert site.database.rows("PRAGMA integrity_check") == [("ok",)]
        people, logged = site.people.all(), set()
        for event in site.log.events(kinds=["enrolled", "erased"]):
            logged ^= {event.person_id}
        assert logged == {person.id for person in people}
        assert all(len(site.capture(id_).crops) == 2 for (id_,) in site.capture_ids().values())
        site.log.verify()
    return {person.name for person in people}


def churn(folder, prefix, pipe):
    with Site(folder) as site:
        for number in count():
            people = site.people.all()
            change = f"-{people[0].name}" if len(people) > 3 else f"+{prefix}.{number}"
            os.write(pipe, f"{change} ".encode())
            site.people.erase(site.people.named(change[1:]).id) if change[0] == "-" else enrol(
                site, change[1:]
            )
            os.write(pipe, b"done ")


def kills(folder):
    create_site(folder, RIG)
    chance, names, cut_short, journals = random.Random(0), set(), {"+": 0, "-": 0}, 0
    for round_ in range(200):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                churn(folder, f"{round_:03}", writing)
            finally:
                os._exit(1)
        os.close(writing)
        with os.fdopen(reading, "rb", buffering=0) as pipe:
            said = pipe.read(1)
            time.sleep(chance.uniform(0, 0.04))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            words = (said + pipe.read()).decode().split()
        journals += (folder / "site.db-journal").exists()
        unfinished = set()
        if words[-1] != "done":
            cut_short[words[-1][0]] += 1
            unfinished = {words.pop()[1:]}
        for change in words[::2]:
            names ^= {change[1:]}
        found = whole(folder)
        assert found ^ names <= unfinished
        names = found
    assert min(*cut_short.values(), journals) > 5
    print(f"cut short: {cut_short}; with a journal left: {journals}")


def full_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder], check=True)
    create_site(folder, RIG)
    (folder / "ballast").write_bytes(bytes(1_500_000))
    names = set()
    with Site(folder) as site:
        with pytest.raises(StereofaceError, match="full"):
            for name in map(str, range(100)):
                enrol(site, name)
                names.add(name)
        with suppress(OSError):
            (folder / "last bytes").write_bytes(bytes(1_000_000))
        with pytest.raises(StereofaceError, match="full"):
            site.people.erase(site.people.named("0").id)
        assert whole(folder) == names and len(names) > 2
        (folder / "ballast").unlink()
        site.people.erase(site.people.named("0").id)
        enrol(site, "later")
    assert whole(folder) == names ^ {"0", "later"}


def two_processes(folder):
    create_site(folder, RIG)
    reading, writing = os.pipe()
    child = os.fork()
    with Site(folder) as site:
        for number in range(25):
            enrol(site, f"{bool(child)}{number}")
            if number % 5 == 0:
                site.people.erase(site.people.named(f"{bool(child)}{number}").id)
    if not child:
        with own_site(folder):
            os.write(writing, b".")
            time.sleep(60)
        os._exit(1)
    os.close(writing)
    try:
        assert os.read(reading, 1)
        with pytest.raises(StereofaceError, match="in use"), own_site(folder):
            pass
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    with own_site(folder):
        assert len(whole(folder)) == 40


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and a tmpfs")
@pytest.mark.parametrize("trial", ["kills", "full_disk", "two_processes"])
def test_nothing_acknowledged_is_lost(trial, tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    (tmp_path / "site").mkdir()
    apart = ["unshare", "--map-root-user", "--mount"] if trial == "full_disk" else []
    if apart and (not shutil.which("unshare") or subprocess.run([*apart, "true"]).returncode):
        refuse = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        refuse("no mount namespace in which to make a small disk")
    subprocess.run([*apart, sys.executable, __file__, trial, tmp_path / "site"], check=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
