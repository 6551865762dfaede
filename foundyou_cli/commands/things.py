"""`foundyou things`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option, Typer

from foundyou_cli.commands.console import note, say
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.options import Device, Json, LibraryFolder, Name, WeightsFile, opened_library
from foundyou_cli.commands.things_editing import delete, merge, remove_reference, rename, restore, stop_album
from foundyou_cli.commands.things_show import (
    details_record,
    holdings,
    how_to_restore,
    tell_details,
    write_references,
)
from foundyou_cli.search.match import Verdict
from foundyou_cli.views.lines import box_text, match_record, print_json, score_text
from foundyou_cli.views.text import counted, shell_path

File = Annotated[Path, Argument(help="A file of things.", show_default=False)]

things = Typer()


@things.callback(invoke_without_command=True)
def _things(context: Context, json: Json = False, library: LibraryFolder = None) -> None:
    """List, show, rename, merge, delete, export and import named things, or ask which a photo shows.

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
    with opened_library(context, library) as opened:
        summaries, deleted = opened.things(), opened.deleted()
    for each in summaries:
        if json:
            print_json(asdict(each))
        else:
            say(f"{each.name}: {holdings(each)}")
    for gone in deleted:
        note(f"{gone.name} is deleted. {how_to_restore(gone)}")
    if not summaries:
        note("Nothing has a name yet: try `foundyou remember NAME PHOTO --pick`.")


@things.command()
@expanding
def show(
    context: Context,
    name: Name,
    pictures: Annotated[Path | None, Option(metavar="DIR", help="Write each reference's picture.")] = None,
    json: Json = False,
    library: LibraryFolder = None,
) -> None:
    """List a thing's references, answers, albums and tag.

    \b
    Example:
      foundyou things show Rex
    """
    with opened_library(context, library) as opened:
        thing = opened.thing(name)
        for path in write_references(thing, pictures) if pictures else ():
            note(f"Wrote {shell_path(path)}")
    if json:
        print_json(details_record(thing))
    else:
        tell_details(thing)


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
    with opened_library(context, library, device, weights) as opened:
        shown = [match for match in opened.things_in(photo) if match.verdict is not Verdict.NO]
    for match in shown:
        if json:
            print_json({"name": match.thing} | match_record(match))
        else:
            say(f"{match.thing}: {match.verdict} {score_text(match)} at {box_text(match.box)}")
    if not shown:
        note("It shows none of the named things.")
    raise Exit(0 if any(match.verdict is Verdict.MATCH for match in shown) else 1)


for command in (rename, merge, remove_reference, delete, restore, stop_album):
    things.command()(command)


@things.command()
@expanding
def export(context: Context, file: File, library: LibraryFolder = None) -> None:
    """Write all names, references and answers to one file.

    \b
    Example:
      foundyou things export things.zip
    """
    with opened_library(context, library) as opened:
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
    with opened_library(context, library) as opened:
        say(f"Imported {counted(len(opened.import_things(file)), 'thing')}.")
