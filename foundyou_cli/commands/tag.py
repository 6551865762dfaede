"""`foundyou tag` and `untag`."""

from typing import Annotated

from typer import Exit, Option

from foundyou_cli.commands import options
from foundyou_cli.commands.changes import has_failed, tell_sidecars
from foundyou_cli.commands.console import note
from foundyou_cli.commands.index import update
from foundyou_cli.commands.watching import summarise, watch

DryRun = Annotated[bool, Option("--dry-run", help="Only say what would change.")]


def tag(
    name: options.Name,
    under: Annotated[
        str | None,
        Option(metavar="PARENT", help='File the keyword under this one, such as "Pets" or "Home/Art".'),
    ] = None,
    regions: Annotated[
        bool | None,
        Option("--regions/--no-regions", help="Also write its place. By default only an animal's."),
    ] = None,
    dry_run: DryRun = False,
    folder: options.Folder = None,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Write a named thing's keyword to the XMP sidecars of its photos. `sync` then keeps them current.

    \b
    Example:
      foundyou tag Rex --under Pets --dry-run
    """
    from foundyou_cli.api import Library

    with Library(library, device=device, weights=weights) as opened:
        name = opened.thing(name).name
        if folder:
            update(opened, [folder])
        search = opened.find_to_tag(name, folder)
        if not watch(search):
            raise KeyboardInterrupt  # whoever stops a command that writes wants nothing written
        summarise(search, name)
        changes = opened.tag(
            name, search.results, folder=folder, under=under, regions=regions, dry_run=dry_run
        )
    tell_sidecars(changes, dry_run)
    raise Exit(2 if has_failed(changes) else 0)


def untag(name: options.Name, dry_run: DryRun = False, library: options.LibraryFolder = None) -> None:
    """Take foundyou's keywords and regions of this name out of all sidecars, and stop writing them.

    \b
    Example:
      foundyou untag Rex
    """
    from foundyou_cli.api import Library

    with Library(library) as opened:
        changes = opened.untag(name, dry_run=dry_run)
        is_unplugged = not all(root.online for root in opened.status().roots)
    tell_sidecars(changes, dry_run)
    if not changes:
        note(f"No sidecar has foundyou's tag {name}.")
    if is_unplugged and not dry_run:
        note("A drive is unplugged: `foundyou sync` untags its photos once it is back.")
    raise Exit(2 if has_failed(changes) else 0)
