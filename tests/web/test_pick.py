import json
import shlex
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from typer.testing import CliRunner

from foundyou_cli import Box, FoundYouError, Reference
from foundyou_cli.api.outlining import Outliner
from foundyou_cli.commands.app import app
from foundyou_cli.models.segmenter import Segmenter
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import Point
from foundyou_cli.search.source import Source
from foundyou_cli.views.tiles import svg_path
from foundyou_cli.web.pick import pick
from tests.web.rig import (
    CUP,
    ODD_FILE,
    ODD_FILE_SHOWN,
    button,
    drag,
    filled,
    foundyou,
    iou,
    on_screen,
    outlined,
)


def test_the_command_goes_on_and_its_flags_repeat_it(tab, library, photos, tmp_path):
    browser, visited = tmp_path / "browser", tmp_path / "visited"
    browser.write_text(f'#!/bin/sh\necho noise\necho "$1" > {visited}.new\nmv {visited}.new {visited}\n')
    browser.chmod(0o700)
    arguments = ["find", str(photos / "turned.jpg"), "--library", str(library.folder), "--top-k=2", "--json"]
    with foundyou(*arguments, "--pick", browser=browser) as (process, address):
        for _ in range(600):
            time.sleep(0 if visited.exists() else 0.1)
        assert address not in visited.read_text()
        tab.goto(visited.read_text().strip())
        expect(tab.locator("#picker .stage.loaded")).to_be_visible()
        tab.keyboard.press("Enter")  # with nothing marked, it does nothing
        drag(tab, (110, 15, 352, 305))
        tab.mouse.click(*on_screen(tab, 230, 120))
        tab.mouse.click(*on_screen(tab, 200, 200))
        tab.mouse.click(*on_screen(tab, 320, 280), button="right")
        tab.mouse.click(*on_screen(tab, 200, 200))
        preview = outlined(tab)
        tab.keyboard.press("Enter")
        expect(tab.locator("#farewell h1")).to_have_text("Got it")
        output, notes = process.communicate()

    assert process.returncode == 0
    assert len([json.loads(line) for line in output.splitlines()]) == 2
    flags = shlex.split(notes.partition("without the browser: ")[2].splitlines()[0])
    assert flags == ["--box", "110,15,352,305", "--point", "230,120", "--not-point", "320,280"]
    library.store.cache.remove([content_key(photos / "turned.jpg")])
    assert CliRunner().invoke(app, arguments + flags).stdout == output
    (view,) = library.find(Reference(photos / "turned.jpg", flags[1], [flags[3]], [flags[5]])).query.views
    assert svg_path(view.outline) == preview


def test_given_prompts_are_the_start_and_a_later_photo_may_have_none(tab, picking, photos, tmp_path):
    mask = np.zeros((400, 600), bool)
    mask[CUP[1] : CUP[3], CUP[0] : CUP[2]] = True
    Image.fromarray(mask).save(tmp_path / "mask.png")
    masked = Reference(photos / "cup.jpg", mask=tmp_path / "mask.png")
    result = picking(
        Reference(photos / ODD_FILE, "30%,5%,70.1%,75%"), masked, Reference(photos / "turned.jpg")
    )
    expect(tab.locator("#picker .file")).to_have_text(f"1 of 3 · {ODD_FILE_SHOWN}")
    assert filled(outlined(tab), (600, 400))[120, 300]
    tab.keyboard.press("Enter")
    expect(tab.locator("#picker .file")).to_contain_text("2 of 3")
    assert iou(filled(outlined(tab), (600, 400)), mask) > 0.97
    tab.keyboard.press("Enter")
    expect(tab.locator("#picker [role=status]")).to_contain_text("Or go on")
    button(tab, "Use this").click()
    expected = [Reference(photos / ODD_FILE, (180, 20, 421, 300)), masked, Reference(photos / "turned.jpg")]
    assert result.result(timeout=60) == expected


def test_a_click_outside_the_box_grows_the_outline(tab, picking, photos):
    result = picking(Reference(photos / "astronaut.jpg"))
    drag(tab, (150, 20, 300, 200))  # her head
    assert not filled(outlined(tab), (512, 512))[330, 200]
    tab.mouse.click(*on_screen(tab, 200, 330))
    mask = filled(outlined(tab), (512, 512))
    assert mask[330, 200] and mask[110, 225]
    tab.keyboard.press("Enter")
    (chosen,) = result.result(timeout=60)
    assert Box(*chosen.box).holds(Point(*chosen.points[0]))


def test_a_click_in_a_close_up_takes_the_part_and_offers_the_whole(tab, picking, photos):
    picking(Reference(photos / "astronaut.jpg"))
    badge = (168, 348)
    tab.mouse.move(*on_screen(tab, *badge))
    tab.mouse.wheel(0, -700)
    expect(tab.locator("#picker .stage")).not_to_have_attribute("viewBox", "0 0 512 512")
    tab.mouse.click(*on_screen(tab, *badge))
    part = filled(outlined(tab), (512, 512))
    assert part[badge[::-1]] and part.sum() < 100**2
    button(tab, "More around it").click()
    assert filled(outlined(tab), (512, 512)).sum() > part.sum()


def test_later_clicks_encode_no_picture_again(models, photos, monkeypatch):
    reference = Reference(photos / "cup.jpg", CUP, [(300, 120)])
    outliner = Outliner(models, Source.open(reference.path).photo)
    outliner.prepare()
    outliner.outline(reference)
    monkeypatch.setattr(Segmenter, "encode", pytest.fail)
    assert outliner.other_sizes(reference, Box(*CUP)) != (None, None)
    assert outliner.outline(replace(reference, not_points=[(380, 280)])).covers(Point(300, 120))


def test_a_closed_tab_ends_the_command_and_a_reload_does_not(tab, picking, photos, no_outlines, monkeypatch):
    result = picking(Reference(photos / "cup.jpg"))
    tab.reload()
    tab.wait_for_event("response", lambda response: response.url.endswith("/here"))
    monkeypatch.setattr("foundyou_cli.web.presence.RELOAD_SECONDS", 0)
    tab.wait_for_event("response", lambda response: response.url.endswith("/here"))
    assert not result.done()
    tab.close(run_before_unload=True)
    with pytest.raises(FoundYouError, match="the page was closed"):
        result.result(timeout=60)


def test_a_photo_that_moves_before_it_is_accepted_ends_the_command(
    tab, picking, photos, tmp_path, no_outlines
):
    given = Path(shutil.copy(photos / "cup.jpg", tmp_path))
    result = picking(Reference(given))
    drag(tab, CUP)
    given.rename(tmp_path / "moved.jpg")
    tab.keyboard.press("Enter")
    expect(tab.locator("#farewell h1")).to_contain_text("cup.jpg has changed, moved")
    with pytest.raises(FoundYouError, match="has changed, moved"):
        result.result(timeout=60)


def test_escape_cancels(tab, picking, photos):
    result = picking(Reference(photos / "cup.jpg"))
    expect(tab.locator("#picker .stage.loaded")).to_be_visible()
    tab.keyboard.press("Escape")
    expect(tab.locator("#farewell h1")).to_have_text("Cancelled")
    with pytest.raises(FoundYouError, match="nothing was picked"):
        result.result(timeout=60)


def test_bad_references_are_refused_before_a_browser_opens(models, photos):
    for references, message in [
        ([], "needs a photo"),
        ([Reference(photos / "absent.jpg")], "no such file"),
        ([Reference(photos / "cup.jpg", (0, 0, 900, 900))], "outside"),
    ]:
        with pytest.raises(FoundYouError, match=message):
            pick(models, references, pytest.fail)
