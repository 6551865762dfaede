"""One way to the pixels of a photo and of a clip's moment."""

from pathlib import Path

from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.picture import Picture


def picture_of(path: Path, at: float | None, min_side: int | None = None) -> Picture:
    if at is None:
        return decode(path, min_side)
    from foundyou_cli.photos.video import frame_at

    return frame_at(path, at, min_side)
