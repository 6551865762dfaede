"""Which files of an Apple Photos library are the photos. The layout is as osxphotos describes it."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from foundyou_cli.photos.names import is_photo

# Paths in the library, in lower case. The shared library and the like are laid out as the library itself is.
_SCOPE = r"(?:scopes/(?!cloudsharing/)[^/]+/)?"
ORIGINALS = re.compile(rf"(?:{_SCOPE}originals|masters|(?:scopes|resources)/cloudsharing/data)/.*", re.DOTALL)
PREVIEWS = re.compile(rf"({_SCOPE})resources/derivatives/(masters/)?[\da-f]/")  # "masters" are the smallest
ON_THE_WAY = re.compile(
    rf"{_SCOPE}(?:resources/(?:derivatives/(?:masters/)?)?)?|scopes/|(?:scopes|resources)/cloudsharing/"
)
UUID_LENGTH = 36  # each of a photo's files has a name that starts with its UUID
LIVE_CLIP = "_3.mov"


@dataclass(frozen=True)
class Inside:
    """A folder in a library."""

    library: Path
    way: str = ""  # from there, with a closing slash

    @property
    def previews(self) -> re.Match[str] | None:
        return PREVIEWS.fullmatch(self.way.lower())

    def enter(self, name: str) -> Inside | None:
        """The subfolder, if there may be photos in it."""
        way = f"{self.way}{name}/"
        is_wanted = any(kind.fullmatch(way.lower()) for kind in (ORIGINALS, PREVIEWS, ON_THE_WAY))
        return Inside(self.library, way) if is_wanted else None

    def wanted(self, files: Mapping[str, tuple[int, int]], online_only: Collection[str]) -> set[str]:
        """Every original, and the largest preview of each photo that has nothing better on this Mac."""
        if ORIGINALS.fullmatch(self.way.lower()):
            return {*files, *online_only}
        if not (previews := self.previews):
            return set()
        scope, group = self.library / self.way[: previews.end(1)], Path(self.way).name
        better = [name for name in _names(scope / "originals" / group) if not name.endswith(LIVE_CLIP)]
        if previews[2]:
            better += filter(is_photo, _names(scope / "resources/derivatives" / group))
        covered = {name[:UUID_LENGTH] for name in better}
        largest = {
            name[:UUID_LENGTH]: name
            for name in sorted(filter(is_photo, files), key=lambda name: (files[name][0], name))
        }
        return {name for uuid, name in largest.items() if uuid not in covered}


def _names(folder: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return os.listdir(folder)  # noqa: PTH208
    return []
