"""`foundyou index`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Option

from foundyou_cli.commands.console import note, progress_bar
from foundyou_cli.commands.options import Cluster, Device, Json, LibraryFolder
from foundyou_cli.library.reports import IndexProgress, IndexSummary
from foundyou_cli.models.regions import TILES
from foundyou_cli.views.lines import print_json
from foundyou_cli.views.text import counted, duration, shell_path

if TYPE_CHECKING:
    from tqdm import tqdm

    from foundyou_cli.api import Library

COUNTS = ("added", "unchanged", "moved", "removed", "embedded", "failed")
BARS = {
    "scan": ("Scanning", "files"),
    "hash": ("Reading", "files"),
    "quick": ("Indexing", "photos"),
    "copies": ("Looking for copies", "photos"),
    "videos": ("Indexing videos", "videos"),
    "pets": ("Looking for pets", "photos"),
    "deep": ("Indexing close-ups", "photos"),
    "shards": ("Saving", "parts"),
}


def index(
    folders: Annotated[
        list[Path] | None,
        Argument(help="Folders of photos. With none, those indexed before.", show_default=False),
    ] = None,
    deep: Annotated[
        bool | None,
        Option(
            "--deep/--quick",
            help="Also index close-ups, for small things. It takes 14 times as long. The default on CUDA.",
        ),
    ] = None,
    pets: Annotated[bool, Option("--pets/--no-pets", help="Detect the animals, for `foundyou pets`.")] = True,
    videos: Annotated[
        bool | None, Option("--videos/--no-videos", help="Take videos, or leave them out in later runs too.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out matching files and folders, in later runs too. Globs add up."),
    ] = None,
    unexclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Take back an earlier --exclude.")
    ] = None,
    json: Json = False,
    library: LibraryFolder = None,
    device: Device = "auto",
    cluster: Cluster = None,
) -> None:
    """Make folders of photos and videos searchable. A second run takes only what changed.

    \b
    Example:
      foundyou index ~/Pictures --exclude Screenshots
    """
    from foundyou_cli.api import Library

    with Library(library, device=device) as opened:
        summary = update(
            opened, folders or [], deep, exclude, cluster, pets, unexclude or (), videos, for_search=False
        )
        recurring = len(opened.pets()) if summary.animals else 0
    if recurring:
        note(f"Found {counted(recurring, 'pet')}: `foundyou pets` lists them.")
    if json:
        print_json({name: getattr(summary, name) for name in COUNTS})
        return
    print(", ".join(f"{getattr(summary, name):,} {name}" for name in COUNTS))
    if summary.lacking_deep and summary.seconds_per_pass:
        time = duration(summary.lacking_deep * len(TILES) * summary.seconds_per_pass)
        note(
            f"Ready to search. `foundyou index --deep` would find more small things, and take at most {time}."
        )


def update(
    library: Library,
    folders: Sequence[Path],
    deep: bool | None = None,
    excludes: Sequence[str] | None = None,
    cluster: str | None = None,
    pets: bool = True,
    unexcludes: Sequence[str] = (),
    videos: bool | None = None,
    for_search: bool = True,
) -> IndexSummary:
    """Index with a progress bar, and say what was left out. A search may need its last references again."""
    progress = IndexBars()
    try:
        summary = library.index(
            *folders,
            deep=deep,
            pets=pets,
            videos=videos,
            excludes=excludes,
            unexcludes=unexcludes,
            keep_references=for_search and bool(folders),
            progress=progress.show,
            cluster=cluster,
        )
    finally:
        progress.close()
    for failure in (*summary.new_failures, *summary.unreadable_folders):
        note(f"Skipped {shell_path(failure.path)}: {failure.reason}")
    for root in summary.offline_roots:
        note(f"{shell_path(root)} is unplugged, empty or another drive: its photos stay in the index.")
    if summary.online_only:
        note(
            f"Skipped {counted(summary.online_only, 'online-only file')}: download them to have them indexed."
        )
    if summary.previews:
        note(
            f"Apple Photos has only previews of {counted(summary.previews, 'photo')}, and those are indexed: "
            'choose "Download Originals to this Mac" in its settings to find smaller things.'
        )
    if summary.hidden:
        note(
            f"Left out {counted(summary.hidden, 'photo')} that Google Photos had in its bin or Locked Folder."
        )
    return summary


class IndexBars:
    def __init__(self) -> None:
        self._phase = ""
        self._bar: tqdm[NoReturn] | None = None

    def show(self, progress: IndexProgress) -> None:
        if progress.phase == "waiting":
            note("Waiting for another `foundyou index` to end.")
        elif sys.stderr.isatty():
            if self._bar is None or progress.phase != self._phase:
                self.close()
                description, unit = BARS[progress.phase]
                self._phase, self._bar = progress.phase, progress_bar(description, progress.total, unit)
            self._bar.update(progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
