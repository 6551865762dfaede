"""Answering on a thing's page and in its questions."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest
from playwright.sync_api import expect

from foundyou_cli.web.page import open_review
from tests.web.rig import button, card, open_thing, served, settled


def press(tab, keys):
    for key in keys:
        tab.keyboard.press(key)


def section(tab, name):
    return tab.locator(f"#results [data-section={name}] .file")


@pytest.mark.parametrize("saved_meanwhile", [0, 1, 4])
def test_three_answers_and_three_undos_leave_only_the_earlier_answer(tab, scripted, address, saved_meanwhile):
    open_thing(tab, address, "Rex")
    card(tab, "03.jpg").locator(".caption").click()
    press(tab, "n")
    settled(tab)
    scripted.may_save = threading.Semaphore(saved_meanwhile)
    press(tab, ["Home", *"nnnuuu"])
    scripted.may_save.release(3)
    settled(tab)
    assert scripted.answers("Rex") == {"03.jpg": False}
    expect(tab.locator("#results [data-label=rejected]")).to_have_count(1)


def test_a_double_click_or_a_click_and_enter_gives_one_answer(tab, scripted, address):
    open_thing(tab, address, "Rex")
    viewer = tab.locator("#viewer")
    press(tab, ["Enter"])
    expect(viewer.locator(".stage.loaded .outline")).to_be_visible()
    for clicks in (1, 2):  # a slow double click, whose second half finds the next photo on screen
        button(viewer, "No").hover()
        tab.mouse.down(click_count=clicks)
        tab.mouse.up(click_count=clicks)
        expect(viewer.locator(".file")).to_contain_text("01.jpg")
        expect(viewer.locator(".stage.loaded")).to_be_visible()
    button(viewer, "No").click()
    expect(viewer.locator(".stage.loaded")).to_be_visible()
    press(tab, ["Enter"])
    expect(viewer).to_be_hidden()
    settled(tab)
    assert scripted.answers("Rex") == {"00.jpg": False, "01.jpg": False}


def test_only_what_is_saved_shows_as_saved_and_a_stopped_command_is_told(tab, scripted):
    saving, stopped = (tab.locator(f"#notices [data-part={name}]") for name in ("saving", "stopped"))
    scripted.may_save = threading.Semaphore(2)
    with served(scripted) as address:
        open_thing(tab, address, "Rex")
        press(tab, "nnnnnn")
        expect(saving).to_have_text("Saving 4 answers…")
        expect(saving).to_be_in_viewport()
        expect(tab.locator("#results .verdict").filter(has_text="saving")).to_have_count(4)
        tab.route("**/answers", lambda route: route.abort())  # those that have not left yet come too late
        scripted.may_save.release()
        expect(saving).to_have_text("3 answers were not saved.")
    assert len(scripted.answers("Rex")) == tab.locator("#results [data-label=rejected]").count() == 3

    card(tab, "07.jpg").locator(".tile").click()
    expect(tab.locator("#viewer .problem")).to_have_text("foundyou has stopped.")
    expect(stopped).to_contain_text("foundyou has stopped")
    expect(stopped).to_be_in_viewport()


def test_an_answer_tells_what_it_changed_and_searching_again_shows_what_moved(tab, address):
    open_thing(tab, address, "Rex")
    before = tab.locator("#results .file").all_inner_texts()
    card(tab, "07.jpg").hover()
    button(card(tab, "07.jpg"), "Yes").click()
    expect(tab.locator(".dock [role=status]")).to_have_text("Your last answer found 3 other photos.")
    expect(card(tab, "06.jpg")).to_contain_text("Was unsure")
    assert tab.locator("#results .file").all_inner_texts() == before

    press(tab, "s")
    expect(section(tab, "moved")).to_have_text(["06.jpg", "08.jpg", "09.jpg"])
    expect(section(tab, "match").first).to_have_text("07.jpg")

    tab.get_by_role("link", name="What you taught").click()
    expect(tab.locator("#taught [data-label=confirmed]")).to_contain_text("It found 3 other photos.")
    button(tab, "Remove 07.jpg").click()
    expect(tab.locator("#thing header [role=status]")).to_contain_text("6 matches, 4 unsure")
    expect(tab.locator("#taught .card")).to_have_count(1)


def test_each_tab_keeps_its_own_search(new_tab, scripted, address):
    scripted.name("Tom", {"11.jpg": 0.9})
    first, second = new_tab(), new_tab()
    open_thing(first, address, "Rex")
    open_thing(second, address, "Tom")
    with first.expect_response("**/again"):
        press(first, "ns")
    settled(first)
    expect(first.locator("#thing h1")).to_have_text("Rex")
    expect(section(first, "match")).to_have_count(5)
    assert (scripted.answers("Rex"), scripted.answers("Tom")) == ({"00.jpg": False}, {})


def test_a_changed_photo_shows_no_outline_and_takes_no_answer(tab, scripted, address):
    shutil.copy(scripted.pictures / "11.jpg", scripted.pictures / "00.jpg")
    open_thing(tab, address, "Rex")
    expect(card(tab, "01.jpg").locator(".outline")).to_be_visible()
    expect(card(tab, "00.jpg").locator("[data-missing*=changed]")).to_be_visible()
    assert card(tab, "00.jpg").locator(".outline").is_hidden()
    press(tab, "y")
    expect(tab.locator("#notices")).to_contain_text("Not saved: 00.jpg has changed")
    expect(card(tab, "00.jpg")).to_have_attribute("data-label", "match")
    card(tab, "00.jpg").locator(".tile").click()
    expect(tab.locator("#viewer .problem")).to_contain_text("changed")
    assert tab.locator("#viewer .outline").is_hidden()
    assert not scripted.answers("Rex")


def test_a_stopped_search_claims_no_total(tab, scripted, address):
    scripted.may_find = threading.Semaphore(7)
    status = tab.locator("#thing header [role=status]")
    tab.goto(f"{address}#thing=Rex")
    expect(status).to_have_text("Searching: 1 match, 4 unsure so far, in 7 photos.")
    button(tab, "Stop").click()
    expect(status).to_have_text("Stopped early: 1 match, 4 unsure. There may be more.")
    scripted.may_find.release(100)
    button(tab, "Search again").click()
    expect(status).to_have_text("6 matches, 4 unsure. First seen 17 Jan 2020, last seen 17 Jun 2021.")


@pytest.fixture
def review(scripted, monkeypatch):
    """The address of `review`, and the future of its summary."""
    monkeypatch.setattr("foundyou_cli.web.presence.RELOAD_SECONDS", 0)
    addresses = SimpleQueue()
    with ThreadPoolExecutor() as pool:
        summary = pool.submit(open_review, scripted, "rex", addresses.put, browse=False)
        yield addresses.get(timeout=60), summary
        monkeypatch.setattr("foundyou_cli.web.presence.Presence.is_closed", True)  # after a failed test


def test_questions_come_one_at_a_time_until_none_is_left(tab, scripted, review):
    (address, summary), room = review, tab.locator("#questions")

    def asks_about(name):
        expect(room.locator(".file")).to_contain_text(name)
        expect(button(room, "No")).to_be_enabled()

    tab.goto(address)
    expect(room.locator("h2")).to_have_text("Is this Rex?")
    expect(room.locator(".stage.loaded .outline")).to_be_visible()
    button(room, "No").dblclick()
    asks_about("07.jpg")
    assert scripted.answers("Rex") == {"06.jpg": False}
    press(tab, "u")
    asks_about("06.jpg")
    press(tab, "s")
    asks_about("07.jpg")
    press(tab, "y")
    expect(room.locator("h2")).to_have_text("More answers would change little.")
    expect(room.get_by_role("status")).to_have_text("Your last answer found 3 other photos. 10 matches.")
    button(room, "Done").click()
    expect(tab.locator("#farewell")).to_contain_text("You can close this tab")
    assert (summary.result(timeout=60), scripted.answers("Rex")) == ("10 matches.", {"07.jpg": True})


def test_leaving_the_questions_ends_review(tab, review):
    address, summary = review
    tab.goto(address)
    expect(button(tab.locator("#questions"), "No")).to_be_enabled()
    tab.close(run_before_unload=True)
    assert summary.result(timeout=60) == "6 matches, 4 unsure."
