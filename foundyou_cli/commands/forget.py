"""`foundyou forget`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foundyou_cli.commands.console import note
from foundyou_cli.commands.options import LibraryFolder
from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.text import counted


def forget(
    folders: Annotated[list[Path] | None, Argument(help="Indexed folders.", show_default=False)] = None,
    missing: Annotated[bool, Option("--missing", help="The photos whose files are gone.")] = False,
    force: Annotated[
        bool, Option("--force", help="With --missing: also those that a swapped drive may still hold.")
    ] = False,
    library: LibraryFolder = None,
) -> None:
    """Remove every trace of photos from the library. The files stay.

    \b
    Examples:
      foundyou forget ~/Pictures/Work
      foundyou forget --missing
    """
    if not (folders or missing):
        raise FoundYouError("say what to forget: a folder, or --missing")
    if force and not missing:
        raise FoundYouError("--force goes with --missing: add that, or leave it out")
    from foundyou_cli.api import Library

    with Library(library) as opened:
        count = sum(map(opened.forget, folders or [])) + (
            opened.forget_missing(force=force) if missing else 0
        )
        state = opened.status()
    print(f"Forgot {counted(count, 'photo')}.")
    if missing and state.missing:
        why = (
            "in case new files are edits of them. Run `foundyou index`, then this again."
            if state.pending
            else "in case their drive was swapped. If they were deleted, add --force."
        )
        note(f"Kept {counted(state.missing, 'photo')} with your answers, {why}")
