"""Comparing folders on disk with what the library knows of them. Nothing is written, and no file opened."""

import marshal
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from foundyou_cli.library.columns import pack, pack_mtime, span, unpack
from foundyou_cli.library.database import Sql
from foundyou_cli.library.drives import Drives
from foundyou_cli.library.reports import Failure
from foundyou_cli.library.roots import OuterExcludes, Root, read_roots, takes_videos
from foundyou_cli.library.volumes import Volumes
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.paths import is_absent
from foundyou_cli.photos.scan import Folder, scan
from foundyou_cli.photos.sidecars import Sidecars

# A row of `files` for a photo that Takeout marks as trashed or locked. It saves reading that again.
HIDDEN = "(files.photo_id IS NULL AND files.error IS NULL)"

type Gone = dict[bytes, int | None]  # a file's name -> the volume that it was on


class Due(NamedTuple):
    """A file that is new or has changed, or whose sidecars or volume have."""

    size: int
    mtime_ns: int
    sidecars: tuple[str, ...]
    stamp: bytes  # of the sidecars' names, sizes and times
    is_hashed: bool  # the file itself is as the library has it
    was_hidden: bool


@dataclass(frozen=True)
class Difference:
    """A folder that is not as the library has it."""

    path: Path
    drive: Path
    listing: bytes | None
    fresh: dict[str, Due]
    gone: Gone
    volume: int | None = None  # of the fresh files


class Away(NamedTuple):
    place: Path  # what to plug in
    volumes: set[int | None]


@dataclass
class Survey:
    tops: list[Path]
    differences: list[Difference] = field(default_factory=list)
    offline: dict[Path, Away] = field(default_factory=dict)  # folders with files out of reach, not gone
    unreadable: list[Failure] = field(default_factory=list)
    files: int = 0
    online_only: int = 0
    previews: int = 0

    def split(self) -> tuple[Survey, Survey]:
        """Into all but the clips that must be read, and those: reading them may take hours."""
        first, later = [], []
        for each in self.differences:
            clips = {name: file for name, file in each.fresh.items() if is_video(name) and not file.is_hashed}
            if clips:
                later.append(replace(each, listing=None, fresh=clips, gone={}))
                rest = {name: file for name, file in each.fresh.items() if name not in clips}
                each = replace(each, listing=None, fresh=rest)
            first.append(each)
        return replace(self, differences=first), replace(self, differences=later)


class _Known(NamedTuple):
    id: int
    drive: bytes
    offline: bool
    listing: bytes | None


class _Stored(NamedTuple):
    stat: tuple[int, int] | None = None
    stamp: bytes | None = None
    hidden: bool = False
    volume: int | None = None


def survey(
    sql: Sql,
    folders: Sequence[Path],
    library: Path,
    on_files: Callable[[int], None],
    same_drives: bool = False,
) -> Survey:
    """`folders` and the roots inside them; with no folders, every root.

    `same_drives` is the user's word that no drive that is plugged in stands in another's place.
    """
    rules = read_roots(sql)
    roots = {root.path: root for root in rules if not root.forgotten}
    inside = [path for path in roots if not folders or any(map(path.is_relative_to, folders))]
    result = Survey(sorted({*folders, *inside}))
    known = {
        path: _Known(*rest)
        for top in result.tops
        for path, *rest in sql.execute(
            "SELECT path, id, drive, offline, listing FROM folders WHERE path >= ? AND path < ?", span(top)
        )
    }
    unseen, differences, videos = dict(known), [], takes_videos(sql)
    volumes = Volumes(sql, Drives(roots), library)
    skip = [library, *result.tops, *(rule.path for rule in rules)]
    for top in result.tops:
        setting = volumes.setting(top)
        for path, folder in _walk(roots.get(top, Root(top)), rules, skip):
            if folder.error:
                result.unreadable.append(Failure(Path(path), folder.error))
                continue
            if not videos:
                folder = _without_videos(folder)
            result.files += len(folder.files)
            result.online_only += len(folder.online_only)
            result.previews += len(folder.files) * folder.holds_previews
            if difference := _compare(sql, path, folder, unseen.pop(pack(path), None), volumes, setting):
                differences.append(difference)
            on_files(result.files)

    unreadable = tuple(pack(failure.path) for failure in result.unreadable)
    for packed, was in unseen.items():
        if not packed.startswith(unreadable) and (stored := _files(sql, was)):
            differences.append(Difference(unpack(packed), unpack(was.drive), None, {}, _volumes(stored)))

    volumes = Volumes(sql, Drives(roots), library)  # asked anew: a drive may have been pulled during the scan
    for difference in differences:
        if difference.gone:
            drive = unpack(known[pack(difference.path)].drive)
            away = volumes.out_of_reach(difference.path, drive, set(difference.gone.values()), same_drives)
            if away:
                result.offline[difference.path] = Away(
                    volumes.drives.to_plug_in(difference.path, drive), away
                )
                deleted = {name: volume for name, volume in difference.gone.items() if volume not in away}
                difference = replace(difference, drive=drive, listing=None, gone=deleted)
                if not (difference.fresh or deleted):
                    continue
        result.differences.append(difference)
    return result


