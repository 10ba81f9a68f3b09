from stereoface.geometry.rig_file import read_rig
from stereoface.imaging.reading import read_grey
from stereoface.landmarks.model import load_model
from stereoface.workflows.guided_enrolment import APART_S, GuidedEnrolment
from stereoface.workflows.sighting import sight


def test_whoever_is_in_view_at_the_start_is_not_taken_at_once(samples):
    images = tuple(read_grey(samples / f"faces/p000/0_{role}.jpg") for role in ("upper", "lower"))
    seen = sight(images, read_rig(samples / "rig.yaml"), load_model())
    enrolment = GuidedEnrolment("Ann", "In person")
    taken = [enrolment.offer(50 + share * APART_S, seen).taken for share in (0, 0.1, 0.9, 1.1, 1.2)]
    assert taken == [0, 0, 0, 1, 1]
