"""Getting about the page, looking after things, and taking results away."""

import os
import threading
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from playwright.sync_api import expect

from foundyou_cli.search.pets import Pet
from foundyou_cli.views.archive import zipped
from foundyou_cli.web.board import Entry
from tests.web.rig import MARKUP, button, card, open_thing, settled
from tests.web.scripted import BOX, ROUND

MATCHES = [f"{number:02}.jpg" for number in range(6)]
PHONE = {"viewport": {"width": 400, "height": 700}, "has_touch": True, "is_mobile": True}


def test_back_and_reload_keep_the_place_on_a_phone(new_tab, scripted, address):
    tab = new_tab(**PHONE)
    viewer, fits = tab.locator("#viewer"), "() => document.documentElement.scrollWidth <= 400"
    tab.goto(address)
    tab.get_by_role("link", name="2021", exact=True).tap()
    expect(tab.locator("#home .wall summary").first).to_have_text("August 2021 1")
    assert tab.evaluate(fits)
    tab.get_by_role("link", name="Rex").tap()
    settled(tab)
    card(tab, "08.jpg").locator(".tile").tap()
    scroll = tab.evaluate("scrollY")
    assert scroll > 300 and tab.evaluate(fits)
    button(viewer, "Next").tap()
    tab.reload()
    expect(viewer.locator(".file")).to_contain_text("09.jpg")

    tab.go_back()
    expect(viewer).to_be_hidden()
    expect(card(tab, "09.jpg")).to_be_focused()
    expect(card(tab, "08.jpg")).to_be_in_viewport()
    tab.keyboard.press("n")
    button(card(tab, "08.jpg"), "No").tap()
    settled(tab)
    assert scripted.answers("Rex") == {"08.jpg": False, "09.jpg": False}
    tab.go_back()
    expect(tab.locator(".tabs [aria-current=true]:visible")).to_have_text("2021")


def test_the_timeline_has_the_months_newest_first(tab, address):
    open_thing(tab, address, "Rex", view="timeline")
    expect(tab.locator("#results summary")).to_have_count(10)
    expect(tab.locator("#results summary").first).to_have_text("October 2022 1")
    tab.locator("button.bar").first.click()
    expect(card(tab, "00.jpg")).to_be_in_viewport()


def test_a_thing_is_renamed_merged_deleted_and_restored(tab, scripted, address):
    def edit(action):
        button(tab, "Edit").click()
        button(tab.locator("#menu"), action).click()
        expect(tab.locator("dialog.sheet[open]")).to_be_visible()

    def names():
        return {thing.name: thing.references for thing in scripted.things()}

    scripted.name("Tom", references=2)
    open_thing(tab, address, "Rex")
    edit("Rename")
    tab.keyboard.type("Tom\n")  # its letters are no answers
    expect(tab.locator("#naming .problem")).to_contain_text("already")
    tab.get_by_label("Name", exact=True).fill(MARKUP)
    tab.keyboard.press("Enter")
    expect(tab.locator("#thing h1")).to_have_text(MARKUP)
    tab.reload()
    edit("Merge")
    button(tab.locator("#merging"), "Merge").click()
    expect(tab.locator("#thing h1")).to_have_text("Tom")
    assert names() == {"Tom": 2}

    tab.get_by_role("link", name="What you taught").click()
    button(tab, "Remove").first.click()
    expect(tab.locator("#taught .card")).to_have_count(1)
    button(tab, "Remove").click()
    expect(tab.locator("#notices")).to_contain_text("reference")
    edit("Delete")
    button(tab.locator("#deleting"), "Delete").click()
    expect(tab.locator("#notices")).to_contain_text("Tom is deleted.")
    assert names() == {}
    expect(button(tab.locator("#notices"), "Undo")).to_be_visible()
    tab.get_by_text("Recently deleted").click()
    button(tab, "Restore Tom").click()
    expect(tab.locator("#thing h1")).to_be_visible()
    assert names() == {"Tom": 1}


def test_a_group_gets_its_name(tab, scripted, address, monkeypatch):
    photos, named = scripted.photos()[::-1], []
    pet = Pet(7, None, tuple(photos), tuple((photo, BOX) for photo in photos[:3]), frozenset())
    monkeypatch.setattr(scripted, "pets", lambda: [pet])
    monkeypatch.setattr(scripted, "remember", lambda name, group: (named.append(group), scripted.name(name)))
    tab.goto(address)
    tab.get_by_role("button", name="Who is this? 12 photos, 2020 to 2022").click()
    expect(tab.locator("#naming .tile.loaded")).to_have_count(3)
    tab.keyboard.type("Nup\n")
    expect(tab.locator("#thing h1")).to_have_text("Nup")
    assert (named, scripted.answers("Nup")) == ([7], {})


