"""An embedder and photos that cost next to nothing, for the tests and the benchmarks."""

import io
import os
from concurrent.futures import Future
from datetime import datetime, timedelta

import numpy as np
import xxhash
from PIL import Image

from foundyou_cli.library.columns import pack
from foundyou_cli.library.embedding import adopt_space
from foundyou_cli.library.indexer import index
from foundyou_cli.library.schema import Depth
from foundyou_cli.library.shortlist import Scope, shortlist
from foundyou_cli.library.vectors import quantize
from foundyou_cli.library.workers import Workbench
from foundyou_cli.models.regions import INDEX_DIMENSIONS, WINDOWS


class CheapModels:
    """Each window is a fixed random projection of 8 x 8 of the picture's pixels."""

    batch_size = 4
    device = "cpu"

    def __init__(self, vector_space="cheap"):
        self.vector_space = vector_space
        self.images = 0
        random = np.random.default_rng(list(vector_space.encode()))
        self._projection = random.integers(-9, 10, (len(WINDOWS), 192, INDEX_DIMENSIONS))

    def index_vectors(self, pixels):
        self.images += len(pixels)
        samples = pixels[:, 16::32, 16::32].reshape(len(pixels), -1).astype(np.int64) - 128
        vectors = np.einsum("np,wpd->nwd", samples, self._projection)  # integers: the same in any batch
        return (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).astype(np.float32)

    def animals(self, picture):
        return []


class InlineWorkers(Workbench):
    """Runs each stage at once, and decodes without a child process."""

    capacity = 1
    decoded = 0

    def submit(self, stage, batch):
        future = Future()
        future.set_result(stage(self, batch))
        return future

    def decoder(self):
        return self

    def call(self, function, *args, timeout):
        self.decoded += 1
        return function(*args)


def quick_index(store, *folders, models=None, **options):
    models = models or CheapModels()
    return index(store, models, folders, workers=InlineWorkers(models), **options)


def photo_bytes(seed, taken=None, kind="JPEG"):
    pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken.strftime("%Y:%m:%d %H:%M:%S")
    buffer = io.BytesIO()
    Image.fromarray(pixels).resize((64, 48), Image.Resampling.NEAREST).save(buffer, kind, exif=exif.tobytes())
    return buffer.getvalue()


def write_photo(path, seed, taken=None, kind="JPEG"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(photo_bytes(seed, taken, kind))
    return path


def any_query(seed=0):
    query = np.random.default_rng(seed).standard_normal(INDEX_DIMENSIONS).astype(np.float32)
    return query / np.linalg.norm(query)


def search(store, query=None, count=10**6, space="cheap", **scope):
    return shortlist(store, any_query() if query is None else query, count, Scope(**scope), space)


def results(store):
    return sorted(
        [path.name for path in (photo.path, *photo.other_paths)] for photo in store.catalog.photos()
    )


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def plant(store, folder, vectors, space="cheap", stat=(0, 0), size=(4000, 3000)):
    """Made-up photos, an hour apart from 2000 on, with these vectors: [photo, vector, dimension]."""
    count, each, _ = vectors.shape
    data = quantize(vectors.reshape(count * each, -1))
    width = len(data) // count
    with store.database.writing() as sql:
        adopt_space(sql, space)
        (first,) = sql.execute("SELECT coalesce(max(id), 0) + 1 FROM photos").fetchone()
        ids = range(first, first + count)
        place = sql.execute("INSERT INTO folders (path, drive) VALUES (?, ?)", (pack(folder), pack(os.sep)))
        dates = ((datetime(2000, 1, 1) + timedelta(hours=photo)).isoformat() for photo in ids)
        sql.executemany(
            "INSERT INTO photos (id, key, width, height, taken, date) VALUES (?, ?, ?, ?, ?, ?)",
            [
                (photo, xxhash.xxh3_128_hexdigest(b"%d" % photo), *size, date, date)
                for photo, date in zip(ids, dates, strict=True)
            ],
        )
        sql.executemany(
            "INSERT INTO files (folder_id, name, size, mtime_ns, photo_id) VALUES (?, ?, ?, ?, ?)",
            [(place.lastrowid, b"IMG_%08d.jpg" % photo, *stat, photo) for photo in ids],
        )
        sql.executemany(
            "INSERT INTO vectors VALUES (?, ?)",
            [(photo, data[n * width : (n + 1) * width]) for n, photo in enumerate(ids)],
        )
        depth = Depth.QUICK if each == len(WINDOWS) else Depth.DEEP
        sql.execute("UPDATE photos SET depth = ? WHERE id >= ?", (int(depth), first))
