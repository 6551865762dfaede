"""A decoded photo."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foundyou_cli.photos.geometry import Box, Size

type Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Picture:
    """Upright sRGB pixels. `image` may be a reduced copy; `size` and all boxes are the original's."""

    image: Image.Image
    size: Size
    taken: datetime | None = None

    @property
    def frame(self) -> Box:
        return Box.whole(self.size)

    def crop(
        self, box: Box, size: Size, resample: Image.Resampling = Image.Resampling.BICUBIC
    ) -> Image.Image:
        """`box` stretched to `size`, cut and antialiased in one step."""
        held = Box(0, 0, *self.image.size)
        return self.image.resize(size, resample, box.mapped(self.frame, held).clipped(held), reducing_gap=3)

    def squashed(self, box: Box, side: int, resample: Image.Resampling = Image.Resampling.BICUBIC) -> Pixels:
        """`box` as a network's input: [side, side, 3]."""
        return np.asarray(self.crop(box, Size(side, side), resample))
