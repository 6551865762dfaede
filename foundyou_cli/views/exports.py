"""Results as files. No method overwrites a file that foundyou did not write."""

from os import PathLike
from pathlib import Path

from PIL import Image

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.album_folder import AlbumFolder
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.fingerprint import holds
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.outputs import file_name_part
from foundyou_cli.photos.picture import Picture
from foundyou_cli.search.match import Match
from foundyou_cli.search.query.query import View
from foundyou_cli.search.source import Source
from foundyou_cli.views.drawing import COLOURS, REFERENCE_COLOUR, cutout, jpeg, overlay, png


class Exporter:
    """Writes into one folder. Each method returns the path that it wrote."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self._folder = AlbumFolder(Path(folder).expanduser())

    def overlay(self, match: Match) -> Path:
        """The upright photo with the thing outlined, or each of several."""
        drawn = overlay(
            _picture(match), [(each.outline, COLOURS[each.verdict]) for each in (*match.others, match)]
        )
        return self._write(match, "overlay.jpg", jpeg(drawn))

    def reference(self, view: View) -> Path:
        """What was taken as the thing in a reference."""
        picture = decode(view.path) if view.path and not is_video(view.path.name) else view.picture()
        drawn = jpeg(overlay(picture, [(view.outline, REFERENCE_COLOUR)]))
        source = view.path or self._folder.folder / view.digest
        return self._folder.write(
            f"reference.{source.stem}.jpg" if view.path else "reference.jpg", drawn, source
        )

    def mask(self, match: Match) -> Path:
        """White on black, at the photo's upright size."""
        return self._write(match, "mask.png", png(Image.fromarray(match.mask()).convert("L")))

    def cutout(self, match: Match, name: str | None = None) -> Path:
        """The thing alone on transparency. The file's name starts with `name`, if one is given."""
        return self._write(match, "cutout.png", png(cutout(_picture(match), match.outline)), name)

    def reference_cutout(self, view: View, name: str) -> Path:
        drawn = png(cutout(view.picture(), view.outline))
        return self._folder.write(
            f"{file_name_part(name)}.cutout.png", drawn, self._folder.folder / view.digest
        )

    @property
    def takes_links(self) -> bool:
        return self._folder.takes_links

    def link(self, match: Match) -> Path:
        """A symbolic link to the photo, or a copy where the folder takes no links."""
        return self._folder.link(match.photo.path, match.photo.key)

    def copy(self, match: Match) -> Path:
        return self._folder.copy(match.photo.path)

    def _write(self, match: Match, ending: str, data: bytes, name: str | None = None) -> Path:
        start = f"{file_name_part(name)}." if name else ""
        return self._folder.write(f"{start}{match.photo.path.stem}.{ending}", data, match.photo.path)


def _picture(match: Match) -> Picture:
    picture = Source(match.photo).full()
    if not holds(match.photo.path, match.photo.key):
        raise UnreadablePhoto(match.photo.path, "it has just changed: run this again")
    return picture
