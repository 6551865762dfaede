"""Telling what happened to albums and sidecars."""

from collections import Counter
from collections.abc import Sequence

from foundyou_cli.commands.console import complain, say
from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.outcomes import Change, Filled
from foundyou_cli.views.text import shell_path


def tell_changes(changes: Sequence[Change], dry_run: bool = False) -> None:
    """A line for each album that changed and each failure, and one for all sidecars."""
    sidecars: Counter[str] = Counter()
    for change in changes:
        if isinstance(change, FoundYouError):
            complain(change)
        elif not isinstance(change, Filled):
            sidecars[change.change] += 1
        elif change.has_changed:
            say(album_text(change, dry_run))
    del sidecars["unchanged"]
    if sidecars:
        say(f"Sidecars: {_counts(sidecars, dry_run)}")


def tell_sidecars(changes: Sequence[Change], dry_run: bool) -> None:
    """A line for each."""
    for change in changes:
        if isinstance(change, FoundYouError):
            complain(change)
        elif not isinstance(change, Filled):
            say(f"{'would be ' if dry_run else ''}{change.change}: {shell_path(change.sidecar)}")


def album_text(filled: Filled, dry_run: bool = False) -> str:
    counts = {"added": filled.added, "removed": filled.removed, "relinked": filled.relinked}
    return f"Album {shell_path(filled.folder)}: {_counts(counts, dry_run) or 'unchanged'}"


def has_failed(changes: Sequence[Change]) -> bool:
    return any(isinstance(change, FoundYouError) for change in changes)


def _counts(counts: dict[str, int], dry_run: bool) -> str:
    return ", ".join(f"{count:,} {'would be ' * dry_run}{what}" for what, count in counts.items() if count)
