"""What every search offers its caller."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

from foundyou_cli.library.catalog import Located
from foundyou_cli.models.engine import Models
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.parallel import in_lanes
from foundyou_cli.search.query.query import Query

MANY_UNSURE = 3  # photos


class Search(ABC):
    """Iterate to get each photo's result as it is verified, or call `run`. Stopping early loses nothing."""

    def __init__(self, models: Models, query: Query) -> None:
        self.models, self.query = models, query
        self._matches: dict[str, Match] = {}
        self._stopped = False

    def __iter__(self) -> Iterator[Match]:
        for match in self._steps:
            self._matches[match.photo.key] = match
            yield match

    def run(self) -> Self:
        deque(self, maxlen=0)
        return self

    def stop(self) -> None:
        """From any thread: end for good once the photos that are under way are done."""
        self._stopped = True

    @property
    def results(self) -> list[Match]:
        """Every photo that was judged so far, best first."""
        return sorted(self._matches.values(), key=lambda match: (-match.score, match.photo.key))

    @property
    def matches(self) -> list[Match]:
        return [match for match in self.results if match.verdict is Verdict.MATCH]

    @property
    def has_look_alikes(self) -> bool:
        return sum(match.verdict is Verdict.UNSURE for match in self.results) >= MANY_UNSURE

    def questions(self, limit: int = 5) -> list[Match]:
        """The results whose answers would settle most, the best first; none when more would change little."""
        return []

    def refined(self, matches: Iterable[Match], finest: bool = True) -> Iterator[Match]:
        """The same results with finer outlines, which take longer than finding them did."""
        return in_lanes(lambda match: self.refine(match, finest), matches, self.models.runtime.lanes)

    @abstractmethod
    def refine(self, match: Match, finest: bool) -> Match: ...

    @property
    @abstractmethod
    def looked_at(self) -> int:
        """How many photos were judged or passed over."""

    @property
    @abstractmethod
    def unavailable(self) -> list[Located]:
        """The photos that came up, but are unplugged, changed or gone."""

    @abstractmethod
    def _flow(self) -> Iterator[Match]: ...

    @cached_property
    def _steps(self) -> Iterator[Match]:
        return self._flow()
