"""`foundyou tag`."""

from typing import Annotated

from typer import Exit, Option

from foundyou_cli.commands import options
from foundyou_cli.commands.console import complain, say
from foundyou_cli.commands.index import update
from foundyou_cli.commands.watching import summarise, watch
from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.text import shell_path


def tag(
    name: options.Name,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be written.")] = False,
    folder: options.Folder = None,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Write a named thing's keyword and region to XMP sidecars, for its matches and confirmed photos.

    \b
    Example:
      foundyou tag Rex --dry-run
    """
    from foundyou_cli.api import Library

    failed = False
    with Library(library, device=device, weights=weights) as opened:
        if folder:
            update(opened, [folder])
        search = opened.find(thing=name, folder=folder)
        if not watch(search):
            raise KeyboardInterrupt  # whoever stops a command that writes wants nothing written
        summarise(search, name)
        for result in opened.tag(name, search.matches, folder=folder, dry_run=dry_run):
            if isinstance(result, FoundYouError):
                complain(result)
                failed = True
            else:
                say(f"{'would be ' if dry_run else ''}{result.change}: {shell_path(result.sidecar)}")
    raise Exit(2 if failed else 0)
