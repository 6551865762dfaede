"""A search for a named thing that also judges the photos that it was found in before."""

from collections.abc import Collection
from itertools import islice

from foundyou_cli.search.shortlist.rounds import WIDE, Extent, Progress, Rounds


def and_again(extent: Extent, keys: Collection[str], progress: Progress) -> Rounds:
    """Last, so that the search is otherwise the one that `find` makes, and shares its cache."""
    yield from extent(progress)
    shortlist = progress.shortlist
    if photos := shortlist.among(sorted(key for key in keys if key not in progress.results)):
        hits = {hit.photo.key: hit for hit in islice(shortlist.ranking(), WIDE)}
        yield shortlist.take(progress.candidate(photo, hits.get(photo.key)) for photo in photos)
