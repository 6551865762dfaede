"""The library on the page: its photos by month or by words, and adding folders to it."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from flask import Flask
from pydantic import BaseModel, Field

from foundyou_cli.api import Library
from foundyou_cli.api.arguments import as_path
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.reports import IndexProgress, IndexSummary
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.outputs import file_name_part
from foundyou_cli.views.text import counted, printable
from foundyou_cli.web.jobs import Job, Jobs
from foundyou_cli.web.server import Json, body, query
from foundyou_cli.web.shelf import photo_record

LIKE_WORDS = 120  # photos; those further down have little to do with the words
MOST_FOLDERS = 1000  # in one listing: any other can be typed
NAMED = 3  # files that could not be read; the rest are counted
PHASES = {
    "waiting": "Waiting for another foundyou to finish adding photos",
    "scan": "Looking through the folders",
    "hash": "Reading the files",
    "pets": "Looking for pets",
    "copies": "Looking for copies",
    "videos": "Adding videos",
    "shards": "Saving",
}


class Month(BaseModel):
    month: str
    start: int = Field(0, ge=0, lt=2**63)
    count: int = Field(60, ge=1, le=1000)


class Words(BaseModel):
    words: str


class Folder(BaseModel):
    folder: str | None = None

    @property
    def path(self) -> Path:
        """A page has no working folder that its user knows of, so a path starts from their home."""
        if not (text := (self.folder or "").strip()) or "\0" in text:
            raise FoundYouError("choose a folder, or type its path")
        return as_path(Path.home() / os.path.expanduser(text))  # noqa: PTH111 (never raises)


class Listing(Folder):
    name: str = ""  # of a new folder, which is to lie in this one


class Photos:
    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library, self._jobs = library, jobs
        self._indexing: int | None = None  # the latest job

    def serve(self, app: Flask) -> None:
        app.get("/library")(self._overview)
        app.get("/photos")(self._of_month)
        app.post("/photos")(self._like_words)
        app.post("/folders")(_folders)
        app.post("/index")(self._add_folder)
        app.post("/sync")(self._sync)

    def _overview(self) -> Json:
        is_indexing = self._indexing and self._jobs[self._indexing].is_running
        return {
            "months": list(self._library.months().items()),
            "job": self._indexing if is_indexing else None,
        }

    def _of_month(self) -> list[Json]:
        asked = query(Month)
        return list(
            map(photo_record, self._library.photos(asked.month, limit=asked.count, offset=asked.start))
        )

    def _like_words(self) -> list[Json]:
        return list(map(photo_record, self._library.search(body(Words).words, limit=LIKE_WORDS)))

    def _add_folder(self) -> Json:
        if not os.path.isdir(folder := body(Folder).path):  # noqa: PTH112 (never raises)
            raise FoundYouError(f"{folder} is not a folder: check its path")
        return self._start(lambda job: _indexed(self._library.index(folder, progress=partial(_report, job))))

    def _sync(self) -> Json:
        def work(job: Job) -> str:
            synced = self._library.sync(
                progress=partial(_report, job), on_search=lambda name: job.report(f"Looking for {name}")
            )
            errors = [f"Problem: {each}." for each in synced.changes if isinstance(each, FoundYouError)]
            return printable(" ".join([_indexed(synced.index), *errors[:NAMED]]))

        return self._start(work)

    def _start(self, work: Callable[[Job], str]) -> Json:
        self._indexing = self._jobs.start(work)
        return {"job": self._indexing}


def _report(job: Job, progress: IndexProgress) -> None:
    job.report(PHASES.get(progress.phase, "Adding photos"), progress.done, progress.total)


def _indexed(summary: IndexSummary) -> str:
    sentences = [f"Added {counted(summary.added, 'file')}." if summary.added else "Found no new photo."]
    if failures := (*summary.new_failures, *summary.unreadable_folders):
        names = [f"{each.path.name} ({each.reason})" for each in failures[:NAMED]]
        sentences.append(f"Could not read {len(failures):,}, such as {', '.join(names)}.")
    sentences += [f"{root} is unplugged or empty." for root in summary.offline_roots]
    if summary.online_only:
        sentences.append(f"Left out {counted(summary.online_only, 'file')} that only the cloud holds.")
    return printable(" ".join(sentences))


def _folders() -> Json:
    asked = body(Listing)
    folder = Path.home() if asked.folder is None else asked.path
    with told_plainly(f"open {folder}", "choose another folder"), os.scandir(folder) as entries:
        names = [each.name for each in entries if not each.name.startswith(".") and os.path.isdir(each)]  # noqa: PTH112 (never raises)
    places = {name: folder / name for name in sorted(names, key=str.casefold)[:MOST_FOLDERS]}
    above = {} if folder.parent == folder else {"↑ Up": folder.parent}
    return {
        "chosen": str(folder / file_name_part(printable(asked.name)).rstrip(". ")),
        "folders": [{"name": printable(name), "path": str(path)} for name, path in (above | places).items()],
    }
