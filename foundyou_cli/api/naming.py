"""Named things, and what the user says about them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_path, as_references, optional_path
from foundyou_cli.api.finding import Finding
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.things import ThingSummary
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match

if TYPE_CHECKING:
    from foundyou_cli.search.query.query import View
    from foundyou_cli.search.teaching import Lesson
    from foundyou_cli.views.xmp import Tagged


class Naming(Finding):
    def remember(
        self, name: str, *references: Reference | AnyPath, group: int | None = None
    ) -> "Lesson[View]":
        """Name a thing, or add references to it: these, or the best views of a group of `pets`."""
        from foundyou_cli.search.pets import references_of
        from foundyou_cli.search.teaching import remember

        if bool(references) == (group is not None):
            raise FoundYouError("say what to remember: either photos of it or --group ID")
        given = as_references(references) if group is None else references_of(self.store, self.pets(), group)
        return remember(self.store, self.models, name, given)

    def confirm(self, name: str, *photos: Reference | AnyPath) -> "Lesson[Match]":
        """Say that these photos show the thing."""
        return self._teacher(name).answer(as_references(photos), is_it=True)

    def reject(self, name: str, *photos: Reference | AnyPath) -> "Lesson[Match]":
        return self._teacher(name).answer(as_references(photos), is_it=False)

    def things_in(self, photo: AnyPath, *names: str) -> list[Match]:
        """One photo's result for each named thing, or for those given, best first. It need not be indexed."""
        from foundyou_cli.search.source import Source

        source = Source.open(as_path(photo))
        matches = (
            self._teacher(name).check(source) for name in names or [each.name for each in self.things()]
        )
        return sorted(matches, key=lambda match: -match.score)

    def undo(self, name: str, *photos: AnyPath) -> int:
        """Take back the answers for these photos. Returns how many there were."""
        from foundyou_cli.search.teaching import result_key

        with told_plainly("read a photo", "check its path"):
            keys = [result_key(self.store, content_key(as_path(photo))) for photo in photos]
        return sum(self.store.things.undo(name, key) for key in keys)

    def things(self) -> list[ThingSummary]:
        return self.store.things.summaries()

    def rename(self, name: str, new_name: str) -> None:
        self.store.things.rename(name, new_name)

    def delete(self, name: str) -> None:
        """Remove a named thing with its references and answers."""
        digests = [entry.digest for entry in self.store.things.entries(name)]
        self.store.things.delete(name)
        self.store.cache.remove(digests)

    def export_things(self, file: AnyPath) -> None:
        from foundyou_cli.library.exchange import export_things
        from foundyou_cli.photos.outputs import write_file

        write_file(as_path(file), export_things(self.store))

    def import_things(self, file: AnyPath) -> list[str]:
        """Merge an export into this library. Returns the names in it."""
        from foundyou_cli.library.exchange import import_things

        with told_plainly(f"read {file}", "name a file that `foundyou things export` wrote"):
            data = as_path(file).read_bytes()
        return import_things(self.store, data)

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
        return list(tag_matches(self.store, name, found, optional_path(folder), dry_run))
