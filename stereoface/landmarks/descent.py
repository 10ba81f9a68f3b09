"""Training a network by gradient descent (AdamW)."""

from collections.abc import Iterable

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.landmarks.network import Network, run

Batch = tuple[Array, Array, Array]  # descriptors, shape features, and the moves that were needed

_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS = 60


def descend(start: Network, batches: Iterable[Batch], steps: int, rate: float) -> Network:
    """`start`, trained on `steps` batches with a learning rate that falls from `rate` to 0."""
    network = Network(*(weight.copy() for weight in start))
    moments = [np.zeros((2, weight.size), np.float32) for weight in network]
    for step, (described, shape, moves) in enumerate(batches, 1):
        seen = run(network, described, shape)
        gradient = network.gradient(seen, loss_gradient(seen.output, moves))
        now = rate * min(step / _WARM_UP_STEPS, 1) * (1 - (step - 1) / steps)
        for weight, slope, moment in zip(network, gradient, moments, strict=True):
            # The two wide layers sum so many inputs that a full step would overshoot.
            pace = now * (0.3 if weight is network.local_to_first else 1.0)
            _adam(weight.reshape(-1), slope.reshape(-1), moment, step, pace)
    return network


def loss_gradient(output: Array, moves: Array) -> Array:
    """Of a Laplace likelihood of each point's miss, whose scale the network gives too.

    Points count by the root of their precision: hard faces then neither swamp the easy ones nor
    get given up on.
    """
    miss = output[..., :2] - moves
    distance = np.sqrt(np.sum(miss**2, axis=-1, keepdims=True) + np.float32(0.01))
    expected = np.exp(output[..., 2:].clip(-3, 5))
    by_move = miss / (distance * np.sqrt(expected))
    by_scale = 0.3 * np.maximum(1 - distance / expected, -8)
    return np.concatenate([by_move, by_scale], axis=-1) / np.float32(len(output))


@compiled
def _adam(weight: Array, gradient: Array, moments: Array, step: int, rate: float) -> None:
    pace = np.float32(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    kept = np.float32(1 - rate * _WEIGHT_DECAY)
    mean, square = moments[0], moments[1]
    for index in range(len(weight)):
        # The offset keeps an idle weight's moments from decaying into slow subnormal numbers.
        slope = gradient[index] + np.float32(1e-15)
        mean[index] += np.float32(0.1) * (slope - mean[index])
        square[index] += np.float32(0.01) * (slope * slope - square[index])
        change = pace * mean[index] / (np.sqrt(square[index]) + np.float32(1e-7))
        weight[index] = kept * weight[index] - change
