import json
import subprocess

import numpy as np
import pytest
from lxml import etree
from PIL import Image, ImageOps

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.geometry import UNIT, Box, Size
from foundyou_cli.photos.sidecars import xmp_sidecar_to_write
from foundyou_cli.views.outcomes import Tagged
from foundyou_cli.views.own_tags import Tag
from foundyou_cli.views.xmp import Edit, edit_sidecar, own_names

SIZE, BOX = Size(120, 80), Box(10, 20, 50, 30)
LIGHTROOM = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- a note -->
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"
    crs:Exposure2012="+0.35"/>
  <rdf:Description rdf:about="" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
    xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/">
   <dc:subject><rdf:Bag><rdf:li>Places</rdf:li><rdf:li>Köln</rdf:li><rdf:li>sunny</rdf:li></rdf:Bag></dc:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Köln</rdf:li></rdf:Bag></lr:hierarchicalSubject>
   <m:Regions><rdf:Description><m:RegionList><rdf:Bag><rdf:li>
    <rdf:Description m:Name="Cat" m:Type="Pet">
     <m:Area a:x="0.5" a:y="0.5" a:w="0.1" a:h="0.1"/></rdf:Description>
   </rdf:li></rdf:Bag></m:RegionList></rdf:Description></m:Regions>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def tag_photo(path, name, box, size, dry_run=False, **options):
    tag = Tag(name, area=box and box.mapped(Box.whole(size), UNIT), **options)
    return edit_sidecar(xmp_sidecar_to_write(path), Edit(path, size, [tag]), dry_run)


def rename(path, name, new_name=None):
    return edit_sidecar(xmp_sidecar_to_write(path), Edit(path, SIZE, renamed={name: new_name})).change


def exiftool(*paths):
    found = json.loads(subprocess.check_output(["exiftool", "-json", "-struct", "-n", *paths]))
    assert not any("Warning" in tags or "Error" in tags for tags in found)
    return found if len(paths) > 1 else found[0]


def regions(tags):
    return {region["Name"]: region["Area"] for region in tags["RegionInfo"]["RegionList"]}


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", SIZE).save(tmp_path / "a.jpg")
    return tmp_path / "a.jpg"


@pytest.fixture
def sidecar(photo):
    return photo.with_name("a.jpg.xmp")


def test_exiftool_finds_the_region_on_the_stored_pixels_in_every_orientation(tmp_path):
    stored = Image.new("L", SIZE)
    stored.paste(255, BOX)
    sidecars = []
    for orientation in range(1, 9):
        path = tmp_path / f"{orientation}.jpg"
        stored.getexif()[274] = orientation
        stored.save(path, exif=stored.getexif(), quality=100)
        with Image.open(path) as file:
            upright = ImageOps.exif_transpose(file).point(lambda level: 255 * (level > 128))
        sidecars.append(tag_photo(path, "Rex", Box(*upright.getbbox()), Size(*upright.size)).sidecar)
    for tags in exiftool(*sidecars):
        assert tags["RegionInfo"]["AppliedToDimensions"] == {"W": 120, "H": 80, "Unit": "pixel"}
        area = regions(tags)["Rex"]
        pixels = np.array([area[key] for key in "XYWH"]) * (*SIZE, *SIZE)
        assert pixels == pytest.approx([*BOX.centre, BOX.width, BOX.height], abs=0.01)


