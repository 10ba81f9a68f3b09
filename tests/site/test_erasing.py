"""What the holder of the key can still find in the file."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from stereoface.imaging.crops import Crop
from stereoface.simulation.rigs import paper_rig
from stereoface.site.keys import read_key
from stereoface.site.store import Capture, Site, create_site

RIG, PAGE = paper_rig(), 4096


@pytest.fixture
def site(tmp_path):
    create_site(tmp_path / "site", RIG, tmp_path / "key")
    with Site(tmp_path / "site", tmp_path / "key") as site:
        yield site


def pages(site):
    content = (site.folder / "site.db").read_bytes()
    return [content[start : start + PAGE] for start in range(0, len(content), PAGE)]


def decrypted(site):
    """Every byte of every page, in use or not."""
    chained = b"".join(page[4016:4032] + page[:4016] for page in pages(site))
    key = read_key(site.folder.parent / "key")[2:-1]
    command = ["openssl", "enc", "-d", "-aes-256-cbc", "-nopad", "-K", key, "-iv", "0" * 32]
    plain = subprocess.run(command, input=chained, capture_output=True, check=True).stdout
    return [plain[start + 16 : start + 4032] for start in range(0, len(plain), 4032)]


def marks(site):
    return {int(mark) for page in decrypted(site) for mark in re.findall(rb"<#>(\d{5})", page)}


def enrol(site, number):
    """All that is kept of them repeats their mark. Uneven lengths make SQLite move rows about."""
    mark, length = f"<#>{number:05}", 1 + number * 37 % 19

    def marked(*shape):
        return np.frombuffer(mark.encode() * int(np.prod(shape))).reshape(shape)

    name, crops = mark * length, (Crop(0, 0, mark.encode() * 30 * length),) * 2
    capture = Capture(name, RIG, "m", marked(58, 3), marked(2, 58, 2), crops, mark)
    site.add_capture(name, capture)
    person, ids = site.people.named(name), site.capture_ids(name=name)
    site.people.record_consent(person.id, mark)
    site.add_refits("new", {ids[name][0]: marked(58, 3)})
    return person, capture, site.textures.keep("recipe", {name: marked(9 * length)}, ids)


def test_erasing_leaves_nothing_even_for_the_holder_of_the_key(site):
    chance, people, textures = np.random.default_rng(6), {}, {}
    for numbers in chance.permutation(600).reshape(3, -1).tolist():
        with site.transaction():
            for number in numbers:
                people[number], _, own = enrol(site, number)
                textures |= own
                name, both = people[number].name, f"<#>{number:05}".encode() * 2
                site.textures.keep_matches(textures, [(name, name, both * (number % 40))])
        shutil.copy(site.folder / "site.db", site.folder / ".killed.part")
        gone = chance.permutation(list(people))[: len(people) * 2 // 3].tolist()
        site.people.erase(*(people.pop(number).id for number in gone))
        assert marks(site) == set(people)
    assert sorted(path.name for path in site.folder.iterdir()) == ["site.db", "site.id"]
    assert len(list(site.log.events(kinds=["erased"]))) == 600 - len(people)
    assert {name: packed for name, _, packed in site.textures.matches(textures)} == {
        person.name: f"<#>{number:05}".encode() * 2 * (number % 40)
        for number, person in people.items()
    }


def test_no_page_whose_rows_can_move_holds_anything_of_a_capture(site):
    for number in range(1, 20):
        person, _, own = enrol(site, number)
        site.textures.keep_matches(own, [(person.name, person.name, person.name.encode() * 2)])
        site.people.rename(person.id, str(number))
        site.people.record_consent(person.id, "a form")
    site.people.erase(person.id)
    # An overflow page begins with the next one's number, and a page of rows with its type.
    assert {page[0] for page in decrypted(site) if b"<#>0" in page} == {0}


def test_replaced_captures_leave_nothing_either(site):
    person, capture, _ = enrol(site, 1)
    site.people.rename(person.id, "Ann")
    site.people.record_consent(person.id, "a form")
    plain = {"mask_mm": np.ones((58, 3)), "points_px": np.ones((2, 58, 2)), "burst": None}
    site.replace_captures("Ann", replace(capture, digest="", crops=(Crop(0, 0, b""),), **plain))
    assert marks(site) == set()


def test_erasing_rewrites_no_one_elses_captures(site):
    with site.transaction():
        people = [enrol(site, number)[0] for number in range(200)]
    before = pages(site)
    site.people.erase(people[100].id)
    assert len(set(pages(site)) - set(before)) < len(before) / 15
