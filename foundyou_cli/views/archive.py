"""Files in a zip that is sent while it is written, so that its size is no limit."""

from collections.abc import Iterable, Iterator
from io import RawIOBase
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile, ZipInfo

from foundyou_cli.views.text import printable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

CHUNK_BYTES = 1 << 20


def zipped(paths: Iterable[Path]) -> Iterator[bytes]:
    """Stored as they are, since photos do not shrink. A name that is taken becomes "name (2).jpg"."""
    pipe, taken = _Pipe(), set[str]()
    with ZipFile(pipe, "w") as archive:
        for path in paths:
            name = next(each for each in _spellings(path) if each.casefold() not in taken)
            taken.add(name.casefold())
            entry = ZipInfo.from_file(path, name, strict_timestamps=False)
            with path.open("rb") as source, archive.open(entry, "w") as target:
                while chunk := source.read(CHUNK_BYTES):
                    target.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


def _spellings(path: Path) -> Iterator[str]:
    for number in count(1):
        name = path.name if number == 1 else f"{path.stem} ({number}){path.suffix}"
        yield printable(name).replace("\\", "_")  # which Windows would take for a folder


class _Pipe(RawIOBase):
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: ReadableBuffer) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def drain(self) -> bytes:
        data, self._chunks = b"".join(self._chunks), []
        return data
