"""One spelling for each folder, so that paths can be compared and stored."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path


def real(folder: Path | str) -> Path:
    """The full path, with `~` expanded, links followed and each name as the disk spells it."""
    return respelled(Path(os.path.realpath(Path(folder).expanduser())))


def respelled(path: Path) -> Path:
    """A Mac opens `~/pictures` for `~/Pictures`, and its `realpath` leaves the name as it was typed."""
    spelled = Path(path.anchor)
    for name in path.parts[1:]:
        spelled /= _listed_name(spelled, name)
    return spelled


def is_absent(path: Path) -> bool:
    """Surely not there. `Path.exists` says no even where a drive fails, or a folder may not be entered."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def folded(text: str) -> str:
    """Without regard to letter case or Unicode form."""
    return unicodedata.normalize("NFC", text).casefold()


def _listed_name(folder: Path, name: str) -> str:
    with suppress(OSError):  # a folder may let us through without letting us list it
        if os.path.lexists(folder / name) and name not in (names := os.listdir(folder)):  # noqa: PTH208
            return next((listed for listed in names if folded(listed) == folded(name)), name)
    return name
