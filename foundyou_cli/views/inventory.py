"""All named things in one report, one spreadsheet or one folder of cut-outs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from os import PathLike
from pathlib import Path

from foundyou_cli.photos.outputs import write_file
from foundyou_cli.search.inventory import Item
from foundyou_cli.views import report, tiles
from foundyou_cli.views.exports import Exporter
from foundyou_cli.views.spreadsheet import write_rows

SHOWN = 4  # photos of each thing


def item_record(item: Item) -> dict[str, object]:
    first, last = item.first, item.last
    return {
        "name": item.name,
        "photos": len(item.search.matches),
        "first": first and first.date.isoformat(timespec="seconds"),
        "last": last and last.date.isoformat(timespec="seconds"),
        "paths": [str(match.photo.path) for match in item.search.matches],
    }


def write_inventory_csv(path: str | PathLike[str], items: Sequence[Item]) -> None:
    """A row for each thing. A date is left empty rather than filled with a file's time."""
    header = "thing", "photos", "first_seen", "last_seen", "best_photo", "last_photo"
    rows = (
        (
            *(item.name, len(item.search.matches)),
            *(photo.taken if photo else None for photo in (item.first, item.last)),
            next((match.photo.path for match in item.evidence(1)), None),
            item.last.path if item.last else None,
        )
        for item in items
    )
    write_rows(path, header, rows)


def write_inventory_cutouts(exporter: Exporter, item: Item, count: int = SHOWN) -> list[Path]:
    """Of its reference, if no photo in the library shows it."""
    if not (matches := item.evidence(count)):
        return [exporter.reference_cutout(item.search.query.views[0], item.name)]
    return [exporter.cutout(match, item.name) for match in item.search.refined(matches)]


def write_inventory_report(path: str | PathLike[str], items: Sequence[Item], count: int = SHOWN) -> None:
    sections = []
    with ThreadPoolExecutor(report.DECODERS) as pool:
        for item in items:
            matches = item.evidence(count)
            pictures = list(pool.map(lambda match: report.match_tile(match, tiles.TILE_SIDE), matches))
            reference = None if matches else tiles.view_tile(item.search.query.views[0])
            sections.append((item, list(zip(matches, pictures, strict=True)), reference))
    dated = [
        photo for item in items for photo in (item.first, *(each.photo for each in item.evidence(count)))
    ]
    page = (
        report.template_environment()
        .get_template("inventory.html")
        .render(
            sections=sections,
            today=date.today(),
            has_file_times=any(photo and photo.taken is None for photo in dated),
        )
    )
    write_file(Path(path).expanduser(), page.encode())
