"""Writing results without ever costing the user a file."""

import os
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.atomic import publish_new, staging, told_plainly, write_durably
from foundyou_cli.photos.fingerprint import bytes_key, content_key
from foundyou_cli.photos.manifest import Output, append_to_manifest, read_manifest
from foundyou_cli.photos.names import refuse_apple_library
from foundyou_cli.photos.paths import real

NAME_BYTES = 255  # the limit of common file systems
TAIL_CHARACTERS = 16  # kept at the end of a shortened name, where "-overlay" or a counter stands
ELSEWHERE = "choose another folder, or free some space"


class OutputFolder:
    """A folder for results, made on the first write. A name that is taken becomes "name (2).jpg"."""

    def __init__(self, folder: Path) -> None:
        refuse_apple_library(folder, "choose a folder outside it")
        if os.path.lexists(folder) and not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise FoundYouError(f"{folder} is not a folder: choose another name")
        self.folder = folder.absolute()
        self._lock = threading.Lock()
        self._slots: defaultdict[str, list[Output]] = defaultdict(list)
        for output in read_manifest(folder):
            if output.name == Path(output.name).name:  # a line can never point out of the folder
                self._slots[output.slot].append(output)

    @cached_property
    def takes_links(self) -> bool:
        """Not on FAT, nor on Windows without Developer Mode. Raises if nothing can be written here."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if os.path.lexists(path))
        with told_plainly(f"write to {self.folder}", ELSEWHERE), staging(nearest) as trial:
            trial.mkdir()
            try:
                with suppress(OSError):
                    (trial / "link").symlink_to("photo")
                return (trial / "link").is_symlink()
            finally:
                shutil.rmtree(trial)

    def write(self, name: str, data: bytes, source: Path) -> Path:
        """Save what was made from `source`, in place of what the same call saved before."""
        slot = _slot("write", name, os.path.realpath(source))
        with self._lock, told_plainly(f"write to {self.folder}", ELSEWHERE):
            return self._save(data, slot, _spellings(name))

    def link(self, source: Path) -> Path:
        """A symbolic link to `source`, unless the folder already holds it, a link to it or its copy.

        Where links cannot be made, it is a copy.
        """
        if not self.takes_links:
            return self.copy(source)
        slot = _slot("album", os.path.realpath(source))
        with self._lock, told_plainly(f"link {source} in {self.folder}", "use --copy, or another folder"):
            if present := self._holding(source, slot) or self._own_link(source, slot):
                return present
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in self._free(_spellings(source.name)):
                self._record(Output(path.name, slot, None, None))
                with suppress(FileExistsError):
                    path.symlink_to(source.absolute())
                    return path
        raise AssertionError("the spellings never end")

    def unlink(self, source: Path) -> None:
        """Remove the link that `link` made to `source`. A copy stays: it may be the last."""
        with self._lock, told_plainly(f"remove a link from {self.folder}", "make it writable"):
            if link := self._own_link(source, _slot("album", os.path.realpath(source))):
                link.unlink()

    def copy(self, source: Path) -> Path:
        """A copy with the times of `source`, in place of an earlier link.

        An earlier copy that differs stays: it may be all that is left of a photo that had the same path.
        """
        slot = _slot("album", os.path.realpath(source))
        with self._lock, told_plainly(f"copy {source} to {self.folder}", ELSEWHERE):
            if present := self._holding(source, slot):
                return present
            self.folder.mkdir(parents=True, exist_ok=True)
            with staging(self.folder) as staged:
                stat = source.stat()
                shutil.copyfile(source, staged)
                os.utime(staged, ns=(stat.st_atime_ns, stat.st_mtime_ns))
                return self._publish(staged, slot, self._own_link(source, slot), _spellings(source.name))

    def _save(self, data: bytes, slot: str, names: Iterator[str]) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        with staging(self.folder) as staged:
            write_durably(staged, data)
            return self._publish(staged, slot, next(self._untouched(slot), None), names)

    def _publish(self, staged: Path, slot: str, earlier: Path | None, names: Iterator[str]) -> Path:
        size, key = staged.stat().st_size, content_key(staged)
        if earlier:
            self._record(Output(earlier.name, slot, size, key))
            return staged.replace(earlier)
        for path in self._free(names):
            self._record(Output(path.name, slot, size, key))
            with suppress(FileExistsError):
                publish_new(staged, path)
                return path
        raise FileExistsError

    def _free(self, names: Iterator[str]) -> Iterator[Path]:
        return (self.folder / name for name in names if not os.path.lexists(self.folder / name))

    def _record(self, output: Output) -> None:
        if output not in self._slots[output.slot]:
            append_to_manifest(self.folder, output)
            self._slots[output.slot].append(output)

    def _untouched(self, slot: str) -> Iterator[Path]:
        """The files of `slot` that are still, byte for byte, what foundyou wrote."""
        for output in reversed(self._slots[slot]):
            path = self.folder / output.name
            is_plain = path.is_file() and not path.is_symlink()
            if is_plain and path.stat().st_size == output.size and content_key(path) == output.key:
                yield path

    def _own_link(self, source: Path, slot: str) -> Path | None:
        links = (self.folder / output.name for output in self._slots[slot] if output.size is None)
        target = os.path.realpath(source)
        return next((link for link in links if link.is_symlink() and os.path.realpath(link) == target), None)

    def _holding(self, source: Path, slot: str) -> Path | None:
        """`source` itself if it lies in this folder, else its up-to-date copy."""
        source.stat()
        if real(source.parent) == real(self.folder):
            return self.folder / source.name
        return next(
            (path for path in self._untouched(slot) if content_key(path) == content_key(source)), None
        )


def write_file(path: Path, data: bytes) -> None:
    """Write the one file that the user named. It may replace only foundyou's own, unedited."""
    folder, slot = OutputFolder(path.parent), _slot("file", path.name)
    with told_plainly(f"write {path}", "choose another name or folder, or free some space"):
        if os.path.lexists(path) and not any(folder._untouched(slot)):
            raise FoundYouError(
                f"{path} exists and is not foundyou's to replace: remove it, or choose another name"
            )
        folder._save(data, slot, iter([path.name]))


def _slot(*request: str) -> str:
    return bytes_key(os.fsencode("\0".join(request)))


def _spellings(name: str) -> Iterator[str]:
    """`name`, then "name (2)" and so on, each one a single file name that fits."""
    stem, suffix = os.path.splitext(name.replace("/", "_").replace(os.sep, "_"))  # noqa: PTH122
    if len(suffix) > TAIL_CHARACTERS:
        stem, suffix = stem + suffix, ""
    for number in count(1):
        ending = suffix if number == 1 else f" ({number}){suffix}"
        head, tail = stem[:-TAIL_CHARACTERS][:NAME_BYTES], stem[-TAIL_CHARACTERS:] + ending
        while len(os.fsencode(head + tail)) > NAME_BYTES:
            head = head[:-1]
        yield head + tail
