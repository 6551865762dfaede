"""One search for one thing: shortlist, verify, decide."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from foundyou_cli.library.catalog import Located, State
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.store import Store
from foundyou_cli.models.embedder import for_index
from foundyou_cli.models.engine import Models
from foundyou_cli.search.cache import Memo
from foundyou_cli.search.context import Context, instances_of
from foundyou_cli.search.decide.calibration import Calibrations, Evidence
from foundyou_cli.search.decide.instances import joined
from foundyou_cli.search.decide.questions import doubtful
from foundyou_cli.search.judging import Judge
from foundyou_cli.search.match import UNSURE_FROM, Match, Verdict
from foundyou_cli.search.outline import drawing, refined
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.query.things import NamedThing
from foundyou_cli.search.results import Search
from foundyou_cli.search.shortlist.candidates import Shortlist, Step
from foundyou_cli.search.shortlist.rounds import Extent, Progress
from foundyou_cli.search.timing import stretches
from foundyou_cli.search.verify.detection import Detection
from foundyou_cli.search.verify.verifier import Verifier, Workers

MOST_KEPT = 2000  # results, past which a `no` keeps only its box
NEAR_MISSES = 100  # stored animals that are results although they are a `no`


class Find(Search):
    def __init__(
        self,
        store: Store,
        models: Models,
        scope: Scope,
        calibrations: Calibrations,
        workers: Workers | None,
        query: Query,
        thing: NamedThing | None,
        extent: Extent,
    ) -> None:
        super().__init__(models, query)
        self.thing = thing
        self.shortlist = Shortlist(store, models.vector_space, query.vector, scope)
        self.detections: dict[str, Detection] = {}  # the one that each result is about, by photo key
        self._store, self._extent, self._calibrations = store, extent, calibrations
        self._verifier = Verifier(models, Memo(store.cache, models.fingerprint), query, workers)
        self._looked_at: set[str] = set()

    def _flow(self) -> Iterator[Match]:
        for candidates in self._extent(self._progress()):
            for candidate, detections in self._verifier.verify(candidates):
                photo = candidate.photo
                if self._stopped:
                    return
                if detections is None:
                    self.unavailable.append(Located(photo, State.CHANGED))
                    continue
                self._looked_at.add(photo.key)
                best = self.judge.best(photo, detections)
                if match := self.judge.match(photo, best):
                    if photo.is_clip and match.verdict is not Verdict.NO:
                        match = replace(match, timing=partial(stretches, self.judge, self._verifier, photo))
                    yield self._kept(match, best[1] if best else None)
                elif candidate.step is Step.PREFILTER:
                    self.shortlist.dismiss(photo)

    @cached_property
    def judge(self) -> Judge:
        library = self.shortlist.unfiltered()
        context = Context(self._store, self.query, library, self._verifier, self._calibrations, self.thing)
        return Judge(self.models, context)

    def questions(self, limit: int = 5) -> list[Match]:
        results = [each for each in self.run().results if each.photo.key in self.detections]
        asked = [results[place] for place in doubtful(np.array([each.score for each in results]))]
        if not asked:
            return []
        instances = joined(*(instances_of(each.photo, [self.detections[each.photo.key]]) for each in asked))
        chances = np.array([each.score for each in asked])
        return [asked[place] for place in self.judge.context.classifier.questions(instances, chances, limit)]

    def evidence(self, match: Match) -> Evidence | None:
        """What a result's prior rested on."""
        if not (detection := self.detections.get(match.photo.key)):
            return None
        rows, _ = self.judge.context.classifier.cohort.evidence(instances_of(match.photo, [detection]))
        return Evidence(*rows[0].tolist())

    def refine(self, match: Match, finest: bool) -> Match:
        return refined(self.models, self.query, match, finest=finest)

    @property
    def looked_at(self) -> int:
        return len(self._looked_at)

    @property
    def unavailable(self) -> list[Located]:
        return self.shortlist.unavailable

    def _progress(self) -> Progress:
        context, stored = self.judge.context, self.judge.stored
        found_in = context.animals.found_in if context.animals else set()
        ranked = sorted(stored, key=lambda key: (-stored[key][0], key))
        shown = [key for key in ranked if stored[key][0] >= UNSURE_FROM]
        near = [key for key in ranked[len(shown) :] if key in found_in][:NEAR_MISSES]
        known = [*(self.thing.answers if self.thing else ()), *shown, *near]
        answered, is_it = context.answers
        return Progress(
            self.shortlist,
            self._matches,
            known,
            settled=frozenset(found_in.union(known)),
            confirmed=[] if context.animals or not is_it.any() else list(for_index(answered.vectors[is_it])),
            has_detector=context.animals is not None,
            placed=self.judge.placed,
        )

    def _kept(self, match: Match, detection: Detection | None) -> Match:
        """So that a search through a whole library takes little memory."""
        if detection and match.verdict is Verdict.NO and len(self._matches) >= MOST_KEPT:
            bare = Detection(match.box, np.empty(0, np.float32))
            return replace(match, drawing=drawing(self.models, self.query, match.photo, bare))
        if detection:
            self.detections[match.photo.key] = detection
        return match


class LastSeen(Find):
    """For an extent that goes by date: it ends at the first match."""

    def _flow(self) -> Iterator[Match]:
        for match in super()._flow():
            yield match
            if match.verdict is Verdict.MATCH:
                self.unavailable[:] = [
                    each for each in self.unavailable if each.photo.recency > match.photo.recency
                ]
                return
