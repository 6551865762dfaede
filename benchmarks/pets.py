"""The pets pass, grouping, and a pet's first search in a large library.

    python -m benchmarks.pets DATASETS WORKDIR [pass|groups|search]...

The large libraries hold the real photos of household and everyday, and made-up ones whose vectors are noisy
copies of theirs.
"""

import argparse
import os
import resource
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before NumPy loads

import numpy as np

from benchmarks.speed_rclip import Rclip
from benchmarks.speed_timing import timed
from foundyou_cli import Library, Reference
from foundyou_cli.evaluation.labels import read_labels, read_queries
from foundyou_cli.library import shards
from foundyou_cli.library.detections import add_detections, read_detections
from foundyou_cli.library.neighbours import nearest_rows
from foundyou_cli.library.vectors import restore
from foundyou_cli.models.detector import Animal
from foundyou_cli.search.decide.grouping import NEIGHBOURS, group
from tests.library.cheap import plant, unit

PHOTOS, OF_THE_PET, DETECTIONS = 5000, 2000, 50_000
NOISE = 0.5  # of a unit vector's length


def noisy(vectors, random):
    return unit(vectors + NOISE * unit(random.standard_normal(vectors.shape, np.float32)))


def the_pass(data, work):
    """Twelve photos of cats among sixty of the album."""
    photos = work / "one-in-six"
    photos.mkdir(exist_ok=True)
    for folder, count in (("household", 12), ("album", 60)):
        every = sorted((data / folder / "library").iterdir())
        for path in every[:: len(every) // count][:count]:
            shutil.copy(path, photos)
    shutil.rmtree(work / "fresh", ignore_errors=True)
    with Library(work / "fresh") as library:
        seconds = []
        for pets in (False, True):
            start = time.perf_counter()
            library.index(photos, pets=pets)
            seconds.append(time.perf_counter() - start)
    print(f"Quick pass {seconds[0]:.1f} s, pets pass {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.2f}x")


def groups(data, work):
    for name in ("household", "pets"):
        labels = {path: {each.thing for each in shown} for path, shown in read_labels(data / name).items()}
        with Library(work / name) as library:
            library.index(data / name / "library", data / "everyday")
            for pet in library.pets():
                shown = Counter(thing for each in pet.photos for thing in labels.get(each.path) or ["none"])
                print(f"{name}: {len(pet.photos)} photos, {dict(shown.most_common(3))}")
            with library.store.database.reading() as sql:
                animals = read_detections(sql)
            seen = {photo.path for photo in library.store.catalog.among(animals.photos)}
        print(f"{name}: {len(seen & labels.keys())} of {len(labels)} photos have a detection")
    random, start = np.random.default_rng(0), time.perf_counter()
    vectors = noisy(animals.vectors[random.integers(len(animals.ids), size=DETECTIONS)], random)
    group(vectors, nearest_rows(vectors, NEIGHBOURS))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"Grouping {DETECTIONS:,} detections: {time.perf_counter() - start:.0f} s, {peak:.1f} GB at the peak"
    )


def search(data, work, python):
    (cat, *_), _ = read_queries(data / "household")
    own = [path for path, shown in read_labels(data / "household").items() if shown[0].thing == cat.thing]
    with Library(work / "household") as real:
        real.index(data / "household/library", data / "everyday")
    for folder in ("large", "made-up", "rclip-library"):
        shutil.rmtree(work / folder, ignore_errors=True)
    with Library(shutil.copytree(work / "household", work / "large")) as library:
        _fill(library, work / "made-up", own)
        library.remember("cat", Reference(cat.photo, cat.box))
    rclip = Rclip(work, python)
    rclip.plant(work / "made-up", work / "rclip-library")
    ours, theirs = [], []
    for _ in range(3):
        (work / "large/cache.db").unlink()
        with Library(work / "large") as library:
            library.find(thing="cat")  # its references are prepared, and no photo is judged
        command = sys.executable, "-m", "foundyou_cli", "find", "--thing", "cat", "--paths"
        ours.append(timed(*command, FOUNDYOU_LIBRARY=work / "large"))
        theirs.append(rclip.query(work / "made-up", work / "rclip-library", cat.photo).seconds)
    seconds = median(run.seconds for run in ours)
    print(ours[0].screen.rpartition("Checked")[2].splitlines()[0].strip())
    print(
        f"First search {seconds:.1f} s, rclip's query {median(theirs):.1f} s: {seconds / median(theirs):.1f}x"
    )


def _fill(library, folder, own):
    """Made-up photos: of the pet, with its detections, and of the scenes that have no animal."""
    store, random = library.store, np.random.default_rng(0)
    paths = {photo.key: photo.path for photo in store.catalog.photos()}
    with store.database.reading() as sql:
        animals = read_detections(sql)
        windows = dict(sql.execute("SELECT key, data FROM photos JOIN vectors ON photo_id = id"))
    rows = random.choice(
        [row for row, key in enumerate(animals.photos) if paths[key] in own], OF_THE_PET - len(own)
    )
    scenes = random.choice(sorted(windows.keys() - set(animals.photos)), PHOTOS - len(paths) - len(rows))
    vectors = np.array([restore(windows[key]) for key in (*(animals.photos[row] for row in rows), *scenes)])
    stand_in = store.catalog.photo(scenes[0])  # the file behind all of them
    stat, space = stand_in.path.stat(), library.models.vector_space
    plant(store, folder, noisy(vectors, random), space, (stat.st_size, stat.st_mtime_ns), stand_in.size)
    folder.mkdir()
    with store.database.writing() as sql:
        planted = [
            photo for (photo,) in sql.execute("SELECT id FROM photos WHERE pets_depth = 0 ORDER BY id")
        ]
        for photo in planted:
            (folder / f"IMG_{photo:08}.jpg").symlink_to(stand_in.path)
        for photo, row in zip(planted, rows, strict=False):
            vector, around = noisy(animals.vectors[row], random), animals.surroundings[row]
            add_detections(sql, photo, [Animal(animals.boxes[row], 1, vector, around)])
        sql.execute("UPDATE photos SET pets_depth = 2")
    shards.refresh(store)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", default=["pass", "groups", "search"])
    parser.add_argument("--rclip-python", default="python3.12")
    given = parser.parse_args()
    data, work = given.datasets.resolve() / "data", given.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    rows = {"pass": the_pass, "groups": groups, "search": lambda *both: search(*both, given.rclip_python)}
    for row in given.rows:
        rows[row](data, work)


if __name__ == "__main__":
    main()
