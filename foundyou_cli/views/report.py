"""A contact sheet in one HTML file, which runs no script and loads nothing."""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.outputs import write_file
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.pets import Pet
from foundyou_cli.search.query.query import Query, View
from foundyou_cli.views import tiles
from foundyou_cli.views.text import counted, printable
from foundyou_cli.views.tiles import Tile
from foundyou_cli.views.timeline import first_and_last, timeline

# Tiles shrink as results grow, to keep the file within what a mail takes.
ALL_PIXELS = 80_000_000
LEAST_SIDE = 160  # pixels
DECODERS = 4
PORTRAIT_SIDE = 256  # pixels


def write_report(
    path: str | PathLike[str],
    query: Query,
    matches: Sequence[Match],
    title: str = "",
    is_partial: bool = False,
) -> None:
    """The references and the results, outlined and in the order given, under a timeline.

    A report that `is_partial` lacks some of the thing's photos, so it tells no total, first or last.
    """
    write_file(Path(path).expanduser(), report_html(query, matches, title, is_partial).encode())


def report_html(query: Query, matches: Sequence[Match], title: str, is_partial: bool) -> str:
    side = min(max(round((ALL_PIXELS / max(len(matches), 1)) ** 0.5), LEAST_SIDE), tiles.TILE_SIDE)
    with ThreadPoolExecutor(DECODERS) as pool:
        pictures = list(pool.map(lambda match: match_tile(match, side), matches))
    verdicts = Counter(match.verdict for match in matches)
    return (
        template_environment()
        .get_template("report.html")
        .render(
            title=printable(title),
            references=list(map(_view_tile, query.views)),
            results=list(zip(matches, pictures, _short_paths(matches), strict=True)),
            seen=first_and_last(matches),
            found=verdicts[Verdict.MATCH],
            is_partial=is_partial,
            unsure=verdicts[Verdict.UNSURE],
            bars=timeline(matches),
            has_file_times=any(match.photo.taken is None for match in matches),
        )
    )


def write_pets_report(path: str | PathLike[str], pets: Sequence[Pet]) -> None:
    """Each pet's portraits."""
    with ThreadPoolExecutor(DECODERS) as pool:
        pictures = [
            list(pool.map(lambda each: _tile(each[0], each[1], PORTRAIT_SIDE), pet.portraits)) for pet in pets
        ]
    page = (
        template_environment()
        .get_template("pets.html")
        .render(
            pets=list(zip(pets, pictures, strict=True)),
            has_file_times=any(pet.photos[end].taken is None for pet in pets for end in (0, -1)),
        )
    )
    write_file(Path(path).expanduser(), page.encode())


def template_environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("foundyou_cli.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {"counted": counted, "day": tiles.day, "label": tiles.label, "printable": printable}
    return templates


def match_tile(match: Match, side: int) -> Tile | None:
    things = match, *match.others
    x0s, y0s, x1s, y1s = zip(*(each.box for each in things), strict=True)
    return _tile(match.photo, Box(min(x0s), min(y0s), max(x1s), max(y1s)), side, things)


def _tile(photo: Photo, box: Box, side: int, outlined: Sequence[Match] = ()) -> Tile | None:
    """None for a photo that has changed or gone since the search: its outline no longer holds."""
    with suppress(UnreadablePhoto, OSError):
        part = tiles.tile_part(box, photo.size)
        image = tiles.photo_tile(photo, part, side)
        path = "".join(tiles.svg_path(each.outline, tiles.TILE_CORNERS) for each in outlined)
        if holds(photo.path, photo.key):
            return Tile(tiles.inlined(image), part.rounded(), path)
    return None


def _view_tile(view: View) -> Tile | None:
    with suppress(UnreadablePhoto, OSError):
        if view.path is None or holds(view.path, view.photo_key):
            return tiles.view_tile(view)
    return None


def _short_paths(matches: Sequence[Match]) -> list[str]:
    """Without the folders that all share: a report gets passed on, and they would name its maker."""
    shared = len(os.path.commonprefix([match.photo.path.parent.parts for match in matches]))  # noqa: RUF071 (of parts)
    return [printable(str(Path(*match.photo.path.parts[shared:]))) for match in matches]
