"""Sidecars for all the files of a search's matches."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.store import Store
from foundyou_cli.photos.paths import real
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.views.xmp import Tagged, tag_photo


def tag_matches(
    store: Store, name: str, matches: Iterable[Match], folder: Path | None, dry_run: bool
) -> Iterator[Tagged | FoundYouError]:
    """A sidecar that cannot be written does not stop the others."""
    thing = store.things.get(name)
    unplaced = {answer.photo_key for answer in thing.answers if answer.box is None}
    inside = real(folder) if folder else None
    for match in matches:
        if match.verdict is not Verdict.MATCH:
            continue
        box = None if match.photo.key in unplaced else match.box
        for path in store.catalog.present_paths(match.photo):
            if inside and not path.is_relative_to(inside):
                continue
            try:
                yield tag_photo(path, thing.name, box, match.photo.size, dry_run)
            except FoundYouError as error:
                yield error
