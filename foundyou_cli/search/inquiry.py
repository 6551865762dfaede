"""What a search learns about the library before it gives its first verdict."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from foundyou_cli.library.shortlist import Hit
from foundyou_cli.search.crowd import crowd_level
from foundyou_cli.search.leads import MOST_UNAVAILABLE, Lead
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.neighbours import Neighbours
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.source import Source
from foundyou_cli.search.verdicts import Evidence, Judge

NEIGHBOURS = 128  # photos; from 32 to 256 the benchmarks do alike
PROOF_LOOKS = 8  # photos, among which a thing that is there nearly always shows beyond doubt


@dataclass(frozen=True)
class Inquiry:
    plain: Judge  # who knows nothing of the library
    ranking: Iterator[Hit]
    look: Callable[[Judge, Lead], Sighting | None]  # None: the photo is not available
    known: Mapping[str, bool]  # by key, whether a reference or a photo that was answered shows the thing

    def judge(self) -> Judge:
        hits = list(islice(self.ranking, NEIGHBOURS))
        examples = {key for key, is_it in self.known.items() if is_it}
        neighbours = Neighbours.of(hits, self.plain.query.likeness, examples)
        probe = partial(self._probe, chain(hits, self.ranking))
        crowd = crowd_level([hit.fair_score for hit in hits], probe)
        judge = replace(self.plain, crowd=crowd, neighbours=neighbours)
        others = [hits[place] for place in neighbours.places if hits[place].photo.key not in self.known]
        if judge.has_look_alikes or not others:  # a crowd has raised the bar already
            return judge
        strict = replace(judge, is_unproven=True)
        return judge if self._finds_proof(strict, others) else strict

    def _finds_proof(self, strict: Judge, hits: Iterable[Hit]) -> bool:
        sightings = filter(None, (self.look(strict, Lead(hit.photo, hit.region)) for hit in hits))
        return any(strict.verdict(each) is Verdict.MATCH for each in islice(sightings, PROOF_LOOKS))

    def _probe(self, hits: Iterator[Hit], ranks: Iterable[int]) -> Iterator[tuple[float, Evidence]]:
        reached = last_present = 0
        for rank in ranks:
            if reached - last_present > MOST_UNAVAILABLE + last_present:
                return
            hit, reached = next(islice(hits, rank - reached, None), None), rank + 1
            if hit is None:
                return
            if seen := self.look(self.plain, Lead(hit.photo, box=Source(hit.photo).frame)):
                last_present = rank
                yield hit.fair_score, self.plain.evidence(seen)