def test_tagging_again_changes_nothing_and_a_new_box_moves_the_region(photo, sidecar):
    before = photo.read_bytes(), photo.stat().st_mtime_ns
    assert tag_photo(photo, "Rex", BOX, SIZE, dry_run=True) == Tagged(sidecar, "created")
    assert not sidecar.exists()
    assert tag_photo(photo, "Rex", BOX, SIZE) == Tagged(sidecar, "created")
    written = sidecar.read_bytes(), sidecar.stat().st_mtime_ns
    assert tag_photo(photo, "Rex", BOX, SIZE).change == "unchanged"
    assert tag_photo(photo, "Rex", Box.whole(SIZE), SIZE, dry_run=True).change == "updated"
    assert (sidecar.read_bytes(), sidecar.stat().st_mtime_ns) == written
    tag_photo(photo, "Rex", Box.whole(SIZE), SIZE)
    tags = exiftool(sidecar)
    assert [region["Area"]["W"] for region in tags["RegionInfo"]["RegionList"]] == [1]
    assert tags["Subject"] == tags["TagsList"] == tags["HierarchicalSubject"] == ["Rex"]
    assert (photo.read_bytes(), photo.stat().st_mtime_ns) == before
    assert set(photo.parent.iterdir()) == {photo, sidecar}


def nodes(path):
    tree = etree.parse(path)
    return [(node.tag, dict(node.attrib), node.text) for node in tree.xpath("//*|//comment()")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_existing_sidecar_keeps_everything(photo, sidecar, encoding):
    sidecar.write_text(LIGHTROOM, encoding)
    sidecar.chmod(0o640)
    before = nodes(sidecar)
    assert tag_photo(photo, "Rex", BOX, SIZE).change == "updated"
    after = iter(nodes(sidecar))
    assert all(node in after for node in before)  # in their order, too
    assert sidecar.read_text().count("<?xpacket") == 2
    assert sidecar.stat().st_mode & 0o777 == 0o640
    tags = exiftool(sidecar)
    assert tags["Subject"] == ["Places", "Köln", "sunny", "Rex"]
    assert tags["HierarchicalSubject"] == ["Places|Köln", "Rex"]
    assert tags["TagsList"] == ["Places/Köln", "sunny", "Rex"]
    assert list(regions(tags)) == ["Cat", "Rex"]


def test_the_users_own_region_and_filing_win(photo, sidecar):
    sidecar.write_text(LIGHTROOM.replace("Köln", "Cat"))
    tag_photo(photo, "Cat", BOX, SIZE)
    tags = exiftool(sidecar)
    assert [region["Area"]["X"] for region in tags["RegionInfo"]["RegionList"]] == [0.5]
    assert (tags["HierarchicalSubject"], tags["TagsList"]) == (["Places|Cat"], ["Places/Cat", "sunny"])


def test_a_new_sidecar_hides_nothing_that_the_photo_holds(photo, sidecar):
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-IPTC:Keywords=Köln", photo], check=True)
    assert exiftool(tag_photo(photo, "Rex", None, SIZE).sidecar)["TagsList"] == ["Köln", "Rex"]
    sidecar.unlink()
    Image.new("RGB", SIZE).save(photo, xmp=LIGHTROOM.encode())
    tags = exiftool(tag_photo(photo, "Rex", BOX, SIZE).sidecar)
    assert (tags["TagsList"], list(regions(tags))) == (["Places/Köln", "sunny", "Rex"], ["Cat", "Rex"])


def test_a_keyword_is_filed_and_only_a_pet_has_a_type(photo):
    tag_photo(photo, "Vase", BOX, SIZE, under=("Home", "Art"))
    tags = exiftool(tag_photo(photo, "Rex", BOX, SIZE, under=("Pets",), is_pet=True).sidecar)
    assert (tags["Subject"], tags["TagsList"]) == (
        ["Pets", "Rex", "Home", "Art", "Vase"],
        ["Pets/Rex", "Home/Art/Vase"],
    )
    assert tags["HierarchicalSubject"] == ["Pets|Rex", "Home|Art|Vase"]
    assert [region.get("Type") for region in tags["RegionInfo"]["RegionList"]] == ["Pet", None]
    tags = exiftool(tag_photo(photo, "Rex", None, SIZE).sidecar)
    assert (tags["TagsList"], list(regions(tags))) == (["Rex", "Home/Art/Vase"], ["Vase"])


@pytest.mark.parametrize("embedded", [b"", LIGHTROOM.encode()], ids=["bare", "with keywords"])
def test_a_sidecar_that_held_nothing_else_goes_with_its_last_tag(photo, sidecar, embedded):
    Image.new("RGB", SIZE).save(photo, xmp=embedded)
    tag_photo(photo, "Max", BOX, SIZE, under=("Pets",), is_pet=True)
    afresh = sidecar.read_bytes()
    assert rename(photo, "Max") == "removed" and not sidecar.exists()
    tag_photo(photo, "Tom", None, SIZE)
    tag_photo(photo, "Rex", BOX, SIZE, under=("Pets",), is_pet=True)
    changes = [rename(photo, "Rex", "Max"), rename(photo, "sunny"), rename(photo, "Tom")]
    assert changes == ["updated", "unchanged", "updated"] and sidecar.read_bytes() == afresh


def test_taking_a_tag_back_restores_the_users_sidecar(photo, sidecar):
    sidecar.write_text(LIGHTROOM)
    before = exiftool("-XMP:all", sidecar)
    for name in ("Rex", "sunny", "Köln", "Cat"):  # the user had the last three, as a keyword or a region
        tag_photo(photo, name, BOX, SIZE)
    for name in ("sunny", "Rex", "Cat", "Köln"):
        assert rename(photo, name) == "updated"
    after = exiftool("-XMP:all", sidecar)
    after[0]["RegionInfo"].pop("AppliedToDimensions", None)
    assert after == before and "foundyou" not in sidecar.read_text()


def test_what_another_program_added_or_refiled_stays(photo, sidecar):
    for name in ("Rex", "Tom"):
        tag_photo(photo, name, None, SIZE)
    edits = ["-Rating=4", "-Subject+=beach", "-TagsList-=Tom", "-TagsList+=Cats/Tom"]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *edits, sidecar], check=True)
    assert [rename(photo, name) for name in ("Rex", "Tom")] == ["updated"] * 2
    tags = exiftool(sidecar)
    assert (tags["Rating"], tags["Subject"], tags["TagsList"]) == (4, ["Tom", "beach"], ["Cats/Tom"])


