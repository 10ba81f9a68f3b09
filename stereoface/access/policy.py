"""From a pair's flaws and matches to grant, deny or retry. It reads and writes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from stereoface.recognition.verification import shipped_verifier
from stereoface.workflows.presentation import FLAT, Flaw
from stereoface.workflows.verifying import Match

Decision = Literal["grant", "deny", "retry"]

NOT_RECOGNISED = "Not recognised"
TRY_AGAIN = "Look at the cameras with a relaxed face"


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    code: str  # stable, for scripts and the log
    reason: str  # in words; it names nobody
    hint: str  # for the visitor, who is not told how near they came
    match: Match | None = None  # the one that passed, or else the strongest
    threshold: float | None = None  # that it had to reach

    @property
    def name(self) -> str | None:
        """Only on a grant."""
        return self.match.name if self.match and self.decision == "grant" else None


def rule_on_flaw(flaw: Flaw) -> Ruling:
    return Ruling("deny" if flaw == FLAT else "retry", flaw.code, flaw.reason, flaw.hint)


def rule_on_standing(standing: str, granted: Ruling) -> Ruling:
    """For someone who is recognised, and is suspended, expired or erased."""
    reason = f"the person's access is {standing}"
    return Ruling("deny", standing, reason, NOT_RECOGNISED, granted.match, granted.threshold)


def rule_on_matches(
    matches: Sequence[Match],
    people: int,
    rate: float,
    advice: Sequence[str] = (),
    embedding_distance: Callable[[str], float] | None = None,
) -> Ruling:
    """For a pair with no flaw. `advice` says what is a little wrong with it all the same."""
    verifier = shipped_verifier()
    passing = [
        match
        for match in matches
        if match.each_passes and match.strength >= verifier.threshold(people, rate, match.captures)
    ]
    best = next(iter(passing or matches), None)
    threshold = verifier.threshold(people, rate, best.captures if best else 1)

    def ruling(decision: Decision, code: str, reason: str, hint: str) -> Ruling:
        return Ruling(decision, code, reason, hint, best, threshold)

    if best is None or not best.strength >= verifier.doubtful:
        if advice:
            reason = f"nobody enrolled matches, but the picture is poor: {advice[0]}"
            return ruling("retry", "poor_picture", reason, TRY_AGAIN)
        return ruling("deny", "unknown", "nobody enrolled matches", NOT_RECOGNISED)
    if not passing:
        return ruling("retry", "unsure", "the evidence is too weak", TRY_AGAIN)
    if len(passing) > 1:
        return ruling("retry", "ambiguous", "more than one person matches", TRY_AGAIN)
    if embedding_distance and not embedding_distance(best.name) <= verifier.embedding_limit:
        return ruling("retry", "unsure", "the embedding disagrees", TRY_AGAIN)
    return ruling("grant", "match", "shape and texture match one person", "Welcome")
