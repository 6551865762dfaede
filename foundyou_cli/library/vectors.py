"""Vectors as the database holds them: int8, each with the factor that gives it unit length again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.regions import INDEX_DIMENSIONS

type Floats = NDArray[np.float32]
type Ids = NDArray[np.int64]

RECORD = np.dtype([("scale", "<f4"), ("codes", "i1", INDEX_DIMENSIONS)])
# With a query in whole steps, every partial sum is an integer below 2**24, which float32 holds exactly.
# So a score does not depend on the order of summing, nor on the other vectors in its batch.
QUERY_STEPS = 8192


def quantize(vectors: Floats) -> bytes:
    """[n, INDEX_DIMENSIONS] -> n records."""
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    codes = np.rint(127 * vectors / np.maximum(peaks, 1e-12))
    records = np.empty(len(vectors), RECORD)
    records["codes"] = codes
    records["scale"] = 1 / np.maximum(np.linalg.norm(codes, axis=1), 1)
    return records.tobytes()


def restore(data: bytes) -> Floats:
    records = np.frombuffer(data, RECORD)
    return np.asarray(records["codes"] * records["scale"][:, None], np.float32)


def cosines(photos: Sequence[bytes], query: Floats) -> Floats:
    """[photo, vector], for photos of one depth and a query of unit length."""
    records = np.frombuffer(b"".join(photos), RECORD)
    steps = np.rint(query * QUERY_STEPS).astype(np.float32)
    # einsum and not BLAS, whose threads cost more to wake than this takes.
    sums = np.einsum("vd,d->v", records["codes"].astype(np.float32), steps)
    return np.asarray(sums * records["scale"] / QUERY_STEPS).reshape(len(photos), -1)
