"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

if TYPE_CHECKING:
    from foundyou_cli.api import Library

LibraryFolder = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="DIR",
        help="Where the index is kept, if not in FOUNDYOU_LIBRARY or your data folder.",
    ),
]
Device = Annotated[
    str, Option("--device", envvar="FOUNDYOU_DEVICE", metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")
]
WeightsFile = Annotated[
    Path | None,
    Option(
        "--weights",
        envvar="FOUNDYOU_WEIGHTS",
        metavar="FILE",
        help="FoundYou weights other than the shipped ones.",
    ),
]
Cluster = Annotated[
    str | None,
    Option(
        "--cluster",
        metavar="tcp://HOST:PORT",
        help="Spread the work over a Dask cluster whose workers see the same folders.",
    ),
]

Boxes = Annotated[
    list[str] | None,
    Option(
        "--box",
        metavar="X0,Y0,X1,Y1",
        help="The thing's box, in upright pixels or with %. The nth is for the nth photo.",
    ),
]
Points = Annotated[
    list[str] | None,
    Option("--point", metavar="X,Y", help="A point on the thing. 2:X,Y is in the second photo."),
]
NotPoints = Annotated[list[str] | None, Option("--not-point", metavar="X,Y", help="A point to leave out.")]
Masks = Annotated[
    list[str] | None,
    Option("--mask", metavar="FILE", help="A picture with the thing white on black, or a cut-out."),
]
What = Annotated[
    str | None, Option("--what", metavar="WORDS", help='The thing in words, such as "red piggy bank".')
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]
Pick = Annotated[bool, Option("--pick", help="Point at the thing in your browser.")]

Folder = Annotated[
    Path | None,
    Option("--in", metavar="FOLDER", help="Bring this folder's index up to date and look only there."),
]
Since = Annotated[
    str | None,
    Option("--since", metavar="DATE", help="From this day, month or year: 2024-05-17, 2024-05, 2024."),
]
Until = Annotated[
    str | None, Option("--until", metavar="DATE", help="Up to and including this day, month or year.")
]

Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Paths = Annotated[bool, Option("--paths", help="Print paths alone, one a line.")]
Null = Annotated[bool, Option("--null", "-0", help="Print paths alone, each ended by NUL, for xargs -0.")]
Unsure = Annotated[bool, Option("--unsure", help="Let unsure photos into paths and exports too.")]
Csv = Annotated[Path | None, Option("--csv", metavar="FILE.csv", help="Write a table for a spreadsheet.")]
Cutouts = Annotated[
    Path | None, Option("--cutouts", metavar="DIR", help="Write the thing alone on transparency.")
]

Name = Annotated[str, Argument(help="The thing's name.", show_default=False)]


def opened_library(
    context: Context, folder: Path | None, device: str = "auto", weights: Path | None = None
) -> Library:
    """For a subcommand, whose group may have been given --library."""
    from foundyou_cli.api import Library

    return Library(folder or context.obj, device=device, weights=weights)
