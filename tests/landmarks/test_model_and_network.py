import pickle

import numpy as np
import pytest

from stereoface.errors import StereofaceError
from stereoface.files import SHIPPED_MODELS, save_arrays
from stereoface.geometry.scheme import MIRRORED
from stereoface.landmarks.descriptors import mirror
from stereoface.landmarks.model import SHIPPED_LANDMARK_MODEL, load_model, save_model
from stereoface.landmarks.network import Network, run, untrained_network
from stereoface.landmarks.pyramid import pyramid_of
from stereoface.landmarks.view_model import describe_all


def shipped_but(path, changes):
    np.savez(path, **dict(np.load(SHIPPED_LANDMARK_MODEL)) | changes)


def test_the_gradient_is_the_derivative():
    rng = np.random.default_rng(0)
    weights = untrained_network(rng, 4, 5, 6, 3, 7)._asdict()
    weights = {name: rng.normal(0, 0.5, weight.shape) for name, weight in weights.items()}
    inputs, by_output = (
        (rng.normal(size=(4, 9, 5)), rng.normal(size=(9, 6))),
        rng.normal(size=(9, 4, 3)),
    )
    network = Network(**weights)
    for name, gradient in network.gradient(run(network, *inputs), by_output)._asdict().items():
        nudge = rng.normal(0, 1e-7, gradient.shape)
        nudged = Network(**weights | {name: weights[name] + nudge})
        change = np.sum((run(nudged, *inputs).output - run(network, *inputs).output) * by_output)
        assert change == pytest.approx(np.sum(gradient * nudge), rel=1e-4), name


def test_a_shape_gets_the_same_answer_alone_and_in_a_batch(model, capture):
    views, pyramid = model.views, pyramid_of(capture.images[0])
    starts_px = capture.points_px[0] + np.arange(9)[:, None, None]
    together_px, _ = views.middle.improve(views.mean, pyramid, starts_px)
    (alone_px,), _ = views.middle.improve(views.mean, pyramid, starts_px[-1:])
    np.testing.assert_allclose(alone_px, together_px[-1], atol=1e-3)


def test_mirrored_descriptors_are_those_of_the_mirrored_shape(model, capture):
    both_px = np.stack([capture.points_px[0], capture.points_px[0, MIRRORED]])
    frames, pyramids = model.views.mean.frames(both_px), [pyramid_of(capture.images[0])] * 2
    described = describe_all(pyramids, both_px, frames, model.views.fine.steps_mm)
    derived = described * np.float32([[1], [0]])
    mirror(derived, 0, 1)
    np.testing.assert_allclose(derived, described, atol=0.05)


def test_the_aam_alone_pulls_a_displaced_shape_back(model, capture):
    views, pyramid = model.views, pyramid_of(capture.images[0])
    true_px = capture.points_px[0]
    points_px = true_px + np.array([4, -4])
    for _ in range(8):
        points_px = views.aam.improve(views.mean, pyramid, points_px)
    assert np.linalg.norm((points_px - true_px)[13:].mean(axis=0)) < 3


def test_a_saved_model_is_the_same_model(model, tmp_path):
    save_model(tmp_path / "copy.npz", model)
    assert load_model(tmp_path / "copy.npz").id == model.id


def test_a_model_of_version_1_opens_whole(model, tmp_path):
    arrays = dict(np.load(SHIPPED_LANDMARK_MODEL)) | {"version": 1}
    del arrays["mask.expressions_mm"]
    np.savez(tmp_path / "old.npz", **arrays)
    save_model(tmp_path / "again.npz", load_model(tmp_path / "old.npz"))
    assert load_model(tmp_path / "again.npz").id == model.id


def test_the_shipped_models_stay_under_40_mb():
    assert sum(path.stat().st_size for path in SHIPPED_MODELS.iterdir()) < 40e6


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a stereoface landmark model"),
        (lambda path: path.write_bytes(SHIPPED_LANDMARK_MODEL.read_bytes()[:9999]), "damaged"),
        (lambda path: np.savez(path, format=np.array([{}])), "not a stereoface landmark model"),
        (lambda path: save_arrays(path, "stereoface landmark model", 99, {}), "version 99"),
        (lambda path: save_arrays(path, "stereoface landmark model", 1, {}), "is missing"),
        (lambda path: shipped_but(path, {"fine.first_bias": np.zeros(3)}), "do not fit"),
    ],
)
def test_a_file_that_is_no_model_is_named(tmp_path, write, cause):
    write(tmp_path / "mine.npz")
    with pytest.raises(StereofaceError, match=f"mine.npz.*{cause}"):
        load_model(tmp_path / "mine.npz")
