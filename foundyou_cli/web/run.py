"""One thing's search behind the page. It runs in a thread, and is brought up to date after each answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import RLock

from foundyou_cli.api import Library, revising
from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.results import Search
from foundyou_cli.web.board import Board
from foundyou_cli.web.server import explained


@dataclass(eq=False)
class Pass:
    """A whole search, or else a revision of its results."""

    is_whole: bool
    search: Search | None = None
    is_stopped: bool = False
    has_ended: bool = False
    error: str | None = None

    def stop(self) -> None:
        self.is_stopped = True
        if self.search:
            self.search.stop()


@dataclass
class Effect:
    """What one answer changed, or several that came faster than the results could follow."""

    before: dict[str, Match]
    answered: list[str] = field(default_factory=list)  # photo keys
    moves: Counter[Verdict] | None = None  # other photos, by their new verdict; None until that is known


class Run:
    """Searches for what the references show, until the thing has a `name`."""

    def __init__(self, library: Library, name: str | None, references: Sequence[Reference] = ()) -> None:
        self.name, self.board = name, Board()
        self.is_partial = True  # no search has run to its end
        self.is_taught = False  # since the user last asked for a search
        self.effects: list[Effect] = []
        self.latest = self.searched = Pass(is_whole=True)  # the latest pass, and the latest whole one
        self._library, self._references = library, references
        self._thread, self._lock = ThreadPoolExecutor(1), RLock()
        self.search_again()

    @property
    def is_searching(self) -> bool:
        return self.latest.is_whole and not (self.latest.has_ended or self.latest.is_stopped)

    def search_again(self) -> None:
        self.is_taught = False
        self._start(self._find, is_whole=True)

    def give_name(self, name: str) -> None:
        if self.name:
            raise FoundYouError("the thing has a name already: rename it instead")
        self._library.remember(name, *self._references)
        self.name = self._library.thing(name).name
        self.search_again()

    def answer(self, match: Match, is_it: bool | None, marked: Reference | None = None) -> bool:
        """None takes the answer back. Returns whether it is a yes that does not tell where the thing is."""
        if not (name := self.name):
            raise FoundYouError("the thing needs a name to keep answers under: name it first")
        if is_it is None:
            answered = revising.take_back(self._library, name, match)
        else:
            answered = revising.answer(self._library, name, match, is_it, marked)
        with self._lock:
            if not self.is_partial:  # else new finds would pass for the answer's doing
                self._await_effect(match.photo.key)
            self.is_taught = True
            self.board.put(answered.match, redraw=marked is not None)
            if self.is_searching:
                self._start(self._find, is_whole=True)
            else:
                results = list(self.board.matches().values())
                self._start(partial(revising.revised, self._library, name, results), is_whole=False)
        return answered.is_unplaced

    def close(self) -> None:
        self.latest.stop()
        self._thread.shutdown(cancel_futures=True)

    def _find(self) -> Search:
        return self._library.find(thing=self.name) if self.name else self._library.find(*self._references)

    def _await_effect(self, key: str) -> None:
        if not self.is_taught:
            self.board.mark_moves_from_now()
        if not self.effects or self.effects[-1].moves is not None:
            self.effects.append(Effect(self.board.matches()))
        self.effects[-1].answered.append(key)

    def _start(self, begin: Callable[[], Search], is_whole: bool) -> None:
        with self._lock:
            self.latest.stop()
            self.latest = Pass(is_whole)
            self._thread.submit(self._work, self.latest, begin)

    def _work(self, own: Pass, begin: Callable[[], Search]) -> None:
        try:
            if not own.is_stopped:
                own.search = begin()
                self.searched = own if own.is_whole else self.searched
                self._follow(own, own.search)
        except Exception as error:  # nobody waits for this thread: only the page can tell of it
            own.error = explained(error)
        finally:
            own.has_ended = True

    def _follow(self, own: Pass, search: Search) -> None:
        for match in () if own.is_stopped else search:
            with self._lock:
                if own.is_stopped:  # it knows nothing of the answer that stopped it
                    return
                self.board.put(match)
        with self._lock:
            if own.is_stopped:
                return
            if own.is_whole:
                self.board.keep_only([match.photo.key for match in search.results])
                self.is_partial = False
            if self.effects and (effect := self.effects[-1]).moves is None:
                results = self.board.matches().items()
                effect.moves = Counter(
                    now.verdict for key, now in results if revising.moved_from(effect.before.get(key), now)
                )
                effect.before = {}
