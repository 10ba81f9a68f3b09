"""Fitting a view afresh where it has lost a feature that the other view is sure of.

A dark beard can pass for an open mouth, and a steep view for another pose.
"""

from dataclasses import replace

import numpy as np

from stereoface.geometry.scheme import REGIONS
from stereoface.landmarks.fusion import consensus_px
from stereoface.landmarks.model import LandmarkModel
from stereoface.landmarks.pyramid import Pyramid
from stereoface.landmarks.single import ViewFit, polish
from stereoface.landmarks.sketch import Sketch

_LOWER_LIP = range(44, 47)
_FEATURES = REGIONS["eyes"], REGIONS["nose"], REGIONS["mouth"], _LOWER_LIP
_LOST = 1.4  # times the error that the other view expects of the same feature
_DISTRUST = 20.0  # so that the lost view tells only where the head is, and not its shape
_SURER = 0.9


def restarted(
    model: LandmarkModel, pyramids: list[Pyramid], views: list[ViewFit], start: Sketch
) -> list[ViewFit] | None:
    """None if neither view is lost, or if starting from the other leaves it no surer."""
    by_feature_mm = np.array([start.errors_mm[:, part].mean(axis=1) for part in _FEATURES])
    doubts = by_feature_mm / by_feature_mm[:, ::-1]
    feature, lost = divmod(int(doubts.argmax()), 2)
    if doubts[feature, lost] < _LOST:
        return None
    errors_mm = start.errors_mm.copy()
    errors_mm[lost] *= _DISTRUST
    mean, pyramid = model.views.mean, pyramids[lost]
    distrusting = replace(start, errors_mm=errors_mm)
    led_px = consensus_px(model.mask, distrusting, mean.frames(start.points_px))[lost]
    (near_px,), _ = model.views.middle.improve(mean, pyramid, led_px[None])
    fits = (polish(model.views, pyramid, points_px) for points_px in (led_px, near_px))
    again = min(fits, key=lambda fit: fit.error_mm)
    is_found = again.errors_mm[_FEATURES[feature]].mean() < _SURER * by_feature_mm[feature, lost]
    if not (is_found and again.error_mm < views[lost].error_mm):
        return None
    return [again if view == lost else views[view] for view in range(2)]
