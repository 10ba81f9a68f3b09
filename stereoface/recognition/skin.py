"""The skin's fine grain (pores, moles, hairs, creases), laid out flat by the landmarks.

Look-alikes share their features but not this, so it tells them apart better than anything else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.compiled import compiled
from stereoface.geometry.scheme import POINT_COUNT, REGIONS

# A map has a pixel per millimetre of the mean face.
_HEIGHT, _WIDTH = 148, 128
MAP_SHAPE = (_HEIGHT, _WIDTH)
_FOREHEAD_MM = 29
_CELL, _REACH = 20, 3  # each cell is matched by itself, as far off as a smile may move it
_ROWS, _COLUMNS = (_HEIGHT - 2 * _REACH) // _CELL, (_WIDTH - 2 * _REACH) // _CELL
_NODE_STEP = 4
_FINEST_MM, _GRAIN_MM, _CONTRAST_MM = 0.7, 1.5, 1.5
_CODES_PER_UNIT = 100
_SLACK, _JAW_SLACK = 0.03, 0.3  # how loosely the layout follows a point


@dataclass(frozen=True, eq=False)
class SkinMapper:
    layout_mm: Array  # (58, 2), the mean face from the front
    common: Array  # MAP_SHAPE, the edges that every face has
    weights: Array  # (rows, columns) of the cells; they sum to 1

    @classmethod
    def learn(cls, layout_mm: Array, views: Sequence[tuple[Grey, Array]]) -> "SkinMapper":
        """Each view is an image and its landmarks, and no two are of one person."""
        plain = cls(layout_mm, np.zeros(MAP_SHAPE, np.float32), np.empty(0))
        common = np.mean([plain._grain(*view) for view in views], axis=0)
        plain = replace(plain, common=(common + common[:, ::-1]) / 2)
        maps = plain.maps([view[0] for view in views], np.array([view[1] for view in views]))
        # A cell counts for less where strangers' scores scatter more: on the eyes and the lips.
        variances = np.var([_cells(*two) for two in combinations(maps.astype(np.float32), 2)], 0)
        weights = 1 / (variances + variances[:, ::-1])
        return replace(plain, weights=weights / weights.sum())

    def maps(self, images: Sequence[Grey], points_px: Array) -> Array:
        """Signed bytes, (views, *MAP_SHAPE)."""
        own = []
        for grain in map(self._grain, images, points_px):
            # Only as much as is there: subtracted whole, it would make two blank faces alike.
            grain -= self._removal * cv2.blur(grain * self.common, (_CELL, _CELL))
            own.append(grain)
        return np.rint(np.array(own) * _CODES_PER_UNIT).clip(-127, 127).astype(np.int8)

    def similarities(self, probe: Array, enrolled: Array) -> Array:
        """(captures, views + 1): the weighted mean of the cells' best correlations.

        The last is for the views' sum, in which noise and each view's own outlines fade.
        """
        layers = _with_sum(probe)
        cells = [list(map(_cells, layers, _with_sum(own))) for own in enrolled]
        return np.tensordot(cells, self.weights, 2)

    def _grain(self, image: Grey, points_px: Array) -> Array:
        nodes_px = (points_px.T @ self._spline.T).astype(np.float32)
        x_px, y_px = (
            cv2.resize(axis, (2 * _WIDTH, 2 * _HEIGHT))
            for axis in nodes_px.reshape(2, _HEIGHT // _NODE_STEP, -1)
        )
        fine = cv2.remap(image, x_px, y_px, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        flat = cv2.resize(fine.astype(np.float32), (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
        detail = _detail(cv2.GaussianBlur(np.log(flat + 8), (5, 5), _FINEST_MM))
        contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (9, 9), _CONTRAST_MM) + 1e-5)
        return _detail(np.tanh(detail / contrast))

    @cached_property
    def _removal(self) -> Array:
        return self.common / (cv2.blur(self.common**2, (_CELL, _CELL)) + 1e-4)

    @cached_property
    def _spline(self) -> Array:
        """The thin-plate spline, as a matrix from the landmarks to a coarse grid's nodes."""
        rows, columns = np.mgrid[:_HEIGHT:_NODE_STEP, :_WIDTH:_NODE_STEP] + _NODE_STEP / 2
        corner_mm = [-_WIDTH / 2, self.layout_mm[:, 1].min() - _FOREHEAD_MM]
        nodes_mm = np.c_[columns.ravel(), rows.ravel()] + corner_mm

        def terms(points_mm: Array) -> Array:
            squares = np.square((points_mm[:, None] - self.layout_mm) / 50).sum(axis=-1)
            return np.c_[squares * np.log(squares + 1e-9), np.ones(len(points_mm)), points_mm]

        slack = np.where(np.isin(np.arange(POINT_COUNT), REGIONS["jaw"]), _JAW_SLACK, _SLACK)
        top = terms(self.layout_mm) + np.pad(np.diag(slack), ((0, 0), (0, 3)))
        system = np.r_[top, np.pad(top[:, POINT_COUNT:].T, ((0, 0), (0, 3)))]
        return terms(nodes_mm) @ np.linalg.inv(system)[:, :POINT_COUNT]


def _with_sum(maps: Array) -> list[Array]:
    return [*maps.astype(np.float32), maps.sum(axis=0, dtype=np.float32)]


def _detail(image: Array) -> Array:
    return image - cv2.GaussianBlur(image, (9, 9), _GRAIN_MM)


@compiled
def _cells(probe: Array, enrolled: Array) -> Array:
    """Each cell's best correlation within reach."""
    sums, best = np.empty(_COLUMNS * _CELL, np.float32), np.zeros((_ROWS, _COLUMNS), np.float32)
    for row in range(_ROWS):
        top = _REACH + row * _CELL
        for down in range(-_REACH, _REACH + 1):
            for left in range(2 * _REACH + 1):
                sums[:] = 0
                for y in range(top, top + _CELL):
                    own, other = probe[y, _REACH:], enrolled[y + down, left:]
                    for x in range(len(sums)):
                        sums[x] += own[x] * other[x]
                for column in range(_COLUMNS):
                    product = sums[column * _CELL : (column + 1) * _CELL].sum()
                    best[row, column] = max(best[row, column], product)
        for column in range(_COLUMNS):
            left = _REACH + column * _CELL
            own_energy = other_energy = np.float32(_CELL**2)  # so that a blank cell counts as 0
            for y in range(top, top + _CELL):
                own, other = probe[y, left:], enrolled[y, left:]
                for x in range(_CELL):
                    own_energy += own[x] * own[x]
                    other_energy += other[x] * other[x]
            best[row, column] /= np.sqrt(own_energy * other_energy)
    return best
