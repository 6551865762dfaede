"""Times indexing, re-ranking and whole commands on a GPU.

    python -m benchmarks.gpu DATASETS WORK [--files 3000] [rates|commands]...

WORK keeps the photos, 3.5 MB for each file. Rates are from files, through the Python API with the networks
loaded. Commands are timed whole.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before NumPy loads

from benchmarks.speed_baselines import paper_seconds
from benchmarks.speed_photos import Folders
from benchmarks.speed_timing import seconds_taken, timed
from foundyou_cli import Library, Reference
from foundyou_cli.models.engine import Models

CANDIDATES = 1000
DEEP_SHARE = 3  # of the files, one in so many is indexed deeply


def rates(folders, device, files):
    query, models, candidates = folders.queries[0], Models(device), min(CANDIDATES, files)
    reference = Reference(query.reference, query.box)
    paper = 1 / paper_seconds(device, query.reference, query.box, query.target)
    print(f"The paper's setting, from pixels on the device: {paper:.0f} a second", flush=True)

    def new_library():
        shutil.rmtree(folders.work / "library", ignore_errors=True)
        library = Library(folders.work / "library")
        library.models = models
        return library

    with new_library() as library:  # loads the networks
        library.index(folders.small, deep=False, pets=False)
        library.find(reference, top_k=models.batch_size).run()
    for kind, pictures in {"12 MP": folders.jpeg, "small": folders.small}.items():
        photos, few = (folders.repeats(pictures, count) for count in (files, files // DEEP_SHARE))
        with new_library() as library:
            quick = files / seconds_taken(library.index, photos, deep=False, pets=False)
            search = library.find(reference, top_k=candidates)
            seconds = seconds_taken(search.run)
            rerank = search.looked_at / seconds
        with new_library() as library:
            deep = files // DEEP_SHARE / seconds_taken(library.index, few, deep=True, pets=False)
        print(
            f"{kind}, photos a second: index {quick:.0f}, with --deep {deep:.0f}, "
            f"re-rank {rerank:.0f} of {search.looked_at} ({rerank / paper:.2f}x the paper's)",
            flush=True,
        )


def commands(folders, device, _):
    query, out = folders.queries[0], folders.work / "out"
    shutil.rmtree(out, ignore_errors=True)
    for name, arguments in {
        f"index of {len(list(folders.jpeg.iterdir()))} photos of 12 MP": ("index", folders.jpeg),
        "find": ("find", query.reference, "--box", query.box),
        "find again": ("find", query.reference, "--box", query.box),
        "segment": ("segment", query.reference, query.target, "--box", query.box, "--out", out / "masks"),
    }.items():
        setup = {"FOUNDYOU_DEVICE": device, "FOUNDYOU_LIBRARY": out / "library"}
        run = timed(sys.executable, "-m", "foundyou_cli", *arguments, **setup)
        print(f"{name}: {run.seconds:.1f} s, {run.megabytes / 1000:.1f} GB", flush=True)


def main():
    parts = {"rates": rates, "commands": commands}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--pictures", type=int, default=300, help="different ones, which the files repeat")
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_intermixed_args()
    folders = Folders(options.datasets, options.work.resolve() / str(options.pictures), options.pictures, 1)
    for part in options.parts or parts:
        parts[part](folders, options.device, options.files)


if __name__ == "__main__":
    main()
