"""How like a few named people a pair looks. The cost does not grow with the gallery."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from stereoface.arrays import Array, Grey
from stereoface.imaging.alignment import FaceView
from stereoface.recognition.embedding import FaceNetwork, embedding_distances
from stereoface.recognition.matchers import EmbeddingMatcher, face_views
from stereoface.recognition.signature import SignatureModel, signature_similarities
from stereoface.site.store import Site
from stereoface.workflows.embedding_weights import read_weights
from stereoface.workflows.options import DEFAULTS, Options, PathLike
from stereoface.workflows.stored_features import Captures, load_features

_CAPTURES_PER_PERSON = 8


@dataclass(frozen=True, eq=False)
class Comparer:
    recipe: str
    describe_views: Callable[[Sequence[FaceView]], Array]
    compare: Callable[[Array, Array], Array]  # a probe with a stack of descriptions

    @classmethod
    def texture(cls) -> "Comparer":
        """It gives cosines: higher is more alike."""
        model = SignatureModel.load()
        return cls(model.recipe, model.signature, signature_similarities)

    @classmethod
    def embedding(cls, weights: PathLike | None = None) -> "Comparer":
        """It gives distances: lower is more alike. Without weights the error is `no_weights`."""
        matcher = EmbeddingMatcher(FaceNetwork(read_weights(weights)))
        return cls(f"{matcher.recipe} by capture", matcher.describe, embedding_distances)

    def describe(self, images: Sequence[Grey], points_px: Array) -> Array:
        return self.describe_views(face_views(images, points_px))

    def enrolled(
        self, site: Site, names: Sequence[str], options: Options = DEFAULTS
    ) -> dict[str, Array]:
        """Each person's descriptions, as the site stands now. They are made once, and kept."""
        describe = partial(_describe_each, self.describe_views)
        found = load_features(site, [self.recipe], describe, names, options, _CAPTURES_PER_PERSON)
        return {name: texture.features for name, texture in found[self.recipe].items()}

    def scores(self, site: Site, probe: Array, names: Sequence[str]) -> dict[str, Array]:
        """A score for each of a person's captures. Someone who has been erased is left out."""
        return {name: self.compare(probe, own) for name, own in self.enrolled(site, names).items()}


def _describe_each(
    describe: Callable[[Sequence[FaceView]], Array], recipes: Sequence[str], captures: Captures
) -> list[Array]:
    return [np.stack([describe(views) for views in captures[:_CAPTURES_PER_PERSON]])]
