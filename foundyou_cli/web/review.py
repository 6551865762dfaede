"""`foundyou review`: one question at a time, each chosen after the answer before it."""

import threading
import time
from collections.abc import Callable
from typing import Any

from flask import Response, jsonify, render_template
from pydantic import BaseModel

from foundyou_cli.api import Library
from foundyou_cli.search.match import Verdict
from foundyou_cli.views.text import counted
from foundyou_cli.views.tiles import svg_path
from foundyou_cli.web.answers import Reply, store_answer
from foundyou_cli.web.picker import Picker, body
from foundyou_cli.web.server import new_app, serving
from foundyou_cli.web.shelf import Shelf, photo_record


class Asking(BaseModel):
    skipped: list[str] = []  # photo keys


class Review:
    def __init__(self, library: Library, name: str) -> None:
        self._library, self._name = library, library.store.things.spelling(name)
        self.summary, self.is_done = "", False
        self._turn = threading.Lock()
        shelf = Shelf([], library.store)
        self._picker = Picker(library.models, shelf)
        self.app = app = new_app()
        shelf.serve(app)
        self._picker.serve(app)
        app.get("/")(self._page)
        app.post("/question")(self._question)
        app.post("/answers")(self._answer)
        app.post("/done")(self._done)

    def _page(self) -> str:
        return render_template("review.html", start={"name": self._name})

    def _question(self) -> dict[str, Any]:
        skipped = body(Asking).skipped
        with self._turn:
            search = self._library.find(thing=self._name).run()
            asked = (each for each in search.questions(len(skipped) + 1) if each.photo.key not in skipped)
            question = next(asked, None)
        unsure = sum(match.verdict is Verdict.UNSURE for match in search.results)
        self.summary = f"{counted(len(search.matches), 'match', 'matches')}, {unsure:,} unsure."
        record = question and photo_record(question.photo) | {"outline": svg_path(question.outline)}
        return {"question": record, "summary": self.summary}

    def _answer(self) -> dict[str, Any]:
        with self._turn:
            store_answer(self._library, self._picker, self._name, body(Reply))
        return {}

    def _done(self) -> Response:
        response = jsonify({})
        response.call_on_close(lambda: setattr(self, "is_done", True))  # once the browser has its answer
        return response


def open_review(library: Library, name: str, announce: Callable[[str], None], browse: bool = True) -> str:
    """Serve until the user is done. Returns how the thing then stands."""
    review = Review(library, name)
    with serving(review.app, browse) as address:
        announce(address)
        while not review.is_done:
            time.sleep(0.05)  # Ctrl-C interrupts this on Windows too, unlike a lock
    return review.summary
