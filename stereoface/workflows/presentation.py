"""Whether a pair shows one real face, well enough to be enrolled or let in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.geometry import scheme
from stereoface.geometry.convergence import aim_point_mm
from stereoface.geometry.rig import Rig
from stereoface.landmarks.stereo import FaceCutOff, StereoFit
from stereoface.uncertainty.error_model import shipped_errors
from stereoface.uncertainty.influences import Levels
from stereoface.workflows.faces import Face

_LEAST_RELIEF = 0.33  # sheets, however bent, have stayed below 0.2, and faces above 0.45
_MAX_YAW_DEG, _MAX_PITCH_DEG = 22.0, 35.0  # the tall and the short look past the rig
_MAX_DEFOCUS_PX, _MAX_MOTION_PX = 6.0, 26.0  # on a face of the paper's size
_MAX_NOISE_CODES, _LEAST_CONTRAST_CODES = 10.0, 5.0
_LEAST_EYE_DISTANCE_PX, _LEAST_FIT_QUALITY = 55.0, 0.4
_RANGE_SHARE = 0.13  # of the rig's working distance; faces differ less than this in size
# The usual value and the spread, on honest pairs, of each of `signs_of_mismatch`.
_USUAL_SIGNS = np.array([0.29, 0.0, 0.0, 0.0, 0.12, 0.03])
_SPREADS_IN_STEP = np.array([0.12, 0.4, 0.1, 0.12, 0.022, 0.05])
_SPREADS_OUT_OF_STEP = np.array([0.2, 1.5, 0.35, 0.45, 0.022, 0.05])
_PLAY_MM = 0.06, 0.2  # the mean slip of cameras in step, and of ones that are not
PLAY_SAMPLE = 8  # people
_MAX_MISMATCH = 4.6
_CHEEKS = np.array([[27, 39, 1, 3], [19, 43, 11, 9]])  # lower lid, mouth, and two on the jaw
_OUTWARD, _DOWN = np.linspace(0.25, 0.8, 6), np.linspace(0, 1, 6)
_CHEEK_GRID = np.kron(np.c_[1 - _OUTWARD, _OUTWARD], np.c_[1 - _DOWN, _DOWN])


@dataclass(frozen=True)
class Flaw:
    code: str
    reason: str  # for the operator
    hint: str  # for the visitor


FLAT = Flaw("flat", "a flat or bent picture, not a face", "Not recognised")
VIEWS_DISAGREE = Flaw(
    "views_disagree", "the two views do not show one face at one moment", "Hold still"
)
NOT_FACING = Flaw("not_facing", "the face is turned away from the cameras", "Face the cameras")
TOO_FAR = Flaw("too_far", "the face is too far away: come closer", "Come closer")
_DARK = Flaw("too_dark", "too dark: add light", "Too dark")
_BRIGHT = Flaw("too_bright", "too bright: shorten the exposure", "Too bright")
_MOVING = Flaw("motion_blur", "blurred by movement: hold still", "Hold still")
_SOFT = Flaw("out_of_focus", "out of focus", "Stand on the mark")
_NOISY = Flaw("noisy", "noisy picture: add light and lower the gain", "Too dark")
_HIDDEN = Flaw("face_hidden", "the face is partly hidden", "Uncover your face")


def flaws(face: Face, fit: StereoFit, signs: Array) -> tuple[Flaw, ...]:
    """The gravest first. Empty for a good pair."""
    views, levels = face.quality, Levels.of(face.quality, shipped_errors().usual)
    dullest = min(views, key=lambda view: view.contrast_codes)
    yaw_deg, pitch_deg = _turn_deg(face)
    passed = [
        (FLAT, fit.relief >= _LEAST_RELIEF),
        (
            _DARK if dullest.luminance < 128 else _BRIGHT,
            dullest.contrast_codes >= _LEAST_CONTRAST_CODES,
        ),
        (TOO_FAR, min(view.eye_distance_px for view in views) >= _LEAST_EYE_DISTANCE_PX),
        (_MOVING, levels.motion_px <= _MAX_MOTION_PX),
        (_SOFT, max(levels.defocus_px) <= _MAX_DEFOCUS_PX),
        (_NOISY, levels.noise_codes <= _MAX_NOISE_CODES),
        (NOT_FACING, abs(yaw_deg) <= _MAX_YAW_DEG and abs(pitch_deg) <= _MAX_PITCH_DEG),
        (_HIDDEN, fit.fit_quality.min() >= _LEAST_FIT_QUALITY),
        (VIEWS_DISAGREE, not disagree(signs)),
    ]
    return tuple(flaw for flaw, is_fine in passed if not is_fine)


def disagree(signs: Array, play: float = 1.0) -> bool:
    """Whether the views are too far from being of one head at one moment.

    `play` runs from 0, for cameras that are triggered together, to 1, for ones that run freely.
    """
    spreads = _SPREADS_IN_STEP + play * (_SPREADS_OUT_OF_STEP - _SPREADS_IN_STEP)
    return not np.linalg.norm(np.maximum(signs - _USUAL_SIGNS, 0) / spreads) <= _MAX_MISMATCH


def play_of(slips_mm: Sequence[float]) -> float:
    """From the mean slip of each of some honest pairs."""
    return float(np.interp(np.abs(slips_mm).sum() / max(len(slips_mm), 1), _PLAY_MM, (0, 1)))


def slip_mm(rig: Rig, mask_mm: Array, epipolar_px: Array) -> Array:
    """How far off its epipolar line each inner point lies, on the face."""
    px_per_mm = rig.second.focal_px / rig.second.from_rig(mask_mm)[:, 2].mean()
    return epipolar_px[scheme.INNER] / px_per_mm


def cut_off(error: FaceCutOff, rig: Rig) -> Flaw:
    """It says which way to move, as the visitor sees it, however the cameras are turned."""
    points_px, mean_mm = error.points_px, shipped_errors().mean_mm
    across_px = points_px[scheme.RIGHT_EYE_OUTER] - points_px[scheme.LEFT_EYE_OUTER]
    inward_px = (points_px.clip(0, rig.image_size_px) - points_px).sum(axis=0)
    camera = rig.cameras[error.view]
    range_mm = camera.focal_px * scheme.outer_eye_distance(mean_mm) / np.linalg.norm(across_px)
    range_share = range_mm / np.linalg.norm(aim_point_mm(rig) - camera.centre_mm) - 1
    right, down = inward_px @ across_px, inward_px @ [-across_px[1], across_px[0]]
    if abs(range_share) > _RANGE_SHARE:
        direction = "come closer" if range_share > 0 else "step back"
    elif abs(right) > abs(down):
        direction = "move to your left" if right > 0 else "move to your right"
    else:
        direction = "move down" if down > 0 else "move up"
    return Flaw(error.code, f"the frame cuts the face off: {direction}", direction.capitalize())


def signs_of_mismatch(face: Face, fit: StereoFit, images: tuple[Grey, Grey]) -> Array:
    """The discord; the slip's offset, its two slopes and the scatter about them; the light."""
    slips_mm = slip_mm(face.rig, face.mask_mm, face.epipolar_px)
    terms = np.c_[np.ones(len(slips_mm)), shipped_errors().mean_mm[scheme.INNER, :2] / 50]
    plane_mm = np.linalg.solve(terms.T @ terms, terms.T @ slips_mm)
    first, second = map(_side_light, images, face.points_px)
    scatter_mm, light = np.std(slips_mm - terms @ plane_mm), np.median(first - second)
    return np.abs(np.r_[fit.discord, plane_mm, scatter_mm, light])


def _side_light(image: Grey, points_px: Array) -> Array:
    """The log of how much brighter one cheek is than the other, at each of a grid of places.

    Skin is matt, so both cameras find the same.
    """
    last_px = np.array(image.shape[::-1]) - 1
    places_px = (_CHEEK_GRID @ points_px[_CHEEKS]).astype(int).clip(0, last_px)
    left, right = np.log(image[places_px[..., 1], places_px[..., 0]] + 8.0)
    return left - right


def _turn_deg(face: Face) -> tuple[float, float]:
    """Yaw and pitch away from the point between the cameras."""
    outward_mm = face.mask_mm.mean(axis=0) - face.rig.second.centre_mm / 2
    right, down, away = outward_mm @ shipped_errors().head_rotation(face.mask_mm)
    return np.degrees(np.arctan2(right, away)), np.degrees(np.arctan2(down, away))
