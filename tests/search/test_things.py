import shutil

import pytest

from foundyou_cli import Box, Library, Reference, Verdict
from foundyou_cli.search.leads import Lead
from foundyou_cli.search.notebook import Notebook


@pytest.fixture
def library(demo, demo_library, tmp_path):
    """Knows the cup, from a file that is gone."""
    shutil.copy(demo.cup.path, tmp_path / "gone.jpg")
    demo_library.remember("Cup", Reference(tmp_path / "gone.jpg", demo.cup.box))
    (tmp_path / "gone.jpg").unlink()
    return demo_library


def found(library, *things):
    return {match.photo.path.stem for match in library.find(thing=things).run().matches}


def test_asking_again_looks_only_at_new_photos(demo, library, tmp_path, monkeypatch):
    assert found(library, "cup") == set(demo.masks)
    library.store.cache.clear()
    library.find(thing="cup")  # its references are prepared again
    shutil.copy(demo.cup.path, tmp_path / "new.jpg")
    library.index(tmp_path)
    encoded, encode = [], library.models.foundyou.encode
    monkeypatch.setattr(library.models.foundyou, "encode", lambda pixels: encoded.append(1) or encode(pixels))
    assert found(library, "cup") == {*demo.masks, "new"}
    assert 1 <= len(encoded) <= 2  # of ten: a new match may take the walk one photo further


def test_answers_are_final_travel_and_can_be_undone(demo, library, tmp_path):
    library.reject("cup", demo.photos / "launch.jpg")
    assert library.confirm("cup", demo.photos / "coins.jpg") == [demo.photos / "coins.jpg"]
    results = {match.photo.path.stem: match for match in library.find(thing="cup").run().results}
    assert (results["launch"].verdict, results["launch"].answer) == (Verdict.NO, False)
    assert (results["coins"].verdict, results["coins"].answer) == (Verdict.MATCH, True)

    library.export_things(tmp_path / "things.zip")
    with Library(tmp_path / "elsewhere") as other:
        assert other.import_things(tmp_path / "things.zip") == ["Cup"]
        assert other.store.things.get("cup") == library.store.things.get("cup")

    assert library.undo("cup", demo.photos / "launch.jpg", demo.photos / "coins.jpg") == 2
    assert found(library, "cup") == set(demo.masks)


def test_a_counter_example_turns_the_query_but_not_what_it_is_like(demo, library):
    before = library.find(thing="cup").judge
    library.reject("cup", demo.photos / "launch.jpg")
    after = library.find(thing="cup").judge
    assert after.query.vector @ before.query.vector < 0.99
    assert max(after.neighbours.scores) == pytest.approx(max(before.neighbours.scores))


def test_a_confirmed_view_becomes_a_reference(demo, library):
    assert library.confirm("cup", demo.photos / "launch.jpg") == []
    assert len(library.find(thing="cup").query.views) == 2


def test_two_things_give_the_photos_that_have_both(demo, library):
    library.remember("cat", Reference(demo.photos / "chelsea.jpg", "0,0,90%,100%"))
    assert library.find(thing="cat").query.breeds and not library.find(thing="cup").query.breeds
    assert found(library, "cat", "cup") == {"cat-and-cup"}


def test_a_known_thing_is_looked_for_in_a_new_reference(demo, library):
    left_out = library.remember("cup", demo.photos / "portrait.jpg", demo.photos / "coins.jpg")
    assert left_out == [demo.photos / "coins.jpg"]
    _, added = library.store.things.get("cup").examples
    assert added.box.width < 170  # the cup, not the astronaut
    assert found(library, "cup") == set(demo.masks)


def test_the_users_box_beats_the_search(demo, library):
    box = (200, 120, 440, 420)  # most of it is the rocket, beside the cup
    library.confirm("cup", Reference(demo.photos / "launch.jpg", box))
    (match,) = library.find(thing="cup", since="2021", until="2021").run().matches
    assert match.answer and match.box.iou(Box(*box)) >= 0.5


def test_having_seen_nothing_holds_only_for_the_same_place(library):
    search = library.find(thing="cup").run()
    photo = next(photo for photo in library.store.catalog.photos() if photo.path.stem == "coins")
    notebook = Notebook(library.store, library.store.things.get("cup"), "signature")
    notebook.write(Lead(photo, screened=True), search.judge, None)
    notebook.save()
    assert notebook.knows(Lead(photo, screened=True), search.judge)
    assert not notebook.knows(Lead(photo, Box(0, 0, 0.2, 0.2), screened=True), search.judge)
