import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from foundyou_cli.library import shard_files, shards, shortlist
from foundyou_cli.library.forget import forget
from foundyou_cli.library.schema import BLOCK_PHOTOS, Depth
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from foundyou_cli.library.vectors import quantize, restore
from foundyou_cli.models.regions import INDEX_DIMENSIONS
from tests.library.cheap import any_query, plant, quick_index, search, unit

PHOTOS = 2 * BLOCK_PHOTOS + 300  # two compressed shards and an exact one
PLACE = Path("/planted")


def random_vectors(photos, depth=Depth.QUICK, seed=0):
    shape = photos, shards.VECTORS[depth], INDEX_DIMENSIONS
    return unit(np.random.default_rng(seed + 100).standard_normal(shape, np.float32))


def numbers(hits):
    return [int(hit.photo.path.stem[4:]) - 1 for hit in hits]


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setitem(shards.BLOCKS, Depth.QUICK, 1)
    monkeypatch.setattr(shards, "EXACT_VECTORS", 1000 * shards.VECTORS[Depth.QUICK])
    monkeypatch.setattr(shortlist, "SCORED_WHOLE", 200)
    shard_files._open_compressed.cache_clear()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Every 40th photo is ever so much like the query, in its fourth window."""
    vectors = random_vectors(PHOTOS)
    likeness = np.random.default_rng(1).uniform(0.2, 0.8, (len(vectors[::40]), 1))
    vectors[::40, 3] = unit(vectors[::40, 3] + likeness * any_query())
    with Store(tmp_path_factory.mktemp("planted")) as store:
        for number, part in enumerate(np.split(vectors, [1500, 1600])):
            plant(store, PLACE / str(number), part)
    stored = restore(quantize(vectors.reshape(-1, INDEX_DIMENSIONS))).reshape(vectors.shape)
    return store.folder, (stored @ any_query()).max(axis=1)


@pytest.fixture
def large(original, tmp_path):
    with Store(shutil.copytree(original[0], tmp_path / "large")) as store:
        shards.refresh(store)
        yield store


def test_int8_keeps_a_vector():
    vectors = np.concatenate([random_vectors(1)[0], np.eye(2, INDEX_DIMENSIONS, dtype=np.float32)])
    assert np.sum(restore(quantize(vectors)) * vectors, axis=1) == pytest.approx(1, abs=1e-4)


def test_compressed_shards_give_exact_scores(large, original):
    _, scores = original
    with large.database.reading() as sql:
        assert [shard.exact for shard in shards.plan(sql, large.shard_folder)] == [False, False, True]
    hits, whole = search(large, count=50), search(large)
    assert hits == whole[:50] and sorted(numbers(whole)) == list(range(PHOTOS))
    assert [hit.score for hit in whole] == pytest.approx(scores[numbers(whole)], abs=2e-4)
    assert [hit.score for hit in whole] == pytest.approx(sorted(scores, reverse=True), abs=2e-4)
    assert {hit.region for hit in hits} == {shortlist.REGIONS[3]}
    assert len(search(large, count=PHOTOS - 1)) == PHOTOS - 1 and search(large, count=0) == []


def test_exact_shards_miss_nothing(large, monkeypatch):
    monkeypatch.setattr(shards, "EXACT_VECTORS", 10**6)
    for seed in (1, 2):
        assert search(large, any_query(seed), 300) == search(large, any_query(seed))[:300]


@pytest.mark.parametrize(("first", "last"), [(0, 30), (1900, 2400), (300, 4300)])
def test_a_filter_still_gets_a_full_shortlist(large, first, last):
    since, until = (datetime(2000, 1, 1) + timedelta(hours=number + 1) for number in (first, last))
    expected = [number for number in numbers(search(large)) if first <= number < last]
    found = numbers(search(large, count=30, since=since, until=until))
    assert len(found) == 30 and set(found) <= set(expected)
    assert found[: min(10, (last - first) // 80)] == expected[: min(10, (last - first) // 80)]
    assert large.catalog.count(Scope(since=since, until=until)) == last - first


def test_a_folder_filter_takes_whole_names(store):
    for folder in ("a", "a/b", "ab", "a0"):
        plant(store, PLACE / folder, random_vectors(2))
    assert sorted(numbers(search(store, folder=PLACE / "a"))) == [0, 1, 2, 3]
    newest = store.catalog.photos(Scope(PLACE / "a"), limit=2, offset=1)
    assert [photo.path.stem[-1] for photo in newest] == ["3", "2"]


def test_ties_go_by_key(store):
    plant(store, PLACE, random_vectors(1).repeat(400, axis=0))
    keys = sorted(photo.key for photo in store.catalog.photos())
    assert [hit.photo.key for hit in search(store, count=5)] == keys[:5]


def test_deleted_photos_are_passed_over_inside_the_search(store, root, monkeypatch):
    monkeypatch.setattr(shortlist, "SCORED_WHOLE", 0)
    quick_index(store, root)
    best, *rest = search(store)
    best.photo.path.unlink()
    quick_index(store)
    assert search(store, count=2) == rest[:2] and store.catalog.photo(best.photo.key) is None


def test_a_change_rebuilds_only_its_own_shard(large):
    first, second, last = sorted(large.shard_folder.iterdir())
    plant(large, PLACE / "new", random_vectors(100, seed=5))
    assert search(large, random_vectors(100, seed=5)[7, 0], 1)[0].photo.path.parent.name == "new"
    assert (first.exists(), second.exists(), last.exists()) == (True, True, False)
    assert forget(large, PLACE / "1") == 100
    assert (first.exists(), second.exists()) == (False, True)
    assert not [number for number in numbers(search(large, count=150)) if 1500 <= number < 1600]


def flip(path, other):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        flip,
        lambda path, _: path.unlink(),
        lambda path, _: path.write_bytes(b""),
        lambda path, other: path.write_bytes(other),
    ],
    ids=["flipped", "missing", "empty", "swapped"],
)
def test_a_damaged_shard_is_rebuilt(large, damage):
    contents = {path: path.read_bytes() for path in large.shard_folder.iterdir()}
    for path in contents:
        damage(path, next(content for other, content in contents.items() if other != path))
    assert search(large, count=20) == search(large)[:20]
    assert {path: path.read_bytes() for path in large.shard_folder.iterdir()} == contents


def test_faiss_in_a_process_of_its_own(large, monkeypatch):
    expected = search(large, count=20)
    monkeypatch.setattr(shards, "FAISS_APART", True)
    monkeypatch.setattr(shard_files, "_faiss", None)
    flip(min(large.shard_folder.iterdir()), None)
    assert search(large, count=20) == expected


def test_a_large_library_takes_under_4_kb_a_photo(large):
    large.close()
    assert (status(large).bytes - max(large.shard_folder.iterdir()).stat().st_size) / PHOTOS < 4000


def test_more_vectors_do_not_lift_a_photo(store):
    deep = random_vectors(150, Depth.DEEP)
    deep[9, -1] = unit(deep[9, -1] + any_query(99) / 2)
    plant(store, PLACE / "deep", deep)
    alone = search(store)
    plant(store, PLACE / "quick", random_vectors(150, seed=1))
    tops = [numbers(search(store, any_query(seed), 30)) for seed in range(10)]
    assert np.mean(np.array(tops) < 150) == pytest.approx(0.5, abs=0.1)
    by_score = sorted(search(store), key=lambda hit: -hit.score)[:30]
    assert np.mean(np.array(numbers(by_score)) < 150) > 0.8  # what would happen without the correction
    assert numbers(search(store, any_query(99), 1)) == [9]
    best = {
        is_deep: [hit.fair_score for hit in search(store) if bool(hit.lift) == is_deep] for is_deep in (0, 1)
    }
    assert best[True][20] == pytest.approx(best[False][20], abs=0.01)
    assert [hit for hit in search(store) if hit.photo.path.parent.name == "deep"] == alone
