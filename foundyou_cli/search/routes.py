"""Which photos a search looks at, in what order, and when it stops."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice, takewhile

import numpy as np

from foundyou_cli.library.shortlist import Hit
from foundyou_cli.models.embedder import Vectors, for_index, normalized
from foundyou_cli.photos.geometry import UNIT
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.leads import Lead
from foundyou_cli.search.match import Match, Verdict, weaker
from foundyou_cli.search.search import Search

# Photos in a row that show nothing, after which a stage ends. Both grow with what has been found, since the
# matches of a thing that is in thousands of photos thin out slowly.
FULL_PATIENCE = 4
GLANCE_PATIENCE = 24
PATIENCE_PER_FIND = 0.25
# A thing that is small in its photos, or is not found at all, may lie far down the shortlist.
HARD_PATIENCE = 16  # also among look-alikes, where the shortlist's order says less
HARD_GLANCE_PATIENCE = 120
SMALL_SHARE = 0.08  # of a photo's area

# Where a thing is small, it is often in the next shot too, and small enough for the shortlist to miss.
SAME_SERIES = timedelta(minutes=5)

MOST_EXPANSIONS = 16  # matches, after which one more barely moves the vector

WIDE = 300  # photos of a shortlist, which hold nine in ten even of a small thing's
TELLING_SCORE = 0.3  # a shortlist score that few unrelated photos reach


def until_dry(search: Search) -> Iterator[Match]:
    """Full looks while finds keep coming, then glances, down a shortlist that each match refines."""
    walk = _Walk(search)
    yield from walk.descend(
        lambda: HARD_PATIENCE if walk.is_hard or search.has_look_alikes else FULL_PATIENCE
    )
    yield from walk.step_aside()
    yield from walk.descend(lambda: HARD_GLANCE_PATIENCE if walk.is_hard else GLANCE_PATIENCE, screened=True)
    yield from walk.step_aside()
    # Last, so that a repeated search retraces the first and has nothing new to compute.
    yield from walk.look(search.known_leads(), lambda: math.inf)


def top(count: float, search: Search) -> Iterator[Match]:
    """A full look at exactly `count` photos, or at all if there are fewer."""
    return _Walk(search, count, thorough=True).descend(lambda: math.inf)


def newest_first(search: Search) -> Iterator[Match]:
    """A wide shortlist by date, until the first match."""
    ranked = takewhile(
        lambda each: each[0] < WIDE or each[1].fair_score >= TELLING_SCORE, enumerate(search.ranking())
    )
    leads = {hit.photo.key: Lead(hit.photo, hit.region, hit.fair_score < TELLING_SCORE) for _, hit in ranked}
    leads |= {lead.photo.key: lead for lead in search.known_leads()}
    by_date = sorted(leads.values(), key=lambda lead: (lead.photo.date, lead.photo.key), reverse=True)
    for match in filter(None, search.look(by_date, lambda: math.inf)):
        yield match
        if match.verdict is Verdict.MATCH:
            return


def together(others: Search, search: Search) -> Iterator[Match]:
    """Look in each photo that `others` finds. A photo is as good as the weaker of its two results."""
    first: dict[str, Match] = {}
    regions = {hit.photo.key: hit.region for hit in islice(search.ranking(), WIDE)}

    def leads() -> Iterator[Lead]:
        for found in others:
            if found.verdict is not Verdict.NO:
                first[found.photo.key] = found
                yield Lead(found.photo, regions.get(found.photo.key, UNIT))

    for match in filter(None, search.look(leads(), lambda: math.inf)):
        yield search.report(weaker(first[match.photo.key], match))
    search.unavailable += others.unavailable


@dataclass
class _Walk:
    search: Search
    limit: float = math.inf
    thorough: bool = False

    def __post_init__(self) -> None:
        self._examined = self._finds = self._misses = 0
        self._windows: list[Vectors] = []  # the index vectors by which the matches were shortlisted
        self._shares: list[float] = []
        self._fresh: list[Photo] = []  # small matches whose adjacent shots are still to be looked at
        self._hits: dict[str, Hit] = {}

    @property
    def is_hard(self) -> bool:
        return not self._shares or float(np.median(self._shares)) < SMALL_SHARE

    def descend(self, patience: Callable[[], float], screened: bool = False) -> Iterator[Match]:
        return self.look(self._leads(screened), patience)

    def step_aside(self) -> Iterator[Match]:
        """Look at the shots beside each small match, and so on along a series while it shows the thing."""
        while self._fresh:
            matched, self._fresh = self._fresh, []
            yield from self.look(self.search.adjacent_leads(matched, SAME_SERIES), lambda: math.inf)

    def look(self, leads: Iterable[Lead], patience: Callable[[], float]) -> Iterator[Match]:
        def room() -> float:
            # A GPU looks at a whole batch in the time of one photo.
            allowed = max(patience(), self.search.models.runtime.batch_size) + self._finds * PATIENCE_PER_FIND
            return min(self.limit - self._examined, allowed - self._misses)

        self._misses = 0
        for match in self.search.look(leads, room, self.thorough):
            self._examined += 1
            is_find = match is not None and match.verdict is not Verdict.NO
            self._misses = 0 if is_find else self._misses + 1
            self._finds += is_find
            if match:
                self._learn(match)
                yield match

    def _leads(self, screened: bool) -> Iterator[Lead]:
        """The shortlist, made again at a miss if matches have refined its vector."""
        while True:
            expansions = len(self._windows)
            for hit in self.search.ranking(self._vector()):
                if len(self._windows) < MOST_EXPANSIONS:
                    self._hits.setdefault(hit.photo.key, hit)
                yield Lead(hit.photo, hit.region, screened)
                if self._misses and len(self._windows) > expansions:
                    break
            else:
                return

    def _learn(self, match: Match) -> None:
        if match.verdict is not Verdict.MATCH:
            return
        if (share := match.box.area / math.prod(match.photo.size)) < SMALL_SHARE:
            self._fresh.append(match.photo)
        if not match.is_reference:
            self._shares.append(share)
            if (hit := self._hits.get(match.photo.key)) and len(self._windows) < MOST_EXPANSIONS:
                self._windows.append(hit.vector)

    def _vector(self) -> Vectors | None:
        """Matches show how the thing looks in an index vector, small and among other things."""
        if not self._windows:
            return None
        return normalized(for_index(self.search.query.vector) + normalized(np.sum(self._windows, axis=0)))
