"""A calibration's HTML report."""

from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from stereoface.calibration.adjustment import Fit
from stereoface.calibration.sufficiency import coverage, tilts_deg
from stereoface.calibration.volume import LENGTH_MM, expanded_length_u_mm, lengths_on_faces
from stereoface.geometry.rig import PARAMETERS
from stereoface.geometry.rig_uncertainty import to_parameters
from stereoface.workflows.calibrating import Calibration
from stereoface.workflows.options import PathLike
from stereoface.workflows.reports import Chart, Part, Table, new_figure, write_report

_CAMERAS = ("First camera", "Second camera")


def write_calibration_report(path: PathLike, calibration: Calibration) -> None:
    fit = calibration.solution.fit
    rejected = [(item.pair, item.reason) for item in calibration.pairs_rejected]
    sections: dict[str, list[Part]] = {
        "Verdict": [*calibration.summary()],
        "Uncertainty over the face volume": [_uncertainty(calibration)],
        "Coverage": [_coverage(calibration)],
        "Residuals": [_residuals(fit)],
        "Poses": [_poses(fit), _views(calibration)],
        "Rejected pairs": [Table(("Pair", "Reason"), rejected) if rejected else "None."],
        "Parameters": [_parameters(calibration)],
    }
    write_report(Path(path), f"Calibration of rig {calibration.rig.id}", sections)


def _figure(height_in: float = 4.0) -> Figure:
    """With fixed margins: fitting them to the labels would take longer than drawing does."""
    figure = new_figure(height_in)
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.09, 0.55 / height_in, 0.97, 1 - 0.4 / height_in, wspace=0.3)
    return figure


def _uncertainty(calibration: Calibration) -> Chart:
    centres_mm = calibration.verdict.volume.centres_mm
    figure = _figure()
    sides = []
    for axis in (0, 1):
        # The worst place along a line through the volume is at one of its ends.
        lined_mm = centres_mm[np.lexsort(centres_mm[:, [1 - axis, 2, axis]].T)]
        firsts = np.unique(lined_mm[:, [axis, 2]], axis=0, return_index=True)[1]
        ends_mm = lined_mm[np.r_[firsts, np.roll(firsts, -1) - 1]]
        expanded_mm = expanded_length_u_mm(calibration.rig, lengths_on_faces(ends_mm, 20))
        sides.append((lined_mm[firsts], expanded_mm.reshape(2, -1, 20).max(axis=(0, 2))))
    values_mm = np.concatenate([values for _, values in sides])
    scale = LogNorm(values_mm.min(), values_mm.max())
    for axis, axes in enumerate(figure.subplots(1, 2)):
        shown_mm, expanded_mm = sides[axis]
        dots = axes.scatter(*shown_mm[:, [axis, 2]].T, c=expanded_mm, norm=scale, marker="s")
        axes.set(xlabel=f"{'xy'[axis]} (mm)", ylabel="z (mm)")
    ticks_mm = np.geomspace(values_mm.min(), values_mm.max(), 5)
    bar = figure.colorbar(dots, ax=figure.axes, ticks=ticks_mm, format="%.2g", fraction=0.1)
    bar.set_label("U (mm)")
    bar.minorticks_off()
    return Chart(
        figure,
        f"The expanded uncertainty (k = 2) of the worst {LENGTH_MM:g} mm length on a face, by the "
        "place of its centre, seen along y and along x. The printed square's share is apart.",
    )


def _coverage(calibration: Calibration) -> Chart:
    fit = calibration.solution.fit
    width, height = fit.image_size_px
    figure = _figure(3.8)
    errors_px = np.sqrt(fit.squares_px2)
    largest_px = np.quantile(errors_px[fit.seen], 0.99)
    for index, axes in enumerate(figure.subplots(1, 2)):
        seen, corners_px = fit.seen[:, index], fit.corners_px[:, index]
        dots = axes.scatter(
            *corners_px[seen].T, c=errors_px[:, index][seen], s=6, vmin=0, vmax=largest_px
        )
        stray_mm = fit.points_mm[calibration.solution.stray[:, index]]
        if len(stray_mm):
            axes.plot(*fit.rig.cameras[index].project(stray_mm).T, "rx")
        title = f"{_CAMERAS[index]}: {coverage(corners_px, fit.image_size_px):.0%} covered"
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", title=title)
    figure.colorbar(dots, ax=figure.axes, label="residual (px)", shrink=0.8, fraction=0.1)
    return Chart(figure, "Every corner, by its residual. Red crosses were rejected as outliers.")


