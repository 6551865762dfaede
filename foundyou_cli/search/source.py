"""A photo's pixels, decoded when they are first needed and no larger than they are needed."""

import math
from datetime import datetime
from pathlib import Path

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.dates import taken
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.media import picture_of
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.pixels import THUMBNAIL_SLACK

FIRST_SIDE = 512  # pixels: what FoundYou takes of a whole photo
# Enlarging a crop by this much costs the networks next to nothing, and often saves a second decode.
STRETCH = 1.5
THUMBNAIL_SIDE = 256  # pixels, up to which any format may have a cheap way
# Only a JPEG is cheaper to decode smaller. Of another file, keep what any crop is likely to need.
COSTLY_SIDE = 2048


class Source:
    def __init__(self, photo: Photo, picture: Picture | None = None) -> None:
        self.photo = photo
        self.frame = Box.whole(photo.size)
        self._picture = picture

    @classmethod
    def open(cls, path: Path, at: float | None = None) -> Source:
        """Any photo or moment of a clip, in the library or not. Without `at`, a clip's start."""
        at = (at or 0.0) if is_video(path.name) else None
        picture = _decoded(path, at, FIRST_SIDE)
        modified = datetime.fromtimestamp(max(path.stat().st_mtime, 0))
        photo = Photo(content_key(path), path, picture.size, taken(path, picture.taken), modified, at=at)
        return cls(photo, picture)

    def full(self) -> Picture:
        """The photo, or the clip's moment, with all its pixels."""
        return picture_of(self.photo.path, self.photo.at)

    def picture(self, box: Box, side: int) -> Picture:
        """The photo, with enough pixels to show `box` at `side`."""
        return self.whole(math.ceil(min(self.photo.size) * side / STRETCH / max(box.width, box.height, 1)))

    def whole(self, side: int) -> Picture:
        """The photo, with a shorter side of about `side` or more."""
        needed = min(side, *self.photo.size)
        if self._picture is None or min(self._picture.image.size) < needed * THUMBNAIL_SLACK:
            self._picture = _decoded(self.photo.path, self.photo.at, needed)
        if self._picture.size != self.photo.size:
            raise UnreadablePhoto(self.photo.path, "it has just changed: run this again")
        return self._picture


def _decoded(path: Path, at: float | None, needed: int) -> Picture:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        return picture_of(path, at, max(needed, FIRST_SIDE))
    return picture_of(path, at, needed if needed <= THUMBNAIL_SIDE else max(needed, COSTLY_SIDE))
