"""What became of an album or a sidecar."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from foundyou_cli.errors import FoundYouError


@dataclass(frozen=True)
class Filled:
    folder: Path
    added: int = 0
    removed: int = 0
    has_copies: bool = False  # as asked, or because the folder takes no links
    relinked: int = 0  # photos that have moved
    is_away: bool = False  # its drive is unplugged, or it was deleted: nothing was done

    @property
    def has_changed(self) -> bool:
        return bool(self.added or self.removed or self.relinked)


@dataclass(frozen=True)
class Tagged:
    sidecar: Path
    change: Literal["created", "updated", "unchanged", "removed"]


type Change = Filled | Tagged | FoundYouError
