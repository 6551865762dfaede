"""A photo of the library."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from foundyou_cli.photos.geometry import Size


@dataclass(frozen=True)
class Photo:
    """One result. Exact copies, and the RAW file of the same shot, are its `other_paths`."""

    key: str  # of the content at `path`
    path: Path
    size: Size
    taken: datetime | None
    modified: datetime
    other_paths: tuple[Path, ...] = ()
    at: float | None = None  # for a clip, the moment that stands for it, in seconds

    @property
    def is_clip(self) -> bool:
        return self.at is not None

    @property
    def date(self) -> datetime:
        return self.taken or self.modified