def _residuals(fit: Fit) -> Chart:
    figure = _figure(3.4)
    cloud, bars = figure.subplots(1, 2, width_ratios=[1, 2])
    for index, name in enumerate(_CAMERAS):
        cloud.plot(*fit.residuals_px[:, index][fit.seen[:, index]].T, ".", markersize=2, alpha=0.5)
        counts = np.maximum(fit.seen[:, index].sum(axis=1), 1)
        rms_px = np.sqrt(fit.squares_px2[:, index].sum(axis=1) / counts)
        bars.bar(np.arange(len(rms_px)) + 0.8 + 0.4 * index, rms_px, 0.4, label=name)
    cloud.set(xlabel="x (px)", ylabel="y (px)", aspect="equal")
    bars.set(xlabel="view", ylabel="RMS (px)")
    bars.locator_params(axis="x", integer=True)
    figure.legend(loc="upper right", ncols=2)
    return Chart(figure, "Observed less predicted. A sound fit leaves one round cloud.")


def _poses(fit: Fit) -> Chart:
    figure = _figure()
    plan, tilts = figure.subplots(1, 2)
    axis = int(np.abs(fit.rig.second.centre_mm[:2]).argmax())
    outlines_mm = fit.board.outline_mm @ fit.rotations.transpose(0, 2, 1) + fit.centres_mm[:, None]
    for outline_mm in outlines_mm:
        plan.fill(*outline_mm[:, [axis, 2]].T, alpha=0.25)
    for camera, name in zip(fit.rig.cameras, _CAMERAS, strict=True):
        sight_mm = camera.centre_mm + np.outer([0, 0.2 * fit.rig.baseline_mm], camera.rotation[2])
        plan.plot(*sight_mm[:, [axis, 2]].T, marker="o", markevery=[0], label=name)
    plan.set(xlabel=f"{'xy'[axis]} (mm)", ylabel="z (mm)", aspect="equal")
    plan.legend(fontsize="small")
    tilts.plot(*tilts_deg(fit).T, "o")
    for number, (sideways_deg, upright_deg) in enumerate(tilts_deg(fit), 1):
        tilts.annotate(f" {number}", (sideways_deg, upright_deg), fontsize="small")
    tilts.set(xlabel="tilt left and right (degrees)", ylabel="tilt up and down (degrees)")
    return Chart(figure, "The boards before the cameras, and their tilts about the mean.")


def _views(calibration: Calibration) -> Table:
    fit, provenance = calibration.solution.fit, calibration.rig.provenance
    assert provenance is not None
    rows = [
        (view + 1, name, *fit.seen[view].sum(axis=1), f"{np.linalg.norm(fit.centres_mm[view]):.0f}")
        for view, name in enumerate(provenance.pairs)
    ]
    return Table(("View", "Pair", "Corners, first", "Corners, second", "Distance (mm)"), rows)


def _parameters(calibration: Calibration) -> Table:
    rig, terms = calibration.rig, calibration.solution.fit.terms
    assert rig.covariance is not None
    deviations = np.sqrt(rig.covariance.diagonal())
    rows = [
        (name, f"{value:.6g}" if name in terms else "0 (not supported)", f"{deviation:.2g}")
        for name, value, deviation in zip(PARAMETERS, to_parameters(rig), deviations, strict=True)
    ]
    rows += [
        (f"board {n}", f"{value:.2g}", "") for n, value in terms.items() if n not in PARAMETERS
    ]
    caption = "Pixels, radians and millimetres; the printed square's share is apart."
    return Table(("Parameter", "Value", "Standard uncertainty"), rows, caption)
