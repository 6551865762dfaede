"""`foundyou open`: one page to find a photo, point at a thing, search, answer and name it."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from itertools import count
from typing import Any

from flask import render_template
from pydantic import BaseModel, Field
from werkzeug.exceptions import Conflict, NotFound

from foundyou_cli.api import Library
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.periods import period
from foundyou_cli.photos.prompts import SMALLEST_SIDE, Reference
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.query.things import example_picture
from foundyou_cli.views.tiles import TILE_CORNERS, inlined, svg_path, tile_image, tile_part
from foundyou_cli.web.answers import Reply, store_answer
from foundyou_cli.web.picker import Marks, Picker, body
from foundyou_cli.web.run import Run
from foundyou_cli.web.server import new_app, serving
from foundyou_cli.web.shelf import Shelf, photo_record

PAGE_PHOTOS = 60
PORTRAIT_SIDE = 128  # pixels

Json = dict[str, Any]


class Browsing(BaseModel):
    words: str = ""
    when: str = ""
    known: int = Field(0, ge=0, lt=2**63)


class Wanted(BaseModel):
    """With neither, the last search again, with all that was taught since."""

    references: list[Marks] = []
    name: str | None = None


class Naming(BaseModel):
    name: str


class Page:
    """It holds one search at a time."""

    def __init__(self, library: Library, references: Sequence[Reference] = ()) -> None:
        self._library, self._shelf = library, Shelf(references, library.store)
        self.picker = Picker(library.models, self._shelf)
        self.run: Run | None = None
        self._numbers, self._searcher = count(1), ThreadPoolExecutor(1)
        self.app = app = new_app()
        self._shelf.serve(app)
        self.picker.serve(app)
        app.get("/")(self._page)
        app.get("/things")(self._things)
        app.post("/photos")(self._photos)
        app.post("/searches")(self._start)
        app.get("/searches/<int:number>/after/<int:known>")(self._news)
        app.get("/searches/<int:number>/outlines/<key>")(self._outline)
        app.post("/searches/<int:number>/stop")(self._stop)
        app.post("/searches/<int:number>/name")(self._name)
        app.post("/searches/<int:number>/answers")(self._answer)

    def close(self) -> None:
        if self.run:
            self.run.stop()
        self._searcher.shutdown(cancel_futures=True)

    def _page(self) -> str:
        start = {"given": self.picker.starting_points(), "search": self.run and self.run.number}
        return render_template("page.html", start=start, photos=self._library.store.catalog.count())

    def _things(self) -> list[Json]:
        things, records = self._library.store.things, []
        for summary in self._library.things():
            example = things.entries(summary.name)[0]
            picture = example_picture(things.image(example))
            portrait = tile_image(picture, tile_part(example.box, picture.size), PORTRAIT_SIDE)
            records.append(asdict(summary) | {"image": inlined(portrait)})
        return records

    def _photos(self) -> Json:
        """Those that best fit the words, or else the newest."""
        asked = body(Browsing)
        when = asked.when.strip() or None
        if asked.words.strip():
            limit = asked.known + PAGE_PHOTOS
            photos = self._library.search(asked.words, limit=limit, since=when, until=when)[asked.known :]
        else:
            scope = Scope(None, *period(when)) if when else Scope()
            photos = self._library.store.catalog.photos(scope, PAGE_PHOTOS, asked.known)
        return {"photos": list(map(photo_record, photos)), "has_more": len(photos) == PAGE_PHOTOS}

    def _start(self) -> Json:
        wanted, last = body(Wanted), self.run
        marks, name = wanted.references, wanted.name
        if last and not (marks or name):
            marks, name = ([], last.name) if last.name else (list(last.marks), None)
        references = list(map(self.picker.reference, marks))
        if bool(references) == bool(name):
            raise FoundYouError("say what to find: point at it in a photo, or choose a named thing")
        self.run = Run(next(self._numbers), marks, name and self._library.store.things.spelling(name))
        if last:
            last.stop()
        self._searcher.submit(self.run.work, self._library, references)
        return {"search": self.run.number}

    def _news(self, number: int, known: int) -> Json:
        return self._current(number).news(known)

    def _stop(self, number: int) -> Json:
        self._current(number).stop()
        return {}

    def _name(self, number: int) -> Json:
        run, name = self._current(number), body(Naming).name
        if run.name:
            raise FoundYouError("the thing has a name: change it with `foundyou things rename`")
        self._library.remember(name, *map(self.picker.reference, run.marks))
        run.name = self._library.store.things.spelling(name)
        return {"name": run.name}

    def _answer(self, number: int) -> Json:
        """Store it, and give the result as it now stands."""
        run, reply = self._current(number), body(Reply)
        if not run.name:
            raise FoundYouError("the thing needs a name to keep answers under: name it first")
        shown = self._result(number, reply.marks.id)
        # Before it had a name the search had other detections, and the one that the user saw is to be taught.
        if run.marks and reply.marks == Marks(id=reply.marks.id) and shown.verdict is not Verdict.NO:
            is_large = min(shown.box.width, shown.box.height) >= SMALLEST_SIDE
            reply.marks.box = shown.box.rounded() if is_large else None
        is_unplaced = store_answer(self._library, self.picker, run.name, reply)
        (match,) = self._library.things_in(self._shelf.photo(reply.marks.id).path, run.name)
        run.results[reply.marks.id] = match = replace(match, photo=shown.photo)
        return {"result": run.record(match), "is_unplaced": is_unplaced}

    def _outline(self, number: int, key: str) -> Json:
        self._shelf.photo(key)  # which refuses one that has changed
        return {"outline": svg_path(self._result(number, key).outline, TILE_CORNERS)}

    def _result(self, number: int, key: str) -> Match:
        if not (match := self._current(number).results.get(key)):
            raise NotFound("That photo is not among the results: search again.")
        return match

    def _current(self, number: int) -> Run:
        if not self.run or self.run.number != number:
            raise Conflict("Another tab has started a search since: reload this page.")
        return self.run


def open_page(
    library: Library, references: Sequence[Reference], announce: Callable[[str], None], browse: bool = True
) -> None:
    """Serve until interrupted. `announce` is told the page's address."""
    if not library.store.catalog.photos(limit=1):
        raise FoundYouError("the library is empty: run `foundyou index FOLDER` first")
    page = Page(library, references)
    try:
        with serving(page.app, browse) as address:
            announce(address)
            page.picker.warm()
            while True:
                time.sleep(60)  # Ctrl-C interrupts this on Windows too, unlike a lock
    finally:
        page.close()
