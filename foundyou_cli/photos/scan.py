"""Finding the photos below a folder, without opening any."""

# ruff: noqa: PTH112, PTH113, PTH116 - paths are strings here: a Path for each file would cost more than its stat

import errno
import os
import sys
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from foundyou_cli.photos.apple import Inside
from foundyou_cli.photos.excludes import Excludes
from foundyou_cli.photos.manifest import MANIFEST, read_manifest
from foundyou_cli.photos.names import (
    MEDIA_SUFFIXES,
    SIDECAR_SUFFIXES,
    is_apple_library,
    is_junk_folder,
    is_media,
    is_raw,
)
from foundyou_cli.photos.paths import real

__all__ = ["Folder", "is_raw", "scan"]

# The field of `stat` and its bits that mark a file whose content is in the cloud: SF_DATALESS on macOS;
# FILE_ATTRIBUTE_OFFLINE, _RECALL_ON_OPEN and _RECALL_ON_DATA_ACCESS on Windows.
CLOUD_MARKS = {"darwin": ("st_flags", 0x4000_0000), "win32": ("st_file_attributes", 0x44_1000)}
CLOUD_MARK = CLOUD_MARKS.get(sys.platform)
CLOUD_STUBS = (".icloud", ".nextcloud", ".owncloud")  # small files that stand in for "name.jpg"


@dataclass(frozen=True)
class Folder:
    path: str  # relative to the root, with "/"; "" for the root
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # photo name -> (size, mtime_ns)
    online_only: list[str] = field(default_factory=list)
    error: str | None = None  # why it could not be listed, and the fix
    empty: bool = False  # no entry at all, like a mount point or a link whose drive is unplugged
    device: int = 0
    sidecars: dict[str, tuple[int, int]] = field(default_factory=dict)  # like `files`
    holds_previews: bool = False  # its files stand for originals that Apple Photos keeps in iCloud


class _Place(NamedTuple):
    relative: str
    real: str  # with every link followed
    parent_device: int
    apple: Inside | None = None


def scan(root: Path, excludes: Sequence[str] = (), skip: Collection[Path] = ()) -> Iterator[Folder]:
    """Every folder from `root` down, parents first. `skip` folders are not entered."""
    return _Scan(root, excludes, skip).folders()


