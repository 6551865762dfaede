"""From a file to an upright sRGB picture."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.exif import Header, read_date, read_header, read_orientation, turned_size, upright
from foundyou_cli.photos.formats import identify, is_raw_tiff, open_image, suits_pillow, too_large
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.names import is_raw
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.pixels import load_reduced
from foundyou_cli.photos.truncated import MostlyMissing, completed

BROKEN_DECODER = (ImportError, AttributeError, NameError)  # a part is missing, or two do not fit together
# Decoders in C say it in words. With "limit", libheif refuses a file for good.
NO_MEMORY = re.compile(r"out.of.memory|bad.alloc|[iu]nsufficient.memory|memory allocation(?!.*limit)", re.I)


def decode(path: Path, min_side: int | None = None) -> Picture:
    """The photo, whole or reduced as cheaply as keeps both sides at about `min_side`. Thread-safe.

    Raises `UnreadablePhoto` for whatever gives no picture.
    """
    with reading(path):
        kind = _kind(path)
        if kind == "RAW":
            from foundyou_cli.photos.raw import decode_raw

            return decode_raw(path, min_side)
        if kind == "JXL":
            from foundyou_cli.photos.jxl import decode_jxl

            return decode_jxl(path, min_side)
        if kind == "TIFF" and not suits_pillow(path):
            from foundyou_cli.photos.tiff import decode_tiff

            return decode_tiff(path, min_side)
        with open_image(path, kind) as file:
            try:
                return _picture(file, min_side)
            except OSError as error:
                # A failing drive, which has an errno, is no damage to the file.
                if error.errno or kind not in ("JPEG", "PNG") or not (whole := completed(path.read_bytes())):
                    raise
        return _picture(whole, min_side)


def decode_header(path: Path) -> Header:
    """What other programs read in the photo itself. Raises `UnreadablePhoto`."""
    with reading(path):
        kind = _kind(path)
        if kind == "RAW":
            from foundyou_cli.photos.raw import raw_header

            return raw_header(path)
        if kind == "JXL":
            from foundyou_cli.photos.jxl import jxl_header

            return jxl_header(path)
        if kind == "TIFF" and not suits_pillow(path):
            from foundyou_cli.photos.tiff import tiff_header

            return tiff_header(path)
        with open_image(path, kind) as file:
            return read_header(file)


def _picture(file: Image.Image, min_side: int | None) -> Picture:
    size = Size(*file.size)
    taken = read_date(file) if file.format == "TIFF" else None  # a TIFF's tags need the open file
    image = load_reduced(file, min_side)
    taken = taken or read_date(file)  # a PNG's may follow its pixels
    orientation = read_orientation(file)  # Pillow turns a TIFF and libheif a HEIC, and both reset the tag
    return Picture(upright(image, orientation), turned_size(size, orientation), taken)


def _kind(path: Path) -> str:
    """The content decides. The name only breaks a tie: many cameras' RAW files are valid TIFFs."""
    kind = identify(first_bytes(path))
    if kind == "TIFF" and is_raw_tiff(path):
        return "RAW"
    if kind in ("TIFF", None) and is_raw(path.name):
        from foundyou_cli.photos.raw import is_known_raw

        if kind is None or is_known_raw(path):
            return "RAW"
    if kind is None:
        raise UnreadablePhoto(path, "it is not a photo in a known format: convert it to JPEG or PNG")
    return kind


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadablePhoto:
        raise
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except Exception as error:  # a decoder raises whatever the damage leads to
        raise UnreadablePhoto(path, _explain(error), _is_transient(error)) from error


def first_bytes(path: Path) -> bytes:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise UnreadablePhoto(path, "it is a folder: name a photo in it")
    if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
        raise UnreadablePhoto(path, "it is not a regular file: save the photo to a file first")
    with path.open("rb") as file:
        header = file.read(64)
    if not header:
        raise UnreadablePhoto(path, "it is empty: copy or download it again")
    return header


def _is_transient(error: Exception) -> bool:
    return isinstance(error, BROKEN_DECODER) or _lacks_memory(error) or bool(getattr(error, "errno", None))


def _lacks_memory(error: Exception) -> bool:
    quotes_path = isinstance(error, UnidentifiedImageError)
    return isinstance(error, MemoryError) or (not quotes_path and bool(NO_MEMORY.search(str(error))))


def _explain(error: Exception) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "no such file: check the path"
    if isinstance(error, PermissionError):
        return "permission denied: make it readable (on a Mac, give your terminal Full Disk Access)"
    if _lacks_memory(error):
        return "there is not enough memory for it: close other programs or use a smaller copy"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: check the path and the drive"
    if isinstance(error, MostlyMissing):
        return "it is damaged (most of it is missing): restore it from a backup"
    detail = "its header is unusable" if isinstance(error, UnidentifiedImageError) else str(error)
    detail = " ".join(detail.split()) or type(error).__name__
    if isinstance(error, BROKEN_DECODER):
        return f"its decoder does not work ({detail}): upgrade or reinstall foundyou"
    # Decoders raise the same errors for their own faults as for a file's.
    return (
        f"its decoder gave up ({detail}): "
        "if other programs open it, upgrade foundyou; if not, restore it from a backup"
    )
