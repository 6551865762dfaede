"""The few shapes of RDF that XMP uses, in any of the ways that programs write them."""

from lxml import etree
from lxml.etree import _Element as Element

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "x": "adobe:ns:meta/",
    "foundyou": "urn:foundyou:xmp/1.0/",
}
ORDERED = "digiKam:TagsList"


def is_xml_text(text: str) -> bool:
    try:
        etree.Element("any").text = text
    except ValueError:
        return False
    return True


def full_name(prefixed: str) -> str:
    prefix, local = prefixed.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def add(parent: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    attributes = attributes or {}
    prefixes = sorted({prefixed.split(":")[0] for prefixed in (name, *attributes)})
    return etree.SubElement(
        parent,
        full_name(name),
        {full_name(key): value for key, value in attributes.items()},
        nsmap={prefix: NAMESPACES[prefix] for prefix in prefixes},
    )


def remove(element: Element | None) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        parent.remove(element)


def add_struct(parent: Element, name: str) -> Element:
    return add(parent, name, {"rdf:parseType": "Resource"})


def fields(struct: Element) -> Element:
    """RDF lets a struct hold its fields itself or in a Description, each as an element or an attribute."""
    inner = struct.find(full_name("rdf:Description"))
    return struct if inner is None else inner


def field(struct: Element, name: str) -> str | None:
    holder = fields(struct)
    value: str | None = holder.get(full_name(name), holder.findtext(full_name(name)))
    return value


def items(holder: Element | None) -> list[Element]:
    """Of the list in a property."""
    return [] if holder is None else list(array(holder).iterfind(full_name("rdf:li")))


def array(holder: Element) -> Element:
    """The list in a property, made if there is none. A lone value becomes its first item."""
    for found in holder.iterchildren(full_name("rdf:Bag"), full_name("rdf:Seq")):
        return found
    if holder.find("*") is not None:
        raise ValueError(f"{etree.QName(holder).localname} is not a list")
    made = add(holder, "rdf:Seq" if holder.tag == full_name(ORDERED) else "rdf:Bag")
    if holder.text and holder.text.strip():
        add(made, "rdf:li").text, holder.text = holder.text, None
    return made
