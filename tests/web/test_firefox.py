from foundyou_cli.web.page import Page
from tests.web.firefox import taken_over, write_starter
from tests.web.rig import installed

ESCAPE = "\ue00c"


def test_firefox_starts_with_a_ticket_and_makes_a_short_journey(scripted, no_outlines, tmp_path, monkeypatch):
    (profile := tmp_path / "profile").mkdir()
    monkeypatch.setenv("BROWSER", str(write_starter(installed("firefox-esr", "firefox"), profile)))
    with Page(scripted).served() as address, taken_over(profile) as (tab, ticket):
        tab.click(".covers a", "Rex")
        assert tab.value("location.href") == f"{address}#thing=Rex" and address not in ticket
        tab.sees("#thing header [role=status]:not(.busy)", "6 matches")
        tab.sees("#results .loaded .outline[d]")
        bottom = "document.querySelector('#results .block {}').getBoundingClientRect().bottom".format
        assert abs(tab.value(bottom("")) - tab.value(bottom(".card:last-child"))) < 1

        tab.click("#results .tile")
        tab.sees("#viewer .stage.loaded .outline[d^=M]")
        tab.click("#viewer button", "No", times=2)
        tab.sees("#viewer .file", "01.jpg")
        tab.press("p")
        x, y = tab.sees("#picker .stage.loaded")
        tab.drag((x - 100, y - 100), (x + 100, y + 100))
        tab.sees("#picker rect")
        tab.press(ESCAPE)
        tab.sees("body:has(#picker:not([open])) #viewer")
        tab.click("#viewer button", "Close")
        tab.sees("#results .card:focus", "01.jpg")
        tab.press("y")
        tab.sees(".dock", "found 4 other photos")
        assert not tab.errors
    assert scripted.answers("Rex") == {"00.jpg": False, "01.jpg": True}
