"""An object's outline in a photo."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box, Point, Size

type Mask = NDArray[np.bool_]

# Shares of a mask's pixels that may lie outside each edge of its box: stray specks must not stretch it.
CROP_TRIM = 0.01  # for the crop that SigLIP embeds, as it was calibrated
SHOWN_TRIM = 0.002


@dataclass(frozen=True, eq=False)
class Outline:
    """A coarse grid of mask logits that lies over `frame`, a part of the photo."""

    logits: NDArray[np.float32]
    frame: Box

    @classmethod
    def of_mask(cls, mask: Mask, photo: Box, frame: Box, side: int) -> Outline:
        """The part `frame` of a mask that covers `photo`, as a grid of `side`."""
        grid = Box(0, 0, *mask.shape[::-1])
        shares = (
            Image.fromarray(mask)
            .convert("L")
            .resize((side, side), Image.Resampling.BILINEAR, frame.mapped(photo, grid).clipped(grid))
        )
        return cls((np.asarray(shares) / 255 * 20 - 10).astype(np.float32), frame)

    @classmethod
    def of_box(cls, box: Box) -> Outline:
        return cls(np.full((1, 1), 10, np.float32), box)

    @property
    def is_box(self) -> bool:
        return self.logits.size == 1

    @property
    def threshold(self) -> float:
        """Zero, unless nothing clearly passes that: then the likeliest spot still gives a place."""
        return min(0.0, float(self.logits.max()) - 2)

    def box(self, trim: float = SHOWN_TRIM) -> Box:
        rows, columns = self.logits.shape
        return mask_box(self.logits > self.threshold, trim).mapped(Box(0, 0, columns, rows), self.frame)

    def mask(self, view: Box, size: Size) -> Mask:
        """The mask of `view`, a part of the photo, drawn at `size`."""
        mask = np.zeros((size.height, size.width), bool)
        canvas, grid = Box.whole(size), Box(0, 0, *self.logits.shape[::-1])
        covered = self.frame.mapped(view, canvas).clipped(canvas)
        if covered.area:
            x0, y0, x1, y1 = covered.rounded()
            source = Box(x0, y0, x1, y1).mapped(canvas, view).mapped(self.frame, grid).clipped(grid)
            logits = Image.fromarray(self.logits).resize(
                (x1 - x0, y1 - y0), Image.Resampling.BILINEAR, source
            )
            mask[y0:y1, x0:x1] = np.asarray(logits) > self.threshold
        return mask

    def compact(self) -> Outline:
        """The same outline without the empty part of its grid."""
        grid = Box(0, 0, *self.logits.shape[::-1])
        x0, y0, x1, y1 = mask_box(self.logits > self.threshold)
        x0, y0, x1, y1 = kept = Box(x0 - 2, y0 - 2, x1 + 2, y1 + 2).clipped(grid).rounded()
        return Outline(self.logits[y0:y1, x0:x1].copy(), Box(*kept).mapped(grid, self.frame))

    def covers(self, point: Point) -> bool:
        around = Box(point.x - 1, point.y - 1, point.x + 1, point.y + 1)
        return bool(self.mask(around, Size(1, 1)).any())

    def full_mask(self, size: Size) -> Mask:
        """The mask of the whole photo, whose size is `size`."""
        return self.mask(Box.whole(size), size)


def read_mask(path: Path, size: Size) -> Mask:
    """The thing is what is opaque in a cut-out; in any other picture, what is not black."""
    picture = decode(path)
    if picture.size != size:
        raise FoundYouError(
            f"the mask {path.name} is {picture.size.width} x {picture.size.height}, but its photo is "
            f"{size.width} x {size.height} when upright: save the mask at that size"
        )
    values = _own_values(path, size)
    if values is None:
        values = np.asarray(picture.image).max(axis=2)
    # Ones, label colours and white all count, but not a JPEG's ringing around them.
    mask: Mask = values > values.max() // 2
    if not mask.any():
        raise FoundYouError(f"the mask {path.name} is empty: paint the thing white on black")
    return mask


def _own_values(path: Path, size: Size) -> NDArray[Any] | None:
    """What decoding for the eye loses: transparency, and small values in a deep grey file."""
    with suppress(OSError), Image.open(path, formats=["PNG", "TIFF", "WEBP", "GIF"]) as file:
        image = ImageOps.exif_transpose(file)
        if image.size == size and image.mode.startswith(("I", "F")):
            return np.asarray(image)
        if image.size == size and image.has_transparency_data:
            alpha = np.asarray(image.convert("RGBA").getchannel("A"))
            return None if alpha.min() == alpha.max() > 0 else alpha
    return None


def mask_box(mask: Mask, trim: float = 0.0) -> Box:
    """The box of a mask that is not empty, less `trim` of its pixels at each edge."""
    (x0, x1), (y0, y1) = (_span(mask.sum(axis), trim) for axis in (0, 1))
    return Box(x0, y0, x1, y1)


def _span(counts: NDArray[np.int64], trim: float) -> tuple[int, int]:
    cumulative = counts.cumsum()
    first = np.searchsorted(cumulative, trim * cumulative[-1], side="right")
    last = np.searchsorted(cumulative, (1 - trim) * cumulative[-1], side="left")
    return int(first), int(last) + 1
