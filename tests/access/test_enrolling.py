import numpy as np
import pytest
from typer.testing import CliRunner

from stereoface.access.decision import Doorkeeper
from stereoface.cli.app import build_app
from stereoface.errors import StereofaceError
from stereoface.imaging.degradations import defocus
from stereoface.imaging.pairs import Failure
from stereoface.imaging.reading import write_image
from stereoface.landmarks.model import load_model
from stereoface.recognition.verification import shipped_verifier
from stereoface.simulation.captures import render_print
from stereoface.site.store import Site
from stereoface.workflows.enrolling import Enroller, Overrides, enroll
from stereoface.workflows.options import Options
from stereoface.workflows.sighting import sight
from stereoface.workflows.sites import init_site
from stereoface.workflows.verifying import Descriptions


def refusal(site, name, seen, enroller=None):
    """Its code. Nothing is kept, even inside a transaction that goes on."""
    before = site.capture_ids()
    with site.transaction(), pytest.raises(StereofaceError) as raised:
        (enroller or Enroller(site)).add(name, seen)
    assert site.capture_ids() == before
    return raised.value.code


def test_prints_and_poor_pairs_are_refused(folder, cast):
    printed = render_print(cast.rig, cast.person(cast.stranger), 0).images
    soft = tuple(defocus(image, 5) for image in cast.images(cast.stranger))
    with Site(folder) as site:
        codes = [refusal(site, "Cy", sight(p, cast.rig, load_model())) for p in (printed, soft)]
    assert codes == ["flat", "out_of_focus"]


def test_one_face_has_one_name_and_one_name_one_face(folder, cast):
    with Site(folder) as site, Site(folder) as elsewhere:
        enroller = Enroller(site)
        assert refusal(site, "Alias", cast.seen(cast.ann), enroller) == "already_enrolled"
        assert refusal(site, "Ann", cast.seen(cast.stranger), enroller) == "different_face"
        assert enroller.add("Ann", cast.seen(cast.ann))
        assert not enroller.add("Ann", cast.seen(cast.ann))
        Enroller(elsewhere).add("Cy", cast.seen(cast.stranger, 0))
        assert refusal(site, "Dee", cast.seen(cast.stranger), enroller) == "already_enrolled"


def test_a_look_alike_is_enrolled_only_by_naming_whom_they_resemble(folder, cast):
    twin = cast.seen(cast.ann, 2)
    with Doorkeeper(folder) as keeper:
        site = keeper.site
        wrongly = Enroller(site, overrides=Overrides(distinct_from=["Bob"]))
        assert refusal(site, "Twin", twin, wrongly) == "already_enrolled"
        assert Enroller(site, overrides=Overrides(distinct_from=["Ann"])).add("Twin", twin)
        (event,) = site.log.events(kinds=["look_alike_enrolled"])
        ids = [site.people.named(name).id for name in ("Twin", "Ann")]
        assert [event.person_id, event.details["resembles"]] == ids
        assert keeper.judge(cast.seen(cast.ann)).ruling.code == "ambiguous"


def test_a_changed_face_replaces_the_captures_and_keeps_the_record(folder, cast):
    with Doorkeeper(folder) as keeper:
        site, ann = keeper.site, keeper.site.people.named("Ann")
        site.people.suspend(ann.id)
        enroller = Enroller(site, overrides=Overrides(replace=True))
        assert refusal(site, "Ann", cast.seen(cast.bob), enroller) == "already_enrolled"
        assert enroller.add("Ann", cast.seen(cast.stranger, 0))
        assert refusal(site, "Ann", cast.seen(cast.ann), enroller) == "different_face"
        assert keeper.judge(cast.seen(cast.ann)).ruling.code == "unknown"
        verdict = keeper.judge(cast.seen(cast.stranger))
        assert (verdict.person_id, verdict.ruling.code) == (ann.id, "suspended")
        assert [e.person_id for e in site.log.events(kinds=["captures_replaced"])] == [ann.id]


def test_the_overrides_on_the_command_line(folder, cast, tmp_path):
    def status(*words):
        call = ["enroll", str(folder), str(tmp_path / "Ann"), *words]
        return CliRunner().invoke(build_app(), call).exit_code

    for role, image in zip(("upper", "lower"), cast.images(cast.bob), strict=True):
        write_image(tmp_path / f"Ann/0_{role}.png", image)
    both = "--replace", "--distinct-from", "Bob"
    assert [status(*both), status("--name", "Anne", *both), status("--name", "Ann")] == [2, 1, 1]
    assert status("--name", "Ann", *both) == 0
    with Site(folder) as site:
        assert site.capture_ids() == {"Ann": [3], "Bob": [2]}


def test_a_duplicate_within_one_batch_is_caught(folder, cast):
    with Site(folder) as site:
        enroller = Enroller(site)
        assert enroller.add("Cy", cast.seen(cast.stranger, 0))
        assert refusal(site, "Dee", cast.seen(cast.stranger), enroller) == "already_enrolled"


def test_the_stored_crops_describe_a_face_as_its_frames_do(folder, cast):
    with Site(folder) as site:
        (stored,) = site.textures.get(shipped_verifier().describer.recipe, "Ann").features
    assert np.corrcoef(stored, cast.seen(cast.ann, 0).texture)[0, 1] > 0.99


def test_real_pairs_enrol_and_look_alikes_are_no_duplicates(data, tmp_path):
    options = Options(key_file=tmp_path / "key")
    init_site(tmp_path / "site", data / "muct/a/rig.yaml", options)
    people = sorted((data / "muct/a/faces").iterdir())[::3]
    done = enroll(tmp_path / "site", [min(person.iterdir()) for person in people], options)
    assert len(done) == 31 and not [result for result in done if isinstance(result, Failure)]


def test_what_enrolment_keeps_is_what_the_stored_crops_would_give(folder, cast):
    describer = shipped_verifier().describer
    with Site(folder) as site:
        enroller = Enroller(site)
        for visit in (0, 1):
            enroller.add("Cy", cast.seen(cast.stranger, visit))
        enroller.finish()
        kept = site.textures.get(describer.recipe, "Cy").features.astype(int)
        afresh = Descriptions(site, "another recipe", describer.texture).of("Cy")
    assert kept.shape == afresh.shape
    assert np.abs(kept[:, None] - afresh).mean(axis=2).min(axis=1).max() < 0.1
