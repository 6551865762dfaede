"""The photos of the library as they are, without a search."""

from foundyou_cli.api.base import LibraryBase
from foundyou_cli.library.catalog import Located
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.periods import When
from foundyou_cli.photos.photo import Photo


class Browsing(LibraryBase):
    def photo(self, key: str) -> Photo | None:
        """The result that this content is part of."""
        return self.store.catalog.photo(key)

    def photos(self, when: When | None = None, *, limit: int | None = None, offset: int = 0) -> list[Photo]:
        """Those of a year, month or day, or else all, newest first."""
        return self.store.catalog.photos(Scope.of(None, when, when), limit, offset)

    def months(self) -> dict[str, int]:
        """How many photos each month has, newest first. A month reads "2024-05"."""
        return self.store.catalog.months()

    def locate(self, photo: Photo) -> Located:
        """The photo at a path that holds it right now, or why there is none."""
        return self.store.catalog.locate(photo)

    def preview(self, photo: Photo, part: Box) -> bytes:
        """A small WebP of part of one of the library's photos. It is cached until the photo is forgotten."""
        from foundyou_cli.views.tiles import TILE_SIDE, photo_tile

        name = photo.per_moment(f"tile/{TILE_SIDE}/{part.rounded()}")
        if not (data := self.store.cache.get(photo.key, name)):
            self.store.cache.put(photo.key, name, data := photo_tile(photo, part))
        return data
