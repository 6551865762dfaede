"""`foundyou find`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from foundyou_cli.commands import options, prompting
from foundyou_cli.commands.changes import album_text
from foundyou_cli.commands.console import complain, note, reader_may_leave, show, tracked
from foundyou_cli.commands.index import update
from foundyou_cli.commands.watching import note_query, summarise, watch
from foundyou_cli.errors import FoundYouError, UnreadablePhoto
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.views.lines import match_record, print_json, print_paths
from foundyou_cli.views.selection import arranged, least_score
from foundyou_cli.views.text import shell_path

if TYPE_CHECKING:
    from foundyou_cli.search.results import Search
    from foundyou_cli.views.exports import Exporter


class Order(StrEnum):
    SCORE = "score"
    DATE = "date"


def find(
    photos: Annotated[
        list[Path] | None, Argument(help="Reference photos of the thing.", show_default=False)
    ] = None,
    box: options.Boxes = None,
    point: options.Points = None,
    not_point: options.NotPoints = None,
    mask: options.Masks = None,
    what: options.What = None,
    pick: options.Pick = False,
    thing: Annotated[
        list[str] | None, Option(metavar="NAME", help="A named thing. Twice: photos that have both.")
    ] = None,
    any_of: Annotated[bool, Option("--any", help="Photos that have any of the things, not all.")] = False,
    without: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave out the photos that have this named thing.")
    ] = None,
    folder: options.Folder = None,
    since: options.Since = None,
    until: options.Until = None,
    top_k: Annotated[
        int | None, Option(min=1, metavar="K", help="Check exactly the K likeliest photos.")
    ] = None,
    exhaustive: Annotated[bool, Option("--exhaustive", help="Check every photo. This is slow.")] = False,
    last_seen: Annotated[
        bool, Option("--last-seen", help="The newest match, and any newer unsure photo.")
    ] = False,
    show_all: Annotated[
        bool, Option("--all", help="Also show the photos that were checked and are not it.")
    ] = False,
    sort: Annotated[Order, Option(help="Best first, or newest first.")] = Order.SCORE,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Show and export at most N.")] = None,
    json: options.Json = False,
    paths: options.Paths = False,
    null: options.Null = False,
    unsure: options.Unsure = False,
    overlays: Annotated[
        Path | None, Option(metavar="DIR", help="Draw the outlines, and the reference's.")
    ] = None,
    cutouts: options.Cutouts = None,
    album: Annotated[
        Path | None, Option(metavar="DIR", help="Fill a folder with links. `sync` keeps a named thing's.")
    ] = None,
    copy: Annotated[bool, Option("--copy", help="Put copies in the album.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a contact sheet.")] = None,
    csv: options.Csv = None,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
    cluster: options.Cluster = None,
) -> None:
    """Find every photo of the thing that the references show.

    \b
    Examples:
      foundyou find bag.jpg --pick --in ~/Pictures
      foundyou find bag1.jpg bag2.jpg --box 410,220,980,900 --overlays out/
      foundyou find shelf.jpg --what "red piggy bank"
      foundyou find --thing Rex --since 2024 --album rex/
    """
    from foundyou_cli.api import Library
    from foundyou_cli.api.arguments import check_extent
    from foundyou_cli.library.kept import AlbumOptions
    from foundyou_cli.photos.outputs import check_file
    from foundyou_cli.views.exports import Exporter

    if json and (paths or null):
        raise FoundYouError("give either --json, or --paths or --null")
    if copy and not album:
        raise FoundYouError("--copy needs a folder to copy to: add --album DIR")
    check_extent(top_k, exhaustive, last_seen)
    references = prompting.references(photos or [], box, point, not_point, mask, what)
    names, others = thing or [], without or []
    overlays_to, cutouts_to, album_to = (
        Exporter(each) if each else None for each in (overlays, cutouts, album)
    )
    if album_to and not (album_to.takes_links or copy):
        note("The album gets copies, because links cannot be made there (Windows needs Developer Mode).")
    for file in filter(None, (report, csv)):
        check_file(file)
    with Library(library, device=device, weights=weights) as opened:
        if pick or folder:  # the user's time at the picker, and an index run, are too dear to waste
            prompting.check(references)
            opened.check_search(*names, *others, folder=folder, since=since, until=until)
        if pick:
            references = prompting.picked(opened.models, references)
        if folder:
            update(opened, [folder], cluster=cluster)
        search = opened.find(
            *references, thing=names, any_of=any_of, without=others,
            folder=folder, since=since, until=until,
            top_k=top_k, exhaustive=exhaustive, last_seen=last_seen, cluster=cluster,
        )  # fmt: skip
        note_query(search.query, references)
        if overlays_to:  # first, so that a wrong prompt shows while the search runs
            for view in search.query.views:
                note(f"Taken as the reference: {shell_path(overlays_to.reference(view))}")
        is_whole = watch(search)

        results = arranged(search.results, sort is Order.DATE, last_seen)
        shown = [match for match in results if show_all or match.verdict is not Verdict.NO][:limit]
        wanted = [match for match in results if match.score >= least_score(unsure)]
        taken = wanted[:limit]
        with reader_may_leave():
            if json:
                for match in shown:
                    print_json(match_record(match))
            elif paths or null:
                print_paths((match.photo.path for match in taken), null)
            elif shown:
                from foundyou_cli.views.table import match_table

                show(match_table(shown))
        summarise(search, names[0] if names else None)

        _draw(search, taken, overlays_to, cutouts_to)
        if album and names:
            shape = AlbumOptions(
                copy, unsure, any_of, str(folder) if folder else None, since, until,
                limit, sort is Order.DATE, last_seen, top_k, exhaustive,
            )  # fmt: skip
            filled = opened.album(names, album, taken, without=others, options=shape, judged=search.results)
            note(f"{album_text(filled)}. `foundyou sync` keeps it up to date.")
        elif album_to:
            for match in tracked(taken, "Filling the album"):
                (album_to.copy if copy else album_to.link)(match)
        if csv:
            from foundyou_cli.views.spreadsheet import write_csv

            write_csv(csv, taken)
            note(f"Wrote {shell_path(csv.absolute())}")
        if report:
            from foundyou_cli.views.report import write_report

            title = (" or " if any_of else " and ").join(opened.thing(name).name for name in names)
            is_partial = last_seen or not is_whole or len(taken) < len(wanted)
            write_report(report, search.query, taken, title, is_partial=is_partial)
            note(f"Wrote {shell_path(report.absolute())}")
        if not search.matches:
            raise Exit(1)


def _draw(search: Search, matches: list[Match], overlays: Exporter | None, cutouts: Exporter | None) -> None:
    if not (overlays or cutouts):
        return
    for match in tracked(search.refined(matches, finest=cutouts is not None), "Outlining", len(matches)):
        try:
            if overlays:
                overlays.overlay(match)
            if cutouts:
                cutouts.cutout(match)
        except UnreadablePhoto as error:
            complain(error)
