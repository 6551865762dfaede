"""Which results are shown or exported, and in which order."""

from collections.abc import Iterable
from typing import Protocol

from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import MATCH_FROM, UNSURE_FROM


class Scored(Protocol):
    @property
    def photo(self) -> Photo: ...
    @property
    def score(self) -> float: ...


def least_score(unsure: bool) -> float:
    return UNSURE_FROM if unsure else MATCH_FROM


def arranged[Result: Scored](results: Iterable[Result], by_date: bool, last_seen: bool) -> list[Result]:
    """Best first, or newest first. With `last_seen`, newest first down to the first match."""
    ordered = sorted(results, key=lambda each: (-each.score, each.photo.key))
    if last_seen:
        ordered.sort(key=lambda each: each.photo.recency, reverse=True)
        last = next((place for place, each in enumerate(ordered) if each.score >= MATCH_FROM), len(ordered))
        del ordered[last + 1 :]
    return sorted(ordered, key=lambda each: each.photo.date, reverse=True) if by_date else ordered
