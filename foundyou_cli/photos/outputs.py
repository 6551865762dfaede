"""Writing results without ever costing the user a file."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.atomic import publish_new, remove_abandoned, staging, told_plainly, write_durably
from foundyou_cli.photos.fingerprint import bytes_key, content_key
from foundyou_cli.photos.manifest import Output, append_to_manifest, read_manifest
from foundyou_cli.photos.names import refuse_apple_library

NAME_BYTES = 255  # the limit of common file systems
TAIL_CHARACTERS = 16  # kept at the end of a shortened name, where "-overlay" or a counter stands
PART_CHARACTERS = 40
ELSEWHERE = "choose another folder, or free some space"
ANOTHER_NAME = "choose another name or folder, or free some space"


class OutputFolder:
    """A folder for results, made on the first write. A name that is taken becomes "name (2).jpg"."""

    def __init__(self, folder: Path) -> None:
        refuse_apple_library(folder, "choose a folder outside it")
        if os.path.lexists(folder) and not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise FoundYouError(f"{folder} is not a folder: choose another name")
        self.folder = folder.absolute()
        self._lock = threading.Lock()
        self._slots: defaultdict[str, list[Output]] = defaultdict(list)
        # A line can never point out of the folder.
        self._outputs = [each for each in read_manifest(folder) if each.name == Path(each.name).name]
        for output in self._outputs:
            self._slots[output.slot].append(output)
        self._latest = {each.name: each for each in self._outputs}
        remove_abandoned(folder)

    def write(self, name: str, data: bytes, source: Path) -> Path:
        """Save what was made from `source`, in place of what the same call saved before."""
        return self.build(name, partial(write_durably, data=data), source)

    def build(self, name: str, write: Callable[[Path], None], source: Path) -> Path:
        """Likewise, for a file too large to hold in memory, which `write` makes."""
        slot = slot_of("write", name, os.path.realpath(source))
        with self._lock, told_plainly(f"write to {self.folder}", ELSEWHERE):
            return self._save(write, slot, spellings(name))

    def _save(self, write: Callable[[Path], None], slot: str, names: Iterator[str]) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        with staging(self.folder) as staged:
            write(staged)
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
        if self._latest.get(output.name) != output:
            append_to_manifest(self.folder, output)
            self._outputs.append(output)
            self._latest[output.name] = output
            self._slots[output.slot].append(output)

    def _untouched(self, slot: str) -> Iterator[Path]:
        """The files of `slot` that are still, byte for byte, what foundyou wrote."""
        for output in reversed(self._slots[slot]):
            path = self.folder / output.name
            is_plain = path.is_file() and not path.is_symlink()
            if is_plain and path.stat().st_size == output.size and content_key(path) == output.key:
                yield path


def check_file(path: Path) -> None:
    """Raise now what `write_file` would raise for this name, before the work that it would waste."""
    folder = OutputFolder(path.parent)
    with told_plainly(f"write {path}", ANOTHER_NAME):
        _refuse_foreign(folder, path)
        with staging(nearest_folder(folder.folder)) as trial:
            trial.touch()


def write_file(path: Path, data: bytes) -> None:
    """Write the one file that the user named. It may replace only foundyou's own, unedited."""
    folder = OutputFolder(path.parent)
    with told_plainly(f"write {path}", ANOTHER_NAME):
        _refuse_foreign(folder, path)
        folder._save(partial(write_durably, data=data), slot_of("file", path.name), iter([path.name]))


def nearest_folder(folder: Path) -> Path:
    """The one that exists, in which to try a write without making the rest."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    remove_abandoned(nearest)
    return nearest


def _refuse_foreign(folder: OutputFolder, path: Path) -> None:
    if os.path.lexists(path) and not any(folder._untouched(slot_of("file", path.name))):
        raise FoundYouError(
            f"{path} exists and is not foundyou's to replace: remove it, or choose another name"
        )


def file_name_part(text: str) -> str:
    """The user's text without what some file system refuses, and without a dot that would hide the file."""
    return re.sub(r'^[. -]|[\x00-\x1f\x7f<>:"/\\|?*]', "_", text)[:PART_CHARACTERS]


def slot_of(*request: str) -> str:
    return bytes_key(os.fsencode("\0".join(request)))


def spellings(name: str) -> Iterator[str]:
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
