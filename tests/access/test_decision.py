import json
from dataclasses import replace
from datetime import date, timedelta
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from stereoface.access.decision import Doorkeeper
from stereoface.access.policy import rule_on_matches
from stereoface.capture.profiles import read_profile
from stereoface.cli.app import build_app
from stereoface.errors import StereofaceError
from stereoface.evaluation.door_shots import CLEAN, DEGRADED, simulated_shots
from stereoface.imaging.degradations import defocus, shift_luminance, streak
from stereoface.imaging.reading import write_image
from stereoface.landmarks.model import load_model
from stereoface.recognition.verification import Cues, shipped_verifier
from stereoface.simulation.captures import Sitting, render_capture
from stereoface.simulation.people import Person
from stereoface.site.settings import change_door_settings
from stereoface.site.store import Site
from stereoface.workflows import characterising
from stereoface.workflows.enrolling import Enroller, capture_of
from stereoface.workflows.sighting import look
from stereoface.workflows.verifying import Match


@pytest.fixture
def keeper(folder):
    with Doorkeeper(folder) as keeper:
        yield keeper


def outcome(verdict):
    return verdict.decision, verdict.name, verdict.ruling.code


def test_the_thresholds_were_set_with_the_shipped_landmark_model():
    assert shipped_verifier().landmark_model == load_model().id


def test_members_are_named_and_a_stranger_is_not(keeper, cast):
    assert outcome(keeper.decide_images(cast.images(cast.ann))) == ("grant", "Ann", "match")
    assert outcome(keeper.decide_images(cast.images(cast.bob))) == ("grant", "Bob", "match")
    verdict = keeper.decide_images(cast.images(cast.stranger))
    assert (*outcome(verdict), verdict.person_id) == ("deny", None, "unknown", None)


def test_no_picture_of_a_member_is_admitted(keeper, cast):
    attacks = [
        s for s in simulated_shots(cast.rig, cast.ann, True) if s.kind not in (CLEAN, DEGRADED)
    ]
    codes = {}
    for shot in attacks:
        try:
            codes[shot.kind] = keeper.decide_images(shot.images).ruling.code
        except StereofaceError as error:
            codes[shot.kind] = error.code
    assert codes["flat print"] == codes["screen"] == codes["one picture for both cameras"] == "flat"
    assert len(codes) == 7 and set(codes.values()) <= {"flat", "views_disagree", "views_swapped"}


def test_the_allowance_for_cameras_out_of_step_does_not_mend_two_pictures(folder, cast):
    """These two happen to be lined up so well that only their shape gives them away."""
    enrolment, visit, *rest = simulated_shots(cast.rig, 8_200_033, True)
    (pictures,) = (shot for shot in rest if shot.kind == "two pictures of the member")
    with Site(folder) as site:
        Enroller(site).add("Cy", look(enrolment.images, cast.rig, load_model()))
    with Doorkeeper(folder) as keeper:
        assert keeper.decide_images(visit.images).name == "Cy"
        assert outcome(keeper.decide_images(pictures.images)) == ("retry", None, "unsure")


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda image: defocus(image, 5), "out_of_focus"),
        (lambda image: streak(image, 25, 0), "motion_blur"),
        (lambda image: (image * 0.06).astype(np.uint8), "too_dark"),
    ],
)
def test_a_poor_pair_gets_another_try_whoever_it_shows(keeper, cast, spoil, code):
    for seed in (cast.ann, cast.stranger):
        verdict = keeper.decide_images(tuple(map(spoil, cast.images(seed))))
        assert outcome(verdict) == ("retry", None, code)


def test_a_worse_picture_neither_admits_a_stranger_nor_denies_a_member(keeper, cast):
    def worse(seed):
        for level in (1, 2, 3):
            yield tuple(defocus(image, level) for image in cast.images(seed))
            yield tuple(streak(image, 5 * level, 90) for image in cast.images(seed))
            yield tuple(shift_luminance(image, 30 * level) for image in cast.images(seed))

    assert "grant" not in {keeper.decide_images(pair).decision for pair in worse(cast.stranger)}
    assert {keeper.decide_images(pair).decision for pair in worse(cast.ann)} == {"grant", "retry"}


