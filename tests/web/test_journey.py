"""The page on the real networks."""

import shutil
import signal

import pytest
from playwright.sync_api import expect

from foundyou_cli import Box, Library, Reference
from foundyou_cli.api import revising
from foundyou_cli.photos.masks import mask_box
from tests.web.rig import (
    CUP,
    MARKUP,
    ODD_FILE,
    ODD_FILE_SHOWN,
    button,
    card,
    drag,
    filled,
    foundyou,
    iou,
    outlined,
    served,
    settled,
)

SPOON, TURNED_SIZE = (260, 60, 366, 330), (460, 400)  # in turned.jpg


def test_from_an_empty_library_to_a_named_and_corrected_thing(tab, photos, tmp_path):
    def shown_outline():
        expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "confirmed")
        expect(outline := card(tab, "turned.jpg").locator(".outline")).to_be_visible()
        return filled(outline.get_attribute("d"), TURNED_SIZE)

    (folder := tmp_path / "pictures").mkdir()
    for name in ("cup.jpg", "turned.jpg", ODD_FILE, "rocket.jpg"):
        shutil.copy(photos / name, folder)
    with foundyou("open", "--library", tmp_path / "library") as (process, address):
        tab.goto(address)
        button(tab, "Choose a folder").click()
        tab.get_by_label("Folder", exact=True).fill(f"{folder}-typo")
        tab.keyboard.press("Enter")
        expect(tab.locator("#folders .problem")).to_contain_text("is not a folder")
        tab.get_by_label("Folder", exact=True).fill(str(folder))
        tab.keyboard.press("Enter")
        expect(tab.locator("#indexing progress")).to_be_visible()
        expect(tab.locator("#indexing")).to_contain_text("Added 4 files.")

        tab.get_by_role("link", name="2016", exact=True).click()
        tab.get_by_role("link", name="cup.jpg").click()
        drag(tab, CUP)
        tab.keyboard.press("Enter")
        settled(tab)
        expect(tab.locator("#thing header [role=status]")).to_have_text(
            "3 matches. First seen 17 May 2016, last seen 17 May 2018."
        )
        card(tab, ODD_FILE_SHOWN).locator(".caption").click()
        tab.keyboard.press("n")
        tab.get_by_label("Name", exact=True).fill(MARKUP)
        tab.keyboard.press("Enter")
        expect(card(tab, ODD_FILE_SHOWN)).to_have_attribute("data-label", "rejected")

        card(tab, "turned.jpg").locator(".caption").click()
        tab.keyboard.press("p")
        drag(tab, SPOON)
        corrected = filled(outlined(tab), TURNED_SIZE)
        assert mask_box(corrected).iou(Box(*SPOON)) > 0.6
        tab.keyboard.press("Enter")
        assert iou(shown_outline(), corrected) > 0.9
        settled(tab)

        process.send_signal(signal.SIGINT)
        output, log = process.communicate()
        assert (process.returncode, output, log) == (0, "", "")

    with Library(tmp_path / "library") as reopened, served(reopened) as address:
        tab.goto(address)
        tab.get_by_role("link", name=f"{MARKUP} 2 answers").click()
        settled(tab)
        expect(tab.locator("#thing h1")).to_have_text(MARKUP)
        assert iou(shown_outline(), corrected) > 0.9
        tab.go_back()
        button(tab, "Look for new photos").click()
        expect(tab.locator("#indexing")).to_contain_text("Found no new photo.")
        assert tab.title() == "foundyou"
        assert tab.locator("img[src=x]").count() == 0


def test_words_find_a_starting_photo(tab, library):
    with served(library) as address:
        tab.goto(address)
        expect(tab.locator("#home .card").first).to_contain_text("coins.jpg")
        tab.get_by_label("Words").fill("a rocket on its launch pad")
        tab.keyboard.press("Enter")
        expect(tab.locator("#home .card").first).to_contain_text("rocket.jpg")


def test_a_revision_agrees_with_a_search_and_looks_at_no_photo(library, photos, monkeypatch):
    def scores(search):
        return {match.photo.key: match.score for match in search.run().results}

    library.remember("cup", Reference(photos / "cup.jpg", CUP))
    results = library.find(thing="cup", top_k=4).run().results
    before, rejected = {each.photo.key: each.score for each in results}, results[1]
    assert revising.answer(library, "cup", rejected, is_it=False).match.answer is False
    searched = scores(library.find(thing="cup", top_k=4))

    monkeypatch.setattr("foundyou_cli.search.verify.verifier.detect", pytest.fail)
    assert scores(revising.revised(library, "cup", results)) == pytest.approx(searched)
    assert searched != before
    assert revising.take_back(library, "cup", rejected).match.score == pytest.approx(rejected.score)


def test_a_stopped_search_goes_no_further(library, photos):
    search = library.find(Reference(photos / "cup.jpg", CUP), exhaustive=True)
    for _ in search:
        search.stop()
    assert 0 < search.looked_at < 8
