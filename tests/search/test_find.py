import shutil
from itertools import islice

import numpy as np
import pytest
from PIL import ExifTags, Image

from foundyou_cli import Box, FoundYouError, Library, Reference, Verdict, segment
from foundyou_cli.library.catalog import State
from foundyou_cli.search.shortlist.candidates import Shortlist


def names(matches):
    return {match.photo.path.stem for match in matches}


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_find_gives_the_photos_with_the_thing_and_its_place(demo, demo_library):
    matches = demo_library.find(demo.cup).run().matches
    assert names(matches) == set(demo.masks)
    for match in matches:
        assert match.score >= 0.5 and match.box.iou(Box(*demo.masks[match.photo.path.stem].getbbox())) > 0.8


@pytest.mark.parametrize(
    ("extent", "count"), [({"top_k": 2}, 2), ({"top_k": 50}, 9), ({"exhaustive": True}, 9)]
)
def test_exactly_as_many_are_re_ranked_as_asked(demo, demo_library, extent, count):
    assert len(demo_library.find(demo.cup, **extent).run().results) == count


def test_a_search_that_is_left_keeps_its_results_and_can_go_on(demo, demo_library):
    search = demo_library.find(demo.cup)
    first = next(iter(search))
    assert search.results == [first]
    assert names(search.run().matches) == set(demo.masks)


def test_dates_narrow_a_search(demo, demo_library):
    assert names(demo_library.find(demo.cup, since="2022", until="2022-05").run().matches) == {"portrait"}
    assert not demo_library.find(demo.cup, until="2020").run().matches
    assert names(demo_library.find(demo.cup, last_seen=True).run().matches) == {"cat-and-cup"}


def test_a_reference_without_a_prompt_shows_the_marked_thing_or_is_left_out(demo, demo_library):
    search = demo_library.find(demo.photos / "launch.jpg", demo.cup, demo.photos / "coins.jpg", top_k=3)
    assert search.query.left_out == (demo.photos / "coins.jpg",)
    assert search.query.views[1].box.iou(Box(*demo.masks["launch"].getbbox())) > 0.8
    assert names(match for match in search if match.is_reference) == {"launch"}


