import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from foundyou_cli import Box, Library, Reference, Verdict


@pytest.fixture
def library(demo, demo_library, tmp_path):
    """Knows the cup, from a file that is gone."""
    shutil.copy(demo.cup.path, tmp_path / "gone.jpg")
    demo_library.remember("Cup", Reference(tmp_path / "gone.jpg", demo.cup.box))
    (tmp_path / "gone.jpg").unlink()
    return demo_library


def found(library, *things, **how):
    return {match.photo.path.stem for match in library.find(thing=things, **how).run().matches}


def test_asking_again_looks_only_at_new_photos(demo, library, tmp_path, monkeypatch):
    assert found(library, "cup") == set(demo.masks)
    shutil.copy(demo.cup.path, tmp_path / "new.jpg")
    library.index(tmp_path)
    encoded, encode = [], library.models.foundyou.encode
    monkeypatch.setattr(library.models.foundyou, "encode", lambda pixels: encoded.append(1) or encode(pixels))
    assert found(library, "cup") == {*demo.masks, "new"}
    assert 1 <= len(encoded) <= 2  # of ten: a new match may take the walk one photo further


def test_answers_are_final_travel_and_can_be_undone(demo, library, tmp_path):
    library.reject("cup", demo.photos / "launch.jpg")
    assert library.confirm("cup", demo.photos / "coins.jpg").unplaced == [demo.photos / "coins.jpg"]
    results = {match.photo.path.stem: match for match in library.find(thing="cup").run().results}
    assert (results["launch"].verdict, results["launch"].answer) == (Verdict.NO, False)
    assert (results["coins"].verdict, results["coins"].answer) == (Verdict.MATCH, True)

    library.export_things(tmp_path / "things.zip")
    with Library(tmp_path / "elsewhere") as other:
        assert other.import_things(tmp_path / "things.zip") == ["Cup"]
        assert other.store.things.get("cup") == library.store.things.get("cup")

    assert library.undo("cup", demo.photos / "launch.jpg", demo.photos / "coins.jpg") == 2
    assert found(library, "cup") == set(demo.masks)


@pytest.mark.parametrize("is_indexed", [True, False])
def test_an_answer_between_two_edits_stays_with_its_photo(demo, library, tmp_path, is_indexed):
    path = tmp_path / "cup.jpg"

    def rate(stars):
        exif = Image.Exif()
        exif[0x4746] = stars
        Image.open(demo.cup.path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path, exif=exif)

    rate(1)
    if is_indexed:
        library.index(tmp_path)
        library.confirm("cup", path)
    rate(2)
    library.reject("cup", path)
    rate(3)
    library.index(tmp_path)
    (result,) = [each for each in library.find(thing="cup").run().results if each.photo.path == path]
    assert (result.verdict, result.answer) == (Verdict.NO, False)
    assert len(library.store.things.answers("cup")) == 1


def test_an_answer_moves_its_look_alikes_and_runs_no_network_on_them(demo, library, monkeypatch):
    def scores():
        return {match.photo.path.stem: match.score for match in library.find(thing="cup")}

    before, launch = scores(), demo.photos / "launch.jpg"
    monkeypatch.setattr(library.models.runtime, "run", None)
    (taken,) = library.reject("cup", launch).taken
    assert taken.box.iou(Box(*demo.masks["launch"].getbbox())) > 0.8
    assert scores()["portrait"] < before["portrait"]
    library.confirm("cup", launch)
    assert all(score > before[name] - 1e-3 for name, score in scores().items())
    library.undo("cup", launch)
    assert scores() == before


def test_several_things_give_the_photos_with_all_with_any_or_without(demo, library, tmp_path):
    library.remember("cat", Reference(demo.photos / "chelsea.jpg", "0,0,90%,100%"))
    assert found(library, "cat", "cup", any_of=True) == {*demo.masks, "chelsea"}
    assert found(library, "cup", without="cat") == {"launch", "portrait"}
    (both,) = library.find(thing=["cat", "cup"]).run().matches
    assert both.photo.path.stem == "cat-and-cup"
    assert {both.thing, both.others[0].thing} == {"cat", "Cup"} and both.box.iou(both.others[0].box) < 0.5
    verdicts = {match.thing: match.verdict for match in library.things_in(demo.photos / "launch.jpg")}
    assert verdicts == {"Cup": Verdict.MATCH, "cat": Verdict.NO}


def test_a_known_thing_is_looked_for_in_a_new_reference(demo, library):
    left_out = library.remember("cup", demo.photos / "portrait.jpg", demo.photos / "coins.jpg").unplaced
    assert left_out == [demo.photos / "coins.jpg"]
    _, added = library.store.things.get("cup").examples
    assert added.box.width < 170  # the cup, not the astronaut
    assert found(library, "cup") == set(demo.masks)


def test_the_users_own_outline_always_stands(demo, library, tmp_path):
    triangle = Image.new("L", (640, 427))
    ImageDraw.Draw(triangle).polygon([(380, 400), (620, 400), (500, 200)], fill=255)
    triangle.save(tmp_path / "mask.png")
    library.confirm("cup", Reference(demo.photos / "launch.jpg", mask=tmp_path / "mask.png"))
    search = library.find(thing="cup", since="2021", until="2021").run()
    (match,), painted = search.refined(search.matches), np.asarray(triangle) > 0
    assert match.answer and (match.mask() ^ painted).sum() < 0.03 * painted.sum()
