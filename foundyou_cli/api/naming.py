"""Named things, and what the user says about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_path, as_references
from foundyou_cli.api.keeping import Keeping
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import renaming
from foundyou_cli.library.details import ThingDetails, thing_details
from foundyou_cli.library.things import ThingSummary
from foundyou_cli.library.trash import Deleted
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.periods import When
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import Match
from foundyou_cli.views.outcomes import Change

if TYPE_CHECKING:
    from foundyou_cli.search.inventory import Item
    from foundyou_cli.search.query.query import View
    from foundyou_cli.search.teaching import Lesson
    from foundyou_cli.views.upkeep import Upkeep

type Told = Callable[[list[Change]], object] | None


class Naming(Keeping):
    def remember(self, name: str, *references: Reference | AnyPath, group: int | None = None) -> Lesson[View]:
        """Name a thing, or add references to it: these, or the best views of a group of `pets`."""
        from foundyou_cli.search.pets import references_of
        from foundyou_cli.search.teaching import remember

        if bool(references) == (group is not None):
            raise FoundYouError("say what to remember: either photos of it or --group ID")
        given = as_references(references) if group is None else references_of(self.store, self.pets(), group)
        return remember(self.store, self.models, name, given)

    def confirm(self, name: str, *photos: Reference | AnyPath) -> Lesson[Match]:
        """Say that these photos show the thing."""
        return self._teacher(name).answer(as_references(photos), is_it=True)

    def reject(self, name: str, *photos: Reference | AnyPath, on_change: Told = None) -> Lesson[Match]:
        """Say that these photos do not show the thing. They leave its albums and lose its tag."""
        lesson = self._teacher(name).answer(as_references(photos), is_it=False)
        rejected = list(filter(None, (self.store.catalog.photo(match.photo.key) for match in lesson.taken)))
        with self._upkeep(on_change) as (upkeep, changes):
            changes += upkeep.rejected(self.store.things.spelling(name), rejected)
        return lesson

    def things_in(self, photo: AnyPath, *names: str) -> list[Match]:
        """One photo's result for each named thing, or for those given, best first. It need not be indexed."""
        given = Reference(photo)
        matches = (
            self._teacher(name).check(given) for name in names or [each.name for each in self.things()]
        )
        return sorted(matches, key=lambda match: -match.score)

    def undo(self, name: str, *photos: Photo | AnyPath) -> int:
        """Take back the answers for these photos. Returns how many there were.

        The file of a `Photo` need not be there.
        """
        from foundyou_cli.search.teaching import result_key

        with told_plainly("read a photo", "check its path"):
            keys = [
                each.key if isinstance(each, Photo) else content_key(Reference(each).path) for each in photos
            ]
        return sum(self.undo_key(name, result_key(self.store, key)) for key in keys)

    def undo_key(self, name: str, photo_key: str) -> bool:
        """Take back one of the answers that `thing` lists, even if its photo has left the library."""
        return self.store.things.undo(name, photo_key)

    def things(self) -> list[ThingSummary]:
        return self.store.things.summaries()

    def thing(self, name: str) -> ThingDetails:
        """All that the library holds about one thing."""
        return thing_details(self.store, name)

    def inventory(self, *names: str, since: When | None = None, until: When | None = None) -> Iterator[Item]:
        """Look for each named thing, or for those given."""
        from foundyou_cli.search.inventory import Item

        spelled = [*map(self.store.things.spelling, names)] or [each.name for each in self.things()]
        if not spelled:
            raise FoundYouError("nothing has a name yet: try `foundyou remember NAME PHOTO --pick`")
        return (Item(name, self.find(thing=name, since=since, until=until).run()) for name in spelled)

    def remove_reference(self, name: str, reference: str) -> None:
        """`reference` is the `id` of one that `thing` lists. The last one cannot go."""
        self.store.things.remove_reference(name, reference)
        self.store.cache.remove([reference])

    def rename(self, name: str, new_name: str, *, on_change: Told = None) -> None:
        """Its tags change with it. `on_change` hears of each album and sidecar, and of each failure."""
        renaming.rename(self.store.database, name, new_name)
        self._follow(new_name, on_change)

    def merge(self, name: str, into: str, *, on_change: Told = None) -> int:
        """Give all that one thing has to another, and delete it.

        Where their answers disagree the yes counts. Returns on how many photos they did.
        """
        disagreements = renaming.merge(self.store.database, name, into)
        self._follow(into, on_change)
        return disagreements

    def delete(self, name: str, *, forever: bool = False, on_change: Told = None) -> Deleted:
        """Remove a thing, its tags, and the links in its albums.

        Unless that is `forever`, `restore` brings it all back until `Deleted.expires`.
        """
        if name in self.store.things or not forever:
            digests = [entry.digest for entry in self.store.things.entries(name)]
            with self._upkeep(on_change) as (upkeep, changes):
                folders = self.store.kept.folders_of(self.store.things.spelling(name))
                deleted = self.store.trash.put(name)
                self.store.cache.remove(digests)
                changes += upkeep.thing(None, folders)
        return self.store.trash.erase(name) if forever else deleted

    def deleted(self) -> list[Deleted]:
        """The things that can be restored, the last deleted first."""
        return self.store.trash.all()

    def restore(self, name: str, *, on_change: Told = None) -> None:
        """Undo the last `delete` of this name."""
        self.store.trash.restore(name)
        self._follow(name, on_change)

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

    def _follow(self, name: str, on_change: Told) -> None:
        name = self.store.things.spelling(name)
        with self._upkeep(on_change) as (upkeep, changes):
            changes += upkeep.thing(name, self.store.kept.folders_of(name))

    @contextmanager
    def _upkeep(self, on_change: Told) -> Iterator[tuple[Upkeep, list[Change]]]:
        """What fails here is not raised: the library has changed already, and `sync` tries again."""
        from foundyou_cli.views.upkeep import TURN, Upkeep

        changes: list[Change] = []
        with self.store.turn(TURN):
            yield Upkeep(self.store), changes
        if on_change:
            on_change(changes)
