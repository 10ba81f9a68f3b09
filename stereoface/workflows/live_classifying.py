"""Conformal sets for one face after another, from a site that may change between them."""

from dataclasses import replace
from pathlib import Path

from stereoface.progress import Progress
from stereoface.workflows.conformal_identifying import ConformalIdentification, ConformalIdentifier
from stereoface.workflows.options import Options
from stereoface.workflows.sighting import Sighting
from stereoface.workflows.sites import open_site


class LiveClassifier:
    """It keeps the last gallery that it read, until the site changes. Use it on one thread."""

    def __init__(self, site: Path, options: Options) -> None:
        self._site, self._options = site, options
        self._kept: tuple[object, ConformalIdentifier] | None = None

    def classify(
        self, seen: Sighting, classifier: str, confidence: float, progress: Progress
    ) -> ConformalIdentification:
        with open_site(self._site, self._options) as site:
            revision = site.revision()
        wanted = revision.gallery, revision.settings, classifier
        if self._kept is None or self._kept[0] != wanted:
            self.forget()  # first, since two galleries may not fit in memory
            options = replace(self._options, progress=progress)
            self._kept = wanted, ConformalIdentifier(self._site, options, classifier=classifier)
        return self._kept[1].at(confidence).classify(None, seen.face, seen.images)

    def forget(self) -> None:
        self._kept = None