def test_results_leave_in_every_way(new_tab, scripted, address, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    (tmp_path / "Out").mkdir()
    tab = new_tab(permissions=["clipboard-read", "clipboard-write"])
    sheet, status = tab.locator("#exports"), tab.locator("#exports [role=status]")

    def into_folder(way, done):
        button(sheet, way).click()
        button(tab.locator("#folders"), "Out").click()
        expect(button(tab.locator("#folders"), "Out")).to_be_hidden()
        button(tab, "Save here").click()
        expect(status).to_contain_text(done)

    def downloaded(trigger):
        with tab.expect_download() as download:
            trigger.click()
        return download.value.path()

    open_thing(tab, address, "Rex")
    button(tab, "Save or share").click()
    into_folder("Album", "links to 6 photos")
    assert sorted(each.resolve() for each in (tmp_path / "Out/Rex").glob("*.jpg")) == [
        scripted.pictures / name for name in MATCHES
    ]
    into_folder("Cut-outs", "Wrote 6 cut-outs")
    assert Image.open(tmp_path / "Out/Rex cut-outs/00.cutout.png").mode == "RGBA"
    button(sheet, "Tags").click()
    expect(status).to_have_text("The tags of 6 files are up to date.")
    assert len(list(scripted.pictures.glob("*.xmp"))) == 6
    assert "6 matches." in downloaded(button(sheet, "Report")).read_text()
    sheet.get_by_label("Take the 4 unsure photos too").check()
    with ZipFile(downloaded(button(sheet, "Zip"))) as archive:
        assert len(archive.namelist()) == 10
        assert archive.read("09.jpg") == (scripted.pictures / "09.jpg").read_bytes()

    button(sheet, "Close").click()
    card(tab, "02.jpg").locator(".tile").click()
    original = scripted.pictures / "02.jpg"
    assert downloaded(tab.get_by_role("link", name="Save original")).read_bytes() == original.read_bytes()
    button(tab, "Copy path").click()
    expect(tab.locator("#notices")).to_contain_text("copied")
    assert tab.evaluate("navigator.clipboard.readText()") == str(original)


def test_long_work_shows_its_progress_and_can_be_stopped(tab, scripted, address, monkeypatch):
    scripted.name("Tom", dict.fromkeys(MATCHES, 0.9))  # and no unsure photo
    may_draw = threading.Semaphore(2)
    monkeypatch.setattr(Entry, "outline", lambda entry: may_draw.acquire(timeout=60) and ROUND)
    tab.route("**/outlines/*", lambda route: route.fulfill(json={"outline": ""}))
    open_thing(tab, address, "Tom")
    sheet = tab.locator("#exports")
    button(tab, "Save or share").click()
    button(sheet, "Report").click()
    expect(sheet.get_by_role("status")).to_have_text("Outlining: 2 of 6")
    with tab.expect_response("**/stop"):
        button(sheet, "Stop").click()
    may_draw.release()
    expect(sheet.get_by_role("status")).to_have_text("Stopped. What was done so far is kept.")
    expect(button(sheet, "Report")).to_be_enabled()


@pytest.mark.parametrize("chunk_bytes", [3, 1 << 20])
def test_a_zip_keeps_files_of_one_name_apart(tmp_path, monkeypatch, chunk_bytes):
    monkeypatch.setattr("foundyou_cli.views.archive.CHUNK_BYTES", chunk_bytes)
    paths = [tmp_path / each for each in ("a/x.jpg", "b/X.jpg", "c/x.jpg", os.fsdecode(b"d/..\\\xff.jpg"))]
    for path in paths:
        path.parent.mkdir()
        path.write_text(path.parent.name * 10)
        os.utime(path, (0, 0))  # before any date that a zip can hold
    (tmp_path / "all.zip").write_bytes(b"".join(zipped(paths)))
    with ZipFile(tmp_path / "all.zip") as archive:
        assert archive.namelist() == ["x.jpg", "X (2).jpg", "x (3).jpg", "..__xff.jpg"]
        assert [archive.read(name) for name in archive.namelist()] == [each.read_bytes() for each in paths]
