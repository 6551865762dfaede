"""`foundyou remember`, `confirm` and `reject`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foundyou_cli.commands import options, prompting
from foundyou_cli.commands.changes import tell_changes
from foundyou_cli.commands.console import note, say
from foundyou_cli.commands.watching import note_left_out, note_taken
from foundyou_cli.views.text import PERSON_NOTE, counted, shell_path

Photos = Annotated[list[Path], Argument(help="Photo files.", show_default=False)]
Overlays = Annotated[Path | None, Option(metavar="DIR", help="Draw what was taken as the thing.")]
Undo = Annotated[bool, Option("--undo", help="Take back the answers for these photos.")]


def remember(
    name: options.Name,
    photos: Annotated[list[Path] | None, Argument(help="Photos of the thing.", show_default=False)] = None,
    box: options.Boxes = None,
    point: options.Points = None,
    not_point: options.NotPoints = None,
    mask: options.Masks = None,
    what: options.What = None,
    pick: options.Pick = False,
    group: Annotated[int | None, Option(metavar="ID", help="A group that `foundyou pets` lists.")] = None,
    overlays: Overlays = None,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Give a thing a name, or more references. It keeps its own copy of them.

    \b
    Examples:
      foundyou remember Rex rex1.jpg rex2.jpg --pick
      foundyou remember Rex --group 12
    """
    from foundyou_cli.api import Library
    from foundyou_cli.views.exports import Exporter

    references = prompting.references(photos or [], box, point, not_point, mask, what)
    exporter = Exporter(overlays) if overlays else None
    with Library(library, device=device, weights=weights) as opened:
        known = name in opened.store.things  # which also refuses what is no name, before the pointing
        references = prompting.picked(opened.models, references) if pick else references
        lesson = opened.remember(name, *references, group=group)
    for view in lesson.taken:
        note_taken(view.path or Path(), view.box, exporter.reference(view) if exporter else None)
    note_left_out(lesson.unplaced)
    if lesson.is_person:
        note(PERSON_NOTE)
    if not lesson.taken:
        raise Exit(1)
    say(f"{'Added to' if known else 'Remembered'} {name}. Next: foundyou find --thing {shlex.quote(name)}")


def confirm(
    name: options.Name,
    photos: Photos,
    box: options.Boxes = None,
    point: options.Points = None,
    not_point: options.NotPoints = None,
    mask: options.Masks = None,
    pick: options.Pick = False,
    overlays: Overlays = None,
    undo: Undo = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Say that photos show a named thing. That is final, and teaches the search.

    \b
    Example:
      foundyou confirm Rex beach.jpg sofa.jpg
    """
    from foundyou_cli.api import Library
    from foundyou_cli.views.exports import Exporter

    if undo:
        return _undo(name, photos, library)
    references = prompting.references(photos, box, point, not_point, mask)
    exporter = Exporter(overlays) if overlays else None
    with Library(library, device=device, weights=weights) as opened:
        opened.thing(name)  # a mistyped name is told before the pointing
        lesson = opened.confirm(name, *(prompting.picked(opened.models, references) if pick else references))
    for match in lesson.taken:
        note_taken(match.photo.path, match.box, exporter.overlay(match) if exporter else None)
    for path in lesson.unplaced:
        note(f"Its place in {shell_path(path)} is not clear: add --pick or --box to teach the search.")
    say(f"Confirmed {counted(len(photos), 'photo')} of {name}.")
    return None


def reject(
    name: options.Name,
    photos: Photos,
    undo: Undo = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Say that photos do not show a named thing. That is final, and teaches the search.

    \b
    Example:
      foundyou reject Rex neighbours-dog.jpg
    """
    from foundyou_cli.api import Library

    if undo:
        return _undo(name, photos, library)
    with Library(library, device=device, weights=weights) as opened:
        opened.reject(name, *photos, on_change=tell_changes)
    say(f"Rejected {counted(len(photos), 'photo')} for {name}.")
    return None


def _undo(name: str, photos: list[Path], library: Path | None) -> None:
    from foundyou_cli.api import Library

    with Library(library) as opened:
        say(f"Took back {counted(opened.undo(name, *photos), 'answer')}.")
