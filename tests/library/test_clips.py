"""Clips in the index, with the cheap embedder."""

import shutil

import numpy as np
import pytest
from PIL import Image

from foundyou_cli.library import clip_stages, stages
from foundyou_cli.library.forget import forget, forget_missing
from foundyou_cli.library.scope import EVERYTHING
from foundyou_cli.library.shortlist import shortlist
from foundyou_cli.library.status import status
from foundyou_cli.photos.isolation import WorkerDied
from tests.library.cheap import (
    CheapModels,
    InlineWorkers,
    plant,
    quick_index,
    results,
    search,
    unit,
    write_photo,
)
from tests.photos.clips import write_clip

LIVE_ID = "com.apple.quicktime.content.identifier"


def scene(seed):
    cells = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return np.asarray(Image.fromarray(cells).resize((64, 64), Image.Resampling.NEAREST))


def film(path, seeds, **options):
    """A scene for each second."""
    path.parent.mkdir(exist_ok=True)
    return write_clip(path, [scene(seed) for seed in seeds for _ in range(2)], rate=2, **options)


def query(seed):
    return CheapModels().index_vectors(np.asarray(Image.fromarray(scene(seed)).resize((256, 256)))[None])[
        0, 0
    ]


def rows(store):
    with store.database.reading() as sql:
        return sql.execute("SELECT (SELECT count(*) FROM photos), count(*) FROM vectors").fetchone()


def test_a_clip_is_one_result_at_its_best_moment(store, root):
    film(root / "a/walk.mp4", range(100, 170))
    assert quick_index(store, root).embedded == 7
    for second in (0, 29, 30, 69):
        hits = search(store, query(100 + second))
        assert (hits[0].photo.path.name, hits[0].photo.at, len(hits)) == ("walk.mp4", second, 7)
    assert (len(search(store, folder=root / "a/b")), len(search(store, folder=root / "a"))) == (2, 5)
    assert (len(search(store, clips=False)), len(search(store, clips=True))) == (6, 1)
    state = status(store)
    assert (state.photos, state.videos, state.missing, state.pending) == (7, 1, 0, 0)
    assert forget_missing(store) == 0 and search(store, query(150))[0].photo.at == 50

    assert forget(store, root / "a") == 5 and rows(store) == (2, 2)


def test_many_like_moments_take_one_place_in_a_large_shortlist(store, tmp_path):
    film(tmp_path / "p/same.mp4", [1, 2] * 20)
    quick_index(store, tmp_path / "p")
    plant(store, tmp_path / "planted", unit(np.random.default_rng(0).standard_normal((1100, 10, 256))))
    hits = shortlist(store, query(1), 5, EVERYTHING, "cheap")
    assert [hit.photo.is_clip for hit in hits] == [True, False, False, False, False]


def test_photos_can_be_searched_before_a_clip_is_read(store, root):
    film(root / "walk.mp4", range(3))
    searchable = {}
    quick_index(store, root, progress=lambda step: searchable.setdefault(step.phase, store.catalog.count()))
    assert searchable["videos"] == 6 and len(search(store)) == 7


def test_leaving_videos_out_is_remembered_until_they_are_asked_for(store, root):
    film(root / "walk.mp4", range(3))
    assert quick_index(store, root, videos=False).added == 6
    assert quick_index(store).added == 0
    assert quick_index(store, videos=True).added == 1
    assert quick_index(store, videos=False).removed == 1 and len(search(store)) == 6


def test_a_moved_clip_is_not_read_again(store, root):
    film(root / "walk.mp4", range(3))
    quick_index(store, root)
    shutil.move(root / "walk.mp4", root / "a")
    summary = quick_index(store)
    assert (summary.moved, summary.removed, summary.embedded) == (1, 0, 0)


def test_a_run_that_was_stopped_goes_on_within_the_clip(store, tmp_path, monkeypatch):
    film(tmp_path / "p/long.mp4", range(100))
    cut, starts = clip_stages.cut_moments, []

    def stop_once(path, start):
        starts.append(start)
        if starts == [0, 30, 60]:
            raise KeyboardInterrupt
        return cut(path, start)

    monkeypatch.setattr(clip_stages, "cut_moments", stop_once)
    with pytest.raises(KeyboardInterrupt):
        quick_index(store, tmp_path / "p")
    assert not search(store) and status(store).pending == 1
    quick_index(store)
    assert starts[3:] == [0, 60, 90] and rows(store) == (100, 100)


def test_a_bad_clip_costs_that_file_alone(store, root, monkeypatch):
    (root / "damaged.mov").write_bytes(film(root / "sound.mp4", range(3)).read_bytes()[:200])
    film(root / "hangs.mp4", range(10, 110))
    call, tries = InlineWorkers.call, []

    def hang(self, function, path, *arguments, timeout):
        if function is clip_stages.cut_moments and path.name == "hangs.mp4":
            tries.append(timeout)
            raise WorkerDied("the decoder gave no answer")
        return call(self, function, path, *arguments, timeout=timeout)

    monkeypatch.setattr(InlineWorkers, "call", hang)
    summary = quick_index(store, root)
    assert [each.path.name for each in summary.new_failures] == ["damaged.mov", "hangs.mp4"]
    assert len(search(store)) == 7 and tries == [stages.DECODE_SECONDS]


def test_a_live_photo_is_one_result_and_its_clip_another_only_without_it(store, tmp_path, monkeypatch):
    folder, models = tmp_path / "p", CheapModels()
    marks = {"renamed.jpg": "A", "IMG_3.jpg": "B"}
    monkeypatch.setattr("foundyou_cli.photos.live.live_id", lambda path: marks.get(path.name))
    for seed, name in enumerate(["IMG_1.jpg", "IMG_2.jpg", *marks]):
        write_photo(folder / name, seed)
    marked = {"container_options": {"movflags": "use_metadata_tags"}}
    film(folder / "IMG_1.MOV", [10, 11])
    film(folder / "IMG_2.mp4", range(20, 40))
    film(folder / "IMG_3.MOV", [12, 13], tags={LIVE_ID: "A"}, **marked)
    quick_index(store, folder, models=models)
    paired = [["IMG_2.jpg"], ["IMG_2.mp4"], ["IMG_3.jpg"], ["renamed.jpg", "IMG_3.MOV"]]
    assert results(store) == [["IMG_1.jpg", "IMG_1.MOV"], *paired]
    assert (models.images, status(store).pending) == (4 + 20, 0)

    (folder / "IMG_1.jpg").unlink()
    quick_index(store)
    assert results(store) == [["IMG_1.MOV"], *paired]


def test_a_recompressed_clip_is_one_result_with_its_original(store, tmp_path):
    film(tmp_path / "p/a.mp4", range(3))
    film(tmp_path / "p/b.mkv", range(3))
    film(tmp_path / "p/longer.mp4", range(4))
    quick_index(store, tmp_path / "p")
    assert sorted(map(sorted, results(store))) == [["a.mp4", "b.mkv"], ["longer.mp4"]]
