"""The one-machine figures of docs/internals/scale.md.

    python -m benchmarks.scale DATASETS WORK [--photos 1000 10000 100000 1000000] [--files 20000 200000]

The library holds the real photos of the things benchmark. The rest is made up: the real vectors of its
everyday scenes, plus noise, of which a tenth are moments of clips and a tenth have an animal.
WORK keeps the real photos' index between runs, and needs 4 kB for each photo.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.speed_timing import seconds_taken
from foundyou_cli import Library, Reference
from foundyou_cli.commands.prompting import flags
from foundyou_cli.library import shards
from foundyou_cli.library.detections import add_detections
from foundyou_cli.library.indexer import index
from foundyou_cli.library.shortlist import Scope, shortlist
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from foundyou_cli.library.vectors import restore
from foundyou_cli.models.detector import Animal
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import IDENTITY_DIMENSIONS, INDEX_DIMENSIONS, SIGLIP_SIDE, WINDOWS
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.surroundings import UNKNOWN
from tests.library.cheap import CheapModels, plant, quick_index, unit, write_photo

REAL = ("things/library", "everyday", "subjects/library")
SPACE = Models.vector_space
TOP = 100
PHOTOS = Scope(clips=False)
CLIP, CLIP_SIZE = "videos/library/davis-cows.mp4", (640, 360)
PET = "subjects/refs/dog-00.jpg", "10%,10%,90%,95%"
FOLDER_PHOTOS = 200
EXACT_CHUNK = 25_000  # photos that exact search holds at once: 256 MB, far past the processor's cache
FOUNDYOU = str(Path(sys.executable).with_name("foundyou"))

# A small parent for the command: a child's peak memory starts at that of the process that forked it.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
sys.exit(code > 1)
"""


def run(*command, library=""):
    """Seconds, and peak memory in MB."""
    environment = {**os.environ, "FOUNDYOU_LIBRARY": str(library)}
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return tuple(map(float, done.stdout.split()))


def milliseconds(function, *args):
    return 1000 * seconds_taken(function, *args)


def prepare(datasets, work):
    """Index the real photos. Returns the first reference of each thing, and its vector."""
    models = Models()
    with Store(work / "real") as store:
        index(store, models, [datasets / folder for folder in REAL], pets=True)
    lines = (datasets / "things/queries.jsonl").read_text().splitlines()
    references = [json.loads(line)["refs"][0] for line in lines]
    if not (saved := work / "queries.npy").exists():
        crops = []
        for reference in references:
            picture = decode(datasets / "things" / reference["photo"])
            crops.append(picture.squashed(Box(*reference["box"]).grown(1.1, picture.frame), SIGLIP_SIDE))
        np.save(saved, models.index_vectors(np.stack(crops))[:, 0])
    return references, np.load(saved)


def stored(store):
    """Keys and vectors [photo, window, dimension], a chunk at a time."""
    with store.database.reading() as sql:
        rows = sql.execute("SELECT key, data FROM photos JOIN vectors ON photo_id = id WHERE seconds IS NULL")
        while chunk := rows.fetchmany(EXACT_CHUNK):
            keys, data = zip(*chunk, strict=True)
            yield keys, restore(b"".join(data)).reshape(len(keys), len(WINDOWS), -1)


def grow(store, folder, scenes, stand_in, clip, photos):
    """Add made-up photos: a scene's windows, all moved by one random vector as long as they are."""
    spread, stat = scenes.std(axis=(0, 1)), stand_in.stat()
    size = decode(stand_in).size
    with store.database.reading() as sql:
        (rows,) = sql.execute("SELECT count(*) FROM photos").fetchone()
    for start in range(rows, photos, step := 10 * FOLDER_PHOTOS):
        count, random = min(step, photos - start), np.random.default_rng(start)
        noise = unit(random.standard_normal((count, 1, INDEX_DIMENSIONS)) * spread)
        vectors = unit(scenes[random.integers(len(scenes), size=count)] + noise)
        plant(store, folder / str(start), vectors, SPACE, (stat.st_size, stat.st_mtime_ns), size)
        with store.database.writing() as sql:
            (last,) = sql.execute("SELECT max(id) FROM photos").fetchone()
            for first in range(last - count + 1, last - 98, 100):
                make_clip(sql, first, clip)
                for photo in range(first + 10, first + 20):
                    vector = unit(random.standard_normal(IDENTITY_DIMENSIONS))
                    add_detections(sql, photo, [Animal(Box.whole(size), 0.9, vector, UNKNOWN)])
            sql.execute("UPDATE photos SET pets_depth = depth WHERE pets_depth < depth")
    shards.refresh(store)


def make_clip(sql, first, clip):
    """Turn ten made-up photos into the moments of one clip."""
    stat, moments = clip.stat(), (first + 1, first + 9)
    sql.execute("DELETE FROM files WHERE photo_id BETWEEN ? AND ?", moments)
    sql.execute(
        "UPDATE photos SET clip_id = ?, seconds = (id - ?) / 2, date = NULL WHERE id BETWEEN ? AND ?",
        (first, first, *moments),
    )
    sql.execute(
        "UPDATE photos SET (width, height, length, seconds) = (?, ?, 5, 0) WHERE id = ?", (*CLIP_SIZE, first)
    )
    sql.execute(
        "UPDATE files SET name = ?, size = ?, mtime_ns = ? WHERE photo_id = ?",
        (b"%d.mp4" % first, stat.st_size, stat.st_mtime_ns, first),
    )


