"""Pictures of a result: its outline on the photo, its mask, or the thing alone."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter

from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.match import Verdict

type Colour = tuple[int, int, int]

# From Okabe and Ito's palette, which colour-blind eyes tell apart.
COLOURS = {Verdict.MATCH: (0, 200, 145), Verdict.UNSURE: (230, 159, 0), Verdict.NO: (213, 94, 0)}
REFERENCE_COLOUR = (86, 180, 233)

LINE_WIDTH = 1 / 250  # of the picture's longer side
SHADE = 0.55  # the brightness left to all but the thing


def overlay(picture: Picture, outlines: Sequence[tuple[Outline, Colour]]) -> Image.Image:
    """Each thing in its own colours and ringed, on the shaded photo, at the size that was decoded."""
    image = picture.image
    drawn = image.point(lambda value: round(value * SHADE))
    blur = ImageFilter.BoxBlur(max(1.5, LINE_WIDTH * max(image.size)))
    for outline, colour in outlines:
        mask = Image.fromarray(outline.mask(picture.frame, Size(*image.size))).convert("L")
        drawn.paste(colour, mask=mask.filter(blur).point(lambda value: min(8 * value, 255)))
        drawn.paste(image, mask=mask)
    return drawn


def cutout(picture: Picture, outline: Outline) -> Image.Image:
    """The thing alone on transparency, cropped to its box."""
    box = Box(*outline.box(trim=0).rounded())
    size = Size(round(box.width), round(box.height))
    mask = outline.mask(box, size)
    # Hidden pixels are cleared too: a cut-out is for sharing, and they would give away what is around it.
    colours = np.asarray(picture.crop(box, size)) * mask[..., None]
    return Image.fromarray(np.dstack([colours, mask * np.uint8(255)]))


def jpeg(image: Image.Image, quality: int = 90) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def png(image: Image.Image) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
