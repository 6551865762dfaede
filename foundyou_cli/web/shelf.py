"""The photos that a page may see: the library's, by key, and those that the command was given."""

from collections.abc import Sequence
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import Gone, NotFound

from foundyou_cli.library.catalog import State
from foundyou_cli.library.store import Store
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.query.references import open_references
from foundyou_cli.search.source import Source
from foundyou_cli.views.drawing import jpeg
from foundyou_cli.views.text import printable
from foundyou_cli.views.tiles import TILE_SIDE, day, tile_image, tile_part

LARGE_SIDE = 1440  # pixels, of the shorter side
LARGEST_SIDE = 4096  # pixels, of the longer side
GONE = "That photo has changed, moved or been unplugged: bring it back, or run `foundyou index`."


class Shelf:
    """A page names a photo by its id, never by a path."""

    def __init__(self, references: Sequence[Reference], store: Store | None = None) -> None:
        self._store = store
        self.given = {f"given-{place}": each for place, each in enumerate(references)}
        opened = open_references(references) if references else []
        self._given_photos = {name: each.photo for name, (each, _) in zip(self.given, opened, strict=True)}

    def photo(self, photo_id: str) -> Photo:
        """At a path that holds, right now, the content that its outlines were found in."""
        if photo := self._given_photos.get(photo_id):
            if not holds(photo.path, photo.key):
                raise Gone(GONE)
            return photo
        if not self._store or not (photos := self._store.catalog.among([photo_id])):
            raise NotFound("That photo is not in the library.")
        located = self._store.catalog.locate(photos[0])
        if located.state is not State.PRESENT:
            raise Gone(GONE)
        return located.photo

    def given_photos(self) -> list[tuple[str, Reference, Photo]]:
        return [(name, self.given[name], photo) for name, photo in self._given_photos.items()]

    def serve(self, app: Flask) -> None:
        app.get("/photos/<photo_id>/tile")(self._tile)
        app.get("/photos/<photo_id>/large")(self._large)

    def _tile(self, photo_id: str) -> Response:
        photo = self.photo(photo_id)
        part = Reference(photo.path, request.args.get("part")).prompt(photo.size).box or Box.whole(photo.size)
        # Only a library photo is cached, since `foundyou forget` could never remove any other.
        cache = self._store.cache if self._store and photo_id not in self.given else None
        name = f"tile/{TILE_SIDE}/{part.rounded()}"
        if not (data := cache and cache.get(photo.key, name)):
            data = tile_image(Source(photo).picture(part, TILE_SIDE), part)
            if cache:
                cache.put(photo.key, name, data)
        return Response(data, mimetype="image/webp")

    def _large(self, photo_id: str) -> Response:
        image = decode(self.photo(photo_id).path, LARGE_SIDE).image
        image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        return Response(jpeg(image), mimetype="image/jpeg")


def photo_record(photo: Photo, photo_id: str | None = None, thing: Box | None = None) -> dict[str, Any]:
    """What the page knows of a photo. Its tile shows the `thing`, or else the middle."""
    photo_id, (width, height) = photo_id or photo.key, photo.size
    x, y = max(width - height, 0) / 2, max(height - width, 0) / 2
    part = tile_part(thing or Box(x, y, width - x, height - y), photo.size).rounded()
    return {
        "id": photo_id,
        "name": printable(photo.path.name),
        "path": printable(str(photo.path)),
        "size": photo.size,
        "date": photo.date.isoformat(),
        "day": day(photo),
        "part": part,
        "image": f"photos/{photo_id}/tile?part={','.join(map(str, part))}",
        "large": f"photos/{photo_id}/large",
    }
