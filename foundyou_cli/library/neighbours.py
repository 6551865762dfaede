"""Which vectors of a set are near one another."""

import math

import numpy as np

from foundyou_cli.library.vectors import Floats, Ids

EXACT = 4096  # vectors, up to which all pairs are compared
PROBED_LISTS = 4
CHUNK = 4096  # vectors searched at once
MOST_WEIGHED = 1024  # vectors, among which representatives are chosen


def nearest_rows(vectors: Floats, count: int) -> Ids:
    """[vectors, count], each one's own row among them. A missing neighbour is its own row too.

    Call it through `run_faiss`, since it imports that.
    """
    import faiss

    total, dimensions = vectors.shape
    lists = math.isqrt(total) if total > EXACT else 1
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(dimensions), dimensions, lists, faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid, index.nprobe = 1, PROBED_LISTS
    index.train(vectors)
    index.add(vectors)
    rows = np.concatenate([index.search(vectors[at : at + CHUNK], count)[1] for at in range(0, total, CHUNK)])
    return np.where(rows < 0, np.arange(total)[:, None], rows)


def representatives(vectors: Floats, count: int) -> list[int]:
    """The most typical, and then each that best stands for those that the earlier ones do not."""
    rows = np.linspace(0, len(vectors) - 1, min(len(vectors), MOST_WEIGHED)).astype(int)
    cosines = vectors[rows] @ vectors[rows].T
    covered, chosen = np.zeros(len(rows), np.float32), []
    for _ in range(min(count, len(rows))):
        best = np.maximum(cosines, covered).sum(axis=1).argmax()
        covered = np.maximum(covered, cosines[best])
        chosen.append(int(rows[best]))
    return list(dict.fromkeys(chosen))
