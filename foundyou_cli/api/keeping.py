"""Albums and tags, which follow what is known about each thing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_path, optional_path
from foundyou_cli.api.finding import Finding
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.kept import Album, AlbumOptions, Tagging
from foundyou_cli.search.match import Match
from foundyou_cli.views.albums import Filled

if TYPE_CHECKING:
    from foundyou_cli.views.xmp import Tagged


class Keeping(Finding):
    def album(
        self, name: str, folder: AnyPath, matches: Iterable[Match] | None = None, copy: bool = False
    ) -> Filled:
        """Fill a folder with links to a thing's matches, or to those given, and remember it."""
        from foundyou_cli.views.exports import Exporter

        exporter = Exporter(folder)
        found = self.find(thing=name).run().matches if matches is None else list(matches)
        self.store.kept.keep_album(Album(as_path(folder), (name,), (), AlbumOptions(copy)))
        for match in found:
            (exporter.copy if copy else exporter.link)(match)
        return Filled(as_path(folder), len(found), 0, copy or not exporter.takes_links)

    def tag(
        self,
        name: str,
        matches: Iterable[Match] | None = None,
        *,
        folder: AnyPath | None = None,
        dry_run: bool = False,
    ) -> "list[Tagged | FoundYouError]":
        """Write the name and its region to the XMP sidecars of its matches, or of those given."""
        from foundyou_cli.views.tagging import tag_matches

        found = self.find(thing=name, folder=folder).run().matches if matches is None else matches
        if not dry_run:
            self.store.kept.keep_tags(name, Tagging())
        return list(tag_matches(self.store, name, found, optional_path(folder), dry_run))
