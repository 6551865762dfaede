"""Results for other programs: JSON Lines, or bare paths."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import Match
from foundyou_cli.views.text import shell_path

if TYPE_CHECKING:
    from foundyou_cli.search.pets import Pet


def photo_record(photo: Photo) -> dict[str, object]:
    return {
        "path": str(photo.path),
        "taken": photo.taken and photo.taken.isoformat(timespec="seconds"),
        "other_paths": [str(path) for path in photo.other_paths],
    } | ({"at": photo.at} if photo.is_clip else {})


def match_record(match: Match) -> dict[str, object]:
    return (
        photo_record(match.photo)
        | {
            "score": match.score,
            "verdict": match.verdict,
            "box": match.box.rounded(),
            "reference": match.is_reference,
            "answer": match.answer,
        }
        | ({"seconds": match.seconds} if match.photo.is_clip else {})
    )


def pet_record(pet: Pet) -> dict[str, object]:
    dates = {"first": pet.first.isoformat(timespec="seconds"), "last": pet.last.isoformat(timespec="seconds")}
    paths = [str(photo.path) for photo in pet.photos]
    return {"id": pet.id, "name": pet.name, "photos": len(paths), **dates, "paths": paths}


def score_text(match: Match) -> str:
    """Rounded down, so that no `unsure` reads 0.50."""
    return f"{int(match.score * 100) / 100:.2f}"


def box_text(box: Box) -> str:
    """As `--box` takes it."""
    return ",".join(map(str, box.rounded()))


def print_json(record: dict[str, object]) -> None:
    print(json.dumps(record, default=str), flush=True)


def print_paths(paths: Iterable[Path], null: bool) -> None:
    """A pipe gets the name's own bytes, unless a line break in it would make two paths of one."""
    for path in paths:
        quoted = sys.stdout.isatty() or (not null and "\n" in str(path))
        sys.stdout.buffer.write(
            os.fsencode(shell_path(path) if quoted else path) + (b"\0" if null else b"\n")
        )
    sys.stdout.buffer.flush()
