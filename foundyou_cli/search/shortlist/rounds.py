"""How far a search goes. Each extent gives rounds of candidates, and reads the results between them.

A round's size does not depend on the machine, so neither do the photos that are verified.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice, takewhile

import numpy as np

from foundyou_cli.library.shortlist import Hit
from foundyou_cli.models.embedder import Vectors, normalized
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.shortlist.candidates import Candidate, Shortlist, Step

# Photos in a row that show nothing, after which a step ends: usually, and for a thing that is small in its
# photos or is not found at all, which may lie far down the shortlist.
PATIENCE = {Step.RERANK: (4, 16), Step.PREFILTER: (24, 120)}
PATIENCE_PER_FIND = 0.25  # the matches of a thing that is in thousands of photos thin out slowly
# Of the weakest match's shortlist score: how far below it each step goes on, once the thing has been found.
# With 0.4 for the prefilter, a thing that is large in most photos is missed in its small ones.
FLOOR_SHARES = {Step.RERANK: 0.7, Step.PREFILTER: 0.35}
SMALL_SHARE = 0.08  # of a photo's area
LEAST_ROUND, LARGEST_ROUND = 4, 256  # photos

ADJACENT = timedelta(minutes=5)  # a small thing is often in the next shot too, where the shortlist misses it
MOST_EXPANSIONS = 16  # matches, after which one more barely moves the query
WIDE = 300  # photos of a shortlist, which hold nine in ten even of a small thing's
TELLING_SCORE = 0.3  # a shortlist score that few unrelated photos reach
LOOK_ALIKE_SCORE = 0.4  # where re-ranking runs dry above this, the prefilter would let everything through
LIKELY = 0.2  # a chance from which a result tells how large the thing is in its photos


@dataclass(frozen=True)
class Progress:
    """What an extent may know of its search."""

    shortlist: Shortlist
    results: Mapping[str, Match]  # by photo key; it grows between the rounds
    known: Sequence[str] = ()  # photos that are worth showing from what is stored: answers and detections
    settled: frozenset[str] = frozenset()  # photos that need no network, the known ones among them
    confirmed: Sequence[Vectors] = ()  # index vectors of the views that the user said yes to
    has_detector: bool = False  # then FoundYou is only for what the detector has missed
    placed: Callable[[Photo], Photo] = lambda photo: photo  # a settled clip at the moment that settles it

    def candidate(self, photo: Photo, hit: Hit | None = None, step: Step = Step.RERANK) -> Candidate:
        if photo.key in self.settled:
            return Candidate(self.placed(photo), step=Step.KNOWN)
        return Candidate(hit.photo, hit.region, step) if hit else Candidate(self.placed(photo), step=step)

    def verdict(self, candidate: Candidate) -> Verdict:
        match = self.results.get(candidate.photo.key)
        return match.verdict if match else Verdict.NO


type Rounds = Iterator[list[Candidate]]
type Extent = Callable[[Progress], Rounds]


def until_dry(progress: Progress) -> Rounds:
    """What is known; then down the shortlist while finds keep coming, by re-ranking and then prefiltering."""
    shortlist, descent = progress.shortlist, _Descent(progress)
    yield shortlist.take(map(progress.candidate, shortlist.among(progress.known)))
    steps = (Step.RERANK,) if progress.has_detector else (Step.RERANK, Step.PREFILTER)
    for step in steps:
        yield from descent.down(step)
        yield from descent.aside()
    for step in steps:  # apart and last, so that no clip changes which photos are found
        yield from descent.down(step, clips=True)


def top(count: float, progress: Progress) -> Rounds:
    """FoundYou re-ranks exactly `count` photos, or all if there are fewer."""
    candidates = (Candidate(hit.photo, hit.region) for hit in progress.shortlist.ranking())
    while count > 0 and (drawn := list(islice(candidates, int(min(count, LARGEST_ROUND))))):
        yield (taken := progress.shortlist.take(drawn))
        count -= len(taken)


def newest_first(progress: Progress) -> Rounds:
    """A wide shortlist by date."""
    shortlist, wide = progress.shortlist, 0 if progress.has_detector else WIDE
    ranked = takewhile(
        lambda each: each[0] < wide or each[1].fair_score >= TELLING_SCORE, enumerate(shortlist.ranking())
    )
    by_key = {
        hit.photo.key: progress.candidate(
            hit.photo, hit, Step.RERANK if hit.fair_score >= TELLING_SCORE else Step.PREFILTER
        )
        for _, hit in ranked
    } | {photo.key: progress.candidate(photo) for photo in shortlist.among(progress.known)}
    by_date = iter(
        sorted(by_key.values(), key=lambda each: (each.photo.recency, each.photo.key), reverse=True)
    )
    while taken := shortlist.take(by_date, LARGEST_ROUND):
        yield taken


def among(found: Callable[[], list[Match]], progress: Progress) -> Rounds:
    """Just the photos that other searches have `found` by the time that this one runs."""
    yield _round_of([each.photo for each in found()], progress)


def and_again(extent: Extent, keys: Collection[str], progress: Progress) -> Rounds:
    """Also the photos with these keys: last, so that the search is otherwise the usual one."""
    yield from extent(progress)
    if photos := progress.shortlist.among(sorted(key for key in keys if key not in progress.results)):
        yield _round_of(photos, progress)


def _round_of(photos: Sequence[Photo], progress: Progress) -> list[Candidate]:
    hits = {hit.photo.key: hit for hit in islice(progress.shortlist.ranking(), WIDE)}
    return progress.shortlist.take(progress.candidate(photo, hits.get(photo.key)) for photo in photos)


@dataclass
class _Descent:
    progress: Progress
    _finds: int = 0
    _hits: dict[str, Hit] = field(default_factory=dict)
    _expansions: list[Vectors] = field(default_factory=list)  # by which the matches were shortlisted
    _elsewhere: list[Vectors] = field(default_factory=list)  # those of all matches but the references
    _stepped_from: set[str] = field(default_factory=set)
    _ran_dry: dict[Step, float] = field(default_factory=dict)  # the score at which the photos did

    def down(self, step: Step, clips: bool = False) -> Rounds:
        """First the telling scores, whose matches say how much further down the thing may lie."""
        progress, misses = self.progress, 0
        for is_telling in (True, False):
            drawn_at = -1
            while (room := self._patience(step) - misses) > 0:
                if drawn_at < len(self._expansions) or (drawn_at < self._finds and not is_telling):
                    floor, drawn_at = TELLING_SCORE if is_telling else self._floor(step), self._finds
                    candidates = self._candidates(step, clips, floor)
                size = min(math.ceil(room / LEAST_ROUND) * LEAST_ROUND, LARGEST_ROUND)
                if not (taken := progress.shortlist.take(candidates, size)):
                    break
                yield taken
                for candidate in taken:
                    misses = misses + 1 if progress.verdict(candidate) is Verdict.NO else 0
                    self._learn(hit := self._hits[candidate.photo.key])
                if misses >= self._patience(step) and not clips:
                    self._ran_dry[step] = hit.fair_score

    def aside(self) -> Rounds:
        """The shots beside each small match, and so on along a series while it shows the thing."""
        progress, shortlist = self.progress, self.progress.shortlist
        while small := [
            match.photo
            for key, match in progress.results.items()
            if match.verdict is Verdict.MATCH
            and _share(match) < SMALL_SHARE
            and key not in self._stepped_from
        ]:
            self._stepped_from.update(photo.key for photo in small)
            beside = shortlist.adjacent(small, ADJACENT)
            yield shortlist.take(Candidate(photo) for photo in beside if photo.key not in progress.settled)

    def _candidates(self, step: Step, clips: bool, floor: float) -> Iterator[Candidate]:
        progress = self.progress
        vector = self._expanded() if progress.confirmed or self._expansions else None
        for hit in progress.shortlist.ranking(vector, clips):
            if hit.fair_score < floor:
                return
            if hit.photo.key not in progress.settled and hit.photo.key not in progress.results:
                if step is Step.PREFILTER and hit.fair_score >= LOOK_ALIKE_SCORE:
                    return
                self._hits.setdefault(hit.photo.key, hit)
                yield Candidate(hit.photo, hit.region, step)

    def _expanded(self, without: Vectors | None = None) -> Vectors:
        """Query expansion: matches show how the thing looks in the index, small and among other things."""
        query = self.progress.shortlist.vector
        views = [each for each in (*self.progress.confirmed, *self._expansions) if each is not without]
        return normalized(query + normalized(np.sum(views, axis=0))) if views else query

    def _learn(self, hit: Hit) -> None:
        match = self.progress.results.get(hit.photo.key)
        if not match or match.verdict is not Verdict.MATCH:
            return
        self._finds += 1
        if len(self._expansions) < MOST_EXPANSIONS:
            self._expansions.append(hit.vector)
        if not match.is_reference:
            self._elsewhere.append(hit.vector)

    def _floor(self, step: Step) -> float:
        """The shortlist score below which nothing is worth this step."""
        if self.progress.has_detector:
            return TELLING_SCORE
        # What each match would score, had it not been found yet.
        scores = (each @ self._expanded(without=each) for each in self._elsewhere)
        below_matches = FLOOR_SHARES[step] * float(min(scores, default=-math.inf))
        return min(max(below_matches, self._ran_dry.get(step, -math.inf)), TELLING_SCORE)

    def _patience(self, step: Step) -> float:
        results = self.progress.results.values()
        shares = [_share(each) for each in results if each.score >= LIKELY and not each.is_reference]
        is_hard = not shares or float(np.median(shares)) < SMALL_SHARE
        return PATIENCE[step][is_hard] + PATIENCE_PER_FIND * self._finds


def _share(match: Match) -> float:
    return match.box.area / math.prod(match.photo.size)
