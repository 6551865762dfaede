"""Groups of one animal each: centroid linkage over a graph of nearest neighbours."""

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors

type Rows = NDArray[np.int64]

NEIGHBOURS = 16
LINKAGE = 0.8  # the cosine of two groups' means from which they are one animal; at 0.75 similar cats merge
CHUNK = 2048  # rows gathered at once


def group(vectors: Vectors, neighbours: Rows) -> Rows:
    """A label for each vector. `neighbours` holds the rows nearest to each."""
    sums, lengths, rows = vectors.copy(), np.ones(len(vectors), np.float32), np.arange(len(vectors))
    labels, edges = rows, np.column_stack([rows.repeat(neighbours.shape[1]), neighbours.ravel()])
    while len(edges := _distinct(edges)):
        linkages = _products(sums, *edges.T) / lengths[edges].prod(axis=1)
        strong = np.argsort(-linkages, kind="stable")[: np.count_nonzero(linkages >= LINKAGE)]
        if not len(strong):
            break
        ends, places = np.unique(edges[strong], return_index=True)
        best = rows.copy()
        best[ends] = edges[strong][:, ::-1].ravel()[places]
        # Of two groups that are each other's best, one takes in the other and all whose best it is. One pair
        # at a time would take as many rounds as a pet has photos.
        is_hub = (best[best] == rows) & (
            (lengths > lengths[best]) | ((lengths == lengths[best]) & (rows < best))
        )
        into = np.where(is_hub[best], best, rows)
        gone = np.flatnonzero(into != rows)
        np.add.at(sums, into[gone], sums[gone])
        lengths[is_hub] = np.linalg.norm(sums[is_hub], axis=1)
        labels, edges = into[labels], into[edges]
    return labels


def _distinct(edges: Rows) -> Rows:
    low, high = edges.min(axis=1), edges.max(axis=1)
    codes = np.unique((low << 32 | high)[low != high])
    return np.column_stack([codes >> 32, codes & 0xFFFFFFFF])


def _products(vectors: Vectors, first: Rows, second: Rows) -> Vectors:
    chunks = (slice(start, start + CHUNK) for start in range(0, len(first), CHUNK))
    return np.concatenate(
        [np.einsum("nd,nd->n", vectors[first[each]], vectors[second[each]]) for each in chunks]
    )
