"""A thing as a browser shows it: a small picture of its surroundings, and its outline as an SVG path."""

import math
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from contourpy import contour_generator

from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.match import Match
from foundyou_cli.search.query.query import View
from foundyou_cli.search.query.things import example_picture
from foundyou_cli.search.source import Source

TILE_SIDE = 400  # pixels: twice a tile's width on the page
TILE_QUALITY = 70
CONTEXT = 2.2  # a tile's side, in the thing's longer sides
LEAST_SHARE = 0.3  # of the photo's shorter side, so that a tile of a tiny thing still shows where it lies
TILE_CORNERS = 150  # of an outline, which look smooth at a tile's size
SPECK = 0.03  # of the longest ring's length: shorter ones are noise


@dataclass(frozen=True)
class Tile:
    """`image` is an address, and shows `part` of the photo. `outline` is in the photo's pixels."""

    image: str
    part: tuple[int, int, int, int]
    outline: str


def tile_part(box: Box, size: Size) -> Box:
    """A square around the thing, or as near to a square as holds it."""
    longer, shorter = max(box.width, box.height, 1), min(size)
    side = min(max(CONTEXT * longer, LEAST_SHARE * shorter), max(shorter, longer))
    return Box(*box.surroundings(Box.whole(size), side / longer, least=0).rounded())


def tile_image(picture: Picture, part: Box, side: int = TILE_SIDE) -> bytes:
    """A WebP without any of the photo's metadata."""
    scale, buffer = min(side / max(part.width, part.height), 1), BytesIO()
    size = Size(max(round(part.width * scale), 1), max(round(part.height * scale), 1))
    picture.crop(part, size).save(buffer, "WEBP", quality=TILE_QUALITY, method=2, icc_profile=b"")
    return buffer.getvalue()


def photo_tile(photo: Photo, part: Box, side: int = TILE_SIDE) -> bytes:
    return tile_image(Source(photo).picture(part, side), part, side)


def kept_tile(jpeg: bytes) -> bytes:
    """Of a named thing's own picture of a reference or an answer."""
    picture = example_picture(jpeg)
    return tile_image(picture, picture.frame)


def inlined(webp: bytes) -> str:
    return f"data:image/webp;base64,{b64encode(webp).decode()}"


def view_tile(view: View) -> Tile:
    picture = view.picture()
    part = tile_part(view.outline.box(), picture.size)
    return Tile(inlined(tile_image(picture, part)), part.rounded(), svg_path(view.outline, TILE_CORNERS))


def svg_path(outline: Outline, corners: float = math.inf) -> str:
    """The edge of the mask, with about `corners` points at most. Fill it by the even-odd rule."""
    frame, (rows, columns) = outline.frame, outline.logits.shape
    # The cells' centres, then the frame's edge twice: once to reach it, and once to close each ring along it.
    xs, ys = (
        np.r_[start, start, start + (np.arange(count) + 0.5) * (end - start) / count, end, end]
        for start, end, count in ((frame.x0, frame.x1, columns), (frame.y0, frame.y1, rows))
    )
    heights = np.pad(np.pad(outline.logits - outline.threshold, 1, "edge"), 1, constant_values=-1)
    rings = [np.asarray(ring) for ring in contour_generator(xs, ys, heights).lines(0)]
    least = SPECK * max(map(len, rings), default=0)
    rings = [ring for ring in rings if len(ring) >= least]
    step = max(math.ceil(sum(map(len, rings)) / corners), 1)
    digits = int(frame.width < 10 * columns)  # decimals only where a cell is a few pixels wide
    return "".join(
        "M" + " ".join(f"{value:.{digits}f}" for value in ring[:: min(step, len(ring) // 8 + 1)].flat) + "Z"
        for ring in rings
    )


def label(match: Match) -> str:
    return match.verdict.value if match.answer is None else "confirmed" if match.answer else "rejected"


def day(photo: Photo) -> str:
    """A star marks a file's time, as in the table."""
    return f"{photo.date.day} {photo.date:%b %Y}{'' if photo.taken else '*'}"
