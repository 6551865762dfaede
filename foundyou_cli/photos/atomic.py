"""Files that appear whole or not at all."""

import os
import platform
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.fingerprint import bytes_key

ABANDONED_SECONDS = 24 * 3600  # after which no writer is still at it, on whichever machine
_STAGED = re.compile(r"\.foundyou-(?:(?P<machine>\w{8})-(?P<process>\d{1,9})-)?[0-9a-f]{16}\.tmp")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden name in `folder` to build a file under. Whatever is left there is removed."""
    staged = folder / f".foundyou-{_machine()}-{os.getpid()}-{secrets.token_hex(8)}.tmp"
    try:
        yield staged
    finally:
        with suppress(OSError):
            staged.unlink()


def remove_abandoned(folder: Path, names: Iterable[str] | None = None) -> None:
    """Remove what killed processes were staging. `names` is the folder's listing, if that is at hand."""
    with suppress(OSError):
        for name in os.listdir(folder) if names is None else names:  # noqa: PTH208
            if staged := _STAGED.fullmatch(name):
                with suppress(OSError):
                    stat = (folder / name).lstat()
                    is_old = time.time() - max(stat.st_mtime, stat.st_ctime) > ABANDONED_SECONDS
                    is_here = staged["machine"] == _machine()
                    if is_old or (is_here and not psutil.pid_exists(int(staged["process"]))):
                        (folder / name).unlink()


@cache
def _machine() -> str:
    return bytes_key(os.fsencode(platform.node()))[:8]


def write_durably(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def publish_new(staged: Path, path: Path) -> None:
    """Give `staged` its name, or raise `FileExistsError` if that is taken, even since a moment ago."""
    try:
        os.link(staged, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(path) from None
        staged.rename(path)  # FAT and some shares have no hard links


@contextmanager
def told_plainly(action: str, fix: str) -> Iterator[None]:
    """Turn the system's errors into one line."""
    try:
        yield
    except OSError as error:
        raise FoundYouError(f"cannot {action} ({error.strerror or 'the name is taken'}): {fix}") from error
