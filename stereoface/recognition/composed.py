"""Composed models: all of a person's features as one set, which any example is matched in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled
from stereoface.recognition.conformal import Evidence, calibrating_rows
from stereoface.recognition.lenc_kral import CEILING
from stereoface.recognition.match_table import MatchTable
from stereoface.recognition.matchers import Matcher

# Calls a function on each item, on any threads, and gives the results in order.
Runner = Callable[[Callable[[int], int], Sequence[int]], Iterable[int]]
# Two names, and how their examples match each other's models.
Block = tuple[str, str, bytes]


class ComposedModels:
    """It never changes, so threads can share it."""

    def __init__(
        self,
        matcher: Matcher,
        people: Mapping[str, Array],
        known: Iterable[Block] = (),
        run: Runner = map,
        keep: Callable[[Iterator[Block]], object] | None = None,
    ) -> None:
        """`people` holds a stack of features for each name.

        Only blocks that are not `known` are matched, and `keep` gets those while the work goes on.
        """
        self.matcher, self.names = matcher, tuple(sorted(people))
        self._counts = np.array([len(people[name]) for name in self.names])
        self.labels = np.repeat(np.arange(len(self.names)), self._counts)
        self._starts = np.cumsum(self._counts) - self._counts
        self._calibrating = calibrating_rows(self.labels)
        self._features = np.concatenate([people[name] for name in self.names])
        self._table = MatchTable(self._counts, matches_per_example(matcher, self._features[0]))
        self._missing = self._take(known)
        matched = run(self._match_person, np.flatnonzero(self._missing.any(axis=1)).tolist())
        if keep:
            keep(block for label in matched for block in self._new_blocks(label))
        for _ in matched:
            pass

    def similarities(self) -> Array:
        """(examples, people), each example left out of its own person's model."""
        return self._mapped(self._table.totals())

    def own_similarities(self) -> Array:
        """(calibrating examples, people): each one's to its own model, cut to each person's size.

        A larger model matches better. Measured against people with many examples, someone with
        few would be ruled out too often. The cut model holds the examples that follow, in a ring.
        """
        labels = self.labels[self._calibrating]
        whole = self._table.maxima[np.arange(len(labels)), labels].sum(axis=1)
        totals = np.repeat(whole[:, None], len(self.names), axis=1)
        for own_totals, row, label in zip(totals, self._calibrating, labels, strict=True):
            start, size = self._starts[label], self._counts[label]
            if (smaller := self._counts < size - 1).any():
                sizes = self._counts[smaller]
                following = start + (row - start + 1 + np.arange(sizes.max())) % size
                matches = self.matcher.match(self._features[row], self._features, following)[0]
                own_totals[smaller] = np.maximum.accumulate(matches).sum(axis=1)[sizes - 1]
        return self._mapped(totals)

    def evidence(self, probe: Array) -> Evidence:
        forward, backward = self.matcher.match(probe, self._features, np.arange(len(self.labels)))
        return Evidence(
            self._mapped(_maxima_of_runs(forward, self._counts).sum(axis=1)),
            self._mapped(self._table.totals_with(backward[self._calibrating])),
            self._mapped(backward.sum(axis=1)),
        )

    def _mapped(self, totals: Array) -> Array:
        """Into the open interval (0, 1), by one fixed map for probes and examples alike."""
        similarities = totals + 1.0
        similarities /= self._table.maxima.shape[2] * CEILING + 2
        return similarities

    def _take(self, known: Iterable[Block]) -> Array:
        """Returns the missing blocks, each in the row of whichever of its people lacks more."""
        missing = np.ones((len(self.names),) * 2, bool)
        index = {name: label for label, name in enumerate(self.names)}
        # A person's blocks at a time: a thousand people have half a million.
        for first, group in groupby(known, itemgetter(0)):
            _, seconds, blocks = zip(*group, strict=True)
            label, others = index[first], np.fromiter(map(index.__getitem__, seconds), int)
            self._table.take(label, others, np.fromiter(blocks, object))
            missing[label, others] = missing[others, label] = False
        ranks = missing.sum(axis=1).argsort(kind="stable").argsort()
        return missing & (ranks[:, None] >= ranks)

    def _match_person(self, label: int) -> int:
        others = np.flatnonzero(self._missing[label])
        rows = np.flatnonzero(self._missing[label][self.labels])
        theirs = np.zeros((len(rows), self._table.maxima.shape[2]), np.uint8)
        for row in self._starts[label] + np.arange(self._counts[label]):
            forward, backward = self.matcher.match(self._features[row], self._features, rows)
            forward[rows == row] = backward[rows == row] = 0
            self._table.put(row, others, _maxima_of_runs(forward, self._counts[others]))
            np.maximum(theirs, backward, out=theirs)
        self._table.put(rows, np.array(label), theirs)
        return label

    def _new_blocks(self, label: int) -> Iterator[Block]:
        for other, block in self._table.blocks(label, np.flatnonzero(self._missing[label])):
            yield self.names[label], self.names[other], block


def matches_per_example(matcher: Matcher, features: Array) -> int:
    return matcher.match(features, features[None], np.arange(1))[0].shape[1]


@compiled
def _maxima_of_runs(matches: Array, lengths: Array) -> Array:
    """As `np.maximum.reduceat`, which takes longer over rows of bytes than matching them does."""
    maxima, row = np.zeros((len(lengths), matches.shape[1]), np.uint8), 0
    for run, length in enumerate(lengths):
        for _ in range(length):
            for k in range(matches.shape[1]):
                maxima[run, k] = max(maxima[run, k], matches[row, k])
            row += 1
    return maxima
