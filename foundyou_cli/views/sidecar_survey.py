"""Which sidecars in the library's folders hold tags of foundyou's."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.library.store import Store
from foundyou_cli.library.whereabouts import Held, files_in, folders
from foundyou_cli.photos.atomic import remove_abandoned
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.photos.names import in_apple_library, is_photo, is_raw
from foundyou_cli.photos.scan import in_cloud
from foundyou_cli.views.xmp import own_names

DARKTABLE_VERSION = re.compile(r"_\d\d+(?=\.[^.]+$)")  # photo_01.jpg.xmp belongs to photo.jpg


class Sidecar(NamedTuple):
    path: Path
    names: list[str]
    settled: str | None  # a digest of the tags that it was last brought in line with
    photo: Path | None  # none if there is no such file, here or in the library


class SidecarSurvey:
    """A sidecar is read only if it has changed since the last survey."""

    def __init__(self, store: Store, beside: Collection[Path] | None = None) -> None:
        """Of all the library's folders, or only `beside` these photos."""
        self._store, self._is_whole = store, beside is None
        self._stems = {path.stem for path in beside or ()}
        self._files = cache(partial(files_in, store.database))
        self._saved = store.kept.last_survey() if self._is_whole else "{}"
        self._earlier: dict[str, tuple[list[str], str | None]] = json.loads(self._saved)
        self._seen: dict[Path, tuple[str, list[str], str | None]] = {}
        self.sidecars: list[Sidecar] = []
        places = folders(store.database) if beside is None else {path.parent: True for path in beside}
        self.is_complete = self._is_whole and all(places.values())  # then no other sidecar has a tag
        for folder in places:  # also one that counts as unplugged: some of its files may be there
            try:
                self._list(folder)
            except FileNotFoundError, NotADirectoryError:
                self.is_complete &= not self._files(folder)
            except OSError:
                self.is_complete = False

    def held(self, photo: Path | None) -> Held | None:
        return self._files(photo.parent).get(photo.name) if photo else None

    def keys(self, names: Iterable[str]) -> set[str]:
        """Of the photos that are tagged with one of these."""
        wanted = set(names)
        tagged = (self.held(each.photo) for each in self.sidecars if wanted.intersection(each.names))
        return {held.key for held in tagged if held}

    def settle(self, sidecar: Path, digest: str) -> None:
        self._seen.pop(sidecar, None)
        with suppress(OSError):  # it may have been removed
            self._seen[sidecar] = _stamp(sidecar, sidecar.stat()), own_names(sidecar), digest

    def save(self) -> None:
        data = json.dumps({stamp: rest for stamp, *rest in self._seen.values()}, sort_keys=True)
        if self._is_whole and data != self._saved:
            self._store.kept.save_survey(data)

    def _list(self, folder: Path) -> None:
        if in_apple_library(folder):
            return
        listing = os.listdir(folder)  # noqa: PTH208
        remove_abandoned(folder, listing)
        tagged = []
        for name in sorted(name for name in listing if name.lower().endswith(".xmp") and name[0] != "."):
            if self._is_whole or name.startswith(tuple(self._stems)):
                try:
                    tagged += self._read(folder / name)
                except FileNotFoundError:
                    continue
                except OSError:
                    self.is_complete = False
        if tagged:
            owners = _owners({*listing, *self._files(folder)})
            for path, names, settled in tagged:
                owner = owners.get(path.stem) or owners.get(DARKTABLE_VERSION.sub("", path.stem))
                self.sidecars.append(Sidecar(path, names, settled, folder / owner if owner else None))

    def _read(self, path: Path) -> list[tuple[Path, list[str], str | None]]:
        stamp = _stamp(path, stat := path.stat())
        if stamp not in self._earlier and in_cloud(stat):  # a read would download it
            self.is_complete = False
            return []
        names, settled = self._earlier.get(stamp) or (own_names(path), None)
        self._seen[path] = stamp, names, settled
        return [(path, names, settled)] if names else []


def _owners(names: Iterable[str]) -> dict[str, str]:
    """For each stem that a sidecar can have, the file that it is about. A RAW has the first claim."""
    by_stem = defaultdict(list)
    for name in names:
        if not name.lower().endswith(".xmp"):
            by_stem[name].append(name)
            by_stem[name.rpartition(".")[0]].append(name)
    return {
        stem: min(each, key=lambda name: (name != stem, not is_raw(name), not is_photo(name), name))
        for stem, each in by_stem.items()
    }


def _stamp(path: Path, stat: os.stat_result) -> str:
    return bytes_key(os.fsencode(f"{path}\0{stat.st_size}\0{stat.st_mtime_ns}\0{stat.st_ctime_ns}"))[:16]
