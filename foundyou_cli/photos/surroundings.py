"""The colours around a thing, which tell shots of one place apart from others when photos have no dates."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.picture import Picture

SIDE = 48  # pixels of the thumbnail that is counted
STEPS = (6, 8, 8)  # of brightness, red against green, and green against blue
BINS = STEPS[0] * STEPS[1] * STEPS[2]
FEWEST_PIXELS = 50  # a thing that leaves fewer has no surroundings to speak of

UNKNOWN = np.zeros(BINS, np.float32)


def surroundings(picture: Picture, box: Box) -> NDArray[np.float32]:
    """The root of the colour histogram outside `box`: the product of two is their overlap, from 0 to 1."""
    thumbnail = np.asarray(picture.crop(picture.frame, Size(SIDE, SIDE), Image.Resampling.BILINEAR), float)
    x0, y0, x1, y1 = box.mapped(picture.frame, Box.square(SIDE)).rounded()
    outside = np.ones((SIDE, SIDE), bool)
    outside[y0:y1, x0:x1] = False
    if outside.sum() < FEWEST_PIXELS:
        return UNKNOWN
    red, green, blue = thumbnail[outside].T
    brightness = 0.3 * red + 0.59 * green + 0.11 * blue + 8
    # Hues are relative to the brightness, so that shade does not change them.
    places = (
        brightness / 44 - 0.5,
        *(10 * hue / (brightness + 16) + 2.5 for hue in (red - green, green - blue)),
    )
    # Each pixel is shared between its nearest bins, or a faint tint would move a whole wall to another.
    shares = (
        np.maximum(1 - abs(place.clip(0, steps - 1)[:, None] - np.arange(steps)), 0)
        for place, steps in zip(places, STEPS, strict=True)
    )
    histogram: NDArray[np.float32] = np.einsum("pi,pj,pk->ijk", *shares).ravel().astype(np.float32)
    histogram /= histogram.sum()
    return np.sqrt(histogram)