class _Scan:
    def __init__(self, root: Path, excludes: Sequence[str], skip: Collection[Path]) -> None:
        self._root = os.path.realpath(root)
        self._excludes = Excludes(excludes, root)
        # By path and not by inode, which network shares and FAT do not keep apart.
        self._seen = {os.path.realpath(folder) for folder in skip} - {self._root}
        self._covered = {self._root, *self._seen}  # and, as they are met, the targets of links
        self._waiting = deque([_Place("", self._root, 0)])

    def folders(self) -> Iterator[Folder]:
        while self._waiting:
            place = self._waiting.pop()
            if place.real in self._seen:
                continue
            self._seen.add(place.real)
            try:
                folder = self._list(place)
            except OSError as error:
                folder = Folder(place.relative, error=_explain(error), device=place.parent_device)
                if place.relative and isinstance(error, FileNotFoundError):
                    folder = Folder(place.relative, empty=True, device=place.parent_device)
            yield folder

    def _list(self, place: _Place) -> Folder:
        device = os.stat(place.real).st_dev
        if is_apple_library(os.path.basename(place.real)):  # noqa: PTH119
            place = place._replace(apple=Inside(Path(place.real)))
        files: dict[str, tuple[int, int]] = {}
        online_only: list[str] = []
        others: list[os.DirEntry[str]] = []
        with os.scandir(place.real) as entries:
            for entry in entries:  # the hot loop: `is_media` is spelled out, and all else waits
                name = entry.name
                if not (
                    name.lower().endswith(MEDIA_SUFFIXES)
                    and name[0] != "."
                    and entry.is_file(follow_symlinks=False)
                ):
                    others.append(entry)
                    continue
                try:
                    stat = entry.stat()
                except FileNotFoundError:
                    continue
                if CLOUD_MARK and in_cloud(stat):
                    online_only.append(name)
                else:
                    files[name] = stat.st_size, stat.st_mtime_ns
        empty, holds_previews = (
            not (files or online_only or others),
            bool(place.apple and place.apple.previews),
        )
        folder = Folder(place.relative, files, online_only, None, empty, device, {}, holds_previews)
        self._sort_out(others, place, folder)
        return folder

    def _sort_out(self, entries: list[os.DirEntry[str]], place: _Place, folder: Folder) -> None:
        """Deal with all that is no plain photo, then take out of `folder` what is not wanted."""
        prefix = f"{place.relative}/" if place.relative else ""
        subfolders, links = [], {}
        has_photos = bool(folder.files) or any(entry.is_symlink() for entry in entries)
        for entry in sorted(entries, key=lambda entry: entry.name):
            name = entry.name
            if name.lower().endswith(SIDECAR_SUFFIXES) and has_photos and not _is_folder(entry):
                _add_sidecar(entry, folder)
            elif entry.is_symlink() and is_media(name) and not _is_folder(entry):
                links[name] = entry
            elif entry.is_symlink() or entry.is_dir():
                apple = place.apple and place.apple.enter(name)
                wanted = not is_junk_folder(name) and (apple or not place.apple)
                if wanted and not self._excludes.match(prefix + name, True):
                    below = _Place(prefix + name, entry.path, folder.device, apple)
                    if entry.is_symlink():
                        self._queue_link(below._replace(real=str(real(entry.path))))
                    else:
                        subfolders.append(below)
            elif name.endswith(CLOUD_STUBS) and not name.startswith("._"):
                photo = name.rpartition(".")[0].removeprefix(".")
                if is_media(photo) and photo not in folder.files:
                    folder.online_only.append(photo)
        self._waiting.extend(reversed(subfolders))

        if any(entry.name == MANIFEST for entry in entries):
            _drop_own_outputs(Path(place.real), folder.files, links)
        for entry in links.values():
            self._add_linked_photo(entry, folder)
        if place.apple or self._excludes:
            names = {*folder.files, *folder.online_only}
            unwanted = {name for name in names if self._excludes.match(prefix + name, False)}
            if place.apple:
                unwanted |= names - place.apple.wanted(folder.files, folder.online_only)
            folder.online_only[:] = (name for name in folder.online_only if name not in unwanted)
            for name in unwanted:
                folder.files.pop(name, None)

    def _queue_link(self, place: _Place) -> None:
        leads_up = Path(self._root).is_relative_to(place.real)
        leads_to_file = os.path.lexists(place.real) and not os.path.isdir(place.real)
        if not (leads_up or leads_to_file or self._is_covered(place.real)):
            self._covered.add(place.real)
            self._waiting.appendleft(place)  # last, so that a folder's real path wins

    def _add_linked_photo(self, entry: os.DirEntry[str], folder: Folder) -> None:
        target = os.path.realpath(entry.path)
        if not os.path.isfile(target) or (is_media(Path(target).name) and self._is_covered(target)):
            return
        self._covered.add(target)
        stat = entry.stat()
        if in_cloud(stat):
            folder.online_only.append(entry.name)
        else:
            folder.files[entry.name] = stat.st_size, stat.st_mtime_ns

    def _is_covered(self, target: str) -> bool:
        """Whether a link's target has its own turn: not so in a hidden folder, where git-annex keeps it."""
        for path in (Path(target), *Path(target).parents):
            if str(path) in self._covered:
                return True
            if is_junk_folder(path.name):
                break
        return False


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()


def _add_sidecar(entry: os.DirEntry[str], folder: Folder) -> None:
    with suppress(OSError):  # it has just gone, or is a broken link
        stat = entry.stat()
        folder.sidecars[entry.name] = stat.st_size, stat.st_mtime_ns


def _drop_own_outputs(
    folder: Path, files: dict[str, tuple[int, int]], links: dict[str, os.DirEntry[str]]
) -> None:
    """Known by name and size: times do not survive every copy of a folder, and content would need a read."""
    for output in read_manifest(folder):
        if output.size is None:
            links.pop(output.name, None)
        elif output.name in files and files[output.name][0] == output.size:
            del files[output.name]


def in_cloud(stat: os.stat_result) -> bool:
    return CLOUD_MARK is not None and bool(getattr(stat, CLOUD_MARK[0]) & CLOUD_MARK[1])


def _explain(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such folder: check the path, or plug its drive in"
    if isinstance(error, NotADirectoryError):
        return "not a folder: name the folder that holds the photos"
    if not isinstance(error, PermissionError):
        return f"{error.strerror}: check the drive or the share"
    protected = any(map(is_apple_library, Path(error.filename or "").parts))
    if protected or (sys.platform == "darwin" and error.errno == errno.EPERM):
        return "permission denied: give your terminal Full Disk Access (System Settings, Privacy & Security)"
    return "permission denied: make the folder readable, or leave it out with --exclude"
