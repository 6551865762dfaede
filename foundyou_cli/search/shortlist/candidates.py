"""The photos that a search may verify, in the order of their index vectors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import IntEnum
from itertools import islice

from foundyou_cli.library.catalog import Located, State
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.shortlist import Hit, shortlist
from foundyou_cli.library.store import Store
from foundyou_cli.models.embedder import Vectors, for_index
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.photo import Photo

FIRST_HITS = 128  # photos; a search that gets past them asks for four times as many
MOST_UNAVAILABLE = 1000  # in a row, after which the rest is taken to be unplugged too


class Step(IntEnum):
    """How closely a candidate is verified."""

    KNOWN = 0  # by what is stored, with no network
    DETECT = 1  # the animal detector alone
    PREFILTER = 2  # SigLIP on its region, and FoundYou only where that promises
    RERANK = 3


@dataclass(frozen=True)
class Candidate:
    photo: Photo
    region: Box = UNIT  # where the index saw something, in the unit square
    step: Step = Step.RERANK


class Shortlist:
    """It hands out each photo once, at a path that holds it right now."""

    def __init__(self, store: Store, space: str, vector: Vectors, scope: Scope) -> None:
        self.scope, self.vector = scope, for_index(vector)
        self.unavailable: list[Located] = []  # photos that came up, but are unplugged, changed or gone
        self._store, self._space = store, space
        self._first_hits: dict[Scope, list[Hit]] = {}
        self._taken: set[str] = set()
        self._dismissed: set[str] = set()

    def ranking(self, vector: Vectors | None = None, clips: bool | None = None) -> Iterator[Hit]:
        """The whole scope or its `clips` or photos, best first, for the query or for another index vector."""
        given: set[str] = set()
        count, scope = FIRST_HITS, replace(self.scope, clips=clips)
        while True:
            hits = self._first(scope) if vector is None and not given else self._hits(vector, count, scope)
            yield from (hit for hit in hits if hit.photo.key not in given)
            if len(hits) < count:
                return
            given.update(hit.photo.key for hit in hits)
            count *= 4

    def unfiltered(self) -> Shortlist:
        """Look-alikes are a fact of the library: a folder or a date must not turn one into a match."""
        other = Shortlist(
            self._store, self._space, self.vector, replace(self.scope, folder=None, since=None, until=None)
        )
        other._first_hits = self._first_hits  # by scope, so that without a filter the two search only once
        return other

    def among(self, keys: Iterable[str]) -> list[Photo]:
        """Those of these photos that are in scope, in the order given."""
        order = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        return sorted(self._store.catalog.among(order, self.scope), key=lambda photo: order[photo.key])

    def adjacent(self, photos: Iterable[Photo], within: timedelta) -> list[Photo]:
        """The shots just before and after these."""
        return self.among(key for photo in photos for key in self._store.catalog.adjacent(photo, within))

    def take(self, candidates: Iterable[Candidate], count: int | None = None) -> list[Candidate]:
        """The first `count` that are new and present."""
        return list(islice(self._present(candidates, gives_up=count is not None), count))

    def dismiss(self, photo: Photo) -> None:
        """The prefilter saw nothing in it, so it may still be taken for re-ranking."""
        self._dismissed.add(photo.key)

    def _present(self, candidates: Iterable[Candidate], gives_up: bool) -> Iterator[Candidate]:
        in_a_row = 0
        for candidate in candidates:
            if gives_up and in_a_row >= MOST_UNAVAILABLE:
                return
            key = candidate.photo.key
            if key in self._taken and not (key in self._dismissed and candidate.step is Step.RERANK):
                continue
            self._taken.add(key)
            self._dismissed.discard(key)
            located = self._store.catalog.locate(candidate.photo)
            in_a_row = 0 if located.state is State.PRESENT else in_a_row + 1
            if in_a_row:
                self.unavailable.append(located)
            else:
                yield replace(candidate, photo=located.photo)

    def _first(self, scope: Scope) -> list[Hit]:
        if scope not in self._first_hits:
            self._first_hits[scope] = self._hits(None, FIRST_HITS, scope)
        return self._first_hits[scope]

    def _hits(self, vector: Vectors | None, count: int, scope: Scope) -> list[Hit]:
        return shortlist(self._store, self.vector if vector is None else vector, count, scope, self._space)
