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
from foundyou_cli.photos.outputs import write_file
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.query import Query, View
from foundyou_cli.search.source import Source
from foundyou_cli.views import tiles
from foundyou_cli.views.text import counted, printable
from foundyou_cli.views.tiles import Tile
from foundyou_cli.views.timeline import timeline

# Tiles shrink as results grow, to keep the file within what a mail takes.
ALL_PIXELS = 80_000_000
LEAST_SIDE = 160  # pixels
DECODERS = 4


def write_report(path: str | PathLike[str], query: Query, matches: Sequence[Match], title: str = "") -> None:
    """The references and the results, outlined and in the order given, under a timeline."""
    side = min(max(round((ALL_PIXELS / max(len(matches), 1)) ** 0.5), LEAST_SIDE), tiles.TILE_SIDE)
    with ThreadPoolExecutor(DECODERS) as pool:
        pictures = list(pool.map(lambda match: _match_tile(match, side), matches))
    templates = Environment(
        loader=PackageLoader("foundyou_cli.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {"counted": counted, "day": tiles.day, "label": tiles.label}
    verdicts = Counter(match.verdict for match in matches)
    page = templates.get_template("report.html").render(
        title=printable(title),
        references=list(map(_view_tile, query.views)),
        results=list(zip(matches, pictures, _short_paths(matches), strict=True)),
        seen=sorted((each.photo for each in matches if each.verdict is Verdict.MATCH), key=lambda p: p.date),
        unsure=verdicts[Verdict.UNSURE],
        bars=timeline(matches),
        has_file_times=any(match.photo.taken is None for match in matches),
    )
    write_file(Path(path).expanduser(), page.encode())


def _match_tile(match: Match, side: int) -> Tile | None:
    """None for a photo that has changed or gone since the search: its outline no longer holds."""
    with suppress(UnreadablePhoto, OSError):
        part = tiles.tile_part(match.box, match.photo.size)
        image = tiles.tile_image(Source(match.photo).picture(part, side), part, side)
        if holds(match.photo.path, match.photo.key):
            return Tile(
                tiles.inlined(image), part.rounded(), tiles.svg_path(match.outline, tiles.TILE_CORNERS)
            )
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
