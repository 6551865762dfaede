"""`foundyou things`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Typer

from foundyou_cli.commands.console import note, say
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.options import Device, Json, LibraryFolder, Name, WeightsFile
from foundyou_cli.search.match import Verdict
from foundyou_cli.views.lines import box_text, match_record, print_json, score_text
from foundyou_cli.views.text import counted

if TYPE_CHECKING:
    from foundyou_cli.api import Library

File = Annotated[Path, Argument(help="A file of things.", show_default=False)]

things = Typer()


@things.callback(invoke_without_command=True)
def _things(context: Context, json: Json = False, library: LibraryFolder = None) -> None:
    """List, rename, delete, export and import named things, or ask which of them a photo shows.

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


@things.command("in")
@expanding
def things_in(
    context: Context,
    photo: Annotated[Path, Argument(help="A photo, in the library or not.", show_default=False)],
    json: Json = False,
    library: LibraryFolder = None,
    device: Device = "auto",
    weights: WeightsFile = None,
) -> None:
    """Say which named things a photo shows.

    \b
    Example:
      foundyou things in garden.jpg
    """
    with _opened(context, library, device, weights) as opened:
        shown = [match for match in opened.things_in(photo) if match.verdict is not Verdict.NO]
    for match in shown:
        if json:
            print_json({"name": match.thing} | match_record(match))
        else:
            say(f"{match.thing}: {match.verdict} {score_text(match)} at {box_text(match.box)}")
    if not shown:
        note("It shows none of the named things.")
    raise Exit(0 if any(match.verdict is Verdict.MATCH for match in shown) else 1)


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


def _opened(
    context: Context, folder: Path | None, device: str = "auto", weights: Path | None = None
) -> "Library":
    from foundyou_cli.api import Library

    return Library(folder or context.obj, device=device, weights=weights)
