"""What indexing tells its caller."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# "waiting" is for another run to end. "scan" and "hash" count files, "videos" clips, and the rest photos.
type Phase = Literal["waiting", "scan", "hash", "quick", "copies", "pets", "videos", "deep", "shards"]


@dataclass(frozen=True)
class IndexProgress:
    phase: Phase
    done: int = 0
    total: int | None = None


type Report = Callable[[IndexProgress], None]


@dataclass(frozen=True)
class Failure:
    path: Path
    reason: str


@dataclass(frozen=True)
class IndexSummary:
    """Each file that was found counts as added, unchanged, moved, failed or hidden."""

    added: int  # new and edited files, copies among them
    unchanged: int
    moved: int
    removed: int
    embedded: int  # photos that went through the model
    failed: int  # in this run or an earlier one
    new_failures: tuple[Failure, ...]
    unreadable_folders: tuple[Failure, ...]
    offline_roots: tuple[Path, ...]  # and drives that were mounted below a root: unplugged, or swapped
    online_only: int
    previews: int  # that stand for the originals which Apple Photos keeps in iCloud alone
    hidden: int  # left out, because Takeout marks them as trashed or locked
    animals: int  # that the pets pass found in this run
    lacking_deep: int  # photos, in the whole library
    seconds_per_pass: float | None  # a deep index takes `len(TILES)` more passes a photo
