"""What the photos prove about a named thing: that it was there, from when, and what it looked like."""

from dataclasses import dataclass

from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import SETTLED, Match
from foundyou_cli.search.results import Search


@dataclass(frozen=True)
class Item:
    name: str
    search: Search  # which has run

    @property
    def first(self) -> Photo | None:
        """A file's time counts only where no match has a real date."""
        photos = (match.photo for match in self.search.matches)
        return min(photos, key=lambda photo: (photo.taken is None, photo.date), default=None)

    @property
    def last(self) -> Photo | None:
        return max(
            (match.photo for match in self.search.matches), key=lambda photo: photo.recency, default=None
        )

    def evidence(self, count: int) -> list[Match]:
        """The photo that shows it best, the last one with it, and then the next best."""
        by_size = sorted(self.search.matches, key=lambda each: (each.score < 1 - SETTLED, -each.box.area))
        last = self.last
        newest = [match for match in by_size if match.photo == last]
        return list(dict.fromkeys([*by_size[:1], *newest, *by_size]))[:count]
