"""What the head model says about masks, and about the surface around each landmark."""

import cv2
import numpy as np

from stereoface.arrays import Array
from stereoface.simulation.head_model import HeadModel, Part
from stereoface.simulation.raster import rasterise, vertex_normals

_NORMAL_RADIUS_MM = 7.0
_MAX_TILT_DEG = 45.0  # a patch must face both cameras, even on the jaw's underside


def mask_statistics(model: HeadModel) -> tuple[Array, Array, Array]:
    """The centred mean mask (58, 3), and its modes (M, 58, 3) of identity and of expression."""
    mean_mm = model.landmarks_mm(model.vertices_mm).astype(np.float64)
    identities_mm, expressions_mm = map(
        model.landmarks_mm, (model.identity_mm, model.expression_mm)
    )
    return mean_mm - mean_mm.mean(axis=0), identities_mm, expressions_mm


def surface_patches(model: HeadModel, steps_mm: Array, side: int) -> tuple[Array, Array]:
    """Each landmark's axes (58, 3, 3), as columns u, v and inward normal, and the surface's heights
    along that normal (steps, 58, side, side) in mm; NaN where there is no face."""
    outside = model.triangles[model.parts[model.triangles[:, 0]] <= Part.EYE]
    vertices_mm = model.vertices_mm.astype(np.float64)
    inward = -vertex_normals(model.vertices_mm, model.triangles)
    zoom = 4
    fine = side * zoom
    all_axes, heights_mm = [], np.empty((len(steps_mm), len(model.landmark_shares), side, side))
    for point, centre_mm in enumerate(model.landmarks_mm(vertices_mm)):
        near = np.linalg.norm(vertices_mm - centre_mm, axis=1) < _NORMAL_RADIUS_MM
        normal = inward[near & (inward[:, 2] > -0.2)].sum(axis=0)
        normal[2] = max(normal[2], np.hypot(*normal[:2]) / np.tan(np.radians(_MAX_TILT_DEG)))
        normal /= np.linalg.norm(normal)
        u = np.cross([0, 1, 0], normal)
        u /= np.linalg.norm(u)
        axes = np.stack([u, np.cross(normal, u), normal], axis=1)
        all_axes.append(axes)
        local_mm = (vertices_mm - centre_mm) @ axes
        for level, step_mm in enumerate(steps_mm):
            points_px = local_mm[:, :2] * (zoom / step_mm) + (fine - 1) / 2
            nearest, front = rasterise(points_px, -local_mm[:, 2], outside, fine, fine)
            depth_mm = np.where((nearest >= 0) & (np.abs(front) < 25), -front, np.nan)
            heights_mm[level, point] = cv2.resize(
                depth_mm, (side, side), interpolation=cv2.INTER_AREA
            )
    return np.array(all_axes), heights_mm
