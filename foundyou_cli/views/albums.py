"""Keeping a folder of links or copies in step with what is known about its things."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.catalog import State
from foundyou_cli.library.findings import Findings
from foundyou_cli.library.kept import Album
from foundyou_cli.library.store import Store
from foundyou_cli.library.whereabouts import files_in
from foundyou_cli.photos.album_folder import AlbumFolder, Link
from foundyou_cli.photos.photo import Photo
from foundyou_cli.views.outcomes import Filled
from foundyou_cli.views.selection import arranged, least_score

type Known = Callable[[str], Findings]  # by a thing's name


class _Judged(NamedTuple):
    photo: Photo
    score: float


class _Entry(NamedTuple):
    photo: Photo
    as_copy: bool


class Filler:
    """One folder, with the albums that share it."""

    def __init__(self, store: Store, folder: Path, albums: Sequence[Album]) -> None:
        self._store, self._albums, self._folder = store, albums, AlbumFolder(folder)

    def keys(self) -> set[str]:
        """Of the photos that it holds."""
        return {*self._links, *self._copies}

    def fill(self, known: Known, dry_run: bool = False, only: Sequence[Photo] | None = None) -> Filled:
        """With `only`, just these are added, for the last of the albums. What is wrong goes either way."""
        folder, held = self._folder, self.keys()
        if not folder.is_there:
            return Filled(folder.folder, is_away=True)
        wanted: dict[str, _Entry] = {}
        for album in sorted(self._albums, key=lambda album: album.options.copy):
            for photo in _photos(self._store, album, known, held):
                if only is None or photo.key in held:
                    wanted[photo.key] = _Entry(photo, album.options.copy)
        wanted |= {photo.key: _Entry(photo, self._albums[-1].options.copy) for photo in only or ()}

        links, copies = [], []
        outdated: list[tuple[str, str]] = []
        for photo, as_copy in sorted(wanted.values(), key=lambda each: (each.photo.date, each.photo.key)):
            link, own_copies = self._links.get(photo.key), self._copies.get(photo.key, {})
            if photo.key in own_copies.values() or photo.path.parent == folder.folder:
                continue
            if link and link.target == photo.path and not as_copy:
                links.append(Link(photo.path, photo.key))
            elif not (path := self._present_path(photo)):  # unplugged: what there is stays as it is
                links += [Link(link.target, photo.key)] if link else []
            elif as_copy or own_copies or not (link or dry_run or folder.takes_links):
                copies.append(path)
                outdated += own_copies.items()
            else:
                links.append(Link(path, photo.key))
        # A copy goes only while the library has the photo itself: else it may be the last.
        unwanted = self._store.catalog.among(self._copies.keys() - wanted.keys())
        outdated += [
            each
            for photo in unwanted
            if self._present_path(photo)
            for each in self._copies[photo.key].items()
        ]
        links += [self._links[key] for key in sorted(self._unread)]

        before, after = {link.target for link in folder.links.values()}, {link.target for link in links}
        relinked = sum(link.key in self._links and link.target not in before for link in links)
        added, removed = len(after - before) - relinked + len(copies), len(before - after) - relinked
        if dry_run:
            removed += len(outdated)
        else:
            removed += sum(folder.remove_copy(name, key) for name, key in outdated)
            folder.set_links(links)
            for path in copies:
                folder.copy(path)
        return Filled(folder.folder, added, removed, bool(copies or self._copies), relinked)

    def _present_path(self, photo: Photo) -> Path | None:
        located = self._store.catalog.locate(photo)
        return located.photo.path if located.state is State.PRESENT else None

    @cached_property
    def _links(self) -> dict[str, Link]:
        """By the key of the result that each leads to or, if its file has moved, that it led to."""
        files, found = cache(partial(files_in, self._store.database)), {}
        for link in self._folder.links.values():
            if held := files(link.target.parent).get(link.target.name):
                found[held.key] = link
            elif link.key and (photo := self._store.catalog.photo(link.key)):
                found.setdefault(photo.key, link)
        return found

    @cached_property
    def _unread(self) -> set[str]:
        """Links to files that have changed, and that an `index` which was cut short has yet to read."""
        return self._links.keys() - {photo.key for photo in self._store.catalog.among(self._links)}

    @cached_property
    def _copies(self) -> dict[str, dict[str, str]]:
        """By the key of the result, each copy's name and own key: the photo may have been edited since."""
        catalog, files = self._store.catalog, self._folder.files()
        results = {photo.key: photo for photo in catalog.among(files.values())}
        found: dict[str, dict[str, str]] = {}
        for name, key in files.items():
            if photo := results.get(key) or catalog.photo(key):
                found.setdefault(photo.key, {})[name] = key
        return found


def _photos(store: Store, album: Album, known: Known, held: set[str]) -> list[Photo]:
    """Those that belong in it, and those in it that may, for all that is known."""
    if not album.things:
        return []
    options, least = album.options, least_score(album.options.unsure)
    wanted, unwanted = ([known(name).by_key for name in names] for names in (album.things, album.without))

    def score(key: str, unknown: float) -> float:
        """As a search for several things gives it, with `unknown` for each that was not looked for."""
        shown = (max if options.any_of else min)(
            each[key].score if key in each else unknown for each in wanted
        )
        return min([shown, *(1 - each[key].score if key in each else unknown for each in unwanted)])

    sure = {key for each in wanted for key in each if score(key, 0) >= least}
    open_ = {key for key in held - sure if score(key, 1) >= least}
    judged = [_Judged(photo, score(photo.key, 0)) for photo in store.catalog.among(sure, options.scope)]
    chosen = arranged(judged, options.by_date, options.last_seen)[: options.limit]
    return [*(each.photo for each in chosen), *store.catalog.among(open_, options.scope)]
