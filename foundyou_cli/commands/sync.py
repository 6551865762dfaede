"""`foundyou sync`."""

import shlex
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from foundyou_cli.commands import options
from foundyou_cli.commands.changes import has_failed, tell_changes
from foundyou_cli.commands.console import complain, note, reader_may_leave, say
from foundyou_cli.commands.index import COUNTS, IndexBars
from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.lines import print_json
from foundyou_cli.views.text import counted, shell_path

if TYPE_CHECKING:
    from foundyou_cli.api.syncing import News, Synced

NAMED = 10  # new photos of one thing; the rest are counted


def sync(
    dry_run: Annotated[
        bool, Option("--dry-run", help="Index and look, but change no album or sidecar.")
    ] = False,
    json: options.Json = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Index what is new, and update every named thing with its albums and tags. Silent if nothing changed.

    \b
    Example:
      foundyou sync
    """
    from foundyou_cli.api import Library

    bars = IndexBars()

    def announce(name: str) -> None:
        bars.close()
        if sys.stderr.isatty():
            note(f"Looking for {name}.")

    with Library(library, device=device, weights=weights) as opened:
        try:
            synced = opened.sync(dry_run=dry_run, progress=bars.show, on_search=announce)
        finally:
            bars.close()
    for failure in (*synced.index.new_failures, *synced.index.unreadable_folders):
        note(f"Skipped {shell_path(failure.path)}: {failure.reason}")
    with reader_may_leave():
        if json:
            _print_record(synced, dry_run)
        else:
            _tell(synced, dry_run)
    raise Exit(2 if has_failed(synced.changes) else 0)


def _tell(synced: Synced, dry_run: bool) -> None:

    index = synced.index
    counts = {name: count for name in ("added", "moved", "removed") if (count := getattr(index, name))}
    if counts:
        say(f"Photos: {', '.join(f'{count:,} {name}' for name, count in counts.items())}")
    for news in synced.things:
        if news.was_searched:
            _tell_news(news)
    tell_changes(synced.changes, dry_run)
    # Not on every run, which a scheduler would mail.
    if counts or any(news.was_searched for news in synced.things) or sys.stderr.isatty():
        for root in index.offline_roots:
            note(f"{shell_path(root)} is not plugged in: its photos keep their links and tags.")
        for folder in (each.folder for each in synced.albums if each.is_away):
            note(
                f"The album {shell_path(folder)} is unplugged or deleted, and was passed over: "
                "`foundyou things stop-album` drops it."
            )


def _tell_news(news: News) -> None:
    if news.new:
        say(f"{news.name}: {counted(len(news.new), 'new photo')}, {news.matches:,} in all")
    for photo in news.new[:NAMED]:
        say(f"  {shell_path(photo.path)}")
    if len(news.new) > NAMED:
        say(f"  and {len(news.new) - NAMED:,} more")
    if news.waiting:
        waiting = counted(news.waiting, "photo waits", "photos wait")
        say(f"{news.name}: {waiting} for an answer: foundyou review {shlex.quote(news.name)}")


def _print_record(synced: Synced, dry_run: bool) -> None:
    problems = [change for change in synced.changes if isinstance(change, FoundYouError)]
    for problem in problems:
        complain(problem)
    things = [
        {
            "name": each.name,
            "matches": each.matches,
            "new": [photo.path for photo in each.new],
            "waiting": each.waiting,
        }
        for each in synced.things
    ]
    print_json(
        {
            "dry_run": dry_run,
            "index": {name: getattr(synced.index, name) for name in COUNTS},
            "offline": synced.index.offline_roots,
            "things": things,
            "albums": [*map(asdict, synced.albums)],
            "sidecars": [asdict(each) for each in synced.sidecars if each.change != "unchanged"],
            "errors": problems,
        }
    )
