"""A set as a camera fills a library: each photo, and the reference, in a burst. Synthetic and seeded."""

import random
from datetime import datetime, timedelta
from pathlib import Path

from PIL import ExifTags, Image, ImageEnhance

from benchmarks.synthetic import write_set
from foundyou_cli.evaluation.labels import read_labels, read_queries

EVERY = 3  # of the set's things, one in so many
SHOTS = 4
TURN = 8  # degrees either way
MOST_CUT = 0.12  # of a side, at each edge


def make_bursts(things: Path, out: Path, dated: bool) -> None:
    """Each burst has a day of its own."""
    rng, lines = random.Random(0), []
    references = [first for first, *_ in read_queries(things)[::EVERY]]
    asked = {reference.thing for reference in references}
    labels = [
        label for together in read_labels(things).values() for label in together if label.thing in asked
    ]
    (out / "library").mkdir(parents=True, exist_ok=True)
    for day, label in enumerate(references + labels):
        photo = Image.open(label.photo).convert("RGB")
        for shot in range(SHOTS):
            exif, name = Image.Exif(), f"library/{day}-{shot}.jpg"
            if dated:
                taken = datetime(2020, 1, 1) + timedelta(days=day, seconds=shot)
                exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
            _jittered(photo, rng).save(out / name, quality=90, exif=exif)
            lines.append({"photo": name, "things": [{"id": label.thing}]})
    queries = [
        {"id": each.thing, "refs": [{"photo": str(each.photo), "box": each.box}]} for each in references
    ]
    write_set(out, queries, lines)


def _jittered(photo: Image.Image, rng: random.Random) -> Image.Image:
    left, top, right, bottom = (rng.uniform(0, MOST_CUT) * side for side in photo.size * 2)
    turned = photo.rotate(rng.uniform(-TURN, TURN), Image.Resampling.BICUBIC)
    cut = turned.crop((left, top, photo.width - right, photo.height - bottom))
    return ImageEnhance.Brightness(cut).enhance(rng.uniform(0.85, 1.15))
