"""Editing the keywords and regions of an XMP packet, and nothing else in it."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy

from lxml import etree
from lxml.etree import _Element as Element

from foundyou_cli.photos.geometry import Size
from foundyou_cli.views import rdf
from foundyou_cli.views.rdf import NAMESPACES, full_name

TOOLKIT = "foundyou"
BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{TOOLKIT}"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/>
</x:xmpmeta>""".encode()

FLAT, LIGHTROOM, DIGIKAM = KEYWORD_LISTS = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
REGIONS = "mwg-rs:Regions"
LISTS = (*KEYWORD_LISTS, REGIONS)
# The character that parts the levels of each hierarchical list, and a look-alike for use inside a name.
SEPARATORS = {LIGHTROOM: ("|", "\N{BROKEN BAR}"), DIGIKAM: ("/", "\N{DIVISION SLASH}")}


class Packet:
    """Raises `ValueError` for anything that is not sound XMP."""

    def __init__(self, data: bytes = BLANK) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, huge_tree=True)
        try:
            self._tree = etree.fromstring(data, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise ValueError(f"bad XML in line {error.lineno}") from error
        root = next(self._tree.iter(full_name("rdf:RDF")), None)
        if root is None or self._tree.docinfo.doctype:
            raise ValueError("not XMP")
        self._rdf = root

    def to_bytes(self) -> bytes:
        if self.is_own:
            etree.indent(self._tree, " ")
        return bytes(etree.tostring(self._tree, encoding="utf-8")) + b"\n"

    @property
    def is_own(self) -> bool:
        """foundyou made it, and no other program has written it since."""
        return bool(self._tree.getroot().get(full_name("x:xmptk")) == TOOLKIT)

    @property
    def is_empty(self) -> bool:
        about = {full_name("rdf:about")}
        has_notes = next(self._tree.iter(etree.Comment), None) is not None
        return not has_notes and not any(len(each) or set(each.attrib) - about for each in self._rdf)

    def find(self, name: str) -> Element | None:
        return self._rdf.find(f"*/{full_name(name)}")

    def text(self, name: str) -> str | None:
        return next(filter(None, (rdf.field(each, name) for each in self._rdf.iterfind("*"))), None)

    def add(self, name: str) -> Element:
        if any(full_name(name) in description.attrib for description in self._rdf.iterfind("*")):
            raise ValueError(f"{name} is not a list")
        return rdf.add(self._description(), name)

    def remove(self, name: str) -> None:
        rdf.remove(self.find(name))
        for description in self._rdf.iterfind("*"):
            description.attrib.pop(full_name(name), None)

    def drop_own_namespace(self) -> None:
        """Other programs move its declaration up, where it would outlast its use."""
        others = {prefix for each in self._tree.iter("*") for prefix in each.nsmap if prefix} - {"foundyou"}
        etree.cleanup_namespaces(self._tree, keep_ns_prefixes=sorted(others))

    def inherit(self, embedded: bytes) -> None:
        """Take over the photo's own keywords and regions, which the sidecar's would otherwise hide."""
        with suppress(ValueError):
            photo = Packet(embedded)
            has_keywords = any(self.find(name) is not None for name in KEYWORD_LISTS)
            for name in (REGIONS,) if has_keywords else LISTS:
                if self.find(name) is None and (found := photo.find(name)) is not None:
                    self._description().append(deepcopy(found))

    def complete_lists(self, older_keywords: Sequence[str]) -> None:
        """Programs read only the best list that they find, so a new one starts with all of the others."""
        known = self.keyword_paths() or [[word] for word in older_keywords if rdf.is_xml_text(word)]
        for name in KEYWORD_LISTS:
            if self.find(name) is None:
                made = rdf.array(self.add(name))
                for text in dict.fromkeys(spelled(path, name) for path in known):
                    rdf.add(made, "rdf:li").text = text

    def keywords(self, name: str) -> list[str]:
        return [item.text for item in rdf.items(self.find(name)) if item.text]

    def keyword_paths(self) -> list[list[str]]:
        """Every keyword as its levels. A flat one counts unless it is a level of another."""
        paths = [text.split(mark) for name, (mark, _) in SEPARATORS.items() for text in self.keywords(name)]
        return paths + [[text] for text in self.keywords(FLAT) if not self.has_level(text)]

    def has_keyword(self, name: str, keyword: str) -> bool:
        """Wherever it is filed: "Pets|Rex" is the keyword Rex."""
        if name == FLAT:
            return bool(_spellings([keyword], FLAT) & set(self.keywords(FLAT)))
        return spelled([keyword], name) in (
            text.rpartition(SEPARATORS[name][0])[2] for text in self.keywords(name)
        )

    def has_level(self, keyword: str) -> bool:
        """Whether a hierarchical list names it, as a keyword or as a parent."""
        return any(
            spelled([keyword], name) in text.split(mark)
            for name, (mark, _) in SEPARATORS.items()
            for text in self.keywords(name)
        )

    def add_keyword(self, name: str, levels: Sequence[str]) -> None:
        found = self.find(name)
        rdf.add(rdf.array(self.add(name) if found is None else found), "rdf:li").text = spelled(levels, name)

    def remove_keyword(self, name: str, levels: Sequence[str]) -> None:
        for item in rdf.items(self.find(name)):
            if item.text in _spellings(levels, name):
                rdf.remove(item)

    def regions(self) -> list[Element]:
        found = self.find(REGIONS)
        return [] if found is None else rdf.items(rdf.fields(found).find(full_name("mwg-rs:RegionList")))

    def regions_size(self) -> Size | None:
        """Of the image that the regions were drawn on."""
        found = self.find(REGIONS)
        sides = None if found is None else rdf.fields(found).find(full_name("mwg-rs:AppliedToDimensions"))
        with suppress(ValueError):
            if sides is not None:
                return Size(*(int(rdf.field(sides, f"stDim:{side}") or "") for side in "wh"))
        return None

    def add_region(self, size: Size | None) -> Element:
        found = self.find(REGIONS)
        regions = rdf.add_struct(self._description(), REGIONS) if found is None else rdf.fields(found)
        if size and regions.find(full_name("mwg-rs:AppliedToDimensions")) is None:
            sides = {"stDim:w": str(size.width), "stDim:h": str(size.height), "stDim:unit": "pixel"}
            rdf.add(regions, "mwg-rs:AppliedToDimensions", sides)
        found = regions.find(full_name("mwg-rs:RegionList"))
        holder = rdf.add(regions, "mwg-rs:RegionList") if found is None else found
        return rdf.add_struct(rdf.array(holder), "rdf:li")

    def contents(self, name: str) -> list[str]:
        """What one of `LISTS` says, however it is written."""
        if name != REGIONS:
            return sorted(
                spelled([text], LIGHTROOM) if name == FLAT else text for text in self.keywords(name)
            )
        return sorted(" ".join(sorted(_values(region))) for region in self.regions())

    def _description(self) -> Element:
        found = self._rdf.find(full_name("rdf:Description"))
        return rdf.add(self._rdf, "rdf:Description", {"rdf:about": ""}) if found is None else found


def spelled(levels: Sequence[str], list_name: str) -> str:
    if list_name not in SEPARATORS:
        return levels[-1]
    separator, look_alike = SEPARATORS[list_name]
    return separator.join(level.replace(separator, look_alike) for level in levels)


def _spellings(levels: Sequence[str], list_name: str) -> set[str]:
    """darktable writes the flat list anew, from the levels of Lightroom's."""
    return {spelled(levels, list_name), *([spelled(levels[-1:], LIGHTROOM)] if list_name == FLAT else [])}


def _values(struct: Element) -> list[str]:
    pairs = [pair for each in struct.iter("*") for pair in (*each.items(), (each.tag, each.text or ""))]
    return [
        f"{key!s}={value!s}" for key, value in pairs if value.strip() and NAMESPACES["rdf"] not in str(key)
    ]
