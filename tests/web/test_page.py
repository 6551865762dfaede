import shutil
import signal
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from foundyou_cli import Box, FoundYouError, Library, Match, Reference
from foundyou_cli.photos.masks import Outline
from foundyou_cli.web.page import Page, open_page
from foundyou_cli.web.run import Run
from foundyou_cli.web.server import serving
from tests.web.rig import CUP, MARKUP, ODD_FILE_SHOWN, drag, foundyou


@contextmanager
def served(library, *references):
    with closing(Page(library, references)) as page, serving(page.app, browse=False) as address:
        yield page, address


def card(tab, name):
    return tab.locator("#results .card", has_text=name)


def settled(tab):
    """The search has ended, and every answer is stored."""
    expect(tab.locator("#results [role=status]:not(.busy)")).to_contain_text("Looked at")


def test_pick_search_answer_name_and_restart(tab, library):
    with foundyou("open", "--library", library.folder) as (process, address):
        tab.goto(address)
        tab.get_by_label("Year, month or day").fill("2016")
        tab.keyboard.press("Enter")
        expect(tab.locator("#photos .card")).to_have_text(["cup.jpg17 May 2016"])
        tab.locator("#photos .card").click()
        drag(tab, CUP)
        expect(tab.locator("#picker [role=status]")).to_contain_text("Is that it?")
        tab.keyboard.press("Enter")
        settled(tab)
        expect(tab.locator("#results [role=status]")).to_have_text("Looked at 8 photos: 3 matches.")
        expect(tab.locator("[data-part=match] .tile.loaded .outline")).to_have_count(3)

        card(tab, "turned.jpg").locator(".tile").click()
        expect(tab.locator("#viewer .stage.loaded .outline")).to_be_visible()
        tab.keyboard.press("y")
        tab.get_by_label("Name", exact=True).fill(MARKUP)
        tab.keyboard.press("Enter")
        expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "confirmed")
        tab.keyboard.press("Escape")
        card(tab, ODD_FILE_SHOWN).locator(".caption").click()
        tab.keyboard.press("n")
        card(tab, "cup.jpg").locator(".caption").click()
        tab.keyboard.press("n")
        tab.keyboard.press("ArrowUp")
        expect(tab.locator("#results .card").first).to_be_focused()
        card(tab, "cup.jpg").locator(".caption").click()
        tab.keyboard.press("u")
        settled(tab)
        expect(card(tab, "cup.jpg")).to_have_attribute("data-label", "match")

        process.send_signal(signal.SIGINT)
        output, log = process.communicate()
        assert (process.returncode, output) == (0, "")
        assert "GET" not in log
        assert "Traceback" not in log

    with Library(library.folder) as reopened, served(reopened) as (_, address):
        tab.goto(address)
        expect(tab.locator(".thing")).to_have_text(f"{MARKUP}1 reference, 2 answers")
        tab.locator(".thing").click()
        settled(tab)
        expect(tab.locator("#results h1")).to_have_text(MARKUP)
        expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "confirmed")
        expect(card(tab, ODD_FILE_SHOWN)).to_have_attribute("data-label", "rejected")
        assert tab.title() == "foundyou"
        assert tab.locator("img[src=x]").count() == 0


def test_words_find_a_starting_photo_and_a_bad_date_is_explained(tab, library):
    with served(library) as (_, address):
        tab.goto(address)
        expect(tab.locator("#photos .card").first).to_contain_text("coins.jpg")
        tab.get_by_label("Words").fill("a rocket on its launch pad")
        tab.keyboard.press("Enter")
        expect(tab.locator("#photos .card").first).to_contain_text("rocket.jpg")
        tab.get_by_label("Year, month or day").fill("last May")
        tab.keyboard.press("Enter")
        expect(tab.locator("#photos .problem")).to_contain_text("put the year first")


def test_pointing_corrects_a_result_and_searching_again_keeps_it(tab, library, photos):
    library.remember("cup", Reference(photos / "cup.jpg", CUP))
    spoon = (260, 60, 366, 330)
    with served(library) as (page, address):
        tab.goto(address)
        tab.locator(".thing").click()
        settled(tab)
        card(tab, "turned.jpg").locator(".caption").click()
        tab.keyboard.press("p")
        drag(tab, spoon)
        tab.keyboard.press("Enter")
        expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "confirmed")
        settled(tab)
        (answer,) = library.store.things.get("cup").answers
        assert answer.box.iou(Box(*spoon)) > 0.95

        with tab.expect_response("**/searches/2/after/0"):
            tab.keyboard.press("s")
        settled(tab)
        assert answer.photo_key in page.run.search.thing.answers
        expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "confirmed")
        assert page.run.results[answer.photo_key].is_marked


