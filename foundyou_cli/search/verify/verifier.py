"""Verifying candidates, here or on a cluster, with one cache for all that was seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Protocol

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.models.detector import DECODED_SIDE
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import DINO_SIDE, WINDOWS
from foundyou_cli.photos.geometry import UNIT
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.surroundings import surroundings
from foundyou_cli.search.cache import Memo
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.shortlist.candidates import Candidate, Step
from foundyou_cli.search.source import Source
from foundyou_cli.search.verify.detection import Detection, pack, unpack
from foundyou_cli.search.verify.rerank import Part, Reranker

type Seen = list[Detection] | None  # None: the file has just changed or gone


class Workers(Protocol):
    """Other machines, which run `detect` in place of this one."""

    @property
    def batch_size(self) -> int: ...
    @property
    def lanes(self) -> int: ...
    def detect(self, query: Query, candidates: Sequence[Candidate]) -> list[bytes | None]: ...


def detect(models: Models, memo: Memo, query: Query, candidates: Sequence[Candidate]) -> list[bytes | None]:
    """Each one's packed detections. It needs no library, so it runs on any machine that sees the files."""
    try:
        found = detect_in(models, memo, query, [(Source(each.photo), each) for each in candidates])
    except UnreadablePhoto:  # it was there a moment ago
        if len(candidates) == 1:
            return [None]
        return [detect(models, memo, query, [candidate])[0] for candidate in candidates]
    return [pack(detections) for detections in found]


def detect_in(
    models: Models, memo: Memo, query: Query, opened: Sequence[tuple[Source, Candidate]]
) -> list[list[Detection]]:
    reranker = Reranker(models, query, memo)
    found = [detect_animals(models, source) if each.step is Step.DETECT else [] for source, each in opened]
    for step, verify in ((Step.RERANK, reranker.rerank), (Step.PREFILTER, reranker.zoom)):
        parts = {
            place: Part(source, each.region.mapped(UNIT, source.frame))
            for place, (source, each) in enumerate(opened)
            if each.step is step
        }
        for (place, (source, _)), detection in zip(parts.items(), verify(list(parts.values())), strict=True):
            if detection:
                found[place].append(_identified(models, source, detection) if query.is_animal else detection)
    return found


def detect_animals(models: Models, source: Source) -> list[Detection]:
    animals = models.animals(source.whole(DECODED_SIDE))
    return [Detection(each.box, each.vector, surroundings=each.surroundings) for each in animals]


def _identified(models: Models, source: Source, detection: Detection) -> Detection:
    picture = source.picture(detection.box, DINO_SIDE)
    vector, around = models.identity_vector(picture, detection.box), surroundings(picture, detection.box)
    return replace(detection, vector=vector, surroundings=around)


class Verifier:
    """A photo's cache entry holds all that was seen in it for this query, and how closely it was verified."""

    def __init__(
        self,
        models: Models,
        memo: Memo,
        query: Query,
        workers: Workers | None = None,
        runs_networks: bool = True,
    ) -> None:
        """Unless it `runs_networks`, it gives only what is cached."""
        self._runs_networks = runs_networks
        self._models, self._memo, self._query, self._workers = models, memo, query, workers

    def cached(self, photo: Photo) -> list[Detection]:
        """What earlier searches saw."""
        return self._entry(Candidate(photo))[1]

    def verify(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Seen]]:
        """In order. The networks run only for those that have not been verified as closely before."""
        entries = [(b"\xff\xff", []) if each.step is Step.KNOWN else self._entry(each) for each in candidates]
        is_due = [
            self._runs_networks
            and any(had < wanted for had, wanted in zip(closeness, _closeness(each), strict=True))
            for each, (closeness, _) in zip(candidates, entries, strict=True)
        ]
        fresh = self._detect([each for each, due in zip(candidates, is_due, strict=True) if due])
        for candidate, (closeness, earlier), due in zip(candidates, entries, is_due, strict=True):
            if not due:
                yield candidate, earlier
            elif (packed := next(fresh)) is None:
                yield candidate, None
            else:
                detections = [*earlier, *unpack(packed)]
                entry = bytes(map(max, closeness, _closeness(candidate), strict=True)) + pack(detections)
                self._memo.put(candidate.photo.key, self._name(candidate), entry)
                yield candidate, detections

    def _detect(self, candidates: list[Candidate]) -> Iterator[bytes | None]:
        workers, models, query = self._workers, self._models, self._query
        hardware = workers or models.runtime

        def run(batch: Sequence[Candidate]) -> list[bytes | None]:
            return workers.detect(query, batch) if workers else detect(models, self._memo, query, batch)

        lanes = hardware.lanes + 1  # one more, to decode while the rest compute
        for results in in_lanes(run, batched(candidates, hardware.batch_size, strict=False), lanes):
            yield from results

    def _entry(self, candidate: Candidate) -> tuple[bytes, list[Detection]]:
        entry = self._memo.get(candidate.photo.key, self._name(candidate))
        return (entry[:2], unpack(entry[2:])) if entry else (bytes(2), [])

    def _name(self, candidate: Candidate) -> str:
        name = "animals" if candidate.step is Step.DETECT else f"detections/{self._query.signature}"
        return candidate.photo.per_moment(name)


def _closeness(candidate: Candidate) -> bytes:
    """The step, and whether the region is a tile of a deep index, which points more exactly."""
    return bytes([candidate.step, candidate.region not in WINDOWS])
