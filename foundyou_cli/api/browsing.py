"""The photos of the library as they are, without a search."""

from foundyou_cli.api.base import LibraryBase
from foundyou_cli.photos.photo import Photo


class Browsing(LibraryBase):
    def photo(self, key: str) -> Photo | None:
        """The result that this content is part of."""
        return self.store.catalog.photo(key)
