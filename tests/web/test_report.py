import re
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from foundyou_cli import Box, FoundYouError, Match, Photo, Reference, Verdict, write_report
from foundyou_cli.commands.app import app
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.views.tiles import svg_path, tile_part
from foundyou_cli.views.timeline import MOST_BARS, timeline
from tests.web.rig import CUP, MARKUP, ODD_FILE_SHOWN, filled, iou


@pytest.fixture
def search(library, photos):
    return library.find(Reference(photos / "cup.jpg", CUP), top_k=3).run()


def test_the_report_is_one_file_in_which_names_stay_text(tab, library, photos, tmp_path):
    library.remember(MARKUP, Reference(photos / "cup.jpg", CUP))
    report = tmp_path / "cup.html"
    arguments = ["--library", str(library.folder), "--sort", "date", "--report", str(report)]
    assert CliRunner().invoke(app, ["find", "--thing", MARKUP, *arguments]).exit_code == 0
    tab.goto(report.as_uri())
    assert tab.title() == tab.inner_text("h1") == MARKUP
    assert "3 matches. First seen 17 May 2016, last seen 17 May 2018." in tab.inner_text("header")
    assert tab.locator(".file").all_inner_texts() == [ODD_FILE_SHOWN, "turned.jpg", "cup.jpg (reference)"]
    assert tab.evaluate("Promise.all([...document.images].map(i => i.decode())).then(all => all.length)") == 4
    assert tab.locator(".outline[d^=M]").count() == 4
    tab.locator("a.bar").first.click()
    assert tab.inner_text(".card:target .file") == "cup.jpg (reference)"
    assert not re.search(r'<script|(src|href)="(?!data:|#)', report.read_text())
    assert str(photos) not in report.read_text()


def test_a_partial_report_claims_no_total_and_a_narrow_one_cuts_no_date(tab, search, tmp_path):
    confirmed = replace(search.matches[0], answer=True)
    undated = replace(confirmed, photo=replace(confirmed.photo, taken=None, modified=datetime(2020, 12, 28)))
    write_report(tmp_path / "report.html", search.query, [confirmed, undated], is_partial=True)
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto((tmp_path / "report.html").as_uri())
    assert "Only part of the results: 2 photos." in tab.inner_text("header")
    assert not re.search("seen|match", tab.inner_text("header"))
    assert tab.locator(".caption").evaluate_all("all => all.map(c => c.scrollWidth - c.clientWidth)") == [
        0,
        0,
    ]


def test_a_changed_or_missing_photo_gets_no_outline(search, photos, tmp_path):
    match = next(each for each in search.matches if each.is_reference)
    (tmp_path / "edited.jpg").write_bytes(match.photo.path.read_bytes() + b"\0")
    shutil.copy(photos / "rocket.jpg", tmp_path / "other.jpg")
    paths = [tmp_path / name for name in ("edited.jpg", "other.jpg", "absent.jpg")]
    stale = [replace(match, photo=replace(match.photo, path=path)) for path in paths]
    write_report(tmp_path / "report.html", search.query, [match, *stale])
    page = (tmp_path / "report.html").read_text()
    assert (page.count('class="tile gone"'), page.count('class="outline"')) == (3, 2)


def test_an_empty_report_says_so_and_replaces_only_its_own_file(search, tmp_path):
    write_report(tmp_path / "report.html", search.query, search.matches)
    write_report(tmp_path / "report.html", search.query, [])
    assert "No match" in (tmp_path / "report.html").read_text()
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(FoundYouError, match="not foundyou's"):
        write_report(tmp_path / "mine.html", search.query, [])


@settings(max_examples=30)
@given(st.integers(0, 63), st.integers(0, 63), st.integers(0, 200), st.integers(300, 600), st.booleans())
def test_an_svg_path_encloses_the_mask(x, y, left, width, has_hole):
    rows, columns = np.mgrid[:64, :64]
    distance = np.hypot(columns - x, rows - y).astype(np.float32)
    logits = np.minimum(30 - distance, distance - 10) if has_hole else 30 - distance
    outline, size = Outline(logits, Box(left, 50, left + width, 500)), Size(800, 500)
    assert iou(filled(svg_path(outline), size), outline.full_mask(size)) > 0.96


@given(st.integers(1, 9000), st.integers(1, 9000), st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_a_tile_holds_its_thing_and_lies_in_the_photo(width, height, shares):
    (x0, x1), (y0, y1) = sorted(shares[:2]), sorted(shares[2:])
    box = Box(x0 * width, y0 * height, x1 * width, y1 * height)
    part = tile_part(box, Size(width, height))
    assert part.area > 0
    assert part.clipped(Box(0, 0, width, height)) == part
    assert max(part.x0 - box.x0, part.y0 - box.y0, box.x1 - part.x1, box.y1 - part.y1) <= 1


SCORES = {Verdict.MATCH: 0.9, Verdict.UNSURE: 0.2, Verdict.NO: 0}


@given(st.lists(st.tuples(st.datetimes(), st.sampled_from(Verdict)), max_size=20))
def test_the_timeline_puts_each_result_in_the_bar_of_its_day(results):
    matches = [
        Match(Photo("", None, None, taken, datetime.min), SCORES[verdict], None, None)
        for taken, verdict in results
    ]
    bars = timeline(matches)
    assert len(bars) <= MOST_BARS
    assert sum(bar.count for bar in bars) == sum(verdict is not Verdict.NO for _, verdict in results)
    for place, bar in enumerate(bars):
        inside = [verdict for taken, verdict in results if bar.first <= taken.date() <= bar.last]
        assert (bar.matches, bar.unsure) == (inside.count(Verdict.MATCH), inside.count(Verdict.UNSURE))
        assert place == 0 or bar.first == bars[place - 1].last + timedelta(1)
