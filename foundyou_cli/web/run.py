"""One search behind the page: it runs in a thread, and the page asks for what is new."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from foundyou_cli.api import Library
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.catalog import State
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match
from foundyou_cli.search.results import Search
from foundyou_cli.views.text import PERSON_NOTE, counted, printable
from foundyou_cli.views.tiles import TILE_CORNERS, label, svg_path, view_tile
from foundyou_cli.web.picker import Marks
from foundyou_cli.web.shelf import photo_record

MOST_NEWS = 100  # results in one reply
NAMED = 3  # photos in a note; the rest are counted
UNAVAILABLE = {
    State.OFFLINE: "On a drive that is unplugged, or only in the cloud",
    State.CHANGED: "Changed since the last “foundyou index”",
    State.MISSING: "Moved or deleted since the last “foundyou index”",
}


class Run:
    """Searches for what was marked, or else for the thing called `name`."""

    def __init__(self, number: int, marks: Sequence[Marks], name: str | None) -> None:
        self.number, self.marks, self.name = number, marks, name
        self.search: Search | None = None
        self.results: dict[str, Match] = {}  # by photo key, as the page shows them
        self._order: list[str] = []
        self._tiles: list[dict[str, Any]] = []
        self._stopped = self._ended = False
        self._error: str | None = None

    def work(self, library: Library, references: Sequence[Reference]) -> None:
        try:
            if not self._stopped:
                self._search(library.find(*references, thing=() if references else self.name or ()))
        except Exception as error:  # nobody waits for this thread: only the page can tell of it
            self._error = printable(str(error) if isinstance(error, FoundYouError) else repr(error))
        finally:
            self._ended = True

    def stop(self) -> None:
        self._stopped = not self._ended or self._stopped
        if self.search:
            self.search.stop()

    def add(self, match: Match) -> None:
        self.results[match.photo.key] = match
        self._order.append(match.photo.key)

    def news(self, known: int) -> dict[str, Any]:
        """How the search stands, and its results after the first `known`."""
        ended = self._ended  # before the results are read, or the last ones could be missed
        keys = self._order[known : known + MOST_NEWS]
        return {
            "name": self.name,
            "references": [] if known else self._tiles,
            "results": [self.record(self.results[key]) for key in keys],
            "has_more": len(keys) == MOST_NEWS,
            "ended": ended,
            "stopped": self._stopped,
            "looked_at": self.search.looked_at if self.search else 0,
            "has_look_alikes": bool(ended and self.search and self.search.has_look_alikes),
            "notes": list(self._notes()),
            "error": self._error,
        }

    def record(self, match: Match) -> dict[str, Any]:
        """An outline that takes a network is fetched when its photo comes into sight."""
        is_drawn = not callable(match.drawing)
        return photo_record(match.photo, thing=match.box) | {
            "label": label(match),
            "score": match.score,
            "is_reference": match.is_reference,
            "outline": svg_path(match.outline, TILE_CORNERS) if is_drawn else "",
            "outline_at": None if is_drawn else f"searches/{self.number}/outlines/{match.photo.key}",
        }

    def _search(self, search: Search) -> None:
        self._tiles = [asdict(view_tile(view)) for view in search.query.views]
        self.search = search
        if not self._stopped:
            for match in search:
                self.add(match)

    def _notes(self) -> Iterator[str]:
        if not self.search:
            return
        if self.search.query.is_person:
            yield PERSON_NOTE
        for path in self.search.query.left_out:
            yield f"The thing was not found in {printable(path.name)}, so that is no reference."
        for state, cause in UNAVAILABLE.items():
            if paths := [each.photo.path for each in self.search.unavailable if each.state is state]:
                names = ", ".join(
                    [printable(path.name) for path in paths[:NAMED]] + ["…"] * (len(paths) > NAMED)
                )
                yield f"Could not check {counted(len(paths), 'candidate')}. {cause}: {names}"
