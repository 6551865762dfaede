"""A photo of the library."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from foundyou_cli.photos.geometry import Size


@dataclass(frozen=True)
class Photo:
    """One result: a photo or a clip. Its copies, RAW file and Live Photo clip are its `other_paths`."""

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

    def at_moment(self, at: float | None) -> Photo:
        """This clip at another moment, if one is given."""
        return replace(self, at=at) if self.is_clip and at is not None else self

    def per_moment(self, name: str) -> str:
        """`name`, told apart for each moment of a clip."""
        return name if self.at is None else f"{name}@{round(self.at, 3)}"

    @property
    def date(self) -> datetime:
        return self.taken or self.modified

    @property
    def recency(self) -> tuple[bool, datetime]:
        """For asking what was last. A file's time says only when it was copied, so any real date beats it."""
        return self.taken is not None, self.date
