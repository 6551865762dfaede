"""A picture is one result with its copies, and its answers follow it through edits."""

from datetime import datetime

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageEnhance
from skimage import data

from foundyou_cli.library.forget import forget_missing
from foundyou_cli.library.settling import settle
from foundyou_cli.library.status import status
from foundyou_cli.library.things import Answer, Example, Thing
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import Box
from tests.library.cheap import CheapModels, quick_index, results, search

CAT = Image.fromarray(data.chelsea()).resize((900, 600))
BOX = Box(90, 60, 450, 300)
NOON = datetime(2021, 5, 1, 12)
RATING, ORIENTATION = 0x4746, 0x112

pillow_heif.register_heif_opener()


def save(path, image=CAT, taken=None, tags=None, **options):
    exif = Image.Exif()
    exif.update(tags or {})
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken.strftime("%Y:%m:%d %H:%M:%S")
    path.parent.mkdir(exist_ok=True)
    image.save(path, exif=exif.tobytes(), **options)
    return path


def reject(store, path, box=BOX, is_it=False):
    store.things.add("Rex", [Example(b"picture", BOX)])
    store.things.answer("Rex", Answer(content_key(path), is_it, box), Example(b"seen", box))


def answered(store):
    """By the name of the result's file."""
    photos, thing = {photo.key: photo for photo in store.catalog.photos()}, store.things.get("Rex")
    assert [each.photo_key for each in thing.examples[1:]] == [each.photo_key for each in thing.answers]
    return {photos[each.photo_key].path.name: (each.is_it, each.box) for each in thing.answers}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_a_metadata_edit_keeps_the_vectors_and_the_answer(store, tmp_path, suffix):
    small = CAT.resize((450, 300))
    path = save(tmp_path / f"p/cat.{suffix}", small, NOON)
    quick_index(store, path.parent)
    reject(store, path)
    (before,), models = search(store), CheapModels()

    save(path, small, NOON.replace(year=2019), {RATING: 5})
    assert quick_index(store, models=models).embedded == models.images == 0
    (after,) = search(store)
    assert (after.score, after.photo.key) == (before.score, content_key(path))
    assert after.photo.key != before.photo.key and after.photo.taken.year == 2019
    assert answered(store) == {path.name: (False, BOX)}


def test_an_edited_file_that_has_also_moved_keeps_its_answer(store, tmp_path):
    path = save(tmp_path / "p/cat.jpg", taken=NOON)
    quick_index(store, path.parent)
    reject(store, path)
    path.unlink()
    save(tmp_path / "p/renamed.jpg", taken=NOON.replace(hour=14))
    quick_index(store)
    assert answered(store) == {"renamed.jpg": (False, BOX)}


@pytest.mark.parametrize("orientation", [3, 6, 2])
def test_a_turned_photo_keeps_its_answer_but_not_its_box(store, tmp_path, orientation):
    path = save(tmp_path / "p/cat.jpg")
    quick_index(store, path.parent)
    reject(store, path)
    save(path, tags={ORIENTATION: orientation})
    quick_index(store)
    assert answered(store) == {"cat.jpg": (False, None)}


def test_a_retouched_photo_keeps_its_answer_and_another_at_its_path_does_not(store, tmp_path):
    path = save(tmp_path / "p/cat.jpg")
    quick_index(store, path.parent)
    reject(store, path)
    save(path, ImageEnhance.Contrast(CAT).enhance(1.15))
    quick_index(store)
    assert answered(store) == {"cat.jpg": (False, BOX)}

    key = content_key(path)
    save(path, Image.fromarray(data.coffee()).resize(CAT.size))
    quick_index(store)
    assert [answer.photo_key for answer in store.things.answers("Rex")] == [key]


def test_copies_are_one_result_and_the_best_one_stands_for_them(store, tmp_path):
    small = save(tmp_path / "p/IMG-20210503-WA0001.jpg", CAT.resize((450, 300)), quality=60)
    quick_index(store, small.parent)
    reject(store, small, Box(45, 30, 225, 150))

    original = save(tmp_path / "p/original.jpg", taken=NOON, quality=95)
    save(tmp_path / "p/mailed.webp", quality=60)
    quick_index(store)
    assert [sorted(names) for names in results(store)] == [[small.name, "mailed.webp", "original.jpg"]]
    assert answered(store) == {"original.jpg": (False, BOX)} and search(store)[0].photo.taken == NOON

    original.unlink()
    quick_index(store)
    assert answered(store) == {"mailed.webp": (False, BOX)}


