"""Each identity vector's nearest others. Call it through `run_faiss`, since it imports that."""

import math

import numpy as np

from foundyou_cli.library.vectors import Floats, Ids

EXACT = 4096  # vectors, up to which all pairs are compared
PROBED_LISTS = 4
CHUNK = 4096  # vectors searched at once


def nearest_rows(vectors: Floats, count: int) -> Ids:
    """[vectors, count], each one's own row among them. A missing neighbour is its own row too."""
    import faiss

    total, dimensions = vectors.shape
    lists = math.isqrt(total) if total > EXACT else 1
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(dimensions), dimensions, lists, faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid, index.nprobe = 1, PROBED_LISTS
    index.train(vectors)
    index.add(vectors)
    rows = np.concatenate([index.search(vectors[at : at + CHUNK], count)[1] for at in range(0, total, CHUNK)])
    return np.where(rows < 0, np.arange(total)[:, None], rows)
