"""Telling photo managers what a photo shows, through its XMP sidecar."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from foundyou_cli.errors import FoundYouError, UnreadablePhoto
from foundyou_cli.photos.atomic import publish_new, staging, told_plainly, write_durably
from foundyou_cli.photos.decode import decode_header
from foundyou_cli.photos.exif import Header, turned_size
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.names import is_video, refuse_apple_library
from foundyou_cli.photos.sidecars import MAX_SIDECAR_BYTES
from foundyou_cli.views.outcomes import Tagged
from foundyou_cli.views.own_tags import OwnTags, Tag
from foundyou_cli.views.rdf import is_xml_text
from foundyou_cli.views.xmp_packet import Packet

NO_HEADER = Header(orientation=1)


@dataclass
class Edit:
    """What is to become of foundyou's tags in one sidecar. Those that it does not name stay."""

    photo: Path | None  # none if it is gone
    size: Size | None = None  # upright
    tags: list[Tag] = field(default_factory=list)  # to put in, with upright areas
    renamed: Mapping[str, str | None] = field(default_factory=dict)  # None takes the tag out


def check_keyword(levels: Sequence[str]) -> None:
    for name in levels:
        if not name.strip() or not is_xml_text(name):
            raise FoundYouError(f"XMP cannot hold the name {name!r}: rename it, without control characters")


def own_names(sidecar: Path) -> list[str]:
    """Of foundyou's tags in a sidecar, and perhaps of keywords that format 1 took over from the photo."""
    with suppress(ValueError):
        if b"foundyou" in (data := _read(sidecar)):
            return [tag.name for tag in OwnTags(Packet(data), NO_HEADER).read()]
    return []


def edit_sidecar(sidecar: Path, edit: Edit, dry_run: bool = False) -> Tagged:
    """Make or change the sidecar, or remove it if it is left with nothing to say."""
    for tag in edit.tags:
        check_keyword((*tag.under, tag.name))
    check_keyword([name for name in edit.renamed.values() if name])
    target = Path(os.path.realpath(sidecar))  # a sidecar that is a link stays one
    for folder in (sidecar.parent, target.parent):
        refuse_apple_library(folder, "export the photo to tag it")
    header = _header(edit)

    with told_plainly(f"write {sidecar}", "make it and its folder writable"):
        try:
            before = _read(target) if os.path.lexists(sidecar) else None
            packet = Packet() if before is None else Packet(before)
            own = OwnTags(packet, header)
            stored_size = edit.size and turned_size(edit.size, header.orientation)
            tags = _edited(old := own.read(), edit, header.orientation)
            if not ((edit.tags or tags != old) and own.write(tags, stored_size)):
                return Tagged(sidecar, "unchanged")
        except ValueError as error:
            raise FoundYouError(f"cannot change {sidecar} ({error}): repair or remove it") from error
        if before is not None and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise FoundYouError(f"{sidecar} is read-only: make it writable to tag its photo")
        is_spent = packet.is_empty and not sidecar.is_symlink()
        if not dry_run:
            _save(None if is_spent else packet.to_bytes(), target, before)
    return Tagged(sidecar, "removed" if is_spent else "created" if before is None else "updated")


def _header(edit: Edit) -> Header:
    if edit.photo is None or is_video(edit.photo.name):
        return NO_HEADER
    try:
        return decode_header(edit.photo)
    except UnreadablePhoto:
        if edit.tags:
            raise
        return NO_HEADER  # a wrong tag goes even so


def _edited(old: Sequence[Tag], edit: Edit, orientation: int) -> list[Tag]:
    tags = {name: replace(tag, name=name) for tag in old if (name := edit.renamed.get(tag.name, tag.name))}
    for tag in edit.tags:
        tags[tag.name] = replace(tag, area=tag.area and _as_stored(tag.area, orientation))
    return list(tags.values())


def _as_stored(area: Box, orientation: int) -> Box:
    """The Metadata Working Group puts regions on the stored pixels, before EXIF's orientation turns them."""
    x0, y0, x1, y1 = area
    if orientation in (2, 3, 6, 7):
        x0, x1 = 1 - x1, 1 - x0
    if orientation in (3, 4, 7, 8):
        y0, y1 = 1 - y1, 1 - y0
    return Box(y0, x0, y1, x1) if orientation >= 5 else Box(x0, y0, x1, y1)


def _read(sidecar: Path) -> bytes:
    if not sidecar.is_file():
        raise ValueError("not a file")
    if sidecar.stat().st_size > MAX_SIDECAR_BYTES:
        raise ValueError(f"over {MAX_SIDECAR_BYTES >> 20} MB")
    return sidecar.read_bytes()


def _save(data: bytes | None, sidecar: Path, before: bytes | None) -> None:
    with staging(sidecar.parent) as staged:
        if data is not None:
            write_durably(staged, data)
        if before is None:
            publish_new(staged, sidecar)
        elif sidecar.read_bytes() != before:
            raise FoundYouError(f"another program has just written {sidecar}: run this again")
        elif data is None:
            sidecar.unlink()
        else:
            shutil.copymode(sidecar, staged)
            staged.replace(sidecar)
