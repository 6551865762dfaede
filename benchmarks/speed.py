"""Times whole commands beside their baselines, and prints the table of docs/internals/speed.md.

    python -m benchmarks.speed DATASETS WORK [--photos 500] [ROW...]

WORK keeps the photos (2 GB), rclip and the libraries between runs. The row `prepare` makes them and times
nothing. Commands run on a terminal, with the photos in the system's file cache. A figure of find, status,
--help or segment is the median of the queries.
"""

import argparse
import math
import re
import shutil
import sys
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import speed_table as table
from benchmarks.speed_daily import Daily
from benchmarks.speed_photos import Folders
from benchmarks.speed_rclip import Rclip
from benchmarks.speed_timing import timed
from foundyou_cli.library.indexer import index
from foundyou_cli.library.store import Store
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.fingerprint import bytes_key

FOUNDYOU = Path(sys.executable).with_name("foundyou")
ROWS = ("index", "rerank", "find", "idle", "segment")
DAILY_ROWS = ("homes", "heic", "sync", "page")
CANDIDATES = 50
MOST_MEGABYTES = 2000


class Speed:
    def __init__(self, folders, rclip):
        self.folders, self.rclip, self.work = folders, rclip, folders.work
        self.peak = 0

    def prepare(self):
        """Also compiles the models, and Python's own bytecode."""
        _ = self.folders.heic, self.folders.small, self.folders.absent_queries
        for photos in (self.folders.jpeg, self.folders.large):
            self.rclip.plant(photos, self.work / f"rclip-{photos.name}")
            with Store(self.library(photos)) as store:
                index(store, self.remembering, [photos], pets=True)
        self.search(self.folders.jpeg, self.folders.queries[0], "--top-k", 1)
        self.rclip.query(self.folders.jpeg, self.work / "rclip-jpeg", self.folders.queries[0].reference)

    def index(self):
        each = {}
        kinds = {
            "12 MP JPEG": self.folders.jpeg,
            "12 MP HEIC": self.folders.heic,
            "small": self.folders.small,
        }
        plain = self.baseline("plain", *kinds.values())
        for kind, photos in kinds.items():
            each[kind] = self.index_beside(kind, photos, plain.number(rf"{photos.name} ([\d.]+)"))
        heic, jpeg = each["12 MP HEIC"], each["12 MP JPEG"]
        table.faster("Index, 12 MP HEIC, a photo", heic, [], "our 12 MP JPEG", jpeg, 1)

    def index_beside(self, kind, photos, plain=None):
        """Returns the seconds that a photo takes."""
        run, count = self.index_afresh(photos)
        name, each = f"Index, {kind} ({count:,} files), a photo", run.seconds / count
        if plain:
            table.faster(name, each, [run], "plain", plain, None)
        if "HEIC" not in kind:  # rclip reads none on Linux
            theirs = self.rclip.index(photos, library := self.emptied("rclip-fresh"))
            if self.rclip.count(library) != count:
                raise SystemExit(f"rclip did not index all of {photos}:\n{theirs.screen[-2000:]}")
            table.faster(name, each, [run], "rclip", theirs.seconds / count, 1.3 if "12 MP" in kind else 1)
        return each

    def rerank(self):
        """What one more candidate adds to a `find` with nothing cached, decoding included."""
        photos, query = self.folders.jpeg, self.folders.queries[0]
        one, many = (self.search(photos, query, "--top-k", k) for k in (1, CANDIDATES))
        each = (many.seconds - one.seconds) / (many.number(r"Checked ([\d,]+)") - 1)
        paper = self.baseline("rerank", query.reference, query.box, query.target)
        seconds = paper.number(r"candidate ([\d.]+)")
        table.faster("Re-rank, a candidate", each, [many], "paper", seconds, 25)

    def find(self):
        for photos in (self.folders.jpeg, self.folders.large):
            cold, again, theirs = [], [], []
            for query in self.folders.queries:
                cold.append(self.search(photos, query))
                again.append(self.search(photos, query, cached=True))
                theirs.append(self.rclip.query(photos, self.work / f"rclip-{photos.name}", query.reference))
            among = f"{_count(photos):,} photos"
            found = ", ".join(re.findall(r"photos?: (\w+) match", run.screen)[-1] for run in cold)
            first = median(run.first_match or math.inf for run in cold)
            table.within(f"`find` in {among}, first match", cold, "rclip's query", theirs, 1.5, first)
            table.within(f"`find` in {among}, whole ({found} matches)", cold, "rclip's query", theirs, 4)
            table.within(f"`find` in {among}, repeated", again, "rclip's query", theirs, 5)
            hard = [self.search(photos, query) for query in self.folders.absent_queries]
            table.within(f"`find` in {among}, an absent thing", hard, "rclip's query", theirs, 8)

    def idle(self):
        helps = self.repeated(self.rclip.help)
        table.within("`--help`", self.repeated(self.foundyou, "--help"), "rclip's", helps, 2)
        for photos in (self.folders.jpeg, self.folders.large):
            among, library = f"{_count(photos):,} photos", ("--library", self.library(photos))
            ours = self.repeated(self.foundyou, "status", *library)
            table.within(f"`status` of {among}", ours, "rclip's `--help`", helps, 2)
            ours = self.repeated(self.foundyou, "index", photos, *library)
            theirs = self.repeated(self.rclip.index, photos, self.work / f"rclip-{photos.name}")
            table.within(f"`index` of {among}, unchanged", ours, "rclip's", theirs, 2)

    def segment(self):
        out = self.emptied("masks")
        runs = [
            self.foundyou(
                "segment", query.reference, query.target, "--box", query.box, "--out", out, "--force"
            )
            for query in self.folders.queries
        ]
        query = self.folders.queries[0]
        paper = self.baseline("segment", query.reference, query.box, query.target, out / "paper.png")
        table.faster("`segment`, one target", table.seconds_of(runs), runs, "paper", paper.seconds, 2)

    def foundyou(self, *arguments):
        run = timed(FOUNDYOU, *arguments, statuses=(0, 1), FOUNDYOU_DEVICE="cpu")
        if "Traceback" in run.screen:
            raise SystemExit(run.screen)
        self.peak = max(self.peak, run.megabytes)
        return run

    def baseline(self, *arguments):
        return timed(sys.executable, "-m", "benchmarks.speed_baselines", *arguments)

    def repeated(self, command, *arguments):
        return [command(*arguments) for _ in self.folders.queries]

    def search(self, photos, query, *options, cached=False):
        if not cached:
            with Store(self.library(photos)) as store:
                store.cache.clear()
        arguments = (query.reference, "--box", query.box, "--library", self.library(photos), *options)
        return self.foundyou("find", *arguments)

    def index_afresh(self, photos):
        for path in photos.iterdir():
            path.read_bytes()  # into the file cache, where the baseline will find it too
        library = self.emptied("library-fresh")
        run = self.foundyou("index", photos, "--no-pets", "--library", library)
        if run.number(r"([\d,]+) embedded") != _count(photos):
            raise SystemExit(f"not all of {photos} was indexed:\n{run.screen[-2000:]}")
        return run, _count(photos)

    def library(self, photos):
        return self.work / f"library-{photos.name}"

    def emptied(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    @cached_property
    def remembering(self):
        return Remembering("cpu")


class Remembering(Models):
    """The real model, run once for each picture however many files repeat it."""

    def __init__(self, device):
        super().__init__(device)
        self._known = {}

    def index_vectors(self, pixels):
        keys = [bytes_key(each.tobytes()) for each in pixels]
        if any(key not in self._known for key in keys):
            self._known.update(zip(keys, super().index_vectors(pixels), strict=True))
        return np.stack([self._known[key] for key in keys])

    def animals(self, picture):
        if (key := bytes_key(picture.image.tobytes())) not in self._known:
            self._known[key] = super().animals(picture)
        return self._known[key]


def _count(photos):
    return sum(path.is_file() for path in photos.rglob("*"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"prepare, or any of {', '.join(ROWS + DAILY_ROWS)}"
    )
    parser.add_argument("--photos", type=int, default=500, help="the large library has ten times as many")
    parser.add_argument("--queries", type=int, default=3)
    parser.add_argument("--rclip-python", default="python3.12", help="needed until rclip is installed")
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - {"prepare", *ROWS, *DAILY_ROWS}:
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    work = options.work.resolve()
    folders = Folders(
        options.datasets, work / f"{options.photos}-{options.queries}", options.photos, options.queries
    )
    speed = Speed(folders, Rclip(work, options.rclip_python))
    speed.prepare()
    if not options.rows or set(options.rows) & {"prepare", *DAILY_ROWS}:
        Daily(speed).prepare()
    if options.rows == ["prepare"]:
        return
    table.head()
    for row in ROWS:
        if row in options.rows or not options.rows:
            getattr(speed, row)()
    for row in DAILY_ROWS:
        if row in options.rows or not options.rows:
            getattr(Daily(speed), row)()
    table.foot(speed.peak, MOST_MEGABYTES, speed.rclip)


if __name__ == "__main__":
    main()
