"""The page's searches. Each tab follows its own, and tabs on one named thing share it."""

from dataclasses import asdict
from itertools import count
from threading import Lock

from flask import Flask
from pydantic import BaseModel
from werkzeug.exceptions import NotFound

from foundyou_cli.api import Library
from foundyou_cli.errors import FoundYouError
from foundyou_cli.search.query.query import MOST_MEMORIES
from foundyou_cli.views.tiles import svg_path, view_tile
from foundyou_cli.web.board import Entry
from foundyou_cli.web.news import news
from foundyou_cli.web.picker import Marks, Picker
from foundyou_cli.web.run import Run
from foundyou_cli.web.server import Json, body
from foundyou_cli.web.shelf import Shelf

MOST_RUNS = 16  # after which the one that was opened longest ago goes


class Wanted(BaseModel):
    references: list[Marks] = []
    name: str | None = None


class Named(BaseModel):
    name: str


class Reply(BaseModel):
    marks: Marks  # the photo and, if the user corrected the outline, where the thing is
    is_it: bool | None  # None takes the answer back


class Asking(BaseModel):
    skipped: list[str] = []  # photo keys


class Searches:
    def __init__(self, library: Library, shelf: Shelf, picker: Picker) -> None:
        self._library, self._shelf, self._picker = library, shelf, picker
        self._runs: dict[int, Run] = {}  # the one that was opened last comes last
        self._numbers, self._lock = count(1), Lock()

    def serve(self, app: Flask) -> None:
        app.post("/searches")(self._open)
        app.get("/searches/<int:number>/after/<int:known>")(self._news)
        app.get("/searches/<int:number>/references")(self._references)
        app.get("/searches/<int:number>/outlines/<key>")(self._outline)
        app.get("/searches/<int:number>/stretches/<key>")(self._stretches)
        app.post("/searches/<int:number>/stop")(self._stop)
        app.post("/searches/<int:number>/again")(self._again)
        app.post("/searches/<int:number>/name")(self._name)
        app.post("/searches/<int:number>/answers")(self._answer)
        app.post("/searches/<int:number>/question")(self._question)

    def __getitem__(self, number: int) -> Run:
        if not (run := self._runs.get(number)):
            raise NotFound("This search is no longer kept: start it again from the first page.")
        return run

    def of(self, name: str) -> dict[int, Run]:
        return {number: run for number, run in list(self._runs.items()) if run.name == name}

    def forget(self, name: str) -> None:
        for number in self.of(name):
            self._runs.pop(number).close()

    def close(self) -> None:
        runs = list(self._runs.values())
        for run in runs:  # all at once, before any is waited for
            run.latest.stop()
        for run in runs:
            run.close()

    def _open(self) -> Json:
        wanted = body(Wanted)
        if bool(wanted.references) == bool(wanted.name):
            raise FoundYouError("say what to find: point at it in a photo, or choose a named thing")
        name = wanted.name and self._library.thing(wanted.name).name
        references = list(map(self._picker.reference, wanted.references))
        with self._lock:
            if name and (shared := self.of(name)):
                number, run = shared.popitem()
                if run.latest.has_ended and not run.is_taught:  # the library may have changed meanwhile
                    run.search_again()
            else:
                number, run = next(self._numbers), Run(self._library, name, references)
            self._runs.pop(number, None)
            self._runs[number] = run
            if len(self._runs) > MOST_RUNS:
                self._runs.pop(next(iter(self._runs))).close()
        return {"search": number}

    def _news(self, number: int, known: int) -> Json:
        return news(self[number], f"searches/{number}", known)

    def _references(self, number: int) -> list[Json]:
        search = self[number].searched.search
        return [asdict(view_tile(view)) for view in search.query.views[:MOST_MEMORIES]] if search else []

    def _outline(self, number: int, key: str) -> Json:
        self._shelf.photo(key)  # which refuses one that has changed
        return {"outline": svg_path(self._entry(number, key).outline())}

    def _stretches(self, number: int, key: str) -> Json:
        return {"seconds": self._entry(number, key).drawn.seconds}

    def _stop(self, number: int) -> Json:
        self[number].latest.stop()
        return {}

    def _again(self, number: int) -> Json:
        self[number].search_again()
        return {}

    def _name(self, number: int) -> Json:
        run = self[number]
        run.give_name(body(Named).name)
        with self._lock:
            self._runs[number] = self._runs.pop(number)
        return {"name": run.name}

    def _answer(self, number: int) -> Json:
        reply = body(Reply)
        match, marks = self._entry(number, reply.marks.id).match, reply.marks
        if reply.is_it is not None:
            self._shelf.photo(marks.id)  # a changed photo is no longer what the user saw
        marked = self._picker.reference(marks) if marks.box or marks.points else None
        return {"is_unplaced": self[number].answer(match, reply.is_it, marked)}

    def _question(self, number: int) -> Json:
        skipped, latest = body(Asking).skipped, self[number].latest
        questions = latest.search.questions(len(skipped) + 1) if latest.search and latest.has_ended else []
        return {"id": next((each.photo.key for each in questions if each.photo.key not in skipped), None)}

    def _entry(self, number: int, key: str) -> Entry:
        if not (entry := self[number].board.get(key)):
            raise NotFound("That photo is not among the results: search again.")
        return entry
