"""Results as files. No method overwrites a file that foundyou did not write."""

from os import PathLike
from pathlib import Path

from PIL import Image

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.outputs import OutputFolder
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.match import Match
from foundyou_cli.search.query.query import View
from foundyou_cli.views.drawing import COLOURS, REFERENCE_COLOUR, cutout, jpeg, overlay, png


class Exporter:
    """Writes into one folder. Each method returns the path that it wrote."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self._folder = OutputFolder(Path(folder).expanduser())

    def overlay(self, match: Match) -> Path:
        """The upright photo with the thing outlined, or each of several."""
        drawn = overlay(
            _picture(match), [(each.outline, COLOURS[each.verdict]) for each in (*match.others, match)]
        )
        return self._write(match, "overlay.jpg", jpeg(drawn))

    def reference(self, view: View) -> Path:
        """What was taken as the thing in a reference."""
        drawn = jpeg(
            overlay(decode(view.path) if view.path else view.picture(), [(view.outline, REFERENCE_COLOUR)])
        )
        source = view.path or self._folder.folder / view.digest
        return self._folder.write(
            f"reference.{source.stem}.jpg" if view.path else "reference.jpg", drawn, source
        )

    def mask(self, match: Match) -> Path:
        """White on black, at the photo's upright size."""
        return self._write(match, "mask.png", png(Image.fromarray(match.mask()).convert("L")))

    def cutout(self, match: Match) -> Path:
        """The thing alone on transparency."""
        return self._write(match, "cutout.png", png(cutout(_picture(match), match.outline)))

    @property
    def takes_links(self) -> bool:
        return self._folder.takes_links

    def link(self, match: Match) -> Path:
        """A symbolic link to the photo, or a copy where the folder takes no links."""
        return self._folder.link(match.photo.path)

    def unlink(self, match: Match) -> None:
        self._folder.unlink(match.photo.path)

    def copy(self, match: Match) -> Path:
        return self._folder.copy(match.photo.path)

    def _write(self, match: Match, ending: str, data: bytes) -> Path:
        return self._folder.write(f"{match.photo.path.stem}.{ending}", data, match.photo.path)


def _picture(match: Match) -> Picture:
    picture = decode(match.photo.path)
    if not holds(match.photo.path, match.photo.key):
        raise UnreadablePhoto(match.photo.path, "it has just changed: run this again")
    return picture
