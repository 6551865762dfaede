"""One call that brings the index, every named thing, and its albums and tags up to date."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.api.indexing import Indexing
from foundyou_cli.api.keeping import Keeping
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.findings import Findings, search_basis, write_findings
from foundyou_cli.library.reports import IndexSummary, Report
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import MATCH_FROM, SETTLED, UNSURE_FROM
from foundyou_cli.views.outcomes import Change, Filled, Tagged

if TYPE_CHECKING:
    from foundyou_cli.views.upkeep import Upkeep


@dataclass(frozen=True)
class News:
    """Of one thing."""

    name: str
    matches: int
    new: list[Photo]  # the matches that were none last time, newest first, but for those that the user gave
    waiting: int  # photos that an answer would settle
    was_searched: bool


@dataclass(frozen=True)
class Synced:
    index: IndexSummary
    things: list[News]
    changes: list[Change]  # each album and sidecar, and what could not be done

    @property
    def albums(self) -> list[Filled]:
        return [change for change in self.changes if isinstance(change, Filled)]

    @property
    def sidecars(self) -> list[Tagged]:
        return [change for change in self.changes if isinstance(change, Tagged)]


class Syncing(Indexing, Keeping):
    def sync(
        self,
        *,
        dry_run: bool = False,
        progress: Report | None = None,
        on_search: Callable[[str], object] = lambda _: None,
    ) -> Synced:
        """Index what is new, look for each named thing, and update its albums and tags.

        If nothing has changed, no search runs. A dry run indexes too, but writes nothing outside the library,
        and leaves the news for the next run.
        """
        from importlib.metadata import version

        from foundyou_cli.views.upkeep import TURN, Upkeep

        with self.store.turn("sync"):
            summary = self.index(progress=progress)
            networks = (
                f"{version('foundyou-cli')} {self.models.vector_space} {self.models.weights.fingerprint}"
            )
            basis, before = search_basis(self.store, networks), Upkeep(self.store)
            earlier = {each.name: before.known(each.name) for each in self.store.things.summaries()}
            found: dict[str, Findings] = {}
            problems: list[Change] = []
            for name in (name for name in earlier if earlier[name].basis != basis):
                on_search(name)
                try:
                    found[name] = replace(self._look_for(name, before), basis=basis)
                except FoundYouError as error:  # such as a damaged reference, which must not stop the others
                    problems.append(error)
            self._look_across(found, before)
            with self.store.turn(TURN):
                for name in [name for name in found if name in self.store.things and not dry_run]:
                    write_findings(self.store, name, found[name])
                changes = Upkeep(self.store, found if dry_run else None).everything(dry_run)
        news = [
            self._news(name, earlier[name], found.get(name)) for name in earlier if name in self.store.things
        ]
        return Synced(summary, news, [*problems, *changes])

    def _look_for(self, name: str, before: Upkeep) -> Findings:
        """As far as any of its albums and tags was looked for, and again wherever it was found before."""
        earlier, tagging = before.known(name).by_key, self.store.kept.taggings().get(name)
        keys = _shown(before.known(name)) | before.keys_in_albums(name)
        reaches: dict[tuple[Scope, float], None] = {}
        if tagging:
            keys |= before.survey.keys(before.names_of(name))
            reaches |= {(Scope(Path(folder)), 0): None for folder in tagging.folders}
        for options in (album.options for album in self.albums() if name in album.things):
            reaches[options.scope, math.inf if options.exhaustive else options.top_k or 0] = None
        reaches.pop((Scope(), 0), None)

        search = self._search_again(name, keys, self._whole_library()).run()
        results = search.results
        for scope, top in reaches:
            results += self._search_again(name, (), scope, top).run().results
        out_of_reach = {
            key: earlier[key] for each in search.unavailable if (key := each.photo.key) in earlier
        }
        return Findings(out_of_reach | self._found(name, results), self._is_animal(name))

    def _look_across(self, found: dict[str, Findings], before: Upkeep) -> None:
        """For an album of several things, look for each in the photos of the others."""
        for album in self.albums():
            shown = {key for name in album.things for key in _shown(found.get(name) or before.known(name))}
            for name in found.keys() & {*album.things, *album.without}:
                if missing := shown - found[name].by_key.keys():
                    results = self._search_again(name, missing, self._whole_library()).run().results
                    found[name] = replace(
                        found[name], by_key={**self._found(name, results), **found[name].by_key}
                    )

    def _news(self, name: str, earlier: Findings, found: Findings | None) -> News:
        now = (found or earlier).by_key
        matches = self.store.catalog.among(key for key, each in now.items() if each.score >= MATCH_FROM)
        told = {key for key, each in earlier.by_key.items() if each.score >= MATCH_FROM}
        told |= {each.photo_key for each in self.store.things.answers(name)}
        told |= {each.photo_key or "" for each in self.store.things.entries(name)}
        new = sorted(
            (each for each in matches if each.key not in told), key=lambda each: each.date, reverse=True
        )
        waiting = sum(SETTLED <= each.score < MATCH_FROM for each in now.values())
        return News(name, len(matches), new, waiting, found is not None)


def _shown(findings: Findings) -> set[str]:
    return {key for key, each in findings.by_key.items() if each.score >= UNSURE_FROM}
