"""The commands of `foundyou things` that change one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from foundyou_cli.commands.changes import tell_changes
from foundyou_cli.commands.console import say
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.options import LibraryFolder, Name, opened_library
from foundyou_cli.commands.things_show import holdings, how_to_restore
from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.text import counted, shell_path


def rename(context: Context, name: Name, new_name: str, library: LibraryFolder = None) -> None:
    """Give a thing another name.

    \b
    Example:
      foundyou things rename dog Rex
    """
    with opened_library(context, library) as opened:
        opened.rename(name, new_name, on_change=tell_changes)
    say(f"Renamed {name} to {new_name}.")


def merge(context: Context, name: Name, into: str, library: LibraryFolder = None) -> None:
    """Give a thing's references, answers, albums and tags to another, whose name stays.

    \b
    Example:
      foundyou things merge Puppy Rex
    """
    with opened_library(context, library) as opened:
        disagreements = opened.merge(name, into, on_change=tell_changes)
    say(f"Merged {name} into {into}.")
    if disagreements:
        say(f"Their answers disagreed on {counted(disagreements, 'photo')}, where the yes counts.")


def remove_reference(
    context: Context,
    name: Name,
    number: Annotated[int, Argument(help="As `foundyou things show` numbers them.", show_default=False)],
    library: LibraryFolder = None,
) -> None:
    """Take one reference from a thing.

    \b
    Example:
      foundyou things remove-reference Rex 2
    """
    with opened_library(context, library) as opened:
        references = opened.thing(name).references
        if not 1 <= number <= len(references):
            raise FoundYouError(f"{name} has no reference {number}: `foundyou things show` numbers them")
        opened.remove_reference(name, references[number - 1].id)
    say(f"Removed reference {number} of {name}, which has {counted(len(references) - 1, 'reference')} left.")


def delete(
    context: Context,
    name: Name,
    forever: Annotated[bool, Option("--forever", help="Erase it now, with no way back.")] = False,
    library: LibraryFolder = None,
) -> None:
    """Delete a thing with its references, answers, tags and album links. The photos stay.

    \b
    Example:
      foundyou things delete Rex
    """
    with opened_library(context, library) as opened:
        gone = opened.delete(name, forever=forever, on_change=tell_changes)
    say(f"Deleted {gone.name}: {holdings(gone)}.")
    if gone.expires:
        say(how_to_restore(gone))


def restore(context: Context, name: Name, library: LibraryFolder = None) -> None:
    """Bring back a thing that was deleted in the last 30 days.

    \b
    Example:
      foundyou things restore Rex
    """
    with opened_library(context, library) as opened:
        opened.restore(name, on_change=tell_changes)
    say(f"Restored {name}.")


@expanding
def stop_album(
    context: Context,
    folder: Annotated[Path, Argument(help="The album.", show_default=False)],
    library: LibraryFolder = None,
) -> None:
    """Have `sync` leave an album as it is.

    \b
    Example:
      foundyou things stop-album ~/Rex
    """
    with opened_library(context, library) as opened:
        opened.stop_album(folder)
    say(f"{shell_path(folder)} stays as it is from now on.")
