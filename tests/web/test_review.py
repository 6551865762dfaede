from playwright.sync_api import expect

from foundyou_cli import Reference
from foundyou_cli.views.text import printable
from foundyou_cli.web.review import Review
from foundyou_cli.web.server import serving
from tests.web.rig import CUP, MARKUP


def test_questions_come_one_at_a_time_until_none_is_left(tab, library, photos, monkeypatch):
    monkeypatch.setattr("foundyou_cli.search.decide.questions.SETTLED", 0)  # the demo leaves no real doubt
    library.remember(MARKUP, Reference(photos / "cup.jpg", CUP))
    review, status, file = (
        Review(library, MARKUP),
        tab.locator("#review [role=status]"),
        tab.locator("#review .file"),
    )
    with serving(review.app, browse=False) as address:
        tab.goto(address)
        expect(tab.locator("#review h2")).to_have_text(f"Is this {MARKUP}?")
        expect(tab.locator("#review .stage.loaded .outline")).to_be_visible()
        first = file.inner_text()
        tab.get_by_role("button", name="No").dblclick()
        expect(status).to_contain_text("1 answer given. Now: ")
        (answer,) = library.store.things.answers(MARKUP)
        assert (printable(str(library.store.catalog.photo(answer.photo_key).path)), answer.is_it) == (
            first,
            False,
        )
        assert file.inner_text() != first

        tab.keyboard.press("u")
        expect(status).to_contain_text("0 answers given")
        assert file.inner_text() == first and not library.store.things.answers(MARKUP)

        monkeypatch.undo()
        tab.keyboard.press("s")
        expect(tab.locator("#review h2")).to_have_text("More answers would change little.")
        tab.get_by_role("button", name="Done").click()
        expect(status).to_contain_text("You can close this tab")
    assert review.is_done and review.summary.startswith("3 matches")
