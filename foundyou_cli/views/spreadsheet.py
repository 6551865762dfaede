"""CSV files that Excel, Numbers and LibreOffice open as they are, and in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path

from foundyou_cli.photos.outputs import write_file
from foundyou_cli.search.match import Match
from foundyou_cli.views.lines import score_text
from foundyou_cli.views.text import printable

type Cell = str | Path | float | datetime | None

# Also after a semicolon, at which an Excel that is set to a decimal comma starts a new cell.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@\uff1d\uff0b\uff0d\uff20])')
_NUMBER_OR_DATE = re.compile(r"(?i)[\d\s.,:/%-]+(e[-+]?\d+)?|true|false")
ANSWERS = {True: "yes", False: "no", None: None}


def write_csv(path: str | PathLike[str], matches: Iterable[Match]) -> None:
    """A row for each result, in the order given."""
    header = "thing", "path", "taken", "verdict", "score", "answer", "x0", "y0", "x1", "y1", "at"
    rows = (
        (
            *(match.thing, match.photo.path, match.photo.taken, match.verdict, float(score_text(match))),
            *(ANSWERS[match.answer], *match.box.rounded(), match.at),
        )
        for match in matches
    )
    write_rows(path, header, rows)


def write_rows(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    csv.writer(text := io.StringIO()).writerows([header, *([*map(_cell, row)] for row in rows)])
    # Without the byte order mark, Excel reads UTF-8 as the system's old code page.
    write_file(Path(path).expanduser(), text.getvalue().encode("utf-8-sig"))


def _cell(value: Cell) -> str | float | None:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if not isinstance(value, str | Path):
        return value
    text = printable(str(value))
    return f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) else _FORMULA.sub(r"\1'", text)
