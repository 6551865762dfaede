"""One search of the library: it looks at the photos that its route leads to, and holds the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from functools import cached_property, partial
from itertools import islice
from typing import Self

from foundyou_cli.library.catalog import Located, State
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.shortlist import Hit, shortlist
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Thing
from foundyou_cli.models.embedder import Vectors, for_index
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.examiner import Examiner
from foundyou_cli.search.inquiry import NEIGHBOURS, Inquiry
from foundyou_cli.search.leads import MOST_UNAVAILABLE, Lead, Outcome, Scouts, follow
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.memo import Memo
from foundyou_cli.search.notebook import SAME_PLACE, Notebook
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.query import Query
from foundyou_cli.search.refining import refined
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.verdicts import Judge

FIRST_SHORTLIST = NEIGHBOURS  # photos; a walk that gets past them asks for four times as many
MOST_OUTLINES = 2000  # results, past which a `no` keeps only its box

Route = Callable[["Search"], Iterator[Match]]


class Search:
    """Iterate to get each photo's result as it is verified, or call `run`. Stopping early loses nothing."""

    def __init__(
        self,
        store: Store,
        models: Models,
        query: Query,
        scope: Scope,
        route: Route,
        thing: Thing | None = None,
        scouts: Scouts | None = None,
    ) -> None:
        self.query, self.scope, self.models = query, scope, models
        self.sightings: dict[str, Sighting] = {}  # by photo key
        self.unavailable: list[Located] = []  # photos that came up, but are unplugged, changed or gone
        self.looked_at = 0  # photos that were re-ranked or glanced at
        self.answers = {answer.photo_key: answer for answer in thing.answers} if thing else {}
        self._store, self._memo = store, Memo(store.cache, models.fingerprint)
        self._notebook = Notebook(store, thing, self._memo.prefix + query.signature)
        self._own = {photo.key for key in query.own_keys if (photo := store.catalog.photo(key))}
        self._scouts = scouts
        self._matches: dict[str, Match] = {}
        self._seen: set[str] = set()
        self._stopped = False
        self._steps = route(self)

    def __iter__(self) -> Iterator[Match]:
        try:
            for match in self._steps:  # noqa: UP028 (`yield from` would close the route on a break)
                yield match
        finally:
            self._notebook.save()

    def run(self) -> Self:
        deque(self, maxlen=0)
        return self

    def stop(self) -> None:
        """From any thread: end for good once the photos that are under way are done."""
        self._stopped = True

    @property
    def results(self) -> list[Match]:
        """Every photo that was re-ranked so far, best first."""
        return sorted(self._matches.values(), key=lambda match: (-match.score, match.photo.key))

    @property
    def matches(self) -> list[Match]:
        return [match for match in self.results if match.verdict is Verdict.MATCH]

    @property
    def has_look_alikes(self) -> bool:
        return self.judge.has_look_alikes

    def refined(self, matches: Iterable[Match], finest: bool = True) -> Iterator[Match]:
        """The same results with finer outlines, which take longer than finding them did."""
        return in_lanes(
            partial(refined, self.models, self.query, finest=finest), matches, self.models.runtime.lanes
        )

    @cached_property
    def judge(self) -> Judge:
        known = dict.fromkeys(self._own, True) | {key: answer.is_it for key, answer in self.answers.items()}
        # Look-alikes are a fact of the library: a filter must not turn one into a match.
        unfiltered = self.ranking(scope=replace(self.scope, folder=None, since=None, until=None))
        return Inquiry(Judge(self.models.weights, self.query), unfiltered, self._sample, known).judge()

    def ranking(self, vector: Vectors | None = None, scope: Scope | None = None) -> Iterator[Hit]:
        """The whole scope in shortlist order, for the query or for another index vector."""
        given: set[str] = set()
        count, scope = FIRST_SHORTLIST, scope or self.scope
        while True:
            is_first = vector is None and not given and scope == self.scope
            hits = self._first_hits if is_first else self._shortlist(vector, count, scope)
            yield from (hit for hit in hits if hit.photo.key not in given)
            if len(hits) < count:
                return
            given.update(hit.photo.key for hit in hits)
            count *= 4

    def known_leads(self) -> list[Lead]:
        """The photos in scope that the user answered for, or where an earlier search saw the thing."""
        return self._leads([*self.answers, *self._notebook.finds(self.judge)])

    def adjacent_leads(self, photos: Iterable[Photo], within: timedelta) -> list[Lead]:
        """The shots in scope just before and after these."""
        return self._leads(key for photo in photos for key in self._store.catalog.adjacent(photo, within))

    def look(
        self, leads: Iterable[Lead], room: Callable[[], float], thorough: bool = False
    ) -> Iterator[Match | None]:
        """Follow the leads that are new, in order, with no more under way at once than `room` says.

        Gives None for a photo that a glance dismissed. When `room` is 0, what is under way is finished.
        Unless `thorough`, a long run of photos that are not available ends it.
        """
        examiner = Examiner(self.models, self._memo, self.query, self.judge)
        runtime, waiting = self._scouts or self.models.runtime, self._available(leads, thorough)
        under_way: deque[tuple[list[Lead], Future[list[Outcome]]]] = deque()
        pool = ThreadPoolExecutor(runtime.lanes + 1)  # one more, to decode while the lanes compute
        try:
            while True:
                while len(under_way) <= runtime.lanes:
                    free = room() - sum(len(batch) for batch, _ in under_way)
                    if not (batch := list(islice(waiting, int(max(0, min(runtime.batch_size, free)))))):
                        break
                    under_way.append((batch, pool.submit(self._outcomes, examiner, batch)))
                if not under_way:
                    return
                batch, outcomes = under_way.popleft()
                for lead, outcome in zip(batch, outcomes.result(), strict=True):
                    if isinstance(outcome, State):
                        self.unavailable.append(Located(lead.photo, outcome))
                    else:
                        yield self._record(lead, outcome)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def report(self, match: Match) -> Match:
        """Make this the result of its photo."""
        self._matches[match.photo.key] = match
        return match

    def _leads(self, keys: Iterable[str]) -> list[Lead]:
        return [Lead(photo) for photo in self._store.catalog.among(keys, self.scope)]

    def _available(self, leads: Iterable[Lead], thorough: bool) -> Iterator[Lead]:
        in_a_row = 0
        for lead in leads:
            if self._stopped or (in_a_row >= MOST_UNAVAILABLE and not thorough):
                return
            if (key := lead.photo.key) in self._seen:
                continue
            self._seen.add(key)
            located = self._store.catalog.locate(lead.photo)
            in_a_row = 0 if located.state is State.PRESENT else in_a_row + 1
            if in_a_row:
                self.unavailable.append(located)
            elif answer := self.answers.get(key):
                yield Lead(located.photo, box=answer.box)
            else:
                yield replace(lead, photo=located.photo)

    def _outcomes(self, examiner: Examiner, leads: list[Lead]) -> list[Outcome]:
        new = [lead for lead in leads if not self._notebook.knows(lead, self.judge)]
        seen = self._scouts.follow(self._memo, self.judge, new) if self._scouts else follow(examiner, new)
        fresh = dict(zip(new, seen, strict=True))
        return [fresh[lead] if lead in fresh else self._notebook.sighting(lead.photo.key) for lead in leads]

    def _record(self, lead: Lead, sighting: Sighting | None) -> Match | None:
        self.looked_at += 1
        if not self._notebook.knows(lead, self.judge):
            self._notebook.write(lead, self.judge, sighting)
        if sighting is None:
            return None
        key, answer = lead.photo.key, self.answers.get(lead.photo.key)
        score, verdict = self.judge.score(sighting), self.judge.verdict(sighting)
        if answer:
            score, verdict = float(answer.is_it), Verdict.MATCH if answer.is_it else Verdict.NO
        if lead.box and sighting.outline.box().iou(lead.box) < SAME_PLACE:  # the user knows better
            sighting = replace(sighting, outline=Outline.of_box(lead.box))
        elif verdict is Verdict.NO and len(self._matches) >= MOST_OUTLINES:
            sighting = replace(sighting, outline=Outline.of_box(sighting.outline.box()))
        self.sightings[key] = sighting
        is_it = answer.is_it if answer else None
        return self.report(Match(lead.photo, score, verdict, sighting.outline, key in self._own, is_it))

    def _sample(self, judge: Judge, lead: Lead) -> Sighting | None:
        """A look that is no result. The walk finds it in the cache."""
        if self._stopped or (located := self._store.catalog.locate(lead.photo)).state is not State.PRESENT:
            return None
        if not lead.box and self._notebook.knows(lead, judge):
            return self._notebook.sighting(lead.photo.key)
        examiner = Examiner(self.models, self._memo, self.query, judge)
        (outcome,) = follow(examiner, [replace(lead, photo=located.photo)])
        return outcome if isinstance(outcome, Sighting) else None

    @cached_property
    def _first_hits(self) -> list[Hit]:
        return self._shortlist(None, FIRST_SHORTLIST, self.scope)

    def _shortlist(self, vector: Vectors | None, count: int, scope: Scope) -> list[Hit]:
        wanted = for_index(self.query.vector) if vector is None else vector
        return shortlist(self._store, wanted, count, scope, self.models.vector_space)
