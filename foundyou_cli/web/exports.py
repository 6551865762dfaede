"""Results leaving the page: an album, tags, cut-outs, the report and a zip."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flask import Flask, Response
from pydantic import BaseModel

from foundyou_cli.api import Library
from foundyou_cli.errors import FoundYouError, UnreadablePhoto
from foundyou_cli.library.catalog import State
from foundyou_cli.library.kept import AlbumOptions
from foundyou_cli.search.match import Match
from foundyou_cli.search.results import Search
from foundyou_cli.views.archive import zipped
from foundyou_cli.views.exports import Exporter
from foundyou_cli.views.outcomes import Tagged
from foundyou_cli.views.report import report_html
from foundyou_cli.views.selection import arranged, least_score
from foundyou_cli.views.text import counted, printable
from foundyou_cli.web.jobs import Job, Jobs
from foundyou_cli.web.photos import Folder
from foundyou_cli.web.searches import Searches
from foundyou_cli.web.server import Json, body, query


class Choice(BaseModel):
    unsure: bool = False


class Destination(Choice, Folder):
    as_copies: bool = False


class Exports:
    def __init__(self, library: Library, searches: Searches, jobs: Jobs) -> None:
        self._library, self._searches, self._jobs = library, searches, jobs

    def serve(self, app: Flask) -> None:
        app.post("/searches/<int:number>/album")(self._album)
        app.post("/searches/<int:number>/tags")(self._tags)
        app.post("/searches/<int:number>/cutouts")(self._cutouts)
        app.post("/searches/<int:number>/prepare-report")(self._prepare_report)
        app.post("/searches/<int:number>/report")(self._report)
        app.get("/searches/<int:number>/zip")(self._zip)

    def _album(self, number: int) -> Json:
        asked, name = body(Destination), self._searches[number].name
        exporter, matches = Exporter(asked.path), self._taken(number, asked)
        has_copies = asked.as_copies or not exporter.takes_links

        def fill(job: Job) -> str:
            job.report("Filling the album")
            if name:
                options = AlbumOptions(asked.as_copies, asked.unsure)
                self._library.album(name, asked.path, matches, options=options, judged=self._results(number))
            else:
                for match in _reported(job, "Filling the album", matches, len(matches)):
                    (exporter.copy if has_copies else exporter.link)(match)
            photos = counted(len(matches), "photo")
            return printable(f"{asked.path} holds {'copies of' if has_copies else 'links to'} {photos}.")

        return {"job": self._jobs.start(fill)}

    def _tags(self, number: int) -> Json:
        name, judged = self._searches[number].name or "", self._results(number)

        def tag(job: Job) -> str:
            job.report("Tagging")
            results = self._library.tag(name, judged)
            errors = [each for each in results if isinstance(each, FoundYouError)]
            tagged = sum(isinstance(each, Tagged) and each.change != "removed" for each in results)
            return _summary(f"The tags of {counted(tagged, 'file')} are up to date.", errors)

        return {"job": self._jobs.start(tag)}

    def _cutouts(self, number: int) -> Json:
        asked = body(Destination)
        cut = partial(_cut_out, Exporter(asked.path), self._search(number), self._taken(number, asked))
        return {"job": self._jobs.start(cut)}

    def _prepare_report(self, number: int) -> Json:
        """A pet's outlines take a network each, which is worth a progress bar and a way to stop."""
        matches = self._with_kept_outlines(number, body(Choice))

        def draw(job: Job) -> str:
            for match in _reported(job, "Outlining", matches, len(matches)):
                with suppress(UnreadablePhoto):  # which the report shows
                    match.outline  # noqa: B018 (drawn now, and kept)
            return "Drawing the report…"

        return {"job": self._jobs.start(draw)}

    def _report(self, number: int) -> Response:
        run, matches = self._searches[number], self._with_kept_outlines(number, body(Choice))
        return Response(report_html(self._search(number).query, matches, run.name or "", run.is_partial))

    def _zip(self, number: int) -> Response:
        located = (self._library.locate(each.photo) for each in self._taken(number, query(Choice)))
        paths = [each.photo.path for each in located if each.state is State.PRESENT]
        return Response(zipped(paths), mimetype="application/zip")

    def _search(self, number: int) -> Search:
        if not (search := self._searches[number].searched.search):
            raise FoundYouError("nothing is found yet: wait for the search")
        return search

    def _with_kept_outlines(self, number: int, choice: Choice) -> list[Match]:
        entries = (self._searches[number].board.get(each.photo.key) for each in self._taken(number, choice))
        return [replace(entry.match, drawing=entry.outline) for entry in entries if entry]

    def _results(self, number: int) -> list[Match]:
        return arranged(self._searches[number].board.matches().values(), by_date=False, last_seen=False)

    def _taken(self, number: int, choice: Choice) -> list[Match]:
        return [each for each in self._results(number) if each.score >= least_score(choice.unsure)]


def _cut_out(exporter: Exporter, search: Search, matches: list[Match], job: Job) -> str:
    written, errors = [], list[FoundYouError]()
    for match in _reported(job, "Cutting out", search.refined(matches), len(matches)):
        try:
            written.append(exporter.cutout(match))
        except UnreadablePhoto as error:
            errors.append(error)
    where = f" to {written[0].parent}" if written else ""
    return _summary(f"Wrote {counted(len(written), 'cut-out')}{where}.", errors)


def _reported(job: Job, text: str, matches: Iterable[Match], total: int) -> Iterator[Match]:
    job.report(text, 0, total)
    for done, match in enumerate(matches, 1):
        yield match
        job.report(text, done, total)


def _summary(done: str, errors: list[FoundYouError]) -> str:
    return printable(f"{done} {len(errors):,} failed, such as: {errors[0]}" if errors else done)
