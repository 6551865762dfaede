"""`foundyou things`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Typer

from foundyou_cli.commands.console import note, say
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.options import Json, LibraryFolder, Name
from foundyou_cli.views.lines import print_json
from foundyou_cli.views.text import counted

if TYPE_CHECKING:
    from foundyou_cli.api import Library

File = Annotated[Path, Argument(help="A file of things.", show_default=False)]

things = Typer()


@things.callback(invoke_without_command=True)
def _things(context: Context, json: Json = False, library: LibraryFolder = None) -> None:
    """List, rename, delete, export and import named things.

    \b
    Example:
      foundyou things
    """
    context.obj = library
    if context.invoked_subcommand is None:
        list_things(context, json)


@things.command("list")
def list_things(context: Context, json: Json = False, library: LibraryFolder = None) -> None:
    """List the named things.

    \b
    Example:
      foundyou things list --json
    """
    with _opened(context, library) as opened:
        summaries = opened.things()
    for each in summaries:
        if json:
            print_json(asdict(each))
        else:
            answers = f"{each.confirmed:,} confirmed, {each.rejected:,} rejected"
            say(f"{each.name}: {counted(each.references, 'reference')}, {answers}")
    if not summaries:
        note("Nothing has a name yet: try `foundyou remember NAME PHOTO --pick`.")


@things.command()
def rename(context: Context, name: Name, new_name: str, library: LibraryFolder = None) -> None:
    """Give a thing another name.

    \b
    Example:
      foundyou things rename dog Rex
    """
    with _opened(context, library) as opened:
        opened.rename(name, new_name)
    say(f"Renamed {name} to {new_name}.")


@things.command()
def delete(context: Context, name: Name, library: LibraryFolder = None) -> None:
    """Delete a thing with its references and answers. The photos stay.

    \b
    Example:
      foundyou things delete Rex
    """
    with _opened(context, library) as opened:
        opened.delete(name)
    say(f"Deleted {name}.")


@things.command()
@expanding
def export(context: Context, file: File, library: LibraryFolder = None) -> None:
    """Write all names, references and answers to one file.

    \b
    Example:
      foundyou things export things.zip
    """
    with _opened(context, library) as opened:
        opened.export_things(file)
        say(f"Exported {counted(len(opened.things()), 'thing')}.")


@things.command("import")
@expanding
def import_things(context: Context, file: File, library: LibraryFolder = None) -> None:
    """Merge an exported file into this library.

    \b
    Example:
      foundyou things import things.zip
    """
    with _opened(context, library) as opened:
        say(f"Imported {counted(len(opened.import_things(file)), 'thing')}.")


def _opened(context: Context, folder: Path | None) -> "Library":
    from foundyou_cli.api import Library

    return Library(folder or context.obj)
