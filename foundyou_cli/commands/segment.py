"""`foundyou segment`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foundyou_cli.commands import options, prompting
from foundyou_cli.commands.console import complain, note, progress_bar, show, tracked
from foundyou_cli.commands.watching import note_query
from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.views.lines import match_record, print_json
from foundyou_cli.views.text import shell_path

type Files = dict[str, Path | None]  # what was written for a target, by its field in --json


def segment(
    reference: Annotated[
        Path, Argument(help="A photo of the thing, or a moment: clip.mov@12.5.", show_default=False)
    ],
    targets: Annotated[list[Path], Argument(help="Photos and clips to outline it in.", show_default=False)],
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
    frame_masks: Annotated[
        bool, Option("--frame-masks", help="Follow it in every frame of a clip, and write each mask. Slower.")
    ] = False,
    json: options.Json = False,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
    library: Annotated[
        Path | None, Option(hidden=True)
    ] = None,  # unused, so that one set of options fits all
) -> None:
    """Outline the reference's thing in other photos, and follow it through clips. No index is needed.

    \b
    Example:
      foundyou segment ref.jpg target1.jpg target2.jpg --point 500,400 --out masks/
      foundyou segment dog.jpg walk.mov
    """
    from foundyou_cli.api import open_models
    from foundyou_cli.search.segment import Segmentation
    from foundyou_cli.views.exports import Exporter

    references = prompting.references([reference], box, point, not_point, mask, what)
    models, exporter = open_models(device, weights), Exporter(out)
    references = prompting.picked(models, references) if pick else references
    matches, has_written, failed = [], False, False
    # How many frames a clip will take is not known, so they get a counter of their own.
    with progress_bar("Following", None, "frames") as frames:
        segmentation = Segmentation(models, references, force, frame_masks, frames.update)
        note_query(segmentation.query, references)
        results = segmentation.of_all([target.absolute() for target in targets])
        for result in tracked(results, "Outlining", len(targets), "files"):
            if isinstance(result, UnreadablePhoto):
                complain(result)
                failed = True
                continue
            matches.append(result)
            files: Files = dict.fromkeys(["mask", "overlay", *["frame_masks"] * result.photo.is_clip])
            if force or result.verdict is not Verdict.NO:
                files["mask"], has_written = exporter.mask(result), True
                if result.photo.is_clip:
                    files |= _clip_files(result, out.expanduser(), frame_masks, frames.update)
                else:
                    files["overlay"] = exporter.overlay(result)
            if json:
                print_json(match_record(result) | files)
    if matches and not json:
        from foundyou_cli.views.table import match_table

        show(match_table(matches))
    if has_written:
        note(f"Masks and overlays are in {shell_path(out.absolute())}")
    elif matches:
        note("No match, so nothing was written: --force outlines the likeliest place anyway.")
    raise Exit(2 if failed else 0 if any(match.verdict is Verdict.MATCH for match in matches) else 1)


def _clip_files(track: Match, out: Path, frame_masks: bool, drawn: Callable[[], object]) -> Files:
    from foundyou_cli.search.tracking.track import Track
    from foundyou_cli.views.outlined_clip import write_clip, write_masks

    assert isinstance(track, Track)
    clip = write_clip(track, out, drawn)
    masks = write_masks(track, clip.with_suffix(".masks"), drawn) if frame_masks else None
    return {"overlay": clip, "frame_masks": masks}