def test_someone_who_looks_away_is_not_admitted(keeper, cast):
    verdict = keeper.decide_images(cast.images(cast.ann, yaw_deg=30))
    assert outcome(verdict) == ("retry", None, "not_facing")


@pytest.mark.parametrize(
    ("offset_mm", "direction"),
    [
        ((150, 0, 0), "move to your right"),  # the image's right is the visitor's left
        ((-150, 0, 0), "move to your left"),
        ((0, -105, 0), "move down"),
        ((0, 90, 0), "move up"),
    ],
)
def test_a_face_cut_off_is_told_which_way_to_move(keeper, cast, offset_mm, direction):
    verdict = keeper.decide_images(cast.images(cast.ann, offset_mm=offset_mm))
    assert (verdict.decision, verdict.reason) == (
        "retry",
        f"the frame cuts the face off: {direction}",
    )


def test_directions_are_the_visitors_with_cameras_on_their_sides(cast):
    profile = read_profile(Path(__file__).parents[2] / "hardware/door.toml")
    rig = profile.nominal_rig()
    turns = profile.geometry.quarter_turns(rig)
    sitting = Sitting(offset_mm=np.array([250.0, 0, 0]), quarter_turns=turns)
    images = render_capture(rig, cast.person(cast.ann), 0, sitting).images
    assert look(images, rig, load_model()).hint == "Move to your right"


def test_changes_by_another_process_apply_at_the_next_decision(keeper, folder, cast):
    def decide(seed=cast.ann):
        return outcome(keeper.judge(cast.seen(seed)))

    with Site(folder) as site:
        ann = site.people.named("Ann").id
        site.people.suspend(ann)
        assert decide() == ("deny", None, "suspended")
        site.people.suspend(ann, False)
        site.people.rename(ann, "Anne")
        assert decide() == ("grant", "Anne", "match")
        site.people.set_last_day(ann, date.today() - timedelta(days=2))
        assert decide() == ("deny", None, "expired")
        site.people.erase(ann)
        Enroller(site).add("Anne", cast.seen(cast.stranger, 0))
        assert decide() == ("deny", None, "unknown")
        assert decide(cast.stranger) == ("grant", "Anne", "match")
        site.people.erase(*(person.id for person in site.people.all()))
        assert decide(cast.bob) == ("deny", None, "unknown")


def test_a_face_that_passes_for_two_people_is_not_admitted(keeper, cast):
    twin = cast.seen(cast.ann, 2)
    keeper.site.add_capture("Twin", capture_of(twin.face, twin.images))
    assert outcome(keeper.judge(cast.seen(cast.ann))) == ("retry", None, "ambiguous")


def test_a_members_skin_on_another_skull_is_someone_else(keeper, cast):
    """As a mask printed with her photograph would be."""

    def wearing_anns_skin(seed, visit):
        person = Person(seed, photograph=skin, glasses_chance=0, beard_chance=0, fringe_chance=0)
        images = render_capture(cast.rig, person, visit, Sitting()).images
        return look(images, cast.rig, load_model())

    skin = cast.person(cast.ann).mesh({}).skin
    keeper.site.people.erase(keeper.site.people.named("Ann").id)
    Enroller(keeper.site).add("Cy", wearing_anns_skin(1, 0))
    verdict = keeper.judge(wearing_anns_skin(3, 0))
    assert verdict.decision != "grant"
    Enroller(keeper.site).add("Dee", wearing_anns_skin(3, 0))
    assert keeper.judge(wearing_anns_skin(3, 1)).name == "Dee"


def test_of_two_strong_matches_the_one_whose_shape_fits_is_admitted():
    cues = Cues(*np.array([0.9, 0.3, 0.4, 0.4]))
    matches = [Match("Ann", cues, 14.0, False, 1), Match("Bob", cues, 12.0, True, 1)]
    assert rule_on_matches(matches, 2, 1e-4).name == "Bob"


