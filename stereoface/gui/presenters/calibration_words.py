"""A calibration, its capture and its check, in the wizard's words."""

from typing import TYPE_CHECKING

import numpy as np

from stereoface.arrays import Array
from stereoface.calibration.checking import Check
from stereoface.calibration.volume import COVERAGE_FACTOR, LENGTH_MM
from stereoface.capture.profiles import Profile
from stereoface.geometry.rig import Rig
from stereoface.gui.presenters.headline import Headline
from stereoface.workflows.calibrating import Calibration

if TYPE_CHECKING:
    from stereoface.workflows.guided_calibration import Guidance, Target

BACKENDS = {
    "simulated": "Simulated cameras",
    "pylon": "Basler (pylon)",
    "aravis": "GigE or USB3 Vision (Aravis)",
    "gentl": "A maker's GenTL driver",
    "dc1394": "FireWire",
    "uvc": "Webcams",
    "pylon-emulator": "Basler's emulator",
    "replay": "A recording",
}
UNREAL = "These cameras are not real, and will drive no lock."
_STATES = {
    "no_board": ("warn", "Show the board to both cameras"),
    "moving": ("quiet", "Hold it still"),
    "blurred": ("warn", "Blurred: check the focus and the light"),
    "adds_little": ("quiet", "Move to the next pose"),
    "captured": ("good", "Captured"),
    "done": ("good", "That is enough views"),
}


def mm(length_mm: float) -> str:
    return f"{np.format_float_positional(length_mm, 2, fractional=False, trim='-')} mm"


def cameras_words(profile: Profile | None) -> str:
    if profile is None:
        return "None chosen"
    return BACKENDS[profile.backend] + (
        f": {' and '.join(profile.serials)}" if profile.serials else ""
    )


def rig_words(rig: Rig) -> str:
    origin = f"calibrated {rig.provenance.date[:10]}" if rig.provenance else "from a rig file"
    return f"{rig.baseline_mm:.0f} mm apart at {rig.angle_deg:.0f}°, {origin}"


def capture_headline(guidance: "Guidance") -> Headline:
    words = guidance.target.words if guidance.target else guidance.message
    return Headline(*_STATES[guidance.state], words)


def target_outlines_px(target: "Target", size_px: tuple[int, int]) -> Array:
    """Until there is a rig to project it with, the tilt is sketched in the first view alone."""
    if target.outlines_px is not None:
        return target.outlines_px
    corners = np.array([[-1, -0.7], [1, -0.7], [1, 0.7], [-1, 0.7]])
    tilt = np.radians(target.tilt_deg)
    depths = 1 + 0.4 * corners @ np.sin(tilt)
    sketch = corners * np.cos(tilt) / depths[:, None]
    return (np.divide(size_px, 2) + 0.26 * size_px[0] * sketch)[None]


def result_headline(calibration: Calibration) -> Headline:
    verdict = calibration.verdict
    if not verdict.volume.holds_face:
        return Headline("bad", "No room for a face", "Aim both cameras at the same spot.")
    own_mm = verdict.expanded_length_worst_mm
    print_mm = COVERAGE_FACTOR * LENGTH_MM * calibration.rig.u_scale
    title = f"{LENGTH_MM:g} mm is good to ± {mm(np.hypot(own_mm, print_mm))}"
    if verdict.advice:
        return Headline("warn", title, "More views would improve it: see below.")
    detail = f"19 times in 20. The cameras' share is {mm(own_mm)}, and the print's {mm(print_mm)}."
    return Headline("good", title, detail)


def result_figures(calibration: Calibration) -> list[tuple[str, str]]:
    near_mm, far_mm = calibration.verdict.volume.bounds_mm[:, 2]
    return [
        (str(calibration.pairs_used), "views of the board used"),
        (f"{calibration.rig.baseline_mm:.1f} mm", "between the cameras"),
        (f"{near_mm:.0f} to {far_mm:.0f} mm", "from the first camera to a face"),
        (mm(calibration.verdict.held_out_error_mm), "error on views left out of the fit"),
    ]


def result_lines(calibration: Calibration) -> list[str]:
    left_out = [f"Left out: {each.pair} ({each.reason})." for each in calibration.pairs_rejected]
    return calibration.summary() + left_out


def check_headline(check: Check) -> Headline:
    if check.swapped:
        return Headline("bad", "The cameras are swapped", "Go back to Cameras and swap them.")
    detail = (
        f"100 mm measures within {mm(check.length_error_mm)} (limit {mm(check.length_limit_mm)}). "
        f"The views agree to {check.epipolar_px:.2f} px (limit {check.epipolar_limit_px:.2f})."
    )
    if check.holds:
        return Headline("good", "The calibration holds", detail)
    return Headline("bad", "The calibration does not hold", detail)
