"""The photos that a page may see: the library's, by key, and those that the command was given."""

from collections.abc import Sequence
from dataclasses import replace

from flask import Flask, Response, send_file
from pydantic import BaseModel, Field
from werkzeug.exceptions import Gone, NotFound

from foundyou_cli.api import Library
from foundyou_cli.library.catalog import State
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.photos.video import read_clip
from foundyou_cli.search.query.references import open_references
from foundyou_cli.search.source import Source
from foundyou_cli.views.drawing import jpeg
from foundyou_cli.views.text import printable
from foundyou_cli.views.tiles import day, photo_tile, tile_part
from foundyou_cli.web.server import Json, query

LARGE_SIDE = 1440  # pixels, of the shorter side
LARGEST_SIDE = 4096  # pixels, of the longer side


class Moment(BaseModel):
    at: float | None = Field(None, ge=0, allow_inf_nan=False)  # of a clip, in seconds


class Part(Moment):
    part: str | None = None


class Shelf:
    """A page names a photo by its id, never by a path."""

    def __init__(self, references: Sequence[Reference], library: Library | None = None) -> None:
        self._library = library
        # A clip that was named without a moment opens at its start, from where the user chooses one.
        references = [
            replace(each, at=each.at or 0.0) if is_video(each.path.name) else each for each in references
        ]
        self.given = {f"given-{place}": each for place, each in enumerate(references)}
        opened = open_references(references) if references else []
        self.given_photos = {name: each.photo for name, (each, _) in zip(self.given, opened, strict=True)}

    def photo(self, photo_id: str, at: float | None = None) -> Photo:
        """At a path that holds, right now, the content that its outlines were found in."""
        if photo := self.given_photos.get(photo_id):
            is_present = holds(photo.path, photo.key)
        elif self._library and (photo := self._library.photo(photo_id)):
            located = self._library.locate(photo)
            photo, is_present = located.photo, located.state is State.PRESENT
        else:
            raise NotFound("That photo is not in the library.")
        if not is_present:
            raise Gone(f"{printable(photo.path.name)} has changed, moved or been unplugged: bring it back.")
        return photo.at_moment(at)

    def serve(self, app: Flask) -> None:
        app.get("/photos/<photo_id>")(self._record)
        app.get("/photos/<photo_id>/tile")(self._tile)
        app.get("/photos/<photo_id>/large")(self._large)
        app.get("/photos/<photo_id>/clip")(self._clip)
        app.get("/photos/<photo_id>/original")(self._original)

    def _record(self, photo_id: str) -> Json:
        return photo_record(self.photo(photo_id), photo_id)

    def _tile(self, photo_id: str) -> Response:
        asked = query(Part)
        photo = self.photo(photo_id, asked.at)
        part = Reference(photo.path, asked.part).prompt(photo.size).box or Box.whole(photo.size)
        # Only a library photo is cached, since `foundyou forget` could never remove any other.
        draw = self._library.preview if self._library and photo_id not in self.given else photo_tile
        return Response(draw(photo, part), mimetype="image/webp")

    def _large(self, photo_id: str) -> Response:
        image = Source(self.photo(photo_id, query(Moment).at)).whole(LARGE_SIDE).image
        image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        return Response(jpeg(image), mimetype="image/jpeg")

    def _clip(self, photo_id: str) -> Json:
        return {"seconds": read_clip(self.photo(photo_id).path).seconds}

    def _original(self, photo_id: str) -> Response:
        """It answers requests for ranges, by which a browser plays a clip from any moment."""
        path = self.photo(photo_id).path
        return send_file(path, as_attachment=True, download_name=printable(path.name), etag=False)


def photo_record(photo: Photo, photo_id: str | None = None, thing: Box | None = None) -> Json:
    """What the page knows of a photo. Its tile shows the `thing`, or else the middle."""
    width, height = photo.size
    x, y = max(width - height, 0) / 2, max(height - width, 0) / 2
    return {
        "id": photo_id or photo.key,
        "name": printable(photo.path.name),
        "path": printable(str(photo.path)),
        "size": photo.size,
        "date": photo.date.isoformat(),
        "day": day(photo),
        "at": photo.at,
        "part": tile_part(thing or Box(x, y, width - x, height - y), photo.size).rounded(),
    }
