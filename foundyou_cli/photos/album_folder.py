"""A folder of links to photos, or of copies."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.photos.atomic import staging, told_plainly
from foundyou_cli.photos.fingerprint import content_key, holds
from foundyou_cli.photos.manifest import MANIFEST, Output, append_to_manifest
from foundyou_cli.photos.outputs import ELSEWHERE, OutputFolder, nearest_folder, slot_of, spellings
from foundyou_cli.photos.paths import folded, is_absent, real


class Link(NamedTuple):
    target: Path
    key: str | None = None  # of the photo, when the link was made


class AlbumFolder(OutputFolder):
    @property
    def is_there(self) -> bool:
        """A bare mount point lacks the hidden list, and so does another drive's folder of the same name."""
        return os.path.lexists(self.folder / MANIFEST)

    @cached_property
    def takes_links(self) -> bool:
        """Not on FAT, nor on Windows without Developer Mode. Raises if nothing can be written here."""
        with (
            told_plainly(f"write to {self.folder}", ELSEWHERE),
            staging(nearest_folder(self.folder)) as trial,
        ):
            trial.touch()
            trial.unlink()
            with suppress(OSError):
                trial.symlink_to("photo")
            return trial.is_symlink()

    def make(self) -> None:
        with told_plainly(f"write to {self.folder}", ELSEWHERE):
            self.folder.mkdir(parents=True, exist_ok=True)
            append_to_manifest(self.folder, None)

    @cached_property
    def links(self) -> dict[str, Link]:
        """By name, those that foundyou made and that still lead where they did, alive or dead."""
        found = {}
        for output in (each for each in self._outputs if each.size is None):
            with suppress(OSError):
                path = self.folder / output.name
                target = Path(str(path.readlink()).removeprefix("\\\\?\\"))  # as Windows spells it
                if output.slot == slot_of("album", str(target)) or output.slot == _album_slot(path):
                    found[output.name] = Link(target, output.key)
        return found

    def files(self) -> dict[str, str]:
        """The content key of each file that foundyou wrote, by name, as far as its size tells."""
        found = {}
        for output in self._outputs:
            path = self.folder / output.name
            with suppress(OSError):
                if output.key and not path.is_symlink() and path.stat().st_size == output.size:
                    found[output.name] = output.key
        return found

    def link(self, source: Path, key: str | None = None) -> Path:
        """A symbolic link to `source`, unless the folder already holds it, a link to it or its copy.

        It takes the place of a dead link to the same photo. Where links cannot be made, it is a copy.
        """
        if not self.takes_links:
            return self.copy(source)
        with self._lock, told_plainly(f"link {source} in {self.folder}", "use --copy, or another folder"):
            if present := self._holding(source) or self._link_to(source):
                return present
            for name, old in list(self.links.items()):
                is_same = old.key == key if old.key else old.target.name == source.name
                if is_same and is_absent(old.target):
                    self._unlink(name)
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in self._free(spellings(source.name)):
                with suppress(FileExistsError):
                    return self._link(path.name, Link(source.absolute(), key))
        raise AssertionError("the spellings never end")

    def set_links(self, links: Sequence[Link]) -> None:
        """Make these foundyou's only links. Of several with one name, the first gets it."""
        with self._lock, told_plainly(f"change the links in {self.folder}", "make it writable"):
            taken = {folded(path.name) for path in self.folder.iterdir() if path.name not in self.links}
            wanted = {}
            for link in links:
                name = next(name for name in spellings(link.target.name) if folded(name) not in taken)
                taken.add(folded(name))
                wanted[name] = link
            for name, old in list(self.links.items()):
                if name not in wanted or wanted[name].target != old.target:
                    self._unlink(name)
            for name in [name for name in wanted if name not in self.links]:
                self._link(name, wanted[name])

    def copy(self, source: Path) -> Path:
        """A copy with the times of `source`, in place of an earlier link.

        An earlier copy that differs stays: it may be all that is left of a photo that had the same path.
        """
        with self._lock, told_plainly(f"copy {source} to {self.folder}", ELSEWHERE):
            if present := self._holding(source):
                return present
            self.folder.mkdir(parents=True, exist_ok=True)
            with staging(self.folder) as staged:
                stat, link = source.stat(), self._link_to(source)
                shutil.copyfile(source, staged)
                os.utime(staged, ns=(stat.st_atime_ns, stat.st_mtime_ns))
                path = self._publish(staged, _album_slot(source), link, spellings(source.name))
            self.links.pop(path.name, None)
            return path

    def remove_copy(self, name: str, key: str) -> bool:
        """Unless it was edited, which makes it the user's."""
        with told_plainly(f"remove a copy from {self.folder}", "make it writable"):
            if is_ours := holds(self.folder / name, key):
                (self.folder / name).unlink()
            return is_ours

    def _link(self, name: str, link: Link) -> Path:
        self._record(Output(name, slot_of("album", str(link.target)), None, link.key))
        (self.folder / name).symlink_to(link.target)
        self.links[name] = link
        return self.folder / name

    def _unlink(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)
        del self.links[name]

    def _link_to(self, source: Path) -> Path | None:
        slots = _album_slot(source), slot_of("album", str(source.absolute()))
        paths = (self.folder / each.name for slot in slots for each in self._slots[slot] if each.size is None)
        target = os.path.realpath(source)
        return next((path for path in paths if path.is_symlink() and os.path.realpath(path) == target), None)

    def _holding(self, source: Path) -> Path | None:
        """`source` itself if it lies in this folder, else a copy of it, from wherever it lay then."""
        size = source.stat().st_size
        if real(source.parent) == real(self.folder):
            return self.folder / source.name
        if not (alike := [output for output in self._outputs if output.size == size]):
            return None
        key = content_key(source)
        paths = (self.folder / output.name for output in alike if output.key == key)
        return next((path for path in paths if not path.is_symlink() and holds(path, key)), None)


def _album_slot(source: Path) -> str:
    return slot_of("album", os.path.realpath(source))
