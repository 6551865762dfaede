"""`foundyou pets`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from foundyou_cli.commands import options
from foundyou_cli.commands.console import note, reader_may_leave, show
from foundyou_cli.views.lines import pet_record, print_json
from foundyou_cli.views.text import shell_path


def pets(
    json: options.Json = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Show each in a few pictures.")] = None,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """List the animals that recur in your photos, the most photographed first.

    \b
    Example:
      foundyou pets --report pets.html
    """
    from foundyou_cli.api import Library

    with Library(library, device=device, weights=weights) as opened:
        found, is_behind = opened.pets(), opened.awaits_pets_pass()
    with reader_may_leave():
        if json:
            for pet in found:
                print_json(pet_record(pet))
        elif found:
            from foundyou_cli.views.table import pet_table

            show(pet_table(found))
    if report:
        from foundyou_cli.views.report import write_pets_report

        write_pets_report(report, found)
        note(f"The pictures are in {shell_path(report.absolute())}")
    if is_behind:
        note("Some photos have not been checked for animals yet: run `foundyou index`.")
    if unnamed := next((pet for pet in found if pet.name is None), None):
        note(f"To name one: foundyou remember NAME --group {unnamed.id}")
    elif not found:
        note("No animal was found in three or more photos, taken on more than one occasion.")
