import shutil

import pytest

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.forget import forget, forget_missing
from foundyou_cli.library.status import status
from foundyou_cli.library.things import Answer, Example
from foundyou_cli.library.vectors import restore
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import UNIT
from tests.library.cheap import quick_index, search, write_photo


def traces_of(store, path):
    """Gives a photo one of everything. Returns bytes of each that the library's files then hold."""
    key = content_key(path)
    store.cache.put(key, "preview", b"its preview" * 2000)
    store.things.add("dog", [Example(b"the reference", UNIT, photo_key=key)])
    store.things.answer("dog", Answer(key, True), Example(b"its crop" * 2000, UNIT))
    with store.database.writing() as sql:
        row = "SELECT NULL, id, 0, 0, 9, 9, 1, ?, x'', NULL FROM photos WHERE key = ?"
        sql.execute(f"INSERT INTO detections {row}", (b"its animal", key))
    with store.database.reading() as sql:
        (data,) = sql.execute(
            "SELECT data FROM vectors JOIN photos ON id = photo_id WHERE key = ?", (key,)
        ).fetchone()
    in_shard = restore(data)[0].astype("<f2").tobytes()
    traces = [key.encode(), b"its preview", b"its crop", b"its animal", data[:64], in_shard]
    traces += [path.name.encode(), path.parent.name.encode()]
    assert left(store, traces) == traces
    return traces


def left(store, traces):
    content = b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())
    return [trace for trace in traces if trace in content]


@pytest.mark.parametrize("way", ["root", "root after a deletion", "missing", "missing before index"])
def test_no_trace_is_left(store, root, tmp_path, way):
    secret = write_photo(tmp_path / "other/secret-folder/secret-name.jpg", 9)
    (tmp_path / "other/notes.txt").touch()
    quick_index(store, root, tmp_path / "other")
    traces = traces_of(store, secret)
    store.cache.put(kept := content_key(root / "0.jpg"), "preview", b"kept")
    if way != "root":
        secret.unlink()
    if way in ("root after a deletion", "missing"):
        quick_index(store)
        assert status(store).missing == 1 and store.things.get("dog").answers
    assert (forget(store, tmp_path / "other") if "root" in way else forget_missing(store)) == 1
    assert left(store, traces) == []
    assert store.things.get("dog").examples == (Example(b"the reference", UNIT),)
    assert len(search(store)) == 6 and store.cache.get(kept, "preview") == b"kept"


def test_a_forgotten_folder_stays_out_until_it_is_named(store, root):
    shutil.copy(root / "a/2.jpg", root / "copy.jpg")
    quick_index(store, root)
    assert forget(store, root / "a") == 3 and status(store).forgotten == (root / "a",)
    assert (quick_index(store).unchanged, quick_index(store, root).added) == (3, 0)
    assert not any(photo.other_paths for photo in store.catalog.photos())
    assert quick_index(store, root / "a").embedded == 3


def test_an_unplugged_root_can_be_forgotten_by_name(store, root):
    quick_index(store, root)
    shutil.rmtree(root)
    assert forget(store, root) == 6
    assert status(store).roots == () and search(store) == [] and not any(store.shard_folder.iterdir())
    with pytest.raises(FoundYouError, match="is indexed"):
        forget(store, root)


def test_a_photo_that_only_moved_is_not_missing(store, root):
    quick_index(store, root)
    traces_of(store, root / "0.jpg")
    (root / "0.jpg").rename(root / "a/moved.jpg")
    assert forget_missing(store) == 0 and store.things.get("dog").answers


@pytest.mark.parametrize("way", ["deleted", "excluded"])
def test_the_cache_loses_a_photo_at_the_next_index(store, root, way):
    quick_index(store, root)
    gone, kept = content_key(root / "0.jpg"), content_key(root / "1.jpg")
    store.things.add("dog", [Example(b"the reference", UNIT)])
    store.things.answer("dog", Answer(gone, True), Example(b"its crop", UNIT))
    with store.database.reading() as sql:
        reference, crop = (digest for (digest,) in sql.execute("SELECT digest FROM examples ORDER BY id"))
    staying = [(kept, "preview"), (reference, "view"), (gone, f"4/view/{crop}")]
    leaving = [(gone, "preview"), ("", "groups")]
    for entry in staying + leaving:
        store.cache.put(*entry, b"private pixels" if entry in leaving else b"kept")
    (root / "1.jpg").rename(root / "moved.jpg")
    quick_index(store)
    assert all(store.cache.get(*entry) for entry in staying + leaving)
    if way == "deleted":
        (root / "0.jpg").unlink()
    quick_index(store, excludes=["0.jpg"] * (way == "excluded"))
    assert all(store.cache.get(*entry) for entry in staying) and left(store, [b"private pixels"]) == []


@pytest.mark.parametrize("tidy", [quick_index, forget_missing])
def test_a_reference_from_outside_the_library_leaves_the_cache(store, root, tidy):
    quick_index(store, root)
    store.cache.put("an outside photo", "features", b"private pixels")
    quick_index(store, keep_references=True)
    assert left(store, [b"private pixels"])
    tidy(store)
    assert not left(store, [b"private pixels", b"an outside photo"])
