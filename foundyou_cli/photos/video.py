"""From a clip to upright sRGB pictures. Importing this loads FFmpeg."""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace, Interpolation
from PIL import Image

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.clip_dates import clip_date
from foundyou_cli.photos.containers import damaged, length, open_clip, picture_stream
from foundyou_cli.photos.exif import turned_size, upright
from foundyou_cli.photos.frames import Frame, frames
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.named_colours import PRIMARIES, SRGB, ColourSpace, conversion
from foundyou_cli.photos.picture import Picture

# The signs of a display matrix's a, b, c and d, and the EXIF orientation that does the same.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# The fast conversion is two levels too dark, which an HDR curve makes nine.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
UNSTATED_MATRIX = 2  # ITU-T H.273
HD_LINES = 720  # players take an unstated matrix for BT.709 from here on, and for BT.601 below
MAX_STRETCH = 4  # no camera's pixels are further from square


@dataclass(frozen=True)
class Clip:
    size: Size  # upright, with square pixels
    seconds: float
    taken: datetime | None  # local time
    live_id: str | None  # Apple's content identifier, which the photo of a Live Photo has too
    codec: str  # as FFmpeg names it: "h264", "hevc", "vp9", "av1"
    orientation: int = 1  # EXIF's 1 to 8: how the stored pixels are turned

    def reduced(self, min_side: int | None) -> Size:
        """The upright size with a shorter side of at most `min_side`."""
        scale = min(min_side / min(self.size), 1) if min_side else 1
        return Size(round(self.size.width * scale), round(self.size.height * scale))

    def picture(self, frame: Frame, min_side: int | None = None) -> Picture:
        """One of this clip's frames, whole or reduced."""
        size = turned_size(self.reduced(min_side), self.orientation)
        return Picture(upright(_srgb(frame.stored, size), self.orientation), self.size, self.taken)


def read_clip(path: Path) -> Clip:
    """Raises `UnreadablePhoto` for a clip that is damaged, has no picture or is too long."""
    with open_clip(path) as container, closing(frames(path)) as decoded:
        stream = picture_stream(container, path)
        seconds = length(path, (container.duration or 0) / av.time_base)
        first = next(decoded, None)
        if first is None:
            raise damaged(path)
        tags = {name.lower(): value for name, value in container.metadata.items()}
        orientation = _orientation(first.stored)
        return Clip(
            turned_size(_square_size(first.stored, float(stream.sample_aspect_ratio or 1)), orientation),
            max(seconds, round(first.at + 0.001, 3)),
            clip_date(tags, first.stored),
            tags.get("com.apple.quicktime.content.identifier") or None,
            stream.codec_context.codec.canonical_name,
            orientation,
        )


def frame_at(path: Path, at: float, min_side: int | None = None) -> Picture:
    """The frame on show `at` seconds from the clip's start. Raises `UnreadablePhoto`."""
    clip = read_clip(path)
    if not 0 <= at <= clip.seconds:
        raise UnreadablePhoto(path, f"it has no moment at {at:g} s: give a time from 0 to {clip.seconds:g}")
    with closing(frames(path, at)) as decoded:
        for frame in decoded:
            return clip.picture(frame, min_side)
    raise damaged(path)


def _orientation(stored: av.VideoFrame) -> int:
    if (matrix := stored.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    square = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    a, b, c, d = np.sign(square).tolist()
    return ORIENTATIONS.get((a, b, c, d), 1)


def _square_size(stored: av.VideoFrame, pixel_aspect: float) -> Size:
    stretch = pixel_aspect if 1 / MAX_STRETCH <= pixel_aspect <= MAX_STRETCH else 1
    return Size(max(round(stored.width * stretch), 1), stored.height)


def _srgb(stored: av.VideoFrame, size: Size) -> Image.Image:
    is_hd = min(stored.width, stored.height) >= HD_LINES
    matrix = Colorspace.ITU709 if stored.colorspace == UNSTATED_MATRIX and is_hd else None
    height = stored.height if stored.interlaced_frame else size.height
    pixels = stored.to_ndarray(
        format="rgb24", width=size.width, height=height, src_colorspace=matrix, interpolation=EXACT
    )
    # The two fields of an interlaced frame are of different times: together they comb whatever moves.
    image = Image.fromarray(pixels[::2]).resize(size) if stored.interlaced_frame else Image.fromarray(pixels)
    space = ColourSpace(PRIMARIES.get(stored.color_primaries, SRGB.primaries), stored.color_trc)
    return image.filter(table) if (table := conversion(space)) else image
