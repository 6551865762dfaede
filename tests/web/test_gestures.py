"""Pointing by mouse, fingers and keys."""

import pytest
from playwright.sync_api import expect

from foundyou_cli import Box, Reference
from tests.photos.clips import numbered, write_clip
from tests.web.rig import (
    CUP,
    button,
    drag,
    on_screen,
)


def test_a_slip_and_a_double_click_each_give_a_point(tab, picking, photos, no_outlines):
    result = picking(Reference(photos / "cup.jpg"))
    x, y = on_screen(tab, 300, 100)
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x + 6, y + 4)
    tab.mouse.up()
    tab.mouse.dblclick(*on_screen(tab, 250, 200))
    tab.mouse.click(*on_screen(tab, 280, 150))
    tab.keyboard.press("Backspace")
    tab.keyboard.press("Enter")
    assert result.result(timeout=60) == [Reference(photos / "cup.jpg", points=((300, 100), (250, 200)))]


def test_the_photo_zooms_and_moves_by_mouse_and_by_fingers(tab, picking, photos, no_outlines):
    def touch(kind, *xs):
        points = [{"x": x, "y": 400, "id": number} for number, x in enumerate(xs)]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    result, devtools = picking(Reference(photos / "cup.jpg")), tab.context.new_cdp_session(tab)
    whole = on_screen(tab, 310, 110)[0] - on_screen(tab, 300, 110)[0]
    touch("touchStart", 600, 700)
    touch("touchMove", 550, 750)
    touch("touchEnd")
    button(tab, "Zoom in").click()
    before = on_screen(tab, 310, 190)
    assert before[0] - on_screen(tab, 300, 190)[0] == pytest.approx(whole * 2 * 1.6, rel=0.01)

    tab.get_by_text("Move", exact=True).click()
    tab.mouse.move(*before)
    tab.mouse.down()
    tab.mouse.move(before[0] - 90, before[1] + 50)
    tab.mouse.up()
    assert on_screen(tab, 310, 190) == pytest.approx([before[0] - 90, before[1] + 50], abs=1)
    tab.get_by_text("Add", exact=True).click()
    tab.mouse.click(*on_screen(tab, 310, 190))
    tab.keyboard.press("Enter")
    assert result.result(timeout=60) == [Reference(photos / "cup.jpg", points=((310, 190),))]


def test_the_keyboard_alone_gives_a_box_and_points(tab, picking, photos, no_outlines):
    result = picking(Reference(photos / "cup.jpg"))
    expect(tab.locator("#picker .stage.loaded")).to_be_focused()
    for key in [
        "b",
        *["ArrowRight", "ArrowDown"] * 3,
        "b",
        "ArrowLeft",
        "Space",
        "ArrowUp",
        "Shift+Space",
        "Enter",
    ]:
        tab.keyboard.press(key)
    (chosen,) = result.result(timeout=60)
    box, (point,), (not_point,) = Box(*chosen.box), chosen.points, chosen.not_points
    assert box[:2] == (300, 200) and box.width == pytest.approx(box.height, abs=1)
    assert box.x0 < point[0] == not_point[0] < box.x1 and box.y0 < not_point[1] < point[1] == box.y1


def test_a_double_click_on_next_shows_the_next_photo_and_there_is_a_way_back(
    tab, picking, photos, no_outlines
):
    result, file = (
        picking(Reference(photos / "cup.jpg"), Reference(photos / "turned.jpg")),
        tab.locator(".file"),
    )
    drag(tab, CUP)
    button(tab, "Next photo").hover()
    for clicks in (1, 2):
        tab.mouse.down(click_count=clicks)
        tab.mouse.up(click_count=clicks)
        expect(file).to_have_text("2 of 2 · turned.jpg")
        expect(button(tab, "Use this")).to_be_enabled()
    button(tab, "Previous photo").click()
    expect(file).to_have_text("1 of 2 · cup.jpg")
    expect(tab.locator("#picker rect")).to_have_attribute("x", str(CUP[0]))
    assert not result.done()


def test_a_moment_of_a_clip_is_chosen(tab, picking, tmp_path, no_outlines):
    clip = write_clip(tmp_path / "walk.mp4", numbered(75))
    result = picking(Reference(clip))
    with tab.expect_response("**/large?at=1.5"):
        tab.get_by_label("Moment").fill("1.5")
    tab.mouse.click(*on_screen(tab, 20, 20))
    button(tab, "Use this").click()
    assert result.result(timeout=60) == [Reference(clip, points=((20, 20),), at=1.5)]
