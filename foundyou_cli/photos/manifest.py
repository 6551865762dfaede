"""The hidden list, in every folder that foundyou writes to, of the files that it put there.

One JSON object a line, appended before the file appears. A line therefore proves nothing alone: a file is
foundyou's only while it still fits a line.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

MANIFEST = ".foundyou-outputs"


class Output(NamedTuple):
    name: str
    slot: str  # a hash of what was asked for, so that a shared folder gives no path away
    size: int | None  # None for a link
    key: str | None  # the content key: of a link, its photo's, where that was known


def read_manifest(folder: Path) -> list[Output]:
    path = folder / MANIFEST
    try:
        lines = path.read_bytes().splitlines() if path.is_file() else []
    except OSError:
        return []
    outputs = []
    for line in lines:
        try:
            fields = json.loads(line)
            outputs.append(Output(str(fields["name"]), str(fields["slot"]), fields["size"], fields["key"]))
        except ValueError, KeyError, TypeError:
            continue  # blank, or torn by a crash
    return outputs


def append_to_manifest(folder: Path, output: Output | None) -> None:
    """With no output, it only makes the list."""

    def open_no_link(path: str, flags: int) -> int:
        return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)

    with open(folder / MANIFEST, "ab", opener=open_no_link) as file:
        if output:
            file.write(b"\n" + json.dumps(output._asdict()).encode())  # the newline first ends a torn line
