"""A set in which a thing fills a library: its cut-outs, pasted into everyday scenes. Synthetic and seeded."""

import json
import random
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from benchmarks.synthetic import write_set
from foundyou_cli.evaluation.labels import QUERIES, Label, read_labels

THINGS = ("mudi-dog6", "mudi-robot_toy", "mudi-dog2")  # two dogs: each is the other's look-alike
COPIES = 500
SIZES = (0.25, 0.7)  # the thing's longer side, as a share of the scene's shorter one
TURN = 20  # degrees either way


def make_pasted(masks: Path, everyday: Path, out: Path, copies: int = COPIES) -> None:
    """The references are other photos than those that are cut out."""
    rng, scenes, lines = random.Random(0), sorted(everyday.glob("*.jpg")), []
    labels = [label for together in read_labels(masks).values() for label in together]
    (out / "library").mkdir(parents=True, exist_ok=True)
    for thing in THINGS:
        cutouts = [_cutout(label) for label in labels if label.thing == thing]
        for number in range(copies):
            scene, name = Image.open(rng.choice(scenes)).convert("RGB"), f"library/{thing}-{number}.jpg"
            box = _paste(rng.choice(cutouts), scene, rng)
            scene.save(out / name, quality=90)
            lines.append({"photo": name, "things": [{"id": thing, "box": box}]})
    queries = [
        {
            "id": query["id"],
            "refs": [{"photo": str(masks / ref["photo"]), "box": ref["box"]} for ref in query["refs"]],
        }
        for query in map(json.loads, (masks / QUERIES).read_text().splitlines())
        if query["id"] in THINGS
    ]
    write_set(out, queries, lines)


def _cutout(label: Label) -> Image.Image:
    cutout = Image.open(label.photo).convert("RGB")
    cutout.putalpha(Image.open(label.mask).convert("L"))
    cutout = cutout.crop(cutout.getbbox())
    cutout.thumbnail((480, 480))
    return cutout


def _paste(cutout: Image.Image, scene: Image.Image, rng: random.Random) -> list[int]:
    turned = cutout.rotate(rng.uniform(-TURN, TURN), Image.Resampling.BILINEAR, expand=True)
    side = round(rng.uniform(*SIZES) * min(scene.size))
    thing = ImageOps.contain(turned.crop(turned.getbbox()), (side, side))
    thing = ImageEnhance.Brightness(thing).enhance(rng.uniform(0.75, 1.2))
    x, y = rng.randint(0, scene.width - thing.width), rng.randint(0, scene.height - thing.height)
    scene.paste(thing, (x, y), thing)
    return [x, y, x + thing.width, y + thing.height]
