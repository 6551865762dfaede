"""foundyou's own keywords and regions in a packet, which it can tell from all others and take back.

The packet itself says which they are, so that this holds after a move, and on another machine.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from lxml.etree import _Element as Element

from foundyou_cli.photos.exif import Header
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.views import rdf
from foundyou_cli.views.xmp_packet import (
    FLAT,
    KEYWORD_LISTS,
    LISTS,
    REGIONS,
    SEPARATORS,
    Packet,
)

OWN_REGION = "Found by foundyou"  # a region's description
TAGS = "foundyou:Tags"  # a `_Record` for each
MADE = "foundyou:MadeLists"  # those that the packet lacked


@dataclass(frozen=True)
class Tag:
    name: str
    under: tuple[str, ...] = ()
    area: Box | None = None  # of its region, in shares of the image
    is_pet: bool = False


class _Record(NamedTuple):
    """Its fields are those of the XMP struct."""

    Name: str
    Under: str = ""  # its parents, parted by bars
    Lists: str = ""  # those that lacked the keyword
    Parents: str = ""  # those that the flat list lacked


class OwnTags:
    def __init__(self, packet: Packet, header: Header) -> None:
        """`header` is the photo's, whose own keywords and regions a sidecar has to repeat."""
        self._packet, self._header = packet, header

    def read(self) -> list[Tag]:
        regions = {rdf.field(each, "mwg-rs:Name"): each for each in self._regions()}
        return [
            Tag(name, _levels(record.Under), *(_place(regions[name]) if name in regions else (None, False)))
            for name, record in self._records().items()
        ]

    def write(self, tags: Iterable[Tag], size: Size | None) -> bool:
        """In place of all that there were. Returns whether the packet now says something else."""
        before, size = self._summary(), size or self._packet.regions_size()
        self._strip()
        if tags := sorted(tags, key=lambda tag: tag.name):
            self._add(tags, size)
        return self._summary() != before

    def _add(self, tags: list[Tag], size: Size | None) -> None:
        packet = self._packet
        lacking = [name for name in LISTS if packet.find(name) is None]
        self._repeat_photo(packet)
        records = []
        for tag in tags:
            # Lightroom and darktable put a keyword's parents in the flat list too.
            parents = [level for level in dict.fromkeys(tag.under) if not packet.has_keyword(FLAT, level)]
            for level in parents:
                packet.add_keyword(FLAT, [level])
            lists = [name for name in KEYWORD_LISTS if not packet.has_keyword(name, tag.name)]
            for name in lists:
                packet.add_keyword(name, (*tag.under, tag.name))
            # A region that someone else drew for that name stays, alone.
            if tag.area and all(rdf.field(each, "mwg-rs:Name") != tag.name for each in packet.regions()):
                _describe(packet.add_region(size), tag.name, tag.area, tag.is_pet)
            records.append(_Record(tag.name, "|".join(tag.under), " ".join(lists), "|".join(parents)))
        holder = rdf.array(packet.add(TAGS))
        for record in records:
            struct = rdf.add_struct(holder, "rdf:li")
            for key, value in record._asdict().items():
                if value:
                    rdf.add(struct, f"foundyou:{key}").text = value
        if made := [name for name in lacking if packet.find(name) is not None]:
            packet.add(MADE).text = " ".join(made)

    def _strip(self) -> None:
        packet, records = self._packet, self._records()
        if not records:
            return
        made = LISTS if packet.is_own else [name for name in LISTS if name in (packet.text(MADE) or "")]
        for record in records.values():
            for name in (name for name in SEPARATORS if name in record.Lists):
                packet.remove_keyword(name, (*_levels(record.Under), record.Name))
        for record in records.values():
            for word in (*_levels(record.Parents), *([record.Name] if FLAT in record.Lists else [])):
                if not packet.has_level(word):  # else the user has filed something there since
                    packet.remove_keyword(FLAT, [word])
        for region in self._regions():
            rdf.remove(region)
        is_first_format = packet.find(TAGS) is None
        packet.remove(TAGS)
        packet.remove(MADE)
        packet.drop_own_namespace()
        self._drop_repeats(made)
        for name in LISTS if is_first_format else made:
            if not packet.contents(name):
                packet.remove(name)

    def _drop_repeats(self, made: Iterable[str]) -> None:
        """Remove the lists that foundyou made, if they only repeat the others and the photo."""
        for names in ([name for name in made if name != REGIONS], [name for name in made if name == REGIONS]):
            afresh = Packet(self._packet.to_bytes())
            for name in names:
                afresh.remove(name)
            self._repeat_photo(afresh)
            if all(afresh.contents(name) == self._packet.contents(name) for name in names):
                for name in names:
                    self._packet.remove(name)

    def _repeat_photo(self, packet: Packet) -> None:
        packet.inherit(self._header.xmp)
        packet.complete_lists(self._header.iptc_keywords)

    def _records(self) -> dict[str, _Record]:
        packet, records = self._packet, {}
        for item in rdf.items(packet.find(TAGS)):
            record = _Record(*(rdf.field(item, f"foundyou:{key}") or "" for key in _Record._fields))
            if record.Name:
                records[record.Name] = record
        # Format 1 kept no record. Its tags are known by their region, or by a sidecar that it made.
        drawn = [rdf.field(each, "mwg-rs:Name") or "" for each in self._regions()]
        unsigned = packet.keywords(FLAT) if packet.is_own and not records else []
        if unrecorded := [name for name in (*drawn, *unsigned) if name and name not in records]:
            self._repeat_photo(photo := Packet())
            for name in unrecorded:
                is_photos = photo.has_keyword(FLAT, name) or photo.has_level(name)
                if name in drawn or not is_photos:
                    records[name] = _Record(name, Lists="" if is_photos else " ".join(KEYWORD_LISTS))
        return records

    def _regions(self) -> list[Element]:
        return [
            each for each in self._packet.regions() if rdf.field(each, "mwg-rs:Description") == OWN_REGION
        ]

    def _summary(self) -> list[object]:
        return [
            *map(self._packet.contents, LISTS),
            self._packet.regions_size(),
            {name: record.Under for name, record in self._records().items()},
        ]


def _levels(text: str) -> tuple[str, ...]:
    return tuple(text.split("|")) if text else ()


def _describe(region: Element, name: str, area: Box, is_pet: bool) -> None:
    rdf.add(region, "mwg-rs:Name").text = name
    if is_pet:
        rdf.add(region, "mwg-rs:Type").text = "Pet"
    rdf.add(region, "mwg-rs:Description").text = OWN_REGION
    numbers = zip("xywh", (*area.centre, area.width, area.height), strict=True)
    values = {f"stArea:{key}": f"{number:.6f}" for key, number in numbers}
    rdf.add(region, "mwg-rs:Area", {**values, "stArea:unit": "normalized"})


def _place(region: Element) -> tuple[Box | None, bool]:
    with suppress(ValueError):
        if (area := rdf.fields(region).find(rdf.full_name("mwg-rs:Area"))) is not None:
            x, y, width, height = (float(rdf.field(area, f"stArea:{key}") or "") for key in "xywh")
            box = Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            return box, rdf.field(region, "mwg-rs:Type") == "Pet"
    return None, False
