"""The photo folders of `benchmarks.speed`, made once from the things and everyday sets."""

import json
import shutil
import struct
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageChops, ImageOps

PIXELS = 12_000_000
PHONE = 4032, 3024
GRAIN = 4.3  # grey levels: with QUALITY, a 12 MP JPEG weighs 3 to 4 MB, as a phone's does
QUALITY = 92
HEIC_QUALITY = 48  # about half of the JPEG's size, as on an iPhone
HEIC_FILES, HEIC_PICTURES = 100, 4  # encoding is slow, so the files repeat a few pictures
LARGE = 10  # times the photos, in the large library


@dataclass(frozen=True)
class Query:
    reference: Path
    box: str
    target: Path | None  # one of the ten photos of its thing


class Folders:
    """A library holds the ten photos of each query's thing, then everyday scenes, then other things."""

    def __init__(self, datasets: Path, work: Path, photos: int, queries: int):
        self.work, self._things = work, datasets / "data/things"
        self._queries = _lines(self._things / "queries.jsonl")[:queries]
        self._shots = {}
        for label in _lines(self._things / "labels.jsonl"):
            self._shots.setdefault(label["things"][0]["id"], []).append(self._things / label["photo"])
        wanted = [photo for query in self._queries for photo in self._shots[query["id"]]]
        others = sorted((datasets / "data/everyday").glob("*.jpg"))
        others += [photo for shots in self._shots.values() for photo in shots if photo not in wanted]
        if not len(wanted) < photos <= len(wanted) + len(others):
            raise SystemExit(f"--photos must be from {len(wanted) + 1} to {len(wanted) + len(others)}")
        self._others = others[: photos - len(wanted)]
        self._sources = wanted + self._others

    @cached_property
    def queries(self):
        return [
            self._query(self._things, query, self.jpeg / self._shots[query["id"]][0].name)
            for query in self._queries
        ]

    @cached_property
    def absent_queries(self):
        """For things of the masks set, which no library holds."""
        masks = self._things.with_name("masks")
        return [
            self._query(masks, query) for query in _lines(masks / "queries.jsonl")[::6][: len(self._queries)]
        ]

    @cached_property
    def jpeg(self):
        for source in self._sources:
            self._made(f"jpeg/{source.name}", _write_jpeg, source)
        return self.work / "jpeg"

    @cached_property
    def small(self):
        for source in self._sources:
            self._made(f"small/{source.name}", shutil.copyfile, source)
        return self.work / "small"

    @cached_property
    def heic(self):
        for number, source in enumerate(islice(cycle(self._sources[:HEIC_PICTURES]), HEIC_FILES)):
            picture = self._made(f"heic-pictures/{source.stem}.heic", _write_heic, source)
            self._made(f"heic/{_dated(number)}.heic", _write_repeat, picture, number)
        return self.work / "heic"

    @cached_property
    def large(self):
        """The 12 MP photos, among small repeats of those that show no query's thing."""
        for source in self._sources:
            self._made(f"large/{source.name}", lambda old, new: new.hardlink_to(old), self.jpeg / source.name)
        return self._filled("large", self._others, (LARGE - 1) * len(self._sources))

    def repeats(self, folder, count):
        """`count` files of the pictures in `folder`."""
        return self._filled(f"{folder.name}-{count}", sorted(folder.iterdir()), count)

    def home(self, name, count):
        """The first query of a real library, and `count` of its photos at 12 MP: a quarter show the thing."""
        folder = self._things.with_name(name)
        query, labels = _lines(folder / "queries.jsonl")[0], _lines(folder / "labels.jsonl")
        shown = [each for each in labels if any(thing["id"] == query["id"] for thing in each["things"])]
        rest = [each for each in labels if each not in shown]
        for label in _spread(shown, count // 4) + _spread(rest, count - count // 4):
            self._made(f"{name}-{count}/{Path(label['photo']).name}", _write_jpeg, folder / label["photo"])
        return self._query(folder, query), self.work / f"{name}-{count}"

    @cached_property
    def first_thing(self):
        """By format, the first query's ten photos and ten everyday scenes."""
        sources = self._shots[self._queries[0]["id"]] + self._others[:10]
        for source in sources:
            self._made(f"first-jpeg/{source.stem}.jpg", _write_jpeg, source)
            self._made(f"first-heic/{source.stem}.heic", _write_heic, source)
        return {kind: self.work / f"first-{kind}" for kind in ("jpeg", "heic")}

    def ten_things(self, count):
        """A reference of each, and `count` small photos that hold theirs among repeats of the others."""
        queries = _lines(self._things / "queries.jsonl")[:10]
        shots = [photo for query in queries for photo in self._shots[query["id"]]]
        for source in shots:
            self._made(f"ten/{source.name}", shutil.copyfile, source)
        others = [source for source in self._others if source not in shots]
        folder = self._filled("ten", others, count - len(shots))
        return [self._query(self._things, query) for query in queries], folder

    def _filled(self, name, sources, count):
        """The folder `name`, with `count` repeats of `sources` below it."""
        for number, source in enumerate(islice(cycle(sources), count)):
            self._made(f"{name}/{number // 200:03}/{_dated(number)}.jpg", _write_repeat, source, number)
        return self.work / name

    def _query(self, folder, query, target=None):
        photo, box = folder / query["refs"][0]["photo"], query["refs"][0]["box"]
        shares = np.array(box) / (Image.open(photo).size * 2)
        reference = self._made(f"references/{query['id']}.jpg", _write_jpeg, photo)
        return Query(reference, ",".join(f"{share:.1%}" for share in shares), target)

    def _made(self, name, write, source, *more):
        if not (path := self.work / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            (unfinished := self.work / "unfinished").unlink(missing_ok=True)
            write(source, unfinished, *more)
            unfinished.rename(path)
        return path


def _dated(number):
    """A name with a time of its own, which makes a repeat a shot of a burst and no copy."""
    return f"{datetime(2020, 1, 1) + timedelta(hours=number):IMG_%Y%m%d_%H%M%S}"


def _spread(items, count):
    return [items[place * len(items) // count] for place in range(count)]


def _lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def _write_jpeg(source, path):
    _enlarged(source).save(path, "JPEG", quality=QUALITY, exif=Image.open(source).getexif())


def _write_heic(source, path):
    """4:3 with a thumbnail of 320 x 240, as a phone writes it."""
    pillow_heif.from_pillow(ImageOps.fit(_enlarged(source), PHONE)).save(
        path, quality=HEIC_QUALITY, tile_size=512, thumbnails=[320], enc_params={"preset": "ultrafast"}
    )


def _write_repeat(source, path, number):
    """The same picture in other bytes. Decoders skip a `free` box."""
    path.write_bytes(source.read_bytes() + struct.pack(">I4sI", 12, b"free", number))


def _enlarged(source):
    image = Image.open(source).convert("RGB")
    scale = (PIXELS / (image.width * image.height)) ** 0.5
    image = image.resize([round(side * scale / 2) * 2 for side in image.size], Image.Resampling.BILINEAR)
    grain, tile = Image.new("RGB", image.size), _grain()
    for top in range(0, image.height, tile.height):
        for left in range(0, image.width, tile.width):
            grain.paste(tile, (left, top))
    return ImageChops.add(image, grain, offset=-128)


@cache
def _grain():
    noise = np.random.default_rng(0).normal(128.5, GRAIN, (1000, 1000))
    return Image.fromarray(noise.astype(np.uint8)).convert("RGB")
