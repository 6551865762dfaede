"""Users' text and plain quantities, made fit for a terminal."""

import os
import unicodedata
from pathlib import Path

PERSON_NOTE = "That looks like a person. foundyou does not tell people apart: it may match anyone alike."

_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """`text` with escapes for whatever would move the cursor, reorder the line or fail to encode."""
    return "".join(_escaped(character) if _is_unsafe(character) else character for character in text)


def shell_path(path: Path) -> str:
    """The path as it is or, if it cannot be shown so, in the $'...' quotes that a shell reads back."""
    text = str(path)
    if not any(map(_is_unsafe, text)):
        return text
    return "$'" + printable(text.replace("\\", "\\\\").replace("'", "\\'")) + "'"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(round(seconds), 1), "second")
    return counted(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def _is_unsafe(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or unicodedata.bidirectional(character) in _REORDERING


def _escaped(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
