"""The files that say what a set's photos show: `labels.jsonl` and `queries.jsonl`, or just its folders."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.scan import scan

LABELS = "labels.jsonl"
LABEL_FORM = '{"photo": "a.jpg", "things": [{"id": "cup", "box": [x0, y0, x1, y1]}]}'
QUERIES = "queries.jsonl"
QUERY_FORM = '{"id": "cup", "refs": [{"photo": "a.jpg", "box": [x0, y0, x1, y1]}]}'


@dataclass(frozen=True)
class Label:
    """One thing in one photo."""

    thing: str
    photo: Path
    box: Box | None = None
    mask: Path | None = None


def read_labels(root: Path) -> dict[Path, list[Label]]:
    """By photo. One that shows none of the things has an empty list."""

    def parse(line: Any) -> tuple[Path, list[Label]]:
        return root / line["photo"], [
            _label(root, each["id"], line["photo"], each) for each in line["things"]
        ]

    by_photo: dict[Path, list[Label]] = defaultdict(list)
    for photo, labels in read_lines(root / LABELS, parse, LABEL_FORM):
        by_photo[photo] += labels
    return dict(by_photo)


def read_ignored(root: Path) -> list[tuple[str, Path]]:
    """Each thing and photo of which the labels cannot tell."""

    def parse(line: Any) -> list[tuple[str, Path]]:
        return [(str(thing), root / line["photo"]) for thing in line.get("ignore", ())]

    return [pair for pairs in read_lines(root / LABELS, parse, LABEL_FORM) for pair in pairs]


def read_queries(root: Path) -> list[tuple[Label, ...]]:
    """Each query's references."""

    def parse(line: Any) -> tuple[Label, ...]:
        first, *others = (_label(root, line["id"], each["photo"], each) for each in line["refs"])
        return first, *others

    return read_lines(root / QUERIES, parse, QUERY_FORM)


def read_lines[Record](path: Path, parse: Callable[[Any], Record], form: str) -> list[Record]:
    """A JSON Lines file. A line that `parse` trips over is refused, with `form` as the example."""
    with told_plainly(f"read {path}", "check that it is there and readable"):
        lines = path.read_bytes().splitlines()
    records = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records.append(parse(json.loads(line)))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise FoundYouError(
                f"cannot read line {number} of {path} ({_cause(error)}): write {form}"
            ) from error
    return records


def photo_folders(root: Path) -> Iterator[tuple[str, list[Path]]]:
    """Every folder's path from `root`, and its photos, all in order of name."""
    for folder in sorted(scan(root), key=lambda folder: folder.path):
        if folder.error:
            raise FoundYouError(f"cannot read {root / folder.path}: {folder.error}")
        yield folder.path, [root / folder.path / name for name in sorted(folder.files)]


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return "it is not one whole JSON object"
    return f"it has no {error}" if isinstance(error, KeyError) else "a value is empty or of the wrong kind"


def _label(root: Path, thing: object, photo: str, place: dict[str, Any]) -> Label:
    box = Box(*map(float, place["box"])) if place.get("box") else None
    if thing is None or (box and not 0 < box.area < math.inf):
        raise ValueError(place)
    return Label(str(thing), root / photo, box, root / place["mask"] if place.get("mask") else None)
