"""How `foundyou things` describes a thing."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from foundyou_cli.commands.console import say
from foundyou_cli.photos.photo import Photo
from foundyou_cli.views.text import counted, shell_path

if TYPE_CHECKING:
    from foundyou_cli.library.details import ThingDetails
    from foundyou_cli.library.things import ThingSummary
    from foundyou_cli.library.trash import Deleted


def holdings(thing: ThingSummary | Deleted) -> str:
    answers = f"{thing.confirmed:,} confirmed, {thing.rejected:,} rejected"
    return f"{counted(thing.references, 'reference')}, {answers}"


def how_to_restore(thing: Deleted) -> str:
    return f"To undo that until {thing.expires:%Y-%m-%d}: foundyou things restore {shlex.quote(thing.name)}"


def details_record(thing: ThingDetails) -> dict[str, object]:
    return {
        "name": thing.name,
        "references": [
            {"number": number, "path": each.photo and each.photo.path}
            for number, each in enumerate(thing.references, 1)
        ],
        "answers": [
            {
                "path": each.photo and each.photo.path,
                "answer": each.is_it,
                "box": each.box and each.box.rounded(),
                "at": each.at,
            }
            for each in thing.answers
        ],
        "albums": [*map(asdict, thing.albums)],
        "tagged": thing.tagging and asdict(thing.tagging),
    }


def tell_details(thing: ThingDetails) -> None:
    rows = [(f"Reference {number}", _place(each.photo)) for number, each in enumerate(thing.references, 1)]
    for label, is_it in (("Confirmed", True), ("Rejected", False)):
        rows += [(label, _place(each.photo)) for each in thing.answers if each.is_it is is_it]
    rows += [("Album", shell_path(folder)) for folder in dict.fromkeys(each.folder for each in thing.albums)]
    if tagging := thing.tagging:
        where = f" in {', '.join(tagging.folders)}" if tagging.folders else ""
        rows.append(("Tagged", f"as {'/'.join([*tagging.under, thing.name])}{where}"))
    say(thing.name)
    for label, value in rows:
        say(f"  {label:13} {value}")


def write_references(thing: ThingDetails, folder: Path) -> list[Path]:
    """A reference from outside the library can be told from the others only by its looks."""
    from foundyou_cli.photos.outputs import OutputFolder, file_name_part

    output = OutputFolder(folder)
    return [
        output.write(f"{file_name_part(thing.name)}.reference-{number}.jpg", each.picture(), folder)
        for number, each in enumerate(thing.references, 1)
    ]


def _place(photo: Photo | None) -> str:
    return shell_path(photo.path) if photo else "(a photo that is not in the library)"
