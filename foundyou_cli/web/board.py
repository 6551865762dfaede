"""The results that a page shows, each stamped when it changes, so that the page asks only for what is new."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from threading import RLock

from foundyou_cli.api.revising import moved_from
from foundyou_cli.photos.masks import Outline
from foundyou_cli.search.match import Match, Verdict


@dataclass(frozen=True)
class Entry:
    match: Match
    was: Verdict | None  # before the user's answers moved it
    drawn: Match  # the first with this place, which keeps its outline and stretches: both may take a network
    drawn_at: int  # its stamp

    def outline(self) -> Outline:
        return self.drawn.outline


class Board:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}  # by photo key
        self._stamps: dict[str, int] = {}  # the latest last
        self._clock, self._lock = count(1), RLock()
        self._baseline: dict[str, Match] | None = None

    def get(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def matches(self) -> dict[str, Match]:
        with self._lock:
            return {key: entry.match for key, entry in self._entries.items()}

    def since(self, known: int) -> list[tuple[int, str, Entry | None]]:
        """Each stamp after this one, with its key and its entry, unless that was removed."""
        with self._lock:
            return [(stamp, key, self.get(key)) for key, stamp in self._stamps.items() if stamp > known]

    def put(self, match: Match, redraw: bool = False) -> None:
        key = match.photo.key
        with self._lock:
            was = None if self._baseline is None else moved_from(self._baseline.get(key), match)
            stamp, earlier = self._stamp(key), self.get(key)
            if earlier and not redraw and _place(earlier.drawn) == _place(match):
                self._entries[key] = Entry(match, was, earlier.drawn, earlier.drawn_at)
            else:
                self._entries[key] = Entry(match, was, match, stamp)

    def keep_only(self, keys: Collection[str]) -> None:
        with self._lock:
            for key in self._entries.keys() - set(keys):
                del self._entries[key]
                self._stamp(key)

    def mark_moves_from_now(self) -> None:
        with self._lock:
            self._baseline = self.matches()
            for entry in [each for each in self._entries.values() if each.was]:
                self.put(entry.match)

    def _stamp(self, key: str) -> int:
        self._stamps.pop(key, None)
        self._stamps[key] = next(self._clock)
        return self._stamps[key]


def _place(match: Match) -> object:
    return match.photo.path, match.at, match.box, match.is_marked, bool(match.timing)
