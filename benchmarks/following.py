"""How well `segment` follows the DAVIS things through their clips, for docs/videos.md.

    python -m benchmarks.following DATASETS [--every-frame] [THING...]

Each clip holds two or three of the frames that have a true mask. They are found by their pixels.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from PIL import Image

from foundyou_cli.models.engine import Models
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.photos.video import read_clip
from foundyou_cli.search.segment import Segmentation

SAME_FRAME = 3  # grey levels: a frame differs from its own photo by under 2.7, and other photos by over 10


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("things", nargs="*")
    parser.add_argument("--every-frame", action="store_true")
    arguments = parser.parse_intermixed_args()
    masks, videos, models = arguments.datasets / "data/masks", arguments.datasets / "data/videos", Models()
    references = {query["id"]: query["refs"][0] for query in _lines(masks / "queries.jsonl")}
    overlaps, errors = [], []
    for label in _lines(videos / "labels.jsonl"):
        (thing,) = label["things"]
        if arguments.things and thing["id"] not in arguments.things:
            continue
        reference = Reference(masks / references[thing["id"]]["photo"], references[thing["id"]]["box"])
        track = Segmentation(models, [reference], every_frame=arguments.every_frame).of(
            videos / label["photo"]
        )
        own = list(_overlaps(track, masks, thing["id"]))
        overlaps += own
        ends = (track.seconds[0][0], track.seconds[-1][1]) if track.seconds else (np.inf, np.inf)
        errors.append(np.abs(np.subtract(ends, thing["seconds"])).max())
        print(thing["id"], f"{track.score:.2f}", track.at, track.seconds, np.round(own, 2), flush=True)
    print(f"Mean IoU {np.mean(overlaps):.3f} on {len(overlaps)} frames")
    print(f"Start and end within 0.1 s in {np.less_equal(errors, 0.1).sum()} of {len(errors)} clips")


def _overlaps(track, masks, thing):
    clip = read_clip(track.photo.path)
    shown = [(_thumbnail(clip.picture(frame).image), outline) for frame, outline in track.frames()]
    for photo in sorted(masks.glob(f"library/{thing}-?.jpg")):
        wanted = _thumbnail(Image.open(photo))
        distances = [np.abs(thumbnail - wanted).mean() for thumbnail, _ in shown]
        if min(distances) < SAME_FRAME:
            outline = shown[np.argmin(distances)][1]
            true = (
                np.asarray(Image.open(masks / f"masks/{photo.stem}.png").convert("L").resize(clip.size)) > 127
            )
            found = outline.full_mask(clip.size) if outline else False
            yield (true & found).sum() / (true | found).sum()


def _thumbnail(image):
    return np.asarray(image.convert("L").resize((96, 54), Image.Resampling.BOX), float)


def _lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


if __name__ == "__main__":
    main()
