from playwright.sync_api import expect

from tests.library.cheap import quick_index
from tests.photos.clips import numbered, write_clip
from tests.web.rig import button, card, open_thing


def open_clip(tab, scripted, address, name, codec):
    """Three seconds, in which the thing shows from 0.5 to 1.5."""
    write_clip(scripted.pictures / name, numbered(75), codec=codec)
    quick_index(scripted.store, scripted.pictures)
    scripted.name("Tom", {name: 0.9})
    open_thing(tab, address, "Tom")
    expect(card(tab, name).locator(".tile.clip.loaded [src*='at=1']")).to_be_visible()
    card(tab, name).locator(".tile").click()
    viewer = tab.locator("#viewer")
    expect(viewer.locator(".track i")).to_have_attribute("title", "0:00.5 to 0:01.5")
    expect(viewer.locator(".stage.loaded .outline")).to_be_visible()
    return viewer


def test_a_clip_plays_from_its_best_moment_and_is_answered_at_it(tab, scripted, address):
    viewer = open_clip(tab, scripted, address, "walk.webm", "libvpx-vp9")
    viewer.locator("video").evaluate(
        "video => { video.onloadedmetadata = () => (startedAt = video.currentTime) }"
    )
    with tab.expect_response("**/original") as original:
        button(viewer, "Play").click()
    assert original.value.status == 206
    expect(viewer.locator("video")).to_be_visible()
    tab.wait_for_function("() => document.querySelector('#viewer video').currentTime > 1.1")
    assert tab.evaluate("startedAt") == 1
    tab.keyboard.press("y")
    expect(viewer.locator(".verdict")).to_have_text("confirmed")
    assert [answer.at for answer in scripted.thing("Tom").answers] == [1]


def test_a_clip_that_the_browser_cannot_play_shows_its_frames(tab, scripted, address):
    viewer = open_clip(tab, scripted, address, "old.avi", "mpeg4")
    with tab.expect_response("**/large?at=2"):
        tab.keyboard.press("Space")
    expect(tab.locator("#notices")).to_contain_text("cannot play")
    assert viewer.locator("video").is_hidden() and viewer.locator(".outline").is_hidden()
    button(viewer, "Best moment").click()
    expect(viewer.locator(".outline")).to_be_visible()