def test_photos_that_changed_or_went_are_reported_and_never_shown(demo, models, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for name in demo.masks:
        shutil.copy(demo.photos / f"{name}.jpg", photos)
    with Library() as library:
        library.models = models
        library.index(photos)
        assert len(library.find(demo.cup).run().matches) == 3
        shutil.copy(demo.photos / "coins.jpg", photos / "launch.jpg")
        (photos / "portrait.jpg").unlink()
        search = library.find(demo.cup).run()
        assert names(search.results) == {"cat-and-cup"}
        assert {each.state for each in search.unavailable} == {State.CHANGED, State.MISSING}
        photos.rename(tmp_path / "unplugged")
        assert [each.state for each in library.find(demo.cup).run().unavailable] == [State.OFFLINE] * 3


def test_every_orientation_gives_the_same_box_as_reference_and_as_result(demo, models, tmp_path):
    turns = Image.Transpose
    stored = [None, turns.FLIP_LEFT_RIGHT, turns.ROTATE_180, turns.FLIP_TOP_BOTTOM]
    stored += [turns.TRANSPOSE, turns.ROTATE_90, turns.TRANSVERSE, turns.ROTATE_270]
    upright, box = Image.open(demo.photos / "launch.jpg"), demo.masks["launch"].getbbox()
    for orientation, turn in enumerate(stored, 1):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        (upright if turn is None else upright.transpose(turn)).save(
            tmp_path / f"200{orientation}-01-01.png",
            exif=exif,  # of eight days, or they would be copies
        )
    with Library() as library:
        library.models = models
        library.index(tmp_path)
        matches = library.find(Reference(tmp_path / "2006-01-01.png", box)).run().matches
    assert (
        len(matches) == 8 and len({(each.box, each.score) for each in matches if not each.is_reference}) == 1
    )
    assert all(match.box.iou(Box(*box)) > 0.85 for match in matches)


def test_words_find_a_first_reference(demo_library):
    assert demo_library.search("Old COINS!", limit=1)[0].path.stem == "coins"
    assert demo_library.search("stars and galaxies " * 40, limit=1)[0].path.stem == "hubble_deep_field"


def test_segment_outlines_the_thing_from_a_mask_and_says_no_without_it(demo, tmp_path, device):
    demo.masks["launch"].save(tmp_path / "mask.png")
    reference = Reference(demo.photos / "launch.jpg", mask=tmp_path / "mask.png")
    found, absent = segment(reference, demo.photos / "portrait.jpg", demo.photos / "coins.jpg", device=device)
    assert (found.verdict, absent.verdict) == (Verdict.MATCH, Verdict.NO)
    assert iou(found.mask(), np.asarray(demo.masks["portrait"]) > 127) > 0.9


def test_points_steer_what_is_taken(demo, demo_library):
    saucer, coffee = (130, 250), (290, 140)
    both, alone = (
        demo_library.find(Reference(demo.cup.photo, **prompt)).query.views[0].outline
        for prompt in ({"points": [saucer, coffee]}, {"points": [coffee], "not_points": [saucer]})
    )
    point = Box(*saucer, *saucer).centre
    assert both.covers(point) and not alone.covers(point)


def test_too_many_references_are_refused_unread(demo_library):
    with pytest.raises(FoundYouError, match="1 to 32"):
        demo_library.find(*["nowhere.jpg"] * 33)


def test_a_filter_leaves_the_scores_as_they_are(demo, demo_library):
    whole, narrow = (demo_library.find(demo.cup, **dates).run() for dates in ({}, {"until": "2021"}))
    scores = {match.photo.key: match.score for match in whole.results}
    assert narrow.matches and all(scores[match.photo.key] == match.score for match in narrow.matches)


def test_the_same_photos_get_the_same_scores_however_many_run_at_once(demo, demo_library, monkeypatch):
    expected = [(match.photo, match.score) for match in demo_library.find(demo.cup, until="2022")]
    demo_library.store.cache.remove(photo.key for photo, _ in expected)
    monkeypatch.setattr(demo_library.models.runtime, "lanes", 7)
    assert [(match.photo, match.score) for match in demo_library.find(demo.cup, until="2022")] == expected


def test_words_point_at_a_thing_that_is_not_the_main_subject(demo, demo_library):
    (view,) = demo_library.find(Reference(demo.photos / "portrait.jpg", what="a coffee cup")).query.views
    assert view.box.iou(Box(*demo.masks["portrait"].getbbox())) > 0.4  # with or without its saucer


def test_photos_without_a_prompt_are_outlined_at_what_they_have_in_common(demo, demo_library):
    views = demo_library.find(demo.photos / "portrait.jpg", demo.photos / "launch.jpg").query.views
    assert all(view.box.iou(Box(*demo.masks[view.path.stem].getbbox())) > 0.6 for view in views)


def test_the_shots_beside_a_small_match_are_looked_at(demo, demo_library, tmp_path, monkeypatch):
    ranking = Shortlist.ranking
    monkeypatch.setattr(Shortlist, "ranking", lambda *given, **named: islice(ranking(*given, **named), 1))
    shots = {"launch": "09:30", "coins": "09:29", "portrait": "09:33", "camera": "09:37", "rocket": "09:38"}
    for name, time in (shots | {"chelsea": "08:00"}).items():
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2030:01:01 {time}:00"
        Image.open(demo.photos / f"{name}.jpg").save(tmp_path / f"{name}.jpg", exif=exif)
    demo_library.forget(demo.photos)  # or these would be its copies
    demo_library.index(tmp_path)
    monkeypatch.setattr("foundyou_cli.search.shortlist.rounds.SMALL_SHARE", 0.01)
    assert demo_library.find(demo.cup, folder=tmp_path).run().looked_at == 1
    monkeypatch.setattr("foundyou_cli.search.shortlist.rounds.SMALL_SHARE", 0.5)
    search = demo_library.find(demo.cup, folder=tmp_path).run()
    assert names(search.matches) == {"launch", "portrait"}
    assert names(search.results) == set(shots) - {"rocket"}
