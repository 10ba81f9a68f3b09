"""The experiment and `characterize`. A made-up fitter keeps the larger cohorts quick."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import stereoface
from stereoface.cli.app import build_app
from stereoface.evaluation import stereo_checks
from stereoface.evaluation.stereo_cohort import Subject, stored_sitters
from stereoface.evaluation.stereo_protocols import run_protocols
from stereoface.imaging.degradations import defocus
from stereoface.imaging.quality import Quality
from stereoface.imaging.reading import read_grey, write_image
from stereoface.simulation.captures import render_capture
from stereoface.simulation.people import Person
from stereoface.simulation.rigs import paper_rig
from stereoface.uncertainty.conditions import FITTING, TESTING, Influence
from stereoface.uncertainty.error_model import shipped_errors
from stereoface.workflows import characterising, surveying
from stereoface.workflows.characterisation import Characterisation, shipped_characterisation
from stereoface.workflows.observing import Observation, Series
from stereoface.workflows.shape_listing import ShapeLister

MEAN = shipped_errors().mean_mm
SHARP = Quality(120, 0, 0.7, 0, 0, 1.4, 30, 350)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stdout


def run(*arguments, status=0):
    return list(map(json.loads, invoke(*arguments, "--json", status=status).splitlines()))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.chdir(tmp_path)


def made_up(shape, rng, conditions=FITTING + TESTING, moved_mm=20, noise_mm=0.3):
    """A noisy capture, to which defocus adds 0.03 mm for each pixel."""
    clean, blocks = (
        rng.normal(shape, noise_mm) + rng.normal(0, moved_mm, 3),
        np.tile(np.eye(3), (58, 1, 1)),
    )
    degraded = {}
    for each in conditions:
        sigma = each.level * (each.influence == Influence.DEFOCUS)
        views = [
            replace(SHARP, defocus_px=sigma or 0.7) if v in each.views else SHARP for v in (0, 1)
        ]
        degraded[each] = Observation(rng.normal(clean, 0.05 + 0.03 * sigma), blocks, tuple(views))
    return Series(Observation(clean, blocks, (SHARP, SHARP)), degraded, 1.0)


def test_the_protocols_count_right_wrong_and_refused_probes():
    rng = np.random.default_rng(0)
    shapes = rng.normal(MEAN, 2, (10, 58, 3))
    subjects = [
        Subject(f"p{n}", *(made_up(shape, rng) for _ in range(3)), 3, None, [])
        for n, shape in enumerate(shapes)
    ]
    subjects[0] = replace(subjects[0], probe=None)
    subjects[1] = replace(subjects[1], probe=made_up(shapes[2], rng))
    results = {(r.protocol, r.score): r for r in run_protocols(subjects, "model")}
    paper, fresh = (results[protocol, "rigid"].figures() for protocol in ("paper", "fresh"))
    assert len(results) == 4
    assert paper["correct"] > 0.97
    assert (paper["wrong"], paper["far"], paper["basic_correct"]) == (0, 0, 1)
    assert (fresh["correct"], fresh["wrong"], fresh["abstained"]) == pytest.approx(
        (0.8, 0.1, 0.1), abs=0.01
    )
    assert fresh["measured"] == 0.9
    # Eq. 4 between two captures: 0.3 mm on 168 free coordinates, twice, with weights of 1 / sigma.
    mean = 2 * 0.3**2 * 168 / 58 / (0.3 * 3**0.5)
    assert results["fresh", "rigid"].characterisation.curves.base == pytest.approx(
        mean / 3**0.5, rel=0.12
    )


def test_a_blurred_pair_that_cannot_be_ordered_is_withheld():
    rng = np.random.default_rng(1)
    twins = [[rng.normal(MEAN, 0.05)] for _ in range(2)]
    lister = ShapeLister(["a", "b"], twins, shipped_characterisation(), shipped_errors())
    between = (twins[0][0] + twins[1][0]) / 2 + rng.normal(0, 0.25, MEAN.shape)
    blurred = [replace(SHARP, defocus_px=6)] * 2
    assert len(lister(between, [SHARP] * 2).candidates) == 2
    withheld = lister(between, blurred)
    assert (len(withheld.candidates), len(withheld.undecided)) == (0, 2)
    assert lister(twins[1][0], blurred).candidates[0].name == "b"


def test_a_doubtful_fit_widens_the_shipped_u_but_not_a_sites_own():
    def u(source, doubt):
        known = replace(shipped_characterisation(), source=source)
        blocks = np.eye(3) * (doubt * shipped_errors().usual_fit_mm)[:, None] ** 2
        lister = ShapeLister(["a"], [[MEAN]], known, shipped_errors())
        return lister(MEAN, [SHARP] * 2, blocks).scatter.u

    usual = u("shipped", 1)
    assert u("shipped", 1.2) == pytest.approx(1.44 * usual, rel=0.01)
    assert (u("shipped", 0.5), u("site", 1.2)) == pytest.approx((usual, usual), rel=0.01)


@pytest.fixture
def site(samples):
    stereoface.init_site("site", samples / "rig.yaml")
    stereoface.enroll("site", samples.glob("faces/p00[012]/[01]_upper.jpg"))
    return "site"


def test_a_small_site_keeps_the_shipped_characterisation_and_a_larger_gets_its_own(
    site, samples, monkeypatch, tmp_path
):
    probe = samples / "faces/p001/2_upper.jpg"
    assert run("characterize", site)[0]["fitted"] is False
    (before,) = run("identify", site, probe)
    monkeypatch.setattr(characterising, "LEAST_PEOPLE", 3)
    (fitted,) = run("characterize", site, "--report", "site.html")
    (after,) = run("identify", site, probe)
    assert (before["characterisation"], after["characterisation"]) == ("shipped", "site")
    assert after["list"][0]["name"] == "p001"
    assert fitted["weights"]["eyes"] > fitted["weights"]["jaw"]
    assert sum(line["u"] ** 2 for line in after["budget"]) == pytest.approx(
        after["u_score"] ** 2, rel=1e-3
    )
    assert "Figure 6" in (tmp_path / "site.html").read_text()


def test_repeats_from_one_sitting_do_not_tighten_the_list(site, monkeypatch):
    def characterized(moved_mm):
        rng = np.random.default_rng(2)
        people = [
            [made_up(shape, rng, FITTING, moved_mm, 0.1) for _ in range(2)]
            for shape in rng.normal(MEAN, 2, (8, 58, 3))
        ]
        monkeypatch.setattr(characterising, "_observe_site", lambda *_: people)
        return stereoface.characterize(site)

    visits, burst = characterized(20), characterized(0.5)
    assert (visits.one_sitting, burst.one_sitting) == (False, True)
    assert burst.characterisation.curves.base > 1.2 * visits.characterisation.curves.base


def test_a_characterisation_survives_its_file_and_names_another_version():
    known = shipped_characterisation()
    assert Characterisation.from_text(known.to_text()) == known
    with pytest.raises(stereoface.StereofaceError, match="version 9"):
        Characterisation.from_text(known.to_text().replace('"version": 1', '"version": 9'))


def test_the_survey_finds_a_known_bias_and_repeatability(monkeypatch, tmp_path):
    def visits(_, number):
        rng = np.random.default_rng(number)
        true = rng.normal(MEAN, 2)
        biased = rng.normal(true, 0.8)
        conditions = surveying._CONDITIONS[number % 3 :: 3]
        return [
            surveying._Visit(made_up(biased, rng, each, 0), true) for each in (conditions, (), ())
        ]

    monkeypatch.setattr(surveying, "_visits", visits)
    invoke("survey", tmp_path, "--people", 60, "--jobs", 1)
    found = np.load(tmp_path / "errors.npz")
    assert found["repeat_mm2"].diagonal().mean() ** 0.5 == pytest.approx(1.8 * 0.3, rel=0.05)
    assert found["bias_mm2"].diagonal().mean() ** 0.5 == pytest.approx(1.2 * 0.8, rel=0.05)
    assert found["cause_sizes"][1] @ [1, 10, 100] == pytest.approx(0.35, rel=0.1)


def test_the_experiment_on_a_folder(samples, tmp_path):
    for source, name in (("p000", "=1+1 &amp;"), ("p001", "Zoë;@A1")):
        (tmp_path / "people" / name).mkdir(parents=True)
        for image in samples.glob(f"faces/{source}/0_*.jpg"):
            shutil.copy(image, tmp_path / "people" / name)
    (tmp_path / "people/Zoë;@A1/half_upper.jpg").touch()
    arguments = "evaluate", "stereo", "people", "--rig", samples / "rig.yaml", "--no-angles"
    failure, *lines = run(*arguments, "--scores", "scores.csv", status=1)
    assert failure["code"] == "half_pair"
    assert [(line["protocol"], line["trials"]) for line in lines] == [("paper", 90)] * 2
    assert lines[0]["measured"] >= 0.93
    assert lines[0]["lowest_score_wrong"] <= 0.02
    assert lines[0]["blind_errors"]["defocus"] <= 0.15
    report = (tmp_path / "stereo-report.html").read_text()
    for label in ("Table 1", "Table 2", "Table 3", "Figure 4", "Figure 8", "Figure 13"):
        assert label in report
    header, *rows = csv.reader((tmp_path / "scores.csv").read_text().splitlines())
    assert (header[-2:], len(rows)) == (["'=1+1 &amp;", "Zoë;'@A1"], 180)
    assert invoke(*arguments, "--train", status=1) == ""  # nothing is annotated
    assert invoke("evaluate", "stereo", "people", status=2) == ""


def test_the_first_two_pairs_and_the_last_are_used(samples, tmp_path):
    (tmp_path / "ann").mkdir()
    for name in (f"{take}_{role}.png" for take in range(5) for role in ("upper", "lower")):
        (tmp_path / "ann" / name).touch()
    rig = stereoface.read_rig(samples / "rig.yaml")
    ((sitter,), _) = stored_sitters(tmp_path / "ann", rig, stereoface.Options())
    assert [pair.first.name[0] for pair in sitter.pairs] == ["0", "1", "4"]


def test_another_angle_is_simulated(monkeypatch):
    monkeypatch.setattr(stereo_checks, "ANGLES_DEG", (30,))
    (found,) = stereo_checks.against_angle(2, 0, stereoface.Options())
    assert (found.angle_deg, found.people) == (30, 2)
    assert 0 < found.u_score < 2
    assert 0 < found.rms_error_mm < 6


def test_measure_reports_uncertainty_and_advice(samples, tmp_path):
    sharp = samples / "faces/p002/0_upper.jpg"
    shutil.copy(sharp, "0_upper.jpg")
    write_image(tmp_path / "0_lower.jpg", defocus(read_grey(sharp.with_name("0_lower.jpg")), 14))
    (good,) = run("measure", sharp, "--rig", samples / "rig.yaml")
    (poor,) = run("measure", "0_upper.jpg", "--rig", samples / "rig.yaml", "--csv", "out")
    assert (good["advice"], poor["advice"]) == ([], ["lower camera out of focus"])
    assert np.mean(poor["u_mm"]) > np.mean(good["u_mm"])
    assert poor["quality"][1]["defocus_px"] == pytest.approx(14, rel=0.25)
    row = next(csv.DictReader((tmp_path / "out/0_upper.distances.csv").read_text().splitlines()))
    outer = poor["distances"]["outer_canthal"]
    assert row["value_mm"] == f"{outer['value_mm']:.1f}"
    assert row["expanded_u_mm"] == f"{2 * outer['u_mm']:.1f}"
    assert "calibration uncertainty unknown" in row["made_by"]
    text = invoke("measure", sharp, "--rig", samples / "rig.yaml", "--budget")
    assert "calibration uncertainty unknown" in text
    assert "landmark bias" in text


def test_the_truth_lies_within_2u():
    rig, deviates = paper_rig(), []
    for seed in range(8):
        capture = render_capture(rig, Person(seed), 0)
        face = stereoface.measure_images(capture.images, rig, stereoface.load_model())
        deviates.append((face.mask_mm - capture.mask_mm) / face.uncertainty.u_mm)
    assert np.mean(np.abs(deviates) < 2) > 0.9
    assert np.std(deviates) > 1 / 1.6
