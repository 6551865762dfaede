"""`foundyou inventory`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foundyou_cli.commands import options
from foundyou_cli.commands.console import complain, note, reader_may_leave, say, tracked
from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.views.lines import print_json
from foundyou_cli.views.text import counted, shell_path


def inventory(
    names: Annotated[
        list[str] | None, Argument(help="Named things. With none, all.", show_default=False)
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write one report of them all.")] = None,
    csv: options.Csv = None,
    cutouts: options.Cutouts = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="Photos of each thing to show or cut out.")] = 4,
    since: options.Since = None,
    until: options.Until = None,
    json: options.Json = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """List the named things with their photos and dates, as an insurer asks for them.

    \b
    Example:
      foundyou inventory --report inventory.html --csv inventory.csv --cutouts cutouts/
    """
    from foundyou_cli.api import Library
    from foundyou_cli.photos.outputs import check_file
    from foundyou_cli.views import inventory as views
    from foundyou_cli.views.exports import Exporter

    for file in filter(None, (report, csv)):
        check_file(file)
    exporter = Exporter(cutouts) if cutouts else None
    with Library(library, device=device, weights=weights) as opened:
        found = opened.inventory(*names or (), since=since, until=until)
        items = list(tracked(found, "Looking", len(names or opened.things()), "things"))
        with reader_may_leave():
            for item in items:
                if json:
                    print_json(views.item_record(item))
                elif item.first and item.last:
                    span = f"from {item.first.date:%Y-%m-%d} to {item.last.date:%Y-%m-%d}"
                    say(f"{item.name}: {counted(len(item.search.matches), 'photo')}, {span}")
                else:
                    say(f"{item.name}: no photo")
        if missed := {each.photo.key for item in items for each in item.search.unavailable}:
            note(f"Could not check {counted(len(missed), 'candidate')}: plug in their drive, or index again.")
        if csv:
            views.write_inventory_csv(csv, items)
        if report:
            views.write_inventory_report(report, items, limit)
        if exporter:
            for item in tracked(items, "Outlining", unit="things"):
                try:
                    views.write_inventory_cutouts(exporter, item, limit)
                except UnreadablePhoto as error:
                    complain(error)
    for path in filter(None, (csv, report, cutouts)):
        note(f"Wrote {shell_path(path.absolute())}")