def test_of_two_answers_on_copies_the_later_stands(store, tmp_path):
    large, small = save(tmp_path / "p/large.jpg"), save(tmp_path / "p/small.jpg", CAT.resize((300, 200)))
    reject(store, large)
    reject(store, small, Box(0, 0, 100, 100), is_it=True)
    quick_index(store, large.parent)
    assert answered(store) == {"large.jpg": (True, Box(0, 0, 300, 300))}


def test_shots_of_a_burst_and_other_versions_are_no_copies(store, tmp_path):
    blinked = np.array(CAT)
    blinked[200:240, 310:370] = blinked[150, 340]
    versions = {
        "shot": (CAT, NOON),
        "tripod": (ImageEnhance.Brightness(CAT).enhance(1.01), NOON.replace(second=1)),
        "shaken": (CAT.transform(CAT.size, Image.Transform.AFFINE, (0.99, 0, 8, 0, 1, 0)), NOON),
        "blinked": (Image.fromarray(blinked), NOON),
        "grey": (CAT.convert("L"), None),
        "cropped": (CAT.crop((0, 0, 800, 600)), None),
    }
    for name, (image, taken) in versions.items():
        save(tmp_path / f"p/{name}.jpg", image, taken)
    quick_index(store, tmp_path / "p")
    assert results(store) == sorted([f"{name}.jpg"] for name in versions)


def test_a_copy_does_not_join_two_shots_of_a_burst(store, tmp_path):
    brighter = ImageEnhance.Brightness(CAT).enhance(1.03)
    save(tmp_path / "p/first.jpg")
    save(tmp_path / "p/second.jpg", brighter)
    save(tmp_path / "p/sent.jpg", CAT.resize((600, 400)))
    quick_index(store, tmp_path / "p")
    assert results(store) == [["first.jpg", "sent.jpg"], ["second.jpg"]]


def test_forgetting_before_the_next_index_keeps_an_edited_photos_answer(store, tmp_path):
    path = save(tmp_path / "p/cat.jpg")
    quick_index(store, path.parent)
    reject(store, path)
    save(path, tags={RATING: 4})
    assert forget_missing(store, force=True) == 0
    quick_index(store)
    assert (status(store).missing, forget_missing(store)) == (0, 0)
    assert answered(store) == {"cat.jpg": (False, BOX)}


def test_a_copy_stands_in_while_its_original_is_unplugged(store, tmp_path):
    original = save(tmp_path / "drive/original.jpg")
    save(tmp_path / "laptop/small.jpg", CAT.resize((450, 300)))
    quick_index(store, tmp_path / "drive", tmp_path / "laptop")
    reject(store, original)
    original.parent.rename(tmp_path / "away")
    quick_index(store)
    assert answered(store) == {"small.jpg": (False, Box(45, 30, 225, 150))}
    (tmp_path / "away").rename(original.parent)
    quick_index(store)
    assert answered(store) == {"original.jpg": (False, BOX)}


def test_photos_of_format_1_are_compared_without_the_network(store, tmp_path):
    save(tmp_path / "p/large.jpg")
    save(tmp_path / "p/small.jpg", CAT.resize((450, 300)))
    quick_index(store, tmp_path / "p")
    with store.database.writing() as sql:
        for statement in (
            "DELETE FROM pictures",
            "DELETE FROM likenesses",
            "UPDATE photos SET lacks_picture = 1",
        ):
            sql.execute(statement)
        settle(sql, [1, 2])
    assert len(results(store)) == 2
    assert quick_index(store).embedded == 0 and results(store) == [["large.jpg", "small.jpg"]]


def test_an_imported_answer_on_a_copy_counts_unless_the_original_has_one(store, tmp_path):
    large, small = save(tmp_path / "p/large.jpg"), save(tmp_path / "p/small.jpg", CAT.resize((450, 300)))
    quick_index(store, large.parent)
    imported = Thing("Rex", (Example(b"picture", BOX),), (Answer(content_key(small), True),))
    store.things.merge([imported])
    assert store.things.answers("Rex") == (Answer(content_key(large), True),)
    reject(store, large)
    store.things.merge([imported])
    assert answered(store) == {"large.jpg": (False, BOX)}
