"""Bringing albums and sidecars in line with what the library knows. No search and no network runs here."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.findings import Findings, read_findings
from foundyou_cli.library.kept import Album
from foundyou_cli.library.store import Store
from foundyou_cli.photos.photo import Photo
from foundyou_cli.views.albums import Filler
from foundyou_cli.views.outcomes import Change, Filled
from foundyou_cli.views.sidecar_survey import SidecarSurvey
from foundyou_cli.views.tagging import Tagger, owners

TURN = "upkeep"  # whoever writes holds it from reading the findings on, or a stale tag could come back


class Upkeep:
    """It reads each fact once: make one for each job."""

    def __init__(self, store: Store, unsaved: Mapping[str, Findings] | None = None) -> None:
        """`unsaved` findings count in place of the stored ones, for a dry run."""
        self._store, self._findings = store, dict(unsaved or {})

    def known(self, name: str) -> Findings:
        if name not in self._findings:
            self._findings[name] = read_findings(self._store, name)
        return self._findings[name]

    @cached_property
    def survey(self) -> SidecarSurvey:
        return SidecarSurvey(self._store)

    @cached_property
    def albums(self) -> dict[Path, list[Album]]:
        by_folder = defaultdict(list)
        for album in self._store.kept.albums():
            by_folder[album.folder].append(album)
        return by_folder

    def names_of(self, thing: str | None) -> dict[str, str | None]:
        """Those that its tags may have in sidecars. Of no thing: those whose tags are to go."""
        return {name: owner for name, owner in owners(self._store).items() if owner == thing}

    def keys_in_albums(self, name: str) -> set[str]:
        keys: set[str] = set()
        for folder in self._store.kept.folders_of(name):
            with suppress(FoundYouError):  # filling it will say so
                keys |= self.filler(folder).keys()
        return keys

    def filler(self, folder: Path) -> Filler:
        return Filler(self._store, folder, self.albums[folder])

    def fill(
        self, folders: Collection[Path], dry_run: bool = False, only: Sequence[Photo] | None = None
    ) -> Iterator[Filled | FoundYouError]:
        for folder in folders:
            try:
                yield self.filler(folder).fill(self.known, dry_run, only)
            except FoundYouError as error:
                yield error

    def everything(self, dry_run: bool) -> list[Change]:
        """To follow an `index`, which has found what is unplugged."""
        changes: list[Change] = list(self.fill(list(self.albums), dry_run))
        taggings, former = self._store.kept.taggings(), self._store.kept.former_names()
        if taggings or former:
            tagger = Tagger(self._store, self.survey, self.known)
            for name, tagging in taggings.items():
                tagger.want(name, tagging)
            written = list(tagger.write(owners(self._store), dry_run))
            has_failed = any(isinstance(each, FoundYouError) for each in written)
            if former and self.survey.is_complete and not (dry_run or has_failed):
                self._store.kept.drop_former_names(former)
            changes += written
        return changes

    def thing(self, name: str | None, folders: Collection[Path]) -> list[Change]:
        """After a thing was renamed, merged, restored or, with no name, deleted."""
        tagger = Tagger(self._store, self.survey, self.known)
        if name and (tagging := self._store.kept.taggings().get(name)):
            tagger.want(name, tagging)
        return [*self.fill(folders), *tagger.write(self.names_of(name), dry_run=False)]

    def rejected(self, name: str, photos: Collection[Photo]) -> list[Change]:
        """Only takes away, and reads no sidecars but theirs."""
        survey = SidecarSurvey(
            self._store, [path for each in photos for path in (each.path, *each.other_paths)]
        )
        written = Tagger(self._store, survey, self.known).write(self.names_of(name), dry_run=False)
        return [*self.fill(self._store.kept.folders_of(name), only=()), *written]
