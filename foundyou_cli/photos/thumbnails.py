"""Telling a picture's copies by a thumbnail, which resizing and compression barely change.

A shot of a burst does change it: a hand's shake moves every edge, and a blink one place.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foundyou_cli.photos.picture import Pixels

SIDE = 24  # cells of brightness: with 16 a shift by 3 pixels is lost, and with 32 copies differ more
HUE_SIDE = 4
HUE_STEP = 3  # levels, since a copy that has lost its colour profile is a little duller
RESIZED = 6  # levels by which a copy at another size may differ in its worst cell
RECOMPRESSED = 3  # and one at the same size

CELL_STEP = 8  # levels of a quarter's mean brightness
CELL_SLACK = 1.5  # by which a copy's may be off


def thumbnail(pixels: Pixels) -> bytes:
    brightness, *hues = Image.fromarray(pixels).convert("YCbCr").split()
    parts = [brightness.resize((SIDE, SIDE), Image.Resampling.BILINEAR)]
    parts += [hue.resize((HUE_SIDE, HUE_SIDE)).point(lambda level: level // HUE_STEP) for hue in hues]
    return b"".join(part.tobytes() for part in parts)


def differences(one: bytes, others: list[bytes]) -> list[int]:
    """In the worst cell of each."""
    levels = np.frombuffer(b"".join([one, *others]), np.uint8).reshape(-1, len(one)).astype(np.int16)
    worst: list[int] = abs(levels[1:] - levels[0]).max(axis=1).tolist()
    return worst


def is_turned(one: bytes, other: bytes) -> bool:
    """Whether one is the other, rotated or mirrored."""
    ours, theirs = _brightness(one), _brightness(other)
    turns = (np.rot90(side, turn) for side in (ours, ours.T) for turn in range(4))
    return any(abs(turned - theirs).max() <= RESIZED for turned in turns)


def cells(thumbnail: bytes, slack: float = CELL_SLACK) -> list[int]:
    """The places of an index in which its copies may be filed. With no slack, its own."""
    means = _brightness(thumbnail).reshape(2, SIDE // 2, 2, SIDE // 2).mean(axis=(1, 3)).ravel()
    steps = ({int(max(mean + off, 0) // CELL_STEP) for off in (-slack, slack)} for mean in means)
    return [int.from_bytes(bytes(place)) for place in product(*steps)]


def _brightness(thumbnail: bytes) -> NDArray[np.int16]:
    return np.frombuffer(thumbnail, np.uint8, SIDE * SIDE).reshape(SIDE, SIDE).astype(np.int16)
