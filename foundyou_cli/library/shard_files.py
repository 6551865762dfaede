"""Writing and searching FAISS files. Call these through `run_faiss`, since they import it.

A file is a FAISS index, its photos' ids, their number, and a checksum of all that and the file's name.
"""

import mmap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from foundyou_cli.library.vectors import Floats, Ids, restore
from foundyou_cli.models.cores import usable_cores
from foundyou_cli.models.regions import INDEX_DIMENSIONS

LEVELS = np.array([-1.510, -0.453, 0.453, 1.510])  # deviations: the Lloyd-Max quantizer of a Gaussian
SAMPLE_STEP = 8  # every so many photos set the levels
ENCODED_PHOTOS = 64  # at once
KEPT_SHARDS = 64  # compressed ones that stay open: those of a million quick photos, 0.7 GB
THREADS = min(usable_cores(), 4)  # the scan is bound by memory
GROWTH = 4  # how much deeper a shard is asked again when it may hold more of the best
SELECTIVE = 0.5  # below this share of allowed photos, FAISS filters faster than it can be asked again


class DamagedShard(Exception):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path


@dataclass(frozen=True)
class _Opened:
    index: Any
    photos: Ids
    mapping: object = None  # what an exact index reads from


def serialize(name: str, photos: Sequence[tuple[int, bytes]], exact: bool) -> bytes:
    index = (_half_precision if exact else _two_bits)([vectors for _, vectors in photos])
    ids = np.array([*(photo for photo, _ in photos), len(photos)], "<i8")
    body: bytes = _faiss().serialize_index(index).tobytes() + ids.tobytes()
    return body + _checksum(name, body)


def _half_precision(photos: Sequence[bytes]) -> Any:
    faiss = _faiss()
    index = faiss.IndexScalarQuantizer(
        INDEX_DIMENSIONS, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
    )
    index.add_sa_codes(restore(b"".join(photos)).astype("<f2").view(np.uint8))
    return index


def _two_bits(photos: Sequence[bytes]) -> Any:
    """Four levels a dimension, set by its mean and deviation: no k-means, and the same file every time.

    Written as a product quantizer of 16 centroids to a pair of dimensions, FAISS scans it in SIMD registers.
    """
    faiss = _faiss()
    sample = restore(b"".join(photos[::SAMPLE_STEP]))
    mean, deviation = sample.mean(axis=0), sample.std(axis=0)
    levels = (mean[:, None] + deviation[:, None] * LEVELS).astype(np.float32)  # [dimension, level]
    centroids = np.stack(
        [np.tile(levels[0::2], 4), levels[1::2].repeat(4, axis=1)], axis=2
    )  # [pair, code, 2]
    index = faiss.IndexPQ(INDEX_DIMENSIONS, INDEX_DIMENSIONS // 2, 4, faiss.METRIC_INNER_PRODUCT)
    faiss.copy_array_to_vector(centroids.ravel(), index.pq.centroids)
    index.is_trained = True
    borders = np.ascontiguousarray((levels[:, 1:] + levels[:, :-1]).T / 2)
    for start in range(0, len(photos), ENCODED_PHOTOS):
        vectors = restore(b"".join(photos[start : start + ENCODED_PHOTOS]))
        codes = (vectors > borders[:, None]).sum(axis=0, dtype=np.uint8)
        index.add_sa_codes(codes[:, 0::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6)
    return faiss.IndexPQFastScan(index)


def nearest(
    paths: Sequence[Path], exact: bool, query: Floats, count: int, allowed: NDArray[np.bool_], slack: float
) -> Ids:
    """The `count` allowed photos with the best vectors, and those within `slack` of the last."""
    opened = cache(_open) if exact else _open_compressed

    def search(path: Path, depth: int) -> tuple[Ids, Floats, float]:
        return _search(opened(path), query, depth, allowed)

    # FAISS ranks vectors, several to a photo, and the best may crowd into one shard: so ask each for a
    # little more than its share, and again for more while its last answer is still among the best.
    depth = 4 * count // len(paths) + 128
    found: dict[Path, tuple[Ids, Floats, float]] = {}
    unsettled = list(paths)
    while True:
        # A lone query has no use for OpenMP, whose idle threads would spin: shards are searched side by side.
        with ThreadPoolExecutor(THREADS, initializer=_faiss().omp_set_num_threads, initargs=(1,)) as pool:
            answers = pool.map(search, unsettled, repeat(depth))
            found.update(zip(unsettled, answers, strict=True))
        photos = np.concatenate([photos for photos, _, _ in found.values()])
        scores = np.concatenate([scores for _, scores, _ in found.values()])
        cutoff = np.partition(scores, -count)[-count] - slack if len(scores) >= count else -np.inf
        unsettled = [path for path, (_, _, last) in found.items() if last >= cutoff and last > -np.inf]
        if not unsettled:
            return photos[scores >= cutoff]
        depth *= GROWTH


def _search(
    shard: _Opened, query: Floats, depth: int, allowed: NDArray[np.bool_]
) -> tuple[Ids, Floats, float]:
    """Photos, their best scores, and a bound on the scores of the vectors that were not returned."""
    faiss = _faiss()
    total, wanted = shard.index.ntotal, allowed[shard.photos]
    each, parameters = total // len(shard.photos), None
    if wanted.mean() < SELECTIVE:
        bitmap = np.packbits(wanted.repeat(each), bitorder="little")
        parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
    (scores,), (vectors,) = shard.index.search(query[None], min(depth, total), params=parameters)
    last = scores[-1] if depth < total and vectors[-1] >= 0 else -np.inf
    places, first = np.unique(vectors[vectors >= 0] // each, return_index=True)
    return shard.photos[places[wanted[places]]], scores[first[wanted[places]]], float(last)


def _open(path: Path) -> _Opened:
    """Python maps the file, since FAISS cannot open every path on Windows."""
    faiss = _faiss()
    try:
        with path.open("rb") as file:
            content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    except (OSError, ValueError) as error:
        raise DamagedShard(path) from error
    if content[-8:].tobytes() != _checksum(path.name, content[:-8].data):
        raise DamagedShard(path)
    count = int(content[-16:-8].view("<i8")[0])
    photos = content[-16 - 8 * count : -16].view("<i8").astype(np.int64)
    return _Opened(
        faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), content.size)), photos, content
    )


@lru_cache(KEPT_SHARDS)
def _open_compressed(path: Path) -> _Opened:
    """FAISS copies these codes into aligned memory, so they are kept and the mapping is let go."""
    opened = _open(path)
    return _Opened(opened.index, opened.photos)


def _faiss() -> Any:
    """Imported late, and untyped: its stubs lack much that is used here."""
    import faiss

    return faiss


def _checksum(name: str, body: bytes | memoryview) -> bytes:
    return xxhash.xxh3_64_digest(body, seed=xxhash.xxh3_64_intdigest(name.encode()))
