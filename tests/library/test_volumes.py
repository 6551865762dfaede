"""Drives that take turns at one place. As with two memory cards, `stat` cannot tell them apart."""

import shutil

import pytest

from foundyou_cli.library.forget import forget_missing
from foundyou_cli.library.status import status
from foundyou_cli.library.things import Answer, Example
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import UNIT
from tests.library.cheap import quick_index, write_photo


def answer(store, path):
    store.things.add("dog", [Example(b"the reference", UNIT)])
    store.things.answer("dog", Answer(content_key(path), False))


def swap(place, spare):
    """The mount point stays, and what it holds changes."""
    arriving = list(spare.iterdir())
    (waiting := spare.with_name("waiting")).mkdir()
    for path in list(place.iterdir()):
        path.rename(waiting / path.name)
    for path in arriving:
        path.rename(place / path.name)
    waiting.replace(spare)


def test_the_photos_of_a_drive_that_was_swapped_stay(store, root, drive, tmp_path):
    quick_index(store, root)
    answer(store, drive / "b/4.jpg")
    for seed, name in enumerate(["b/other.jpg", "c/another.jpg"], 10):
        write_photo(tmp_path / "spare" / name, seed)
    for embedded in (2, 0, 0):
        swap(drive, tmp_path / "spare")
        for summary in (quick_index(store), quick_index(store)):
            assert (summary.removed, summary.offline_roots, summary.embedded) == (0, (drive,), embedded)
            embedded = 0
        assert (forget_missing(store), store.catalog.count(), len(store.things.get("dog").answers)) == (
            0,
            8,
            1,
        )

    (drive / "b/other.jpg").unlink()
    assert (quick_index(store).removed, forget_missing(store)) == (1, 1)
    assert (forget_missing(store, force=True), quick_index(store).offline_roots) == (4, ())


def test_another_folder_in_a_roots_place(store, root, tmp_path):
    quick_index(store, root)
    root.rename(tmp_path / "away")
    write_photo(root / "other.jpg", 9)
    summary = quick_index(store)
    assert (summary.removed, summary.offline_roots, forget_missing(store)) == (0, (root,), 0)


@pytest.mark.parametrize("place", ["root", "drive"])
@pytest.mark.parametrize("difference", ["lacks the photo", "has another by its name"])
def test_a_backup_in_a_drives_place_costs_no_answer(store, root, tmp_path, request, place, difference):
    folder, photo = request.getfixturevalue(place), root / "a/b/4.jpg"
    quick_index(store, root)
    answer(store, photo)
    shutil.copytree(folder.rename(tmp_path / "away"), folder)
    photo.unlink()
    if difference == "has another by its name":
        write_photo(photo, 9)
        quick_index(store)
    assert (forget_missing(store), status(store).missing, len(store.things.get("dog").answers)) == (0, 1, 1)
    assert (forget_missing(store, force=True), store.things.get("dog").answers) == (1, ())


def test_a_drive_whose_photos_have_all_moved_is_the_same(store, root, drive):
    quick_index(store, root)
    for path in list(drive.rglob("*.jpg")):
        path.rename(path.with_stem(f"new {path.stem}"))
    summary = quick_index(store)
    assert (summary.moved, summary.offline_roots) == (4, ())
    assert not any(photo.other_paths for photo in store.catalog.photos())


def test_on_the_librarys_own_drive_all_photos_can_be_replaced(store, root):
    quick_index(store, root)
    for path in list(root.rglob("*.jpg")):
        path.unlink()
    write_photo(root / "new.jpg", 9)
    assert (quick_index(store).removed, forget_missing(store)) == (6, 6)
