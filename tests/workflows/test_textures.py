"""Features and matches that are kept in a site."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.geometry.rig_file import read_rig
from stereoface.imaging.finding import find_pairs
from stereoface.recognition.matchers import POEM, LocalMatcher, face_views
from stereoface.recognition.signature import (
    SignatureModel,
    grid_descriptors,
    signature_similarities,
)
from stereoface.site.database import open_database
from stereoface.workflows import texture_gallery
from stereoface.workflows.conformal_identifying import ConformalIdentifier
from stereoface.workflows.enrolling import capture_of, enroll_each
from stereoface.workflows.faces import Measurer
from stereoface.workflows.options import Options
from stereoface.workflows.shortlisting import Comparer
from stereoface.workflows.sites import init_site, open_site
from stereoface.workflows.texture_gallery import load_models, refit_sift_weight, sift_weight

OPTIONS = Options(use_points=True, jobs=1)


@pytest.fixture(scope="module")
def measured(samples):
    """Three of each person: (name, face, images, capture)."""
    measurer = Measurer(read_rig(samples / "rig.yaml"), None)
    return [
        (pair.person, measurement.face, images, capture_of(measurement.face, images))
        for pair in find_pairs([samples / "faces"])
        for measurement, images in [measurer(pair)]
    ]


@pytest.fixture
def new_site(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))

    def make(entries, name="site"):
        init_site(tmp_path / name, samples / "rig.yaml")
        with open_site(tmp_path / name, OPTIONS) as site:
            for person, *_, capture in entries:
                site.add_capture(person, capture)
        return tmp_path / name

    return make


def answer(folder, entry):
    found = ConformalIdentifier(folder, OPTIONS, confidence=0.99).classify(None, *entry[1:3])
    return found.candidates, found.p_nobody, found.examples


def test_a_site_that_changed_answers_as_one_that_was_made_so(new_site, measured):
    folder = new_site([measured[at] for at in (0, 1, 3, 6, 7)])
    answer(folder, measured[2])
    with open_site(folder, OPTIONS) as site:
        site.people.erase(site.people.named(measured[6][0]).id)
        for person, *_, capture in measured[4:6] + measured[9:10]:
            site.add_capture(person, capture)
    fresh = new_site([measured[at] for at in (9, 5, 4, 3, 1, 0)], "fresh")
    assert answer(folder, measured[2]) == answer(fresh, measured[2]) == answer(folder, measured[2])
    assert answer(folder, measured[2])[0][0].name == measured[2][0]


def test_only_the_changed_person_is_worked_out_again_and_erasing_leaves_nothing(
    new_site, measured, monkeypatch
):
    chips, compared, match = [], [], LocalMatcher.match
    matcher = replace(POEM, features_of=lambda chip: chips.append(1) or POEM.features_of(chip))
    monkeypatch.setattr(LocalMatcher, "match", lambda *a: compared.append(len(a[3])) or match(*a))

    def work(site):
        chips.clear(), compared.clear()
        load_models(site, {"poem": matcher}, OPTIONS)
        return len(chips), sum(count for count in compared if count > 1)

    folder = new_site(measured[:10])
    with open_site(folder, OPTIONS) as site:
        assert work(site)[0] == 20
        assert work(site) == (0, 0)
        site.add_capture(measured[10][0], measured[10][3])
        assert work(site) == (4, 2 * 11)
        site.people.erase(site.people.named(measured[0][0]).id)
        assert work(site) == (0, 0)
        for name in site.capture_ids():
            site.people.erase(site.people.named(name).id)
        with pytest.raises(StereofaceError, match="nobody is enrolled"):
            work(site)
    connection = open_database(folder, None)
    for table in ("textures", "matches"):
        assert connection.rows(f"SELECT count(*) FROM {table}") == [(0,)]
    connection.close()


def test_an_interrupted_first_time_keeps_its_work(new_site, measured, monkeypatch):
    monkeypatch.setattr(texture_gallery, "_BLOCKS_AT_A_TIME", 2)
    steps = []

    def interrupt(step, done, total):
        if step.startswith("Matching") and done == 3:
            raise KeyboardInterrupt

    folder = new_site(measured[:10])
    with open_site(folder, OPTIONS) as site:
        with pytest.raises(KeyboardInterrupt):
            load_models(site, {"poem": POEM}, replace(OPTIONS, progress=interrupt))
        load_models(site, {"poem": POEM}, replace(OPTIONS, progress=lambda *a: steps.append(a)))
    assert steps[:2] == [("Reading matches (poem)", 0, 10), ("Reading matches (poem)", 10, 10)]
    assert answer(folder, measured[11]) == answer(new_site(measured[:10], "fresh"), measured[11])


def test_features_of_someone_who_changed_meanwhile_are_not_kept(new_site, measured):
    with open_site(new_site(measured[:1]), OPTIONS) as site:
        name, before = measured[0][0], site.capture_ids()
        site.add_capture(name, measured[1][3])
        site.textures.keep("recipe", {name: np.ones(3)}, before)
        assert site.textures.get("recipe", name) is None


def test_near_copies_count_once_so_later_visits_are_still_listed(new_site, measured):
    rng, visits = np.random.default_rng(0), measured[::3] + measured[1::3]
    copies = [
        (
            name,
            capture_of(
                face, tuple(image | rng.integers(0, 4, image.shape, np.uint8) for image in images)
            ),
        )
        for name, face, images, _ in visits[:4] * 2
    ]
    candidates, _, examples = answer(new_site(visits + copies), measured[2])
    assert examples == 8
    assert candidates[0].name == measured[2][0] and candidates[0].p_value > 0.2


def test_frames_of_one_sitting_count_once_however_they_differ(new_site, samples):
    folder, pairs = new_site([]), find_pairs([samples / "faces"])[:3]
    for frames, examples in (([0, 1], 1), ([2], 2)):
        inputs = [replace(pairs[at], frame=at, pixels=pairs[at].read()) for at in frames]
        assert all(done.is_new for done in enroll_each(folder, [], OPTIONS, "Ann", inputs=inputs))
        with open_site(folder, OPTIONS) as site:
            assert len(load_models(site, {"poem": POEM}, OPTIONS)["poem"].labels) == examples


def test_the_weight_changes_only_on_a_refit(new_site, measured):
    folder = new_site(measured[:8])
    with open_site(folder, OPTIONS) as site:
        site.set_setting("sift_weight", "0.97")
        assert ConformalIdentifier(folder, OPTIONS) and sift_weight(site) == 0.97
        assert refit_sift_weight(folder, OPTIONS) == sift_weight(site) != 0.97


@pytest.mark.parametrize("kind", ["texture", "embedding"])
def test_a_shortlist_tells_its_people_apart_and_follows_the_site(new_site, measured, kind):
    weights = Path(find_spec("face_recognition_models").origin).parent / "models"
    comparer, sign = (
        (Comparer.texture(), 1) if kind == "texture" else (Comparer.embedding(weights), -1)
    )
    names = [name for name, *_ in measured[::3]]
    with open_site(new_site(measured[::3] + measured[1::3]), OPTIONS) as site:
        for name, face, images, _ in measured[2::3]:
            probe = comparer.describe(images, face.points_px)
            scores = comparer.scores(site, probe, names)
            own = sign * scores.pop(name)
            assert own.shape == (2,) and own.max() > (sign * np.array([*scores.values()])).max()
        site.people.erase(site.people.named(names[0]).id)
        assert list(comparer.scores(site, probe, names[:2])) == names[1:2]


def test_a_signature_model_can_be_learnt_saved_and_used(measured, tmp_path):
    views = [face_views(images, face.points_px) for _, face, images, _ in measured]
    rng = np.random.default_rng(0)
    people = list(rng.uniform(0, 4, (10, 3, *grid_descriptors(views[0]).shape)).astype(np.float32))
    SignatureModel.learn(people).save(tmp_path / "model.npz")
    model = SignatureModel.load(tmp_path / "model.npz")
    assert model.common @ model.common.T == pytest.approx(np.eye(len(model.common)), abs=0.01)
    signatures = np.stack([model.signature(own) for own in views])
    assert signature_similarities(signatures[0], signatures[1:]).argmax() < 2
    assert model.recipe != SignatureModel.load().recipe