def _walk(root: Root, rules: Sequence[Root], skip: Sequence[Path]) -> Iterator[tuple[str, Folder]]:
    outer = OuterExcludes(root.path, rules)
    for folder in scan(root.path, root.excludes, skip):
        if folder.error and not folder.path and (is_absent(root.path) or root.path.is_file()):
            return
        if outer:
            relative = Path(folder.path)
            if outer.match_folder(relative):
                continue
            kept = {
                name: stat for name, stat in folder.files.items() if not outer.match(relative / name, False)
            }
            folder = replace(folder, files=kept)
        yield os.path.join(root.path, folder.path.replace("/", os.sep)), folder  # noqa: PTH118 - Path is slow


def _without_videos(folder: Folder) -> Folder:
    return replace(
        folder,
        files={name: stat for name, stat in folder.files.items() if not is_video(name)},
        online_only=[name for name in folder.online_only if not is_video(name)],
    )


def _compare(
    sql: Sql, path: str, folder: Folder, was: _Known | None, volumes: Volumes, setting: object
) -> Difference | None:
    if not (was or folder.files):
        return None
    listing = _digest((folder.files, folder.sidecars, folder.online_only, folder.device, setting))
    if was and was.listing == listing and not was.offline:
        return None
    drive = volumes.drives.mount_point(Path(path))
    volume = volumes.current(volumes.drives.place(Path(path), drive))
    stored, sidecars, fresh = _files(sql, was) if was else {}, Sidecars(folder.sidecars), {}
    for name, (size, mtime_ns) in folder.files.items():
        before, beside = stored.pop(os.fsencode(name), _Stored()), sidecars.of(name)
        stamp = _digest([(each, folder.sidecars[each]) for each in beside]) if beside else b""
        is_same = before.stat == (size, pack_mtime(mtime_ns))
        if not is_same or (before.stamp, before.volume) != (stamp, volume):
            fresh[name] = Due(size, mtime_ns, beside, stamp, is_same and not before.hidden, before.hidden)
    for name in folder.online_only:
        stored.pop(os.fsencode(name), None)
    return Difference(Path(path), drive, listing, fresh, _volumes(stored), volume)


def _files(sql: Sql, folder: _Known) -> dict[bytes, _Stored]:
    """A file that could not be opened matches nothing: mending its permissions leaves its time alone."""
    rows = sql.execute(
        f"SELECT name, size, mtime_ns, error, sidecars, {HIDDEN}, volume FROM files WHERE folder_id = ?",
        (folder.id,),
    )
    return {
        name: _Stored(None if error else (size, mtime_ns), stamp, bool(hidden), volume)
        for name, size, mtime_ns, error, stamp, hidden, volume in rows
    }


def _volumes(files: dict[bytes, _Stored]) -> Gone:
    return {name: file.volume for name, file in files.items()}


def _digest(value: tuple[Any, ...] | list[Any]) -> bytes:
    # Version 2 is the last in which equal values always give equal bytes.
    return xxhash.xxh3_128_digest(marshal.dumps(value, 2))
