"""Each example's best matches in each person's model, and the blocks in which they are stored.

Eq. 8 sums maxima. With the maxima kept, adding an example to a model takes one more `max` for each
feature, which is what makes the transductive predictor exact without a refit. Someone's only
example calibrates nobody else, so of its maxima the sums are enough.
"""

from collections.abc import Iterator

import numpy as np

from stereoface.arrays import Array
from stereoface.compiled import compiled

_SUM = np.dtype("<u4")
SUM_BYTES = _SUM.itemsize


class MatchTable:
    """A block is how two people match: the first's examples in the second's model, then back."""

    def __init__(self, counts: Array, features: int) -> None:
        """`counts` holds each person's number of examples."""
        self._counts, self._is_lone = counts, np.repeat(counts == 1, counts)
        self.maxima = np.zeros((np.sum(~self._is_lone), len(counts), features), np.uint8)
        self._sums = np.zeros((np.sum(self._is_lone), len(counts), SUM_BYTES), np.uint8)
        rows = np.where(self._is_lone, np.cumsum(self._is_lone), np.cumsum(~self._is_lone)) - 1
        self._rows, self._first_rows = rows, rows[np.cumsum(counts) - counts]

    def put(self, examples: Array, people: Array, maxima: Array) -> None:
        """One row of `maxima` for each example and person, which broadcast."""
        examples, people = np.broadcast_arrays(examples, people)
        rows, lone = self._rows[examples], self._is_lone[examples]
        self.maxima[rows[~lone], people[~lone]] = maxima[~lone]
        self._sums.view(_SUM)[rows[lone], people[lone], 0] = maxima[lone].sum(axis=1, dtype=_SUM)

    def totals(self) -> Array:
        """Eq. 8, (examples, people)."""
        totals = np.empty((len(self._rows), len(self._counts)), _SUM)
        totals[self._is_lone] = self._sums.view(_SUM)[..., 0]
        totals[~self._is_lone] = self.totals_with(np.zeros_like(self.maxima[:, 0]))
        return totals

    def totals_with(self, added: Array) -> Array:
        """Eq. 8 for the rows of `maxima`, were `added` their matches in one more member."""
        return _totals(self.maxima, added)

    def blocks(self, person: int, others: Array) -> Iterator[tuple[int, bytes]]:
        for chosen, parts in self._parts(person, others):
            halves = [store[cells].reshape(len(cells[1]), -1) for store, cells in parts]
            packed = np.concatenate(halves, axis=1)
            blocks = packed.view(f"V{packed.shape[1]}").ravel().tolist()
            yield from zip(others[chosen].tolist(), blocks, strict=True)

    def take(self, person: int, others: Array, blocks: Array) -> None:
        """The reverse of `blocks`, given an array of bytes objects."""
        for chosen, ((ours, our_cells), (theirs, their_cells)) in self._parts(person, others):
            count = len(our_cells[1])
            packed = np.frombuffer(b"".join(blocks[chosen].tolist()), np.uint8).reshape(count, -1)
            middle = self._counts[person] * ours.shape[2]
            ours[our_cells] = packed[:, :middle].reshape(count, -1, ours.shape[2])
            theirs[their_cells] = packed[:, middle:].reshape(count, -1, theirs.shape[2])

    def _parts(
        self, person: int, others: Array
    ) -> Iterator[tuple[Array, list[tuple[Array, tuple[Array, Array]]]]]:
        """For each group of `others` whose blocks have one size, where their two halves lie."""
        for count in np.flatnonzero(np.bincount(self._counts[others])):
            group = others[chosen := self._counts[others] == count]
            same = np.full_like(group, person)
            yield chosen, [self._half(same, group), self._half(group, same)]

    def _half(self, owners: Array, models: Array) -> tuple[Array, tuple[Array, Array]]:
        count = self._counts[owners[0]]
        rows = self._first_rows[owners, None] + np.arange(count)
        return self._sums if count == 1 else self.maxima, (rows, models[:, None])


@compiled
def _totals(best: Array, added: Array) -> Array:
    totals = np.empty(best.shape[:2], np.uint32)
    for example, person in np.ndindex(totals.shape):
        total = np.uint32(0)
        for k in range(best.shape[2]):
            total = np.uint32(total + max(best[example, person, k], added[example, k]))
        totals[example, person] = total
    return totals
