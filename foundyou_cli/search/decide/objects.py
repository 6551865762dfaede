"""Score normalisation for objects: a detection is judged beside the top of the shortlist.

A look-alike has photos of its own, which it resembles more than the query does. And where all these photos
resemble a detection, its likeness to the query says little.
"""

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors, for_index
from foundyou_cli.search.decide.instances import SERIES_SECONDS, Floats, Instances

SIZE = 128  # photos
UNRELATED = 0.15  # a cosine, for those that a small library lacks
TEMPERATURE = 0.025  # of the divergence: a photo whose cosine is this much lower counts 1/e as much
# The mean cosine of two photos' windows, place by place, from which they are one series whatever their dates.
SAME_SCENE = 0.9


class ObjectCohort:
    """A burst counts once, and the series of the references and of the detection itself not at all."""

    def __init__(self, query: Vectors, references: Instances, library: Instances) -> None:
        """`library` has each photo's best index vector, and all its windows for `surroundings`."""
        self._query, self._library = query, library
        self._series = library.surroundings @ library.surroundings.T > SAME_SCENE
        self._series |= abs(library.times[:, None] - library.times) < SERIES_SECONDS
        self._weights = ~self._series_of(references).any(axis=0) / self._series.sum(axis=1)

    def evidence(self, instances: Instances) -> tuple[Floats, Vectors]:
        """Rows of `Evidence`, and the vectors by which answers spread."""
        vectors, query = for_index(instances.vectors), for_index(self._query)
        weights = self._weights * ~self._series_of(instances)
        ours, theirs = self._library.vectors @ query, vectors @ self._library.vectors.T
        lacking = max(SIZE - len(self._library), 1)
        commonness = ((theirs * weights).sum(axis=1) + UNRELATED * lacking) / (weights.sum(axis=1) + lacking)
        # The symmetric KL divergence of the two softmaxes over the library, in cosines.
        divergence = ((_softmax(ours, weights) - _softmax(theirs, weights)) * (ours - theirs)).sum(axis=1)
        evidence: Floats = np.column_stack(
            [instances.logits, instances.vectors @ self._query, commonness, divergence]
        )
        return evidence, instances.vectors

    def _series_of(self, instances: Instances) -> NDArray[np.bool_]:
        in_library: NDArray[np.bool_] = (instances.photos[:, None] == self._library.photos) @ self._series
        together: NDArray[np.bool_] = abs(instances.times[:, None] - self._library.times) < SERIES_SECONDS
        return together | in_library


def _softmax(cosines: Vectors, weights: Floats) -> Floats:
    shares: Floats = weights * np.exp(cosines / TEMPERATURE, dtype=float)
    shares /= shares.sum(axis=1, keepdims=True) + 1  # the 1 is for a library that has no other photo
    return shares
