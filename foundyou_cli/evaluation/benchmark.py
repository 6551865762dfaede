"""A set of photos with its right answers, whatever layout it came in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.choices import Layout
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Mask


def size_of(photo: Path) -> Size:
    return decode(photo, min_side=1).size


@dataclass(frozen=True)
class Appearance:
    """One thing in one photo, and its place where that is known."""

    thing: str
    photo: Path
    box: Box | None = None
    mask: Callable[[], Mask] | None = None  # read when it is needed


type References = tuple[Appearance, ...]


@dataclass(frozen=True)
class Benchmark:
    name: str
    layout: Layout
    queries: tuple[References, ...]
    truths: tuple[Appearance, ...]
    gallery: tuple[Path, ...]  # the photos to search: those of `truths`, and any that show none of the things
    folders: tuple[Path, ...]  # what to index so as to get them
    ignored: tuple[Appearance, ...] = ()  # photos that count neither for a thing nor against it

    @property
    def is_segmentation(self) -> bool:
        return self.layout in (Layout.MASKS, Layout.PERSEG, Layout.PERMIS)

    def asking(self, count: int | None = None, shots: int = 1) -> Benchmark:
        """With at most `count` queries, spread evenly over the set, of `shots` references each."""
        total = len(self.queries)
        count = min(count or total, total)
        queries = [self.queries[place * total // count] for place in range(count)]
        if len(fewest := min(queries, key=len)) < shots:
            raise FoundYouError(
                f"{fewest[0].thing} has fewer than {shots} references: give --shots {len(fewest)}"
            )
        return replace(self, queries=tuple(references[:shots] for references in queries))
