"""What a banner or a bar says."""

from typing import NamedTuple

Bar = tuple[str, float, str]  # its name, its length from 0 to 1, and its figure


class Headline(NamedTuple):
    tone: str  # good, warn, bad or quiet
    title: str
    detail: str = ""