def baselines(store, queries):
    """Exact search's best keys for each query, its time, and that of a flat index of one vector a photo."""
    import faiss

    def search_time(flat):
        return median(milliseconds(flat.search, query[None], TOP) for query in queries[:5])

    single, every_key, scores, exact_ms = faiss.IndexFlatIP(INDEX_DIMENSIONS), [], [], 0
    for keys, vectors in stored(store):
        flat = faiss.IndexFlatIP(INDEX_DIMENSIONS)
        flat.add(vectors.reshape(-1, INDEX_DIMENSIONS))
        exact_ms += search_time(flat)
        single.add(vectors[:, 0])
        every_key += keys
        scores.append(
            (vectors.reshape(-1, INDEX_DIMENSIONS) @ queries.T).reshape(len(keys), -1, len(queries)).max(1)
        )
    best = [{every_key[photo] for photo in np.argsort(-column)[:TOP]} for column in np.concatenate(scores).T]
    return best, exact_ms, search_time(single)


def measure_search(store, queries):
    best, exact_ms, single_ms = baselines(store, queries)
    first_ms = milliseconds(shortlist, store, queries[0], TOP, PHOTOS, SPACE)
    found = [{hit.photo.key for hit in shortlist(store, query, TOP, PHOTOS, SPACE)} for query in queries]
    now = status(store)
    with store.database.reading() as sql:
        (rows,) = sql.execute("SELECT count(*) FROM photos").fetchone()
    return {
        "photos and moments": rows,
        "clips": now.videos,
        "kB a photo": (now.bytes - now.cache_bytes) / rows / 1000,
        "recall": np.mean([len(ours & exact) / TOP for ours, exact in zip(found, best, strict=True)]),
        "shortlist ms": median(
            milliseconds(shortlist, store, query, TOP, PHOTOS, SPACE) for query in queries
        ),
        "first shortlist ms": first_ms,
        "flat ms": single_ms,
        "exact ms": exact_ms,
    }


def measure_find(store, query, photo, box, stand_in, datasets):
    """The whole command with a cold cache. Made-up photos that it may reach get a real file to decode."""
    for hit in shortlist(store, query, 20_000, Scope(), SPACE):
        if not hit.photo.path.exists():
            hit.photo.path.parent.mkdir(parents=True, exist_ok=True)
            hit.photo.path.symlink_to(datasets / CLIP if hit.photo.is_clip else stand_in)
    figures = {}
    for name, reference in {
        "find": Reference(photo, box),
        "pet": Reference(datasets / PET[0], PET[1]),
    }.items():
        store.cache.clear()
        arguments = "find", reference.path, *flags([reference]), "--json"
        figures[f"{name} s"], figures[f"{name} MB"] = run(FOUNDYOU, *arguments, library=store.folder)
        with Library(store.folder) as library:
            figures[f"{name} checked"] = library.find(reference).run().looked_at
    return figures


def measure_scan(work, files):
    """`index` with nothing changed. Each folder holds one small photo under many names."""
    root = work / "files"
    for number in range(files // FOLDER_PHOTOS):
        if not (first := root / f"{number // 50}/{number}/IMG_0000.jpg").exists():
            write_photo(first, number)
            for copy in range(1, FOLDER_PHOTOS):
                first.with_name(f"IMG_{copy:04}.jpg").hardlink_to(first)
    with Store(work / "scanned") as store:
        quick_index(store, root, models=CheapModels(SPACE))
    seconds, memory = min(run(FOUNDYOU, "index", root, library=store.folder) for _ in range(3))
    walk, _ = min(run("find", root, "-type", "f", "-printf", r"%s %T@\n") for _ in range(3))
    return {"files": files, "index s": seconds, "index MB": memory, "find(1) s": walk}


def show(figures):
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--photos", type=int, nargs="*", default=[1000, 10_000, 100_000, 1_000_000])
    parser.add_argument("--files", type=int, nargs="*", default=[20_000, 200_000])
    parser.add_argument("--no-find", action="store_true", help="leave out the whole `find` command")
    arguments = parser.parse_args()
    datasets, work = arguments.datasets.resolve() / "data", arguments.work.resolve()
    (scratch := work / "grown").mkdir(parents=True)
    try:
        if arguments.photos:
            (reference, *_), queries = prepare(datasets, work)
            with Store(shutil.copytree(work / "real", scratch / "library")) as store:
                everyday = store.catalog.photos(Scope(datasets / "everyday"))
                [(keys, vectors)] = stored(store)
                scenes, stand_in = vectors[np.isin(keys, [photo.key for photo in everyday])], everyday[0].path
                for photos in sorted(arguments.photos):
                    grow(store, scratch / "made-up", scenes, stand_in, datasets / CLIP, photos)
                    figures = measure_search(store, queries)
                    if not arguments.no_find:
                        photo = datasets / "things" / reference["photo"]
                        figures |= measure_find(
                            store, queries[0], photo, reference["box"], stand_in, datasets
                        )
                    show(figures)
        for files in sorted(arguments.files):
            show(measure_scan(scratch, files))
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
