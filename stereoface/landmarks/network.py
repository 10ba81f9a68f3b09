"""A small network that says how far each landmark is from its place, and how sure that is.

Each landmark has a layer of its own over its descriptors. Two shared layers then see all of them
and the present shape, so that a hidden point is placed by the rest of the face.
"""

from typing import NamedTuple

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled

OUTPUTS = 3  # for each point: the move in x and y, and the log of the error that will remain
_FEW_ROWS = 4  # up to here, BLAS spends longer packing the weights than multiplying
_STARTING_GAINS = {
    "to_local": 0.7,
    "local_to_first": 1.0,
    "shape_to_first": 0.5,
    "first_to_second": 1.0,
    "local_to_output": 0.1,
    "second_to_output": 0.1,
}


class Activity(NamedTuple):
    described: Array  # (points, batch, features)
    shape: Array  # (batch, shape features)
    local: Array  # (points, batch, local units)
    joined: Array  # (batch, points * local units)
    first: Array  # (batch, shared units)
    second: Array
    output: Array  # (batch, points, OUTPUTS)


class Network(NamedTuple):
    to_local: Array
    local_bias: Array
    local_to_first: Array
    shape_to_first: Array
    first_bias: Array
    first_to_second: Array
    second_bias: Array
    local_to_output: Array
    second_to_output: Array
    shape_to_output: Array
    output_bias: Array

    def gradient(self, seen: Activity, by_output: Array) -> "Network":
        """A loss's derivative by each weight, given its derivative by the output."""
        by_shared, by_own = by_output.reshape(len(by_output), -1), by_output.transpose(1, 0, 2)
        by_second = by_shared @ self.second_to_output.T
        by_branch = by_second * (seen.second > seen.first)
        by_first = (by_second + by_branch @ self.first_to_second.T) * (seen.first > 0)
        by_joined = (by_first @ self.local_to_first.T).reshape(*by_output.shape[:2], -1)
        by_local = by_own @ self.local_to_output.transpose(0, 2, 1)
        by_local += by_joined.transpose(1, 0, 2)
        by_local *= seen.local > 0
        return Network(
            to_local=seen.described.transpose(0, 2, 1) @ by_local,
            local_bias=by_local.sum(axis=1, keepdims=True),
            local_to_first=seen.joined.T @ by_first,
            shape_to_first=seen.shape.T @ by_first,
            first_bias=by_first.sum(axis=0),
            first_to_second=seen.first.T @ by_branch,
            second_bias=by_branch.sum(axis=0),
            local_to_output=seen.local.transpose(0, 2, 1) @ by_own,
            second_to_output=seen.second.T @ by_shared,
            shape_to_output=seen.shape.T @ by_shared,
            output_bias=by_shared.sum(axis=0),
        )


@compiled
def run(network: Network, described: Array, shape: Array) -> Activity:
    points, batch, _ = described.shape
    units = network.to_local.shape[2]
    local = np.empty((points, batch, units), shape.dtype)
    joined = np.empty((batch, points * units), shape.dtype)
    for point in range(points):
        own = _biased(network.local_bias[point, 0], batch)
        _add_product(own, described[point], network.to_local[point])
        for row in range(batch):
            for unit in range(units):
                active = max(own[row, unit], 0)
                local[point, row, unit] = joined[row, point * units + unit] = active
    first = _biased(network.first_bias, batch)
    _add_product(first, joined, network.local_to_first)
    _add_product(first, shape, network.shape_to_first)
    _rectify(first)
    second = _biased(network.second_bias, batch)
    _add_product(second, first, network.first_to_second)
    _rectify(second)
    for row, unit in np.ndindex(second.shape):
        second[row, unit] += first[row, unit]
    shared = _biased(network.output_bias, batch)
    _add_product(shared, second, network.second_to_output)
    _add_product(shared, shape, network.shape_to_output)
    output = shared.reshape(batch, points, OUTPUTS)
    for point, row, unit in np.ndindex(local.shape):
        for kind in range(OUTPUTS):
            weight = network.local_to_output[point, unit, kind]
            output[row, point, kind] += local[point, row, unit] * weight
    return Activity(described, shape, local, joined, first, second, output)


@compiled
def _biased(bias: Array, rows: int) -> Array:
    sums = np.empty((rows, len(bias)), bias.dtype)
    for row in range(rows):
        for unit in range(len(bias)):
            sums[row, unit] = bias[unit]
    return sums


@compiled
def _rectify(sums: Array) -> None:
    for row, unit in np.ndindex(sums.shape):
        sums[row, unit] = max(sums[row, unit], 0)


@compiled
def _add_product(sums: Array, inputs: Array, weights: Array) -> None:
    if len(inputs) > _FEW_ROWS:
        product = np.dot(inputs, weights)
        for row in range(len(sums)):
            for unit in range(sums.shape[1]):
                sums[row, unit] += product[row, unit]
        return
    for source in range(len(weights)):
        for row in range(len(inputs)):
            value = inputs[row, source]
            if value != 0:  # most rectified units are idle
                for unit in range(sums.shape[1]):
                    sums[row, unit] += value * weights[source, unit]


def layer_shapes(
    points: int, features: int, shape_features: int, local_units: int, shared_units: int
) -> list[tuple[int, ...]]:
    """In the order of `Network`'s fields."""
    return [
        (points, features, local_units),
        (points, 1, local_units),
        (points * local_units, shared_units),
        (shape_features, shared_units),
        (shared_units,),
        (shared_units, shared_units),
        (shared_units,),
        (points, local_units, OUTPUTS),
        (shared_units, points * OUTPUTS),
        (shape_features, points * OUTPUTS),
        (points * OUTPUTS,),
    ]


def untrained_network(rng: np.random.Generator, *sizes: int) -> Network:
    """`sizes` are those of `layer_shapes`."""

    def drawn(name: str, shape: tuple[int, ...]) -> Array:
        if name not in _STARTING_GAINS:
            return np.zeros(shape, np.float32)
        gain = np.float32(_STARTING_GAINS[name] / np.sqrt(shape[-2]))
        return rng.standard_normal(shape, np.float32) * gain

    return Network(*map(drawn, Network._fields, layer_shapes(*sizes)))
