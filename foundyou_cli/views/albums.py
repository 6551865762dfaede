"""Albums: folders of links to a thing's photos, or of copies."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Filled:
    folder: Path
    added: int
    removed: int
    has_copies: bool  # as asked, or because the folder takes no links
