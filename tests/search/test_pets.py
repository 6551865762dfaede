"""Animals, from the pets pass to a named pet, with the real models."""

import json
import shutil
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from skimage import data
from typer.testing import CliRunner

from foundyou_cli import Box, FoundYouError, Library, Reference, Verdict
from foundyou_cli.commands.app import app
from foundyou_cli.evaluation.labels import read_labels, read_queries
from foundyou_cli.library.detections import add_detections
from foundyou_cli.models.detector import Animal
from foundyou_cli.photos.surroundings import UNKNOWN
from tests.library.cheap import plant

CAT = {"2020", "2021", "2022"}


@pytest.fixture(scope="module")
def home(tmp_path_factory, models):
    """One cat in three years, and a rocket."""
    folder, cat = tmp_path_factory.mktemp("home"), Image.fromarray(data.chelsea())
    (folder / "photos").mkdir()
    pictures = (
        cat,
        ImageOps.mirror(cat).rotate(10),
        cat.crop((30, 0, 400, 300)),
        Image.fromarray(data.rocket()),
    )
    for year, picture in enumerate(pictures, 2020):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{year}:05:17 09:30:00"
        picture.save(folder / "photos" / f"{year}.jpg", exif=exif)
    with Library(folder / "library") as library:
        library.models = models
        assert library.index(folder / "photos", pets=False).animals == 0
        shutil.copytree(folder / "library", folder / "without")
        assert library.index().animals >= 3
    return folder


@pytest.fixture
def library(home, models, tmp_path):
    with Library(shutil.copytree(home / "library", tmp_path / "library")) as library:
        library.models = models
        yield library


def names(matches):
    return {match.photo.path.stem for match in matches}


def test_a_pet_is_listed_named_and_found_without_checking_any_photo_again(library, tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(
            app, [*map(str, words), "--library", str(library.folder)], catch_exceptions=False
        )

    listed = json.loads(run("pets", "--json", "--report", tmp_path / "pets.html").stdout)
    assert (listed["name"], listed["photos"], listed["first"]) == (None, 3, "2020-05-17T09:30:00")
    assert (tmp_path / "pets.html").read_text().count("data:image/webp") == 3
    with pytest.raises(FoundYouError, match="no group 999"):
        library.remember("<Chelsea>", group=999)
    assert len(library.remember("<Chelsea>", group=listed["id"]).taken) == 3
    assert names(library.find(thing="<chelsea>").run().matches) == CAT

    monkeypatch.setattr(library.models.runtime, "run", None)
    assert library.index().animals == 0
    assert names(library.find(thing="<Chelsea>").run().matches) == CAT
    (pet,) = library.pets()
    assert (pet.name, len(pet.photos), pet.last) == ("<Chelsea>", 3, datetime(2022, 5, 17, 9, 30))
    assert run("things", "in", pet.photos[0].path).stdout.startswith("<Chelsea>: match 1.00 at ")
    assert "<Chelsea>" in run("pets", "--report", tmp_path / "pets.html").stdout
    assert "&lt;Chelsea&gt;" in (tmp_path / "pets.html").read_text()


def test_a_library_without_the_pets_pass_gives_the_same_results_with_real_outlines(home, library, models):
    cat = Reference(home / "photos/2020.jpg", "0,0,90%,100%")
    with Library(home / "without") as without:
        without.models = models
        assert without.awaits_pets_pass() and not without.pets()
        results, expected = without.find(cat).run().results, library.find(cat).run().results
    assert names(results) == CAT and all(match.verdict is Verdict.MATCH for match in results)
    assert [each.score for each in results] == pytest.approx([each.score for each in expected], abs=0.01)
    mask, box = results[-1].mask(), results[-1].box
    assert 0.4 < mask.sum() / box.area < 0.97


def test_among_many_strangers_only_the_likeliest_are_judged_and_the_pet_is_found(library, monkeypatch):
    library.remember("Chelsea", group=library.pets()[0].id)
    random, box = np.random.default_rng(0), Box(0, 0, 9, 9)
    plant(
        library.store,
        library.folder / "strangers",
        np.ones((60, 10, 256), np.float32),
        library.models.vector_space,
    )
    with library.store.database.writing() as sql:
        for (photo,) in sql.execute("SELECT id FROM photos WHERE pets_depth = 0").fetchall():
            add_detections(sql, photo, [Animal(box, 0.9, random.normal(size=768), UNKNOWN)])
        sql.execute("UPDATE photos SET pets_depth = depth")
    every = library.find(thing="Chelsea").judge.stored
    monkeypatch.setattr("foundyou_cli.search.context.JUDGED_AT_ONCE", 2)
    few = library.find(thing="Chelsea").judge.stored
    assert len(every) >= 63 and len(few) < 10
    assert all(few[key] == pytest.approx(best) for key, best in every.items() if best[0] >= 0.02)
    assert sum(chance >= 0.5 for chance, _ in few.values()) == 3


def test_forgetting_a_photo_forgets_its_animals(home, library):
    library.forget(home / "photos")
    with library.store.database.reading() as sql:
        assert sql.execute("SELECT count(*) FROM detections").fetchone() == (0,)


@pytest.mark.datasets
def test_two_named_pets_in_one_frame_each_get_their_own_box(datasets, models, tmp_path):
    root = datasets / "data" / "pair"
    frames = [each for each in read_labels(root).items() if not each[1][0].box.iou(each[1][1].box)][:2]
    with Library() as library:
        library.models = models
        library.index(*{shutil.copy(photo, tmp_path) and tmp_path for photo, _ in frames})
        for first, *_ in read_queries(root):
            library.remember(first.thing, Reference(first.photo, first.box))
        for photo, labels in frames:
            boxes = {match.thing: match.box for match in library.things_in(photo)}
            assert all(boxes[label.thing].iou(Box(*label.box)) > 0.5 for label in labels)
