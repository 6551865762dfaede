"""What the user marks in the browser, and the outline that a search would take from it."""

from functools import lru_cache
from typing import Any, TypeVar

from flask import Flask, request
from PIL import Image
from pydantic import BaseModel

from foundyou_cli.models.engine import Models
from foundyou_cli.photos.geometry import Box, Point, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.prompts import Prompt, Reference
from foundyou_cli.search.query.marking import mark
from foundyou_cli.search.query.references import marking_picture
from foundyou_cli.search.source import Source
from foundyou_cli.views.tiles import svg_path
from foundyou_cli.web.shelf import Shelf, photo_record

Body = TypeVar("Body", bound=BaseModel)


class Marks(BaseModel):
    """A prompt in whole pixels, so that the printed flags give the very same one."""

    id: str
    box: tuple[int, int, int, int] | None = None
    points: tuple[tuple[int, int], ...] = ()
    not_points: tuple[tuple[int, int], ...] = ()
    mask: bool = False  # the one that the photo was given with still stands


class Picker:
    def __init__(self, models: Models, shelf: Shelf) -> None:
        self._models, self._shelf = models, shelf
        self._segmenter = models.foundyou  # here, before two threads can each make one
        self._picture = lru_cache(1)(self._decode)  # clicks in one photo share its pixels

    def serve(self, app: Flask) -> None:
        @app.post("/outline")
        def outline() -> dict[str, str]:
            return {"outline": svg_path(self.outline(body(Marks)))}

    def warm(self) -> None:
        """Load the networks that the first click needs."""
        size = Size(64, 64)
        mark(self._segmenter, Picture(Image.new("RGB", size), size), Prompt(Box.whole(size)))

    def starting_points(self) -> list[dict[str, Any]]:
        """The given photos, each with the prompt that it came with."""
        records = []
        for photo_id, reference, photo in self._shelf.given_photos():
            prompt = reference.prompt(photo.size)
            marks = Marks(
                id=photo_id,
                box=prompt.box and prompt.box.rounded(),
                points=_rounded(prompt.inside),
                not_points=_rounded(prompt.outside),
                mask=prompt.mask is not None,
            )
            records.append(photo_record(photo, photo_id) | {"marks": marks.model_dump()})
        return records

    def reference(self, marks: Marks) -> Reference:
        """Checked against its photo."""
        photo, given = self._shelf.photo(marks.id), self._shelf.given.get(marks.id)
        mask = given.mask if given and marks.mask else None
        reference = Reference(
            given.photo if given else photo.path, marks.box, marks.points, marks.not_points, mask
        )
        reference.prompt(photo.size)
        return reference

    def outline(self, marks: Marks) -> Outline:
        photo = self._shelf.photo(marks.id)
        prompt = self.reference(marks).prompt(photo.size)
        return mark(self._segmenter, self._picture(photo, prompt.box), prompt).outline

    def _decode(self, photo: Photo, box: Box | None) -> Picture:
        return marking_picture(self._models, Source.open(photo.path), box)


def body(kind: type[Body]) -> Body:
    """The request's JSON. Any other content type, such as a form's, is refused."""
    return kind.model_validate(request.get_json())


def _rounded(points: tuple[Point, ...]) -> tuple[tuple[int, int], ...]:
    return tuple((round(x), round(y)) for x, y in points)