def test_the_threshold_follows_the_bound_and_not_the_characterisation(
    keeper, folder, cast, monkeypatch
):
    def threshold():
        return keeper.judge(cast.seen(cast.ann)).ruling.threshold

    monkeypatch.setattr(characterising, "LEAST_PEOPLE", 2)
    for seed, name in ((cast.ann, "Ann"), (cast.bob, "Bob")):
        Enroller(keeper.site).add(name, cast.seen(seed, 2))
    before = keeper.judge(cast.seen(cast.ann)).evidence
    done = CliRunner().invoke(build_app(), ["characterize", str(folder)])
    assert done.exit_code == 0, done.stderr
    verdict = keeper.judge(cast.seen(cast.ann))
    assert (verdict.identification.characterisation, verdict.evidence) == ("site", before)
    change_door_settings(keeper.site, {"stranger_rate": 1e-6})
    assert threshold() > before["threshold"] + 2


def test_more_people_and_more_captures_raise_the_threshold():
    threshold = shipped_verifier().threshold
    assert threshold(0, 1e-4) == threshold(1, 1e-4) == threshold(40, 1e-4)
    assert threshold(40, 1e-4) < threshold(41, 1e-4) < threshold(10_000, 1e-4)
    assert threshold(50, 1e-4, captures=2) == pytest.approx(threshold(100, 1e-4))


def test_no_strength_makes_up_for_a_cue_that_fails():
    verifier = shipped_verifier()
    good = Cues(*np.array([0.2, 0.5, 0.6, 0.6]))
    assert verifier.each_passes(good, 0) and not verifier.each_passes(good._replace(shape=0.8), 0)
    for cues in (
        good._replace(shape=3.5),
        good._replace(weaker_skin=0.16),
        good._replace(shape=np.nan),
    ):
        match = Match("Ann", cues, 30.0, bool(verifier.each_passes(cues, 1)), 1)
        assert rule_on_matches([match], 1, 1e-4).decision == "retry"
    match = Match("Ann", good, 30.0, True, 1)
    assert rule_on_matches([match], 1, 1e-4, (), lambda name: 0.2).name == "Ann"
    assert rule_on_matches([match], 1, 1e-4, (), lambda name: 0.7).name is None
    assert rule_on_matches([replace(match, strength=np.nan)], 1, 1e-4).name is None


def test_with_the_embedding(folder, cast, tmp_path):
    if not (found := find_spec("face_recognition_models")):
        pytest.skip("the embedding's weights are not installed")
    with Doorkeeper(folder, weights=Path(found.origin).parent / "models") as keeper:
        verdict = keeper.judge(cast.seen(cast.ann))
        assert (verdict.name, verdict.evidence["embedding"]) == ("Ann", True)
        assert keeper.judge(cast.seen(cast.stranger)).decision == "deny"
    with pytest.raises(StereofaceError, match="weights are not there"):
        Doorkeeper(folder, weights=tmp_path)


@pytest.mark.parametrize("classifier", ["shape", "poem"])
def test_identify_gives_the_decision_with_every_list(folder, cast, tmp_path, classifier):
    pairs = cast.images(cast.ann), cast.images(cast.stranger), cast.images(cast.ann, 1, (150, 0, 0))
    for number, images in enumerate(pairs):
        for role, image in zip(("upper", "lower"), images, strict=True):
            write_image(tmp_path / f"in/{number}_{role}.png", image)
    call = ["identify", str(folder), str(tmp_path / "in"), "--classifier", classifier]
    done = CliRunner().invoke(build_app(), [*call, "--json"])
    lines = list(map(json.loads, done.stdout.splitlines()))
    assert done.exit_code == 0, done.stderr
    assert [line["decision"] for line in lines] == ["grant", "deny", "retry"]
    assert [line.get("name") for line in lines] == ["Ann", None, None]
    assert all({"pair", "list", "u_score", "reason", "ms"} <= line.keys() for line in lines)
    assert ("p_value" in lines[0]["list"][0]) == (classifier == "poem")
    assert "door: grant to Ann" in CliRunner().invoke(build_app(), call).stdout
    with Site(folder) as site:
        assert not list(site.log.events(kinds=["grant", "deny"]))
