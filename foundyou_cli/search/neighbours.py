"""Whether a sighting keeps the same company in the library as the query does.

Two views of one thing resemble the same photos, and about as much. A look-alike has photos of its own, which
it resembles more than the query does; and the thing's photos resemble the query more than they resemble it.
"""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.library.shortlist import Hit
from foundyou_cli.library.vectors import restore
from foundyou_cli.models.embedder import NO_VECTOR, Vectors, for_index, normalized

NEARNESS = 0.025  # a photo whose cosine is this much lower counts 1/e as much; 0.02 to 0.05 do alike
USUAL_DIVERGENCE = 0.12  # at which the verdicts are about those of a calibration without neighbours
# An outing that has no dates looks just like a look-alike's photos. This bounds the harm.
MOST_DIVERGENCE = 0.35
# Photos of one occasion share their light and their pose, so their likeness says nothing of the thing.
OCCASION = np.timedelta64(12, "h")
# The mean cosine of two photos' windows, place by place, from which they are of one occasion whatever their
# dates. Copies and most of a burst are above it, and few photos of one thing in two places.
SAME_SCENE = 0.8


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The top of a shortlist."""

    places: NDArray[np.intp]  # in the shortlist
    vectors: Vectors
    scores: Vectors  # each one's cosine to the query's likeness
    together: NDArray[np.bool_]  # for each pair, whether it is of one occasion

    @classmethod
    def of(cls, hits: Sequence[Hit], likeness: Vectors, examples: Container[str]) -> "Neighbours":
        """Without the occasions of the `examples`, the keys of the photos that the query was made from."""
        if not hits:
            return NO_NEIGHBOURS
        vectors, together = np.array([hit.vector for hit in hits]), _together(hits)
        scores = np.einsum("nd,d->n", vectors, for_index(likeness))
        kept = ~together[[hit.photo.key in examples for hit in hits]].any(axis=0)
        return cls(np.flatnonzero(kept), vectors[kept], scores[kept], together[kept][:, kept])

    def divergence(self, vector: Vectors) -> float:
        """How much more than usual the query and a sighting's `vector` disagree about these photos.

        Each makes a softmax over them. This is the symmetric KL divergence of the two, in cosines.
        """
        if not len(self.scores):
            return 0.0
        ours, theirs = self.scores, np.einsum("nd,d->n", self.vectors, for_index(vector))
        # The nearest photo of each is most likely the one that it was cut from, or was taken along with it.
        others = ~(self.together[ours.argmax()] | self.together[theirs.argmax()])
        if not others.any():
            return 0.0
        ours, theirs = ours[others], theirs[others]
        divergence = float((_softmax(ours) - _softmax(theirs)) @ (ours - theirs))
        return MOST_DIVERGENCE * math.tanh(divergence / MOST_DIVERGENCE) - USUAL_DIVERGENCE


NO_NEIGHBOURS = Neighbours(np.empty(0, np.intp), NO_VECTOR, NO_VECTOR, np.empty((0, 0), bool))


def _together(hits: Sequence[Hit]) -> NDArray[np.bool_]:
    times = np.array([hit.photo.taken for hit in hits], "datetime64[s]")
    scenes = normalized(np.array([restore(hit.windows).ravel() for hit in hits]))
    together: NDArray[np.bool_] = np.einsum("id,jd", scenes, scenes) > SAME_SCENE
    together |= abs(times[:, None] - times) < OCCASION
    return together


def _softmax(cosines: Vectors) -> Vectors:
    weights = np.exp((cosines - cosines.max()) / NEARNESS)
    shares: Vectors = weights / weights.sum()
    return shares
