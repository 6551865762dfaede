"""`foundyou open`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from foundyou_cli.commands import options
from foundyou_cli.commands.console import note
from foundyou_cli.photos.prompts import Reference


def open_(
    photos: Annotated[
        list[Path] | None, Argument(help="Photos of the thing to start from.", show_default=False)
    ] = None,
    no_browser: options.NoBrowser = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Add photos, find and name things, and save what is found, in your browser.

    \b
    Examples:
      foundyou open
      foundyou open dog.jpg
    """
    from foundyou_cli.api import Library
    from foundyou_cli.web.page import open_page

    def announce(address: str) -> None:
        note(f"The page is at {address} until you press Ctrl-C.")

    with Library(library, device=device, weights=weights) as opened, suppress(KeyboardInterrupt):
        open_page(opened, [Reference(photo) for photo in photos or ()], announce, browse=not no_browser)
