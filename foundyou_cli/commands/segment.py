"""`foundyou segment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foundyou_cli.commands import options, prompting
from foundyou_cli.commands.console import complain, note, show, tracked
from foundyou_cli.commands.watching import note_query
from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.search.match import Verdict
from foundyou_cli.views.lines import match_record, print_json
from foundyou_cli.views.text import shell_path


def segment(
    reference: Annotated[Path, Argument(help="A photo of the thing.", show_default=False)],
    targets: Annotated[list[Path], Argument(help="Photos to outline it in.", show_default=False)],
    box: options.Boxes = None,
    point: options.Points = None,
    not_point: options.NotPoints = None,
    mask: options.Masks = None,
    what: options.What = None,
    pick: options.Pick = False,
    out: Annotated[Path, Option(metavar="DIR", help="Where masks and overlays go.")] = Path("foundyou-masks"),
    force: Annotated[
        bool, Option("--force", help="Outline the likeliest place even where the verdict is no.")
    ] = False,
    json: options.Json = False,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
    library: Annotated[
        Path | None, Option(hidden=True)
    ] = None,  # unused, so that one set of options fits all
) -> None:
    """Outline the reference's thing in other photos. No index is needed.

    \b
    Example:
      foundyou segment ref.jpg target1.jpg target2.jpg --point 500,400 --out masks/
    """
    from foundyou_cli.api import open_models
    from foundyou_cli.search.segment import Segmentation
    from foundyou_cli.views.exports import Exporter

    references = prompting.references([reference], box, point, not_point, mask, what)
    models, exporter = open_models(device, weights), Exporter(out)
    references = prompting.picked(models, references) if pick else references
    segmentation = Segmentation(models, references, force)
    note_query(segmentation.query, references)
    matches, files, failed = [], [], False
    for result in tracked(
        segmentation.of_all([target.absolute() for target in targets]), "Outlining", len(targets)
    ):
        if isinstance(result, UnreadablePhoto):
            complain(result)
            failed = True
            continue
        wanted = force or result.verdict is not Verdict.NO
        matches.append(result)
        files.append((exporter.mask(result), exporter.overlay(result)) if wanted else (None, None))
        if json:
            print_json(match_record(result) | dict(zip(("mask", "overlay"), files[-1], strict=True)))
    if matches and not json:
        from foundyou_cli.views.table import match_table

        show(match_table(matches))
    if any(mask for mask, _ in files):
        note(f"Masks and overlays are in {shell_path(out.absolute())}")
    elif matches:
        note("No match, so nothing was written: --force outlines the likeliest place anyway.")
    raise Exit(2 if failed else 0 if any(match.verdict is Verdict.MATCH for match in matches) else 1)
