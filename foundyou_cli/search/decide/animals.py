"""Score normalisation for animals: a likeness means less where many others are about as alike.

Posed photos of different dogs of one breed are more alike than candid photos of one cat, so no threshold on
the cosine suits both. The cohort, the part of the library that is nearest to the query, tells which it is.
"""

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors, normalized
from foundyou_cli.search.decide.calibration import sigmoid
from foundyou_cli.search.decide.instances import SERIES_SECONDS, Floats, Instances, joined

type Links = NDArray[np.bool_]

MOST_MEMBERS = 1024  # detections

# Two instances are shots of one series if they are this alike, and near in time or in one place.
SERIES_COSINE = 0.7  # at 0.6, a dog and a cat at play were taken for one animal
SAME_PLACE = 0.93  # overlap of surroundings, which under one in ten unrelated photos has with any other
COPY_COSINE = 0.98  # from here on they are one picture, which says nothing twice

# Query expansion, of both sides: a vector is joined by the softmax mean of its neighbours.
EXPANSION_TEMPERATURE = 0.05
NEIGHBOUR_COSINE = 0.4  # a lone neighbour this alike counts half

MARGIN = 0.2  # a member competes with a pair if it is at most this much less alike
SOFTNESS = 0.025  # of that edge, so that a small change in the library makes a small change in a score
DOUBT = 4  # one-off neighbours that are assumed, so that a few shots in series prove little
UNTIED_SHARE = (
    0.3  # of their recurrence that counts otherwise: with all of it, a stranger's tabby matches one's own
)


class AnimalCohort:
    def __init__(self, references: Instances, library: Instances, confirmed: Instances) -> None:
        cosines = (library.vectors @ references.vectors.T).max(axis=1) if len(library) else np.empty(0)
        ranked = np.argsort(-cosines, kind="stable")
        nearest = ranked[~np.isin(library.photos, references.photos)[ranked]][:MOST_MEMBERS]
        self._members = members = joined(references, library[nearest])
        self._references, self._library = slice(len(references)), slice(len(references), None)
        others, _, mates = self._links(members)
        self._pooled = normalized(members.vectors + mates @ members.vectors)
        self._expanded = self._expand(self._pooled, others & ~mates)

        # One's own pet comes in series, and a stranger's appears once. Where the neighbours recur, they are
        # likely to be the animal itself, and more so if it is known to be in one of the library's series.
        weights = sigmoid((cosines[nearest] - NEIGHBOUR_COSINE) / EXPANSION_TEMPERATURE)
        recurring = weights @ mates[self._library].any(axis=1) / (weights.sum() + DOUBT)
        is_in_series = self._links(joined(references, confirmed))[1][:, self._library].any()
        self._strangers = float(1 - recurring * (1 if is_in_series else UNTIED_SHARE)) ** 2

    def evidence(self, instances: Instances) -> tuple[Floats, Vectors]:
        """Rows of `Evidence` against the nearest reference, and the vectors by which answers spread."""
        others, _, mates = self._links(instances)
        pooled = normalized(instances.vectors + mates @ self._members.vectors)
        expanded, cosines = self._expand(pooled, others & ~mates), pooled @ self._pooled[self._references].T
        references, library = self._expanded[self._references], self._expanded[self._library]
        nearest = cosines.argmax(axis=1)
        # A competitor is about as near to either of the pair as they are to each other.
        level = np.einsum("nd,nd->n", expanded, references[nearest])[:, None] - MARGIN
        competitors = sum(
            np.log1p((sigmoid((side - level) / SOFTNESS) * others[:, self._library]).sum(axis=1))
            for side in ((references @ library.T)[nearest], expanded @ library.T)
        )
        unused = np.zeros(len(instances))
        return np.column_stack([unused, cosines.max(axis=1), self._strangers * competitors, unused]), expanded

    def _links(self, instances: Instances) -> tuple[Links, Links, Links]:
        """For each member: whether it is another picture, an animal of that moment, and of that series."""
        members = self._members
        cosines = instances.vectors @ members.vectors.T
        _, photos = np.unique(np.concatenate([instances.photos, members.photos]), return_inverse=True)
        others = (photos[: len(instances), None] != photos[len(instances) :]) & (cosines < COPY_COSINE)
        together = abs(instances.times[:, None] - members.times) < SERIES_SECONDS
        together |= instances.surroundings @ members.surroundings.T > SAME_PLACE
        together &= others & (cosines > NEIGHBOUR_COSINE)
        return others, together, together & (cosines > SERIES_COSINE)

    def _expand(self, pooled: Vectors, neighbours: Links) -> Vectors:
        weights = np.exp((pooled @ self._pooled.T - NEIGHBOUR_COSINE) / EXPANSION_TEMPERATURE) * neighbours
        return normalized(pooled + weights @ self._pooled / (weights.sum(axis=1, keepdims=True) + 1))
