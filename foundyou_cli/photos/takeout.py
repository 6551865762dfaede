"""The JSON sidecars of Google Takeout: which belongs to a photo, and what it says."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from foundyou_cli.photos.names import is_video

NAME_LENGTH = 46  # characters that Takeout keeps of a sidecar's name before "(1).json"
SUPPLEMENTS = (".supplemental-metadata", ".metadata")  # since 2024, and cut short anywhere
EDITS = (
    *("-edited", "-effects", "-smile", "-mix", "-bearbeitet", "-bewerkt", "-edytowane", "-modificato"),
    *("-modifié", "-ha editado", "-editado", "-editada", "-editat", "-redigerad", "-redigeret", "-redigert"),
    *("-muokattu", "-upraveno", "-szerkesztve", "-измененный", "-編集済み", "-已修改", "-수정됨"),
)
LIVE_PHOTO_SUFFIXES = (".HEIC", ".heic", ".JPG", ".jpg", ".JPEG", ".jpeg")
NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)

# What a sidecar's name and its photo's name have in common: the start of the latter, and "(1)" or "".
type Link = tuple[str, str]


class Notes(NamedTuple):
    taken: datetime | None = None
    hidden: bool = False  # in the bin or the Locked Folder


def read_notes(data: bytes) -> Notes:
    """Takeout knows only UTC, so this computer's time zone stands in for the camera's."""
    try:
        fields = json.loads(data)
    except ValueError, RecursionError:
        return Notes()
    if not isinstance(fields, dict):
        return Notes()
    taken = None
    with suppress(ValueError, KeyError, TypeError, OverflowError, OSError):
        seconds = int(fields["photoTakenTime"]["timestamp"])
        taken = datetime.fromtimestamp(seconds) if seconds else None
    return Notes(taken, fields.get("trashed") is True or fields.get("inLockedFolder") is True)


def sidecar_link(name: str) -> Link:
    base, number = _numbered(unicodedata.normalize("NFC", name[: -len(".json")]))
    return _without_supplement(base), number


def photo_links(name: str) -> Iterator[Link]:
    """Best first. A duplicate's "(1)" goes last, and an edit or a Live Photo's clip shares a sidecar."""
    stem, suffix = os.path.splitext(unicodedata.normalize("NFC", name))  # noqa: PTH122
    base, number = _numbered(stem)
    original = _unedited(base)
    shapes = [(stem, ""), (base, number), (original + number, ""), (original, number)]
    if not number:
        shapes.append(_numbered(original))
    for ending in (suffix, "", *(LIVE_PHOTO_SUFFIXES if is_video(name) else ())):
        for start, last in dict.fromkeys(shapes):
            yield start + ending, last
            if len(start + ending) > NAME_LENGTH:
                yield _without_supplement((start + ending)[:NAME_LENGTH]), last


def _numbered(text: str) -> Link:
    found = NUMBERED.fullmatch(text)
    assert found
    return found[1], found[2] or ""


def _without_supplement(text: str) -> str:
    start, dot, end = text.rpartition(".")
    return start if dot and any(whole.startswith(dot + end) for whole in SUPPLEMENTS) else text


def _unedited(stem: str) -> str:
    start, dash, end = stem.rpartition("-")
    mark = dash + end.lower()
    is_cut = len(stem) >= NAME_LENGTH and any(edit.startswith(mark) for edit in EDITS)
    return start if dash and (mark in EDITS or is_cut) else stem
