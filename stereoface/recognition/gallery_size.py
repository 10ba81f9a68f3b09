"""The largest gallery that the conformal classifiers serve."""

from collections.abc import Collection, Mapping

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.recognition.composed import matches_per_example
from stereoface.recognition.match_table import SUM_BYTES
from stereoface.recognition.matchers import AnyMatcher, EmbeddingMatcher

MAX_BYTES = 1_800_000_000
MAX_EXAMPLES = 20_000
# Per example and person: what one classifier keeps, and the tables of two probes in flight.
_CLASSIFIER_BYTES, _PROBES_BYTES = 25, 110
_LONE_BYTES = 45  # per person, for someone's only example: the tables that make a classifier


def check_size(
    counts: Collection[int], samples: Mapping[AnyMatcher, Array], classifiers: int = 1
) -> None:
    """Refuse a gallery that would not fit, before any work.

    `counts` holds each person's number of examples, and `samples` describe any one example.
    """
    examples, lone = sum(counts), sum(count == 1 for count in counts)
    cell_bytes = classifiers * _CLASSIFIER_BYTES + _PROBES_BYTES
    for matcher, features in samples.items():
        cell_bytes += (
            8 if isinstance(matcher, EmbeddingMatcher) else matches_per_example(matcher, features)
        )
    row_bytes = (examples - lone) * cell_bytes + lone * (_LONE_BYTES + SUM_BYTES * len(samples))
    needed = len(counts) * row_bytes + 2 * examples * sum(own.nbytes for own in samples.values())
    most = min(MAX_EXAMPLES, MAX_BYTES * examples // max(needed, 1))
    if examples > most:
        raise StereofaceError(
            "gallery_too_large",
            f"{examples:,} examples of {len(counts):,} people are too many: with so many people "
            f"this classifier serves {most:,}, within 2 GB of memory",
        )
