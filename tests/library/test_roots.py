import os
import shutil

import pytest

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.catalog import State
from foundyou_cli.library.forget import forget_missing
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from tests.library.cheap import quick_index, search, write_photo


def paths(store, root):
    found = [path for photo in store.catalog.photos() for path in (photo.path, *photo.other_paths)]
    return sorted(path.relative_to(root).as_posix() for path in found)


def states(store):
    return {photo.path.name: store.catalog.locate(photo).state for photo in store.catalog.photos()}


@pytest.mark.parametrize("left_behind", [None, [], [".DS_Store"]])
@pytest.mark.parametrize("place", ["root", "drive"])
def test_an_unplugged_drive_loses_nothing(store, root, tmp_path, request, place, left_behind):
    folder = request.getfixturevalue(place)
    quick_index(store, root)
    before = search(store)
    folder.rename(tmp_path / "away")
    if left_behind is not None:
        folder.mkdir()
        for name in left_behind:
            (folder / name).touch()

    summary = quick_index(store)
    assert (summary.removed, summary.offline_roots, summary.unreadable_folders) == (0, (folder,), ())
    assert forget_missing(store) == 0 and search(store) == before
    assert states(store)["4.jpg"] is State.OFFLINE
    assert status(store).roots[0].online == (place == "drive")

    shutil.rmtree(folder, ignore_errors=True)
    (tmp_path / "away").rename(folder)
    summary = quick_index(store)
    assert (summary.unchanged, summary.embedded, summary.offline_roots) == (6, 0, ())


def test_photos_deleted_from_a_mounted_drive_are_removed(store, root, drive):
    quick_index(store, root)
    for path in (drive / "b").iterdir():
        path.unlink()
    assert quick_index(store).removed == 2


def test_a_drive_pulled_during_the_scan_loses_nothing(store, root, drive, tmp_path):
    quick_index(store, root)
    write_photo(root / "new.jpg", 9)
    summary = quick_index(store, progress=lambda _: drive.exists() and drive.rename(tmp_path / "away"))
    assert (summary.removed, summary.offline_roots) == (0, (drive,))


def test_an_unreadable_folder_keeps_its_photos(store, root, monkeypatch):
    quick_index(store, root)
    scandir = os.scandir

    def denied(path):
        if str(path) == str(root / "a"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denied)
    write_photo(root / "new.jpg", 9)
    summary = quick_index(store)
    assert (summary.added, summary.removed, store.catalog.count()) == (1, 0, 7)
    assert [failure.path for failure in summary.unreadable_folders] == [root / "a"]


def test_a_photo_that_went_to_the_cloud_stays(store, root):
    quick_index(store, root)
    (root / "0.jpg").rename(root / ".0.jpg.icloud")
    summary = quick_index(store)
    assert (summary.online_only, summary.removed, store.catalog.count()) == (1, 0, 6)


def test_a_moved_root_keeps_everything(store, root, tmp_path):
    quick_index(store, root)
    before, expected = [(hit.photo.key, hit.score) for hit in search(store)], paths(store, root)
    moved = root.rename(tmp_path / "zzz")
    summary = quick_index(store, moved)
    assert (summary.moved, summary.added, summary.embedded) == (6, 0, 0)
    assert [(hit.photo.key, hit.score) for hit in search(store)] == before
    assert paths(store, moved) == expected


def test_a_photo_moved_out_of_a_root_that_is_not_scanned(store, root, tmp_path):
    quick_index(store, root)
    (other := tmp_path / "zzz").mkdir()
    (root / "0.jpg").rename(other / "0.jpg")
    assert quick_index(store, other).moved == 1
    assert "photos/0.jpg" not in paths(store, tmp_path)


@pytest.mark.parametrize("order", [["", "a"], ["a", ""], ["a/b", "a", ""]])
def test_nested_roots_give_each_photo_once(store, root, order):
    assert sum(quick_index(store, root / folder).added for folder in order) == 6
    assert quick_index(store, *(root / folder for folder in order)).unchanged == 6
    shutil.rmtree(root / "a")
    assert quick_index(store).removed == 4
    assert paths(store, root) == ["0.jpg", "1.jpg"]


def test_roots_that_overlap_through_links_give_each_photo_once(store, root, tmp_path):
    (other := write_photo(tmp_path / "other/9.jpg", 9).parent).joinpath("link").symlink_to(root / "a")
    (tmp_path / "alias").symlink_to(root)
    assert quick_index(store, other, root, tmp_path / "alias").added == len(paths(store, tmp_path)) == 7


def test_a_folder_inside_a_root_is_refreshed_alone_under_its_excludes(store, root):
    quick_index(store, root, excludes=["a/b", "3.*"])
    write_photo(root / "a/8.jpg", 8), write_photo(root / "9.jpg", 9)
    assert quick_index(store, root / "a").added == 1
    assert paths(store, root) == ["0.jpg", "1.jpg", "a/2.jpg", "a/8.jpg"]
    assert [each.path for each in status(store).roots] == [root]


def test_excludes_are_kept_until_taken_back_and_yield_to_a_named_folder(store, root):
    quick_index(store, root)
    assert quick_index(store, root, excludes=["a"]).removed == 4
    assert quick_index(store).unchanged == 2
    assert quick_index(store, root / "a/b").added == 2
    assert quick_index(store, root).unchanged == 4
    assert (quick_index(store, root, unexcludes=["A"]).embedded, store.catalog.count()) == (0, 6)


def test_excludes_add_up(store, root):
    quick_index(store, root, excludes=["b"])
    quick_index(store, root, excludes=["0.*", "b"])
    quick_index(store, excludes=["2.*"])
    quick_index(store, root, excludes=[])
    assert (paths(store, root), status(store).roots[0].excludes) == (
        ["1.jpg", "a/3.jpg"],
        ("b", "0.*", "2.*"),
    )
    with pytest.raises(FoundYouError, match="'c' is not excluded"):
        quick_index(store, unexcludes=["b", "c"])
    assert quick_index(store, unexcludes=["0.*"]).added == 1
    assert status(store).roots[0].excludes == ("b", "2.*")


def test_a_library_inside_a_root_is_not_scanned(root):
    with Store(root / "library") as store:
        write_photo(store.folder / "9.jpg", 9)
        assert quick_index(store, root).added == 6


def test_locate_tells_what_became_of_a_photo(store, root):
    shutil.copy(root / "a/3.jpg", root / "a/copy.jpg")
    quick_index(store, root)
    write_photo(root / "0.jpg", 9)
    (root / "1.jpg").unlink()
    os.utime(root / "a/2.jpg", (1, 1))
    write_photo(root / "a/3.jpg", 10)
    assert states(store) == {"0.jpg": State.CHANGED, "1.jpg": State.MISSING} | {
        f"{number}.jpg": State.PRESENT for number in range(2, 6)
    }
    [photo] = [photo for photo in store.catalog.photos() if photo.other_paths]
    located = store.catalog.locate(photo).photo
    assert (located.path, located.other_paths) == (root / "a/copy.jpg", ())


def test_a_root_that_cannot_be_looked_at_is_not_gone(store, root, tmp_path, failing):
    quick_index(store, root)
    shutil.copytree(root / "a", tmp_path / "copies")
    failing(root)
    assert quick_index(store, tmp_path / "copies").moved == 0
    assert [failure.path for failure in quick_index(store).unreadable_folders] == [root]
    assert len(paths(store, tmp_path)) == 10
    with pytest.raises(FoundYouError, match="Input/output error"):
        quick_index(store, root / "new")
