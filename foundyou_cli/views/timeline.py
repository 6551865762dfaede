"""When the results were taken, as a bar chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import Match, Verdict

MOST_BARS = 72


@dataclass
class Bar:
    first: date
    last: date
    matches: int = 0
    unsure: int = 0
    place: int | None = None  # of its first result, among those given

    @property
    def count(self) -> int:
        return self.matches + self.unsure


def first_and_last(matches: Sequence[Match]) -> tuple[Photo, Photo] | None:
    """When the thing was seen. A file's time tells only of its copying, so any real date comes first."""
    seen = [each.photo for each in matches if each.verdict is Verdict.MATCH]
    by_date = sorted([photo for photo in seen if photo.taken] or seen, key=lambda photo: photo.date)
    return (by_date[0], by_date[-1]) if by_date else None


def timeline(matches: Sequence[Match]) -> list[Bar]:
    """Bars of equally many days, from the oldest result that is no `no` to the newest."""
    days = {
        place: each.photo.date.date() for place, each in enumerate(matches) if each.verdict is not Verdict.NO
    }
    if not days:
        return []
    first = min(days.values())
    span = (max(days.values()) - first).days
    width = span // MOST_BARS + 1
    bars = [
        Bar(first + timedelta(start), first + timedelta(min(start + width - 1, span)))
        for start in range(0, span + 1, width)
    ]
    for place, day in reversed(days.items()):
        bar = bars[(day - first).days // width]
        bar.place = place
        bar.matches += matches[place].verdict is Verdict.MATCH
        bar.unsure += matches[place].verdict is Verdict.UNSURE
    return bars
