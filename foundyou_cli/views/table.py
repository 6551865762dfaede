"""Results for people. Cells are `Text`, so that a file name is never read as markup."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text

from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.views.lines import box_text, score_text
from foundyou_cli.views.text import printable, shell_path

if TYPE_CHECKING:
    from foundyou_cli.search.pets import Pet

STYLES = {Verdict.MATCH: "bold green", Verdict.UNSURE: "yellow", Verdict.NO: "dim"}
HEADER = f"{'verdict':9} {'score':5}  {'taken':17}  {'box':19}  photo"
FILE_TIME_NOTE = "* the file's time: the photo does not say when it was taken"


def match_table(matches: Iterable[Match]) -> Text:
    """The path comes last and is never wrapped or cut, so that it can be clicked or copied."""
    matches = list(matches)
    lines = [Text(HEADER, "bold"), *map(_match_row, matches)]
    return _with_note(lines, [match.photo for match in matches])


def photo_table(photos: list[Photo]) -> Text:
    lines = [Text.assemble(f"{when(photo):17}  ", link(photo.path)) for photo in photos]
    return _with_note([Text(f"{'taken':17}  photo", "bold"), *lines], photos)


def pet_table(pets: list[Pet]) -> Text:
    lines = [Text(f"{'group':>7}  {'photos':>6}  {'first':17}  {'last':17}  name", "bold")]
    for pet in pets:
        dates = f"{when(pet.photos[0]):17}  {when(pet.photos[-1]):17}"
        lines.append(Text(f"{pet.id:7}  {len(pet.photos):6,}  {dates}  {printable(pet.name or '')}".rstrip()))
    return _with_note(lines, [pet.photos[end] for pet in pets for end in (0, -1)])


def when(photo: Photo) -> str:
    return f"{photo.date:%Y-%m-%d %H:%M}" + ("" if photo.taken else "*")


def link(path: Path) -> Text:
    return Text.assemble((shell_path(path), Style(link=path.as_uri())))


def _match_row(match: Match) -> Text:
    word = match.verdict if match.answer is None else "confirmed" if match.answer else "rejected"
    score, box = score_text(match), box_text(match.box)
    row = Text.assemble(
        (f"{word:9}", STYLES[match.verdict]), f" {score:>5}  {when(match.photo):17}  {box:19}  "
    )
    row += link(match.photo.path)
    if match.at is not None:
        row.append(f"@{round(match.at, 3)}", "cyan")
    if match.is_reference:
        row.append("  (reference)", "cyan")
    for path in match.photo.other_paths:
        row += Text.assemble((f"\n{'also':>{HEADER.index('photo') - 2}}  ", "dim"), link(path))
    return row


def _with_note(lines: list[Text], photos: list[Photo]) -> Text:
    note = [Text(FILE_TIME_NOTE, "dim")] if any(photo.taken is None for photo in photos) else []
    return Text("\n").join(lines + note)
