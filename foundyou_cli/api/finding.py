"""Searches."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from foundyou_cli.api.arguments import AnyPath, as_names, as_references, check_extent, scope_of
from foundyou_cli.api.base import LibraryBase
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.paths import is_absent
from foundyou_cli.photos.periods import When
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.prompts import Reference

if TYPE_CHECKING:
    from foundyou_cli.search.pets import Pet
    from foundyou_cli.search.results import Search


class Finding(LibraryBase):
    def find(
        self,
        *references: Reference | AnyPath,
        thing: str | Sequence[str] = (),
        any_of: bool = False,
        without: str | Sequence[str] = (),
        folder: AnyPath | None = None,
        since: When | None = None,
        until: When | None = None,
        top_k: int | None = None,
        exhaustive: bool = False,
        last_seen: bool = False,
        cluster: str | None = None,
    ) -> Search:
        """Start a search for what the references show, or for a named thing, or for several.

        Of several things a photo must have all, or with `any_of` one; and none of those that it is `without`.
        `cluster` is the address of a Dask scheduler, whose workers then do the re-ranking.
        """
        from foundyou_cli.search.cache import Memo
        from foundyou_cli.search.encode import encode_query
        from foundyou_cli.search.find import Find, LastSeen
        from foundyou_cli.search.query.things import NamedThing
        from foundyou_cli.search.several import Several
        from foundyou_cli.search.shortlist import rounds

        store, models, wanted, unwanted = self.store, self.models, as_names(thing), as_names(without)
        if bool(references) == bool(wanted):
            raise FoundYouError("say what to find: either reference photos or --thing NAME")
        if references and (unwanted or any_of):
            raise FoundYouError("--any and --without go with --thing: name it with `foundyou remember` first")
        check_extent(top_k, exhaustive, last_seen)
        things = [NamedThing.load(store, models, name) for name in (*wanted, *unwanted)]
        scope = self._scope(folder, since, until)
        extent: rounds.Extent = rounds.until_dry
        kind = Find
        if top_k or exhaustive:
            extent = partial(rounds.top, top_k or math.inf)
        elif last_seen and len(things) < 2:  # the newest photo of one thing need not have the other
            extent, kind = rounds.newest_first, LastSeen
        workers = None if cluster is None else self._kept_cluster(cluster)
        start = partial(kind, store, models, scope, self.calibrations, workers)
        if references:
            return start(
                encode_query(models, Memo(store.cache, models.fingerprint), as_references(references)),
                None,
                extent,
            )
        starts = [partial(start, each.query(), each) for each in things]
        if len(starts) == 1:
            return starts[0](extent)
        return Several(starts[: len(wanted)], starts[len(wanted) :], extent, any_of)

    def check_search(
        self, *names: str, folder: AnyPath | None = None, since: When | None = None, until: When | None = None
    ) -> None:
        """Raise now what `find` would raise for these, once `folder` is indexed."""
        for name in names:
            self.store.things.spelling(name)
        place = scope_of(folder, since, until).folder
        if place is None:
            self._scope(None, since, until)
        elif is_absent(place) and not self.store.catalog.photos(Scope(place), limit=1):
            raise FoundYouError(f"there is no folder {place}: check the path, or plug its drive in")

    def pets(self) -> list[Pet]:
        """The animals that recur, the most photographed first."""
        from foundyou_cli.search.pets import list_pets

        return list_pets(self.store, self.models, self._whole_library(), self.calibrations)

    def awaits_pets_pass(self) -> bool:
        from foundyou_cli.library.detections import awaits_pets_pass

        with self.store.database.reading() as sql:
            return bool(awaits_pets_pass(sql))

    def search(
        self,
        words: str,
        *,
        limit: int = 20,
        folder: AnyPath | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> list[Photo]:
        """The photos that best fit a description, best first: a way to a first reference."""
        from foundyou_cli.library.shortlist import shortlist

        scope = self._scope(folder, since, until)
        hits = shortlist(self.store, self.models.siglip.words(words), limit, scope, self.models.vector_space)
        return [hit.photo for hit in hits]