def test_a_changed_photo_shows_no_outline_and_takes_no_answer(tab, library, photos, tmp_path):
    library.remember("cup", Reference(photos / "cup.jpg", CUP))
    with served(library) as (_, address):
        tab.goto(address)
        tab.locator(".thing").click()
        settled(tab)
        expect(card(tab, "turned.jpg").locator(".outline")).to_be_visible()
        shutil.copy2(photos / "turned.jpg", tmp_path)
        shutil.copy(photos / "rocket.jpg", photos / "turned.jpg")
        try:
            tab.reload()
            expect(card(tab, "turned.jpg").locator(".tile.gone")).to_be_visible()
            assert card(tab, "turned.jpg").locator(".outline").is_hidden()
            card(tab, "turned.jpg").locator(".tile").click()
            expect(tab.locator("#viewer .problem")).to_contain_text("changed")
            assert tab.locator("#viewer .outline").is_hidden()
            tab.keyboard.press("y")
            expect(tab.locator("#toast")).to_contain_text("Not saved")
            expect(card(tab, "turned.jpg")).to_have_attribute("data-label", "match")
            assert not library.store.things.get("cup").answers
            tab.keyboard.press("s")
            expect(tab.locator(".notes")).to_contain_text("Could not check 1 candidate. Changed since")
        finally:
            shutil.copy2(tmp_path / "turned.jpg", photos)


def test_a_stopped_search_goes_no_further(library, photos):
    with Library(library.folder, device="cpu") as on_cpu:  # a GPU would take all eight in one batch
        search = on_cpu.find(Reference(photos / "cup.jpg", CUP), exhaustive=True)
        for _ in search:
            search.stop()
    assert 0 < search.looked_at < 8


def test_a_new_search_stops_the_old(library, photos):
    with closing(Page(library, [Reference(photos / "cup.jpg")])) as page:
        client, wanted = page.app.test_client(), {"references": [{"id": "given-0", "box": [10, 10, 90, 90]}]}
        client.post("/searches", json=wanted)
        old = page.run
        assert client.post("/searches", json=wanted).json == {"search": 2}
        assert client.get("/searches/1/after/0").status_code == 409
    assert old.news(0)["stopped"]
    assert len(old.results) < 8


def test_2000_results_load_only_the_tiles_in_sight(tab, library):
    photo, fetched = library.store.catalog.photos()[0], []
    rows, columns = np.mgrid[-32:32, -32:32]
    outline = Outline((25 - np.hypot(rows, columns)).astype(np.float32), Box.square(300))
    with served(library) as (page, address):
        page.run = Run(1, [], "coin")
        for number in range(2000):
            page.run.add(Match(replace(photo, key=f"{number}"), 0.5 + number / 4000, outline.frame, outline))
        tab.on("request", lambda request: "/tile" in request.url and fetched.append(request.url))
        tab.goto(f"{address}#results")
        # Playwright's own locators are slow in so large a page.
        tab.wait_for_function("() => document.querySelectorAll('#results .card').length === 2000")
        tab.select_option("select", "score")
        tab.wait_for_function("() => document.querySelector('#results .card .tile').matches('.gone')")
        assert "/1999/" in tab.evaluate("document.querySelector('#results .card img').src")
        assert 0 < len(fetched) < 400


def test_the_stop_button_stops_the_search(tab, library):
    with served(library) as (page, address):
        page.run = Run(1, [], "coin")
        tab.goto(f"{address}#results")
        tab.get_by_role("button", name="Stop").click()
        expect(tab.get_by_role("button", name="Stop")).to_be_disabled()
        page.run.work(library, [])
        expect(tab.locator("#results [role=status]")).to_have_text("Stopped after 0 photos: no match.")


def test_an_empty_library_is_refused():
    with Library() as library, pytest.raises(FoundYouError, match="foundyou index"):
        open_page(library, [], print)
