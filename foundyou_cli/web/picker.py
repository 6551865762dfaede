"""What the user marks in the browser, and the outline that a search would take from it."""

from functools import lru_cache, partial
from threading import Lock

from flask import Flask
from pydantic import BaseModel, Field

from foundyou_cli.api.outlining import Outliner
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.geometry import Point
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.views.tiles import svg_path
from foundyou_cli.web.server import Json, body
from foundyou_cli.web.shelf import Moment, Shelf, photo_record

LONGEST_ID = 64

type Edges = tuple[int, int, int, int]


class Marks(Moment):
    """A prompt in whole pixels, so that the printed flags give the very same one."""

    id: str = Field(max_length=LONGEST_ID)
    box: Edges | None = None
    points: tuple[tuple[int, int], ...] = ()
    not_points: tuple[tuple[int, int], ...] = ()
    mask: bool = False  # the one that the photo was given with still stands


class Pointing(BaseModel):
    marks: Marks
    close_up: Edges | None = None  # the part of the photo that is on screen, if the user has zoomed in


class Picker:
    def __init__(self, models: Models, shelf: Shelf) -> None:
        self._shelf = shelf
        self._outliner = lru_cache(2)(partial(Outliner, models))
        self._turn = Lock()  # a click waits for the preparing that it would only repeat

    def serve(self, app: Flask) -> None:
        app.post("/prepare")(self._prepare)
        app.post("/outline")(self._preview)

    def starting_points(self) -> list[Json]:
        """The given photos, each with the prompt that it came with."""
        records = []
        for photo_id, photo in self._shelf.given_photos.items():
            prompt = self._shelf.given[photo_id].prompt(photo.size)
            marks = Marks(
                id=photo_id,
                at=photo.at,
                box=prompt.box and prompt.box.rounded(),
                points=_rounded(prompt.inside),
                not_points=_rounded(prompt.outside),
                mask=prompt.mask is not None,
            )
            records.append(photo_record(photo, photo_id) | {"marks": marks.model_dump()})
        return records

    def reference(self, marks: Marks) -> Reference:
        """Checked against its photo."""
        photo, given = self._shelf.photo(marks.id, marks.at), self._shelf.given.get(marks.id)
        path, mask = (given.photo, given.mask if marks.mask else None) if given else (photo.path, None)
        reference = Reference(path, marks.box, marks.points, marks.not_points, mask, at=photo.at)
        reference.prompt(photo.size)
        return reference

    def _prepare(self) -> Json:
        marks = body(Marks)
        with self._turn:
            self._outliner(self._shelf.photo(marks.id, marks.at)).prepare()
        return {}

    def _preview(self) -> Json:
        asked = body(Pointing)
        marks, photo = asked.marks, self._shelf.photo(asked.marks.id, asked.marks.at)
        close_up = Reference(photo.path, asked.close_up).prompt(photo.size).box
        with self._turn:
            outliner = self._outliner(photo)
            reference = outliner.meant(self.reference(marks), close_up)
            outline = outliner.outline(reference)
            smaller, larger = outliner.other_sizes(reference, outline.box(), close_up)
        return {
            "marks": marks.model_dump() | {"box": reference.box},
            "outline": svg_path(outline),
            "smaller": smaller and smaller.rounded(),
            "larger": larger and larger.rounded(),
        }


def _rounded(points: tuple[Point, ...]) -> tuple[tuple[int, int], ...]:
    return tuple((round(x), round(y)) for x, y in points)
