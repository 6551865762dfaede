"""What the page holds and fetches does not grow with the library, and hardly with the results."""

import numpy as np
from playwright.sync_api import expect

from foundyou_cli.models.regions import WINDOWS
from tests.library.cheap import plant
from tests.web.rig import card, open_thing

PHOTOS, RESULTS = 100_000, 5000
MOST_NODES = 4000
FETCHED = "() => performance.getEntriesByType('resource').map(each => each.decodedBodySize)"


def test_5000_results_in_100000_photos(tab, scripted, address, tmp_path, monkeypatch):
    def is_light(most_requests, most_bytes):
        sizes = tab.evaluate(FETCHED)
        tab.evaluate("performance.clearResourceTimings()")
        assert tab.evaluate("document.querySelectorAll('*').length") < MOST_NODES
        assert len(sizes) < most_requests and sum(sizes) < most_bytes

    plant(scripted.store, tmp_path / "planted", np.ones((PHOTOS, len(WINDOWS), 1), np.float32))
    found = scripted.photos(limit=RESULTS, offset=100)
    scripted.name("Tom", {photo.path.name: 1 - place / RESULTS / 2 for place, photo in enumerate(found)})
    monkeypatch.setattr(scripted, "find", lambda thing: scripted.search_among(thing, found))
    tab.add_init_script("performance.setResourceTimingBufferSize(10000)")

    tab.goto(f"{address}#year=2005")
    expect(tab.locator("#home h1").last).to_have_text("100,012 photos")
    tab.get_by_role("button", name="Mar", exact=True).click()
    expect(tab.locator("#home .card", has_text="31 Mar 2005").first).to_be_in_viewport()
    is_light(most_requests=400, most_bytes=400_000)

    open_thing(tab, address, "Tom")
    expect(tab.locator("#results summary")).to_have_text("Matches 5,000")
    tab.keyboard.press("End")
    expect(card(tab, found[-1].path.name)).to_be_in_viewport()
    expect(card(tab, found[0].path.name)).to_have_count(0)
    is_light(most_requests=600, most_bytes=RESULTS * 700)

    tab.wait_for_function("() => history.state?.scroll === scrollY")
    tab.reload()
    expect(card(tab, found[-1].path.name)).to_be_in_viewport()
