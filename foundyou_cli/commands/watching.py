"""Running a search in a terminal: finds appear as they are verified, and notes follow the results."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.commands.console import note
from foundyou_cli.commands.prompting import flags
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.match import MATCH_FROM, SETTLED, Match, Verdict
from foundyou_cli.views.lines import box_text
from foundyou_cli.views.text import PERSON_NOTE, counted, shell_path

if TYPE_CHECKING:
    from foundyou_cli.search.query.query import Query
    from foundyou_cli.search.results import Search

NAMED = 5  # photos in a note; the rest are counted
UNAVAILABLE = {
    "offline": "on a drive that is unplugged, or only in the cloud: make them available and search again",
    "changed": "changed since indexing: run `foundyou index`",
    "missing": "moved or deleted since indexing: run `foundyou index`",
}


def watch(search: Search) -> bool:
    """Run the search. Returns False if Ctrl-C cut it short, which keeps what it has found."""
    try:
        if sys.stderr.isatty():
            _run_live(search)
        else:
            search.run()
    except KeyboardInterrupt:
        note("Stopped early: these are the results so far.")
        return False
    return True


def note_left_out(paths: Iterable[Path]) -> None:
    for path in paths:
        note(f"The thing was not found in {shell_path(path)}, so that is no reference: mark it there.")


def summarise(search: Search, name: str | None) -> None:
    note_left_out(search.query.left_out)
    for state, advice in UNAVAILABLE.items():
        if paths := [each.photo.path for each in search.unavailable if each.state.value == state]:
            note(f"Could not check {counted(len(paths), 'likely photo')}, {advice}.")
            for path in paths[:NAMED]:
                note(f"  {shell_path(path)}")
    matches, unsure = len(search.matches), sum(match.verdict is Verdict.UNSURE for match in search.results)
    found = counted(matches, "match", "matches") if matches else "no match"
    doubts = f", {unsure:,} unsure" if unsure else ""
    note(f"Checked {counted(search.looked_at, 'likely photo')}: {found}{doubts}.")
    if any(SETTLED <= match.score < MATCH_FROM for match in search.results):  # else review has no question
        note(_how_to_settle(search, name))


def note_taken(path: Path, box: Box, drawn: Path | None = None) -> None:
    see = f": see {shell_path(drawn)}" if drawn else ""
    note(f"Took the thing at {box_text(box)} in {shell_path(path)}{see}")


def note_query(query: Query, references: Sequence[Reference]) -> None:
    """Where the user gave no place, say which one was taken."""
    placed = {each.path for each in references if each.box or each.mask}
    for view in query.views:
        if view.path and view.path not in placed:
            note_taken(view.path, view.box)
    if query.is_person:
        note(PERSON_NOTE)


def _how_to_settle(search: Search, name: str | None) -> str:
    cause = "The library holds look-alikes. " if search.has_look_alikes else ""
    if name:
        return f"{cause}A few answers settle most of the unsure ones: foundyou review {shlex.quote(name)}"
    marked = [
        Reference(view.path, view.box.rounded(), at=view.at) for view in search.query.views if view.path
    ]
    words = shlex.join([*(each.typed for each in marked), *flags(marked)])
    return (
        f"{cause}To settle the unsure ones, name the thing and answer a few questions: "
        f"foundyou remember NAME {words} && foundyou review NAME"
    )


def _run_live(search: Search) -> None:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner

    from foundyou_cli.views.table import match_table

    console, spinner = Console(stderr=True), Spinner("dots")
    finds: list[Match] = []

    def screen() -> Group:
        spinner.text = f"Checked {counted(search.looked_at, 'likely photo')}. Ctrl-C keeps what is found."
        table = match_table(finds[-max(console.height // 2, 1) :])
        table.no_wrap, table.overflow = True, "ellipsis"
        return Group(table, spinner) if finds else Group(spinner)

    with Live(console=console, get_renderable=screen, transient=True, refresh_per_second=4) as live:
        for match in search:
            if match.verdict is not Verdict.NO:
                finds.append(match)
                if len(finds) == 1:
                    live.refresh()