FIRST_FORMAT = """<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{toolkit}">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
  xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
  xmlns:k="http://www.digikam.org/ns/1.0/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
  xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/">
 <dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>
 <lr:hierarchicalSubject><rdf:Bag>{items}</rdf:Bag></lr:hierarchicalSubject>
 <k:TagsList><rdf:Seq>{items}</rdf:Seq></k:TagsList>
 <m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource">
  <m:Name>Rex</m:Name><m:Description>Found by foundyou</m:Description>
  <m:Area a:x="0.5" a:y="0.5" a:w="0.1" a:h="0.1" a:unit="normalized"/>
 </rdf:li></rdf:Bag></m:RegionList></m:Regions>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def first_format(toolkit="foundyou", keywords=("Rex",)):
    return FIRST_FORMAT.format(
        toolkit=toolkit, items="".join(f"<rdf:li>{each}</rdf:li>" for each in keywords)
    )


def test_the_first_formats_tags_are_known_by_their_region_or_their_sidecar(photo, sidecar):
    sidecar.write_text(first_format("digiKam", ["beach", "Rex"]))
    assert own_names(sidecar) == ["Rex"] and rename(photo, "Rex", "Max") == "updated"
    assert (exiftool(sidecar)["TagsList"], list(regions(exiftool(sidecar)))) == (["beach", "Max"], ["Max"])

    subprocess.run(["exiftool", "-q", "-overwrite_original", "-IPTC:Keywords=beach", photo], check=True)
    sidecar.write_text(first_format("foundyou", ["beach", "Rex", "Tom"]))  # Tom's place was not known
    assert [rename(photo, name) for name in ("beach", "Rex", "Tom")] == ["unchanged", "updated", "removed"]


def test_regions_name_the_size_of_the_file_that_is_there_now(photo, sidecar):
    tag_photo(photo, "Rex", Box.whole(SIZE), SIZE)
    edit_sidecar(sidecar, Edit(photo, size=None, renamed={"Rex": "Max"}))  # it has moved, and is not indexed
    assert exiftool(sidecar)["RegionInfo"]["AppliedToDimensions"]["W"] == 120
    assert tag_photo(photo, "Max", Box(0, 0, 60, 40), Size(60, 40)).change == "updated"


def test_a_clip_gets_the_keyword_without_being_read(tmp_path):
    (tmp_path / "a.mov").write_text("no header to read")
    assert exiftool(tag_photo(tmp_path / "a.mov", "Rex", None, SIZE).sidecar)["Subject"] == ["Rex"]


def test_names_stay_text(photo):
    name = "</rdf:li>&amp; \"AC/DC\" | 'ポチ' 🐕"
    tags = exiftool(tag_photo(photo, name, BOX, SIZE).sidecar)
    assert tags["Subject"] == list(regions(tags)) == [name]
    assert "/" not in tags["TagsList"][0]
    assert "|" not in tags["HierarchicalSubject"][0]
    assert tag_photo(photo, name, BOX, SIZE).change == "unchanged"
    for bad in ("\x1b[31m", "caf\udce9", " "):
        with pytest.raises(FoundYouError, match="rename"):
            tag_photo(photo, bad, BOX, SIZE)


@pytest.mark.parametrize(
    ("name", "beside", "expected"),
    [
        ("a.jpg", [], "a.jpg.xmp"),
        ("a.jpg", ["a.XMP"], "a.XMP"),
        ("a.jpg", ["a.xmp", "a.jpg.xmp"], "a.jpg.xmp"),
        ("a.jpg", ["a.xmp", "a.NEF"], "a.jpg.xmp"),
        ("a.NEF", ["a.jpg"], "a.xmp"),
        ("a.NEF", ["a.NEF.xmp"], "a.NEF.xmp"),
        ("a.NEF", ["a.cr2"], "a.NEF.xmp"),
        ("a.dng", [], "a.dng.xmp"),
    ],
)
def test_sidecar_names(photo, name, beside, expected):
    photo = photo.rename(photo.with_name(name))
    for other in beside:
        photo.with_name(other).write_text(LIGHTROOM)
    assert tag_photo(photo, "Rex", BOX, SIZE).sidecar.name == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        LIGHTROOM[:500],
        "<html/>",
        LIGHTROOM.replace("<x:xmpmeta", '<!DOCTYPE x [<!ENTITY e SYSTEM "a.jpg">]><x:xmpmeta'),
        LIGHTROOM.replace("rdf:Bag", "rdf:Alt"),
    ],
    ids=["empty", "cut", "html", "entity", "no list"],
)
def test_a_damaged_sidecar_is_refused_untouched(photo, sidecar, text):
    sidecar.write_text(text)
    with pytest.raises(FoundYouError, match="repair or remove"):
        tag_photo(photo, "Rex", BOX, SIZE)
    assert sidecar.read_text() == text


def test_read_only_sidecars_missing_photos_and_apple_libraries_are_refused(photo, sidecar):
    sidecar.write_text(LIGHTROOM)
    sidecar.chmod(0o444)
    with pytest.raises(FoundYouError, match="read-only"):
        tag_photo(photo, "Rex", BOX, SIZE)
    library = photo.with_name("a.photoslibrary")
    library.mkdir()
    with pytest.raises(FoundYouError, match="Apple Photos"):
        tag_photo(photo.rename(library / "a.jpg"), "Rex", BOX, SIZE)
    with pytest.raises(FoundYouError, match="no such file"):
        tag_photo(photo, "Rex", BOX, SIZE)
    assert [path.name for path in library.iterdir()] == ["a.jpg"]
