"""Finding a thing in a clip, with the real models."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data
from typer.testing import CliRunner

from foundyou_cli import Box, Exporter, FoundYouError, Library, Reference
from foundyou_cli.commands.app import app
from foundyou_cli.search.timing import joined
from tests.photos.clips import write_clip

SIZE = (600, 400)


@pytest.fixture(scope="module")
def filmed(demo, models, tmp_path_factory):
    """The demo's library with a clip that shows the cup from 2 to 4 s, and the cat from then to 6 s."""
    folder = tmp_path_factory.mktemp("filmed")
    (folder / "clips").mkdir()
    scenes = [Image.fromarray(each).resize(SIZE) for each in (data.rocket(), data.coffee(), data.chelsea())]
    write_clip(folder / "clips/day.mp4", [np.asarray(each) for each in scenes for _ in range(10)], rate=5)
    with Library(shutil.copytree(demo.folder / "library", folder / "library")) as library:
        library.models = models
        library.index(folder / "clips")
        library.find(demo.cup).run()
    return folder


@pytest.fixture
def library(filmed, models, tmp_path):
    with Library(shutil.copytree(filmed / "library", tmp_path / "library")) as library:
        library.models = models
        yield library


def clip_of(search):
    (match,) = (each for each in search.run().results if each.photo.is_clip)
    return match


def is_near(stretches, start, end):
    return len(stretches) == 1 and stretches[0] == pytest.approx((start, end), abs=0.5)


def test_a_clip_is_found_once_with_its_time_and_changes_no_photo(demo, demo_library, library, tmp_path):
    box = ",".join(map(str, demo.cup.box))
    asked = ["find", str(demo.cup.path), "--box", box, "--json", "--library", str(library.folder)]
    records = [json.loads(line) for line in CliRunner().invoke(app, asked).stdout.splitlines()]
    (clip,) = (each for each in records if "at" in each)
    assert clip["verdict"] == "match" and 2 <= clip["at"] < 4 and is_near(clip["seconds"], 2, 4)
    assert Box(*clip["box"]).iou(Box(170, 15, 410, 310)) > 0.3
    without = demo_library.find(demo.cup).run().results
    assert [each["score"] for each in records if each is not clip] == [
        each.score for each in without if each.verdict != "no"
    ]
    drawn = Image.open(Exporter(tmp_path / "out").overlay(clip_of(library.find(demo.cup))))
    red, _, blue = np.asarray(drawn).mean(axis=(0, 1))
    assert drawn.size == SIZE and red > 2 * blue  # the table, and not the rocket's sky


def test_a_moment_is_a_reference_and_a_clip_takes_answers(demo, filmed, library):
    clip = filmed / "clips/day.mp4"
    with pytest.raises(FoundYouError, match=r"name a moment, as in day\.mp4@"):
        library.remember("cat", clip)
    cat = Reference(f"{clip}@0:05", "0,0,90%,100%")
    marked = clip_of(library.find(cat))
    assert (marked.at, marked.score) == (5, 1)
    library.remember("cat", cat)
    search = library.find(thing="cat").run()
    assert "chelsea" in {match.photo.path.stem for match in search.matches}
    assert clip_of(search).is_reference and is_near(clip_of(search).seconds, 4, 6)

    library.remember("cup", demo.cup)
    (taken,) = library.reject("cup", clip).taken
    rejected = clip_of(library.find(thing="cup", top_k=3))
    assert 2 <= taken.at < 4 and (rejected.answer, rejected.seconds) == (False, ())


@pytest.mark.parametrize(
    ("typed", "at"),
    [("a.mov@12.5", 12.5), ("a@b.MP4@1:02", 62), ("a.mkv@1:00:00,5", 3600.5), ("a.mov@3s", 3)],
)
def test_a_moment_is_read_as_people_type_it(typed, at):
    assert Reference(typed) == Reference(typed.rpartition("@")[0], at=at)


@pytest.mark.parametrize("typed", ["a.mov@", "a.mov@-1", "a.mov@soon", "a.mov@1e9"])
def test_a_bad_moment_names_the_form(typed):
    with pytest.raises(FoundYouError, match=r"clip\.mov@12\.5"):
        Reference(typed)


def test_stretches_reach_to_the_next_moment():
    assert joined([0, 1, 2, 12, 12.4, 14], [0, 2, 3, 5], 15) == ((0, 0.5), (1.5, 12.2), (13.5, 15))
    assert Reference("me@2x.jpg").at is None


@pytest.mark.datasets
def test_phones_files_have_their_sizes_dates_and_pairs(datasets, models):
    with Library() as library:
        library.models = models
        summary = library.index(datasets / "data/videos/phones", pets=False)
        found = {photo.path.name: photo for photo in library.store.catalog.photos()}
    assert summary.failed == 0
    assert {name: [path.name for path in photo.other_paths] for name, photo in found.items()} == {
        "live_photo_sample.HEIC": ["live_photo_sample.MOV"],
        "IMG_7943.HEIC": ["IMG_7943_HEVC.MOV"],
        **{name: [] for name in ("with-gps.mov", "meta.mov", "video_rotate.mp4")},
        **{name: [] for name in ("motion_photo.jpeg", "samsung-one-ui-6.heic")},
    }
    assert (found["meta.mov"].size, str(found["meta.mov"].taken)) == ((720, 1280), "2019-02-12 15:27:12")
