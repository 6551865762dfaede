import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
import PIL
import pytest
import skimage.data
from PIL import Image

from benchmarks import crash
from foundyou_cli.errors import FoundYouError, UnreadablePhoto
from foundyou_cli.library import hashing, stages
from foundyou_cli.library.catalog import State
from foundyou_cli.library.indexer import index
from foundyou_cli.library.shortlist import REGIONS
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer, Example
from foundyou_cli.library.workers import run_batches
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import SIGLIP_SIDE, TILES, WINDOWS
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.geometry import UNIT, Box
from tests.library.cheap import CheapModels, InlineWorkers, quick_index, search, write_photo

REPOSITORY = Path(__file__).parents[2]


def counts(summary):
    names = "added", "unchanged", "moved", "removed", "embedded", "failed"
    return {name: getattr(summary, name) for name in names if getattr(summary, name)}


def names(store):
    return sorted(photo.path.name for photo in store.catalog.photos())


def query_for(path, region=UNIT, models=None):
    picture = decode(path)
    pixels = picture.squashed(region.mapped(UNIT, picture.frame), SIGLIP_SIDE)
    return (models or CheapModels()).index_vectors(pixels[None])[0]


def test_only_what_changed_is_embedded(store, root):
    assert counts(quick_index(store, root)) == {"added": 6, "embedded": 6}
    assert counts(quick_index(store)) == {"unchanged": 6}
    write_photo(root / "0.jpg", 10)
    (root / "1.jpg").unlink()
    os.utime(root / "a/2.jpg", (1, 1))
    assert counts(quick_index(store)) == {"added": 1, "unchanged": 4, "removed": 1, "embedded": 1}
    assert search(store, query_for(root / "0.jpg")[0])[0].score == pytest.approx(1, abs=1e-3)
    assert names(store) == ["0.jpg", "2.jpg", "3.jpg", "4.jpg", "5.jpg"]


def test_moves_and_copies_are_never_decoded(store, root):
    quick_index(store, root)
    (root / "a/b").rename(root / "c")
    shutil.copy(root / "0.jpg", root / "copy.jpg")
    workers = InlineWorkers(None)
    assert counts(index(store, CheapModels(), workers=workers)) == {"added": 1, "unchanged": 4, "moved": 2}
    assert workers.decoded == 0
    copies = {photo.path: photo.other_paths for photo in store.catalog.photos() if photo.other_paths}
    assert copies == {root / "0.jpg": (root / "copy.jpg",)}


def test_an_unreadable_file_is_named_once_and_shifts_no_vectors(store, root):
    (root / "00.jpg").write_text("no picture")
    first = quick_index(store, root)
    assert counts(first) == {"added": 6, "embedded": 6, "failed": 1}
    assert [failure.path for failure in first.new_failures] == [root / "00.jpg"]
    assert status(store).failures == first.new_failures
    for path in root.rglob("?.jpg"):
        assert search(store, query_for(path)[0])[0].photo.path == path

    workers = InlineWorkers(None)
    second = index(store, CheapModels(), workers=workers)
    assert (second.failed, second.new_failures, workers.decoded) == (1, (), 0)
    (root / "00.jpg").rename(root / "00.cr2")
    assert "RAW" in quick_index(store).new_failures[0].reason
    write_photo(root / "00.cr2", 9)
    assert counts(quick_index(store)) == {"added": 1, "unchanged": 6, "embedded": 1}


def test_a_file_that_could_not_be_opened_is_tried_again_unchanged(store, root, monkeypatch):
    def denied(path):
        if path.name == "0.jpg":
            raise PermissionError(13, "Permission denied")
        return content_key(path)

    with monkeypatch.context() as patch:
        patch.setattr(hashing, "content_key", denied)
        assert [failure.reason for failure in quick_index(store, root).new_failures] == ["permission denied"]
        assert quick_index(store).new_failures == ()
    assert counts(quick_index(store)) == {"added": 1, "unchanged": 5, "embedded": 1}


@pytest.mark.parametrize("noted", ["pillow==1.0", None], ids=["older decoders", "no record of them"])
def test_a_failed_photo_is_tried_again_after_an_upgrade(store, root, monkeypatch, noted):
    def fail_on_0(path, regions, cut_regions=stages.cut_regions):
        if path.name == "0.jpg":
            raise UnreadablePhoto(path, "its decoder gave up")
        return cut_regions(path, regions)

    (root / "00.jpg").write_text("no picture")
    with monkeypatch.context() as patch:
        patch.setattr(stages, "cut_regions", fail_on_0)
        quick_index(store, root)
    assert counts(quick_index(store)) == {"unchanged": 5, "failed": 2}
    with store.database.writing() as sql:
        [(versions,)] = sql.execute("DELETE FROM settings WHERE name = 'decoders' RETURNING value").fetchall()
        if noted:
            sql.execute("INSERT INTO settings VALUES ('decoders', ?)", (noted,))
    assert f"pillow=={PIL.__version__}" in versions.split()
    summary = quick_index(store)
    assert (counts(summary), summary.new_failures) == ({"unchanged": 6, "embedded": 1, "failed": 1}, ())
    workers = InlineWorkers(None)
    assert (index(store, CheapModels(), workers=workers).failed, workers.decoded) == (1, 0)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        ImportError("no libjxl"),
        OSError(5, "Input/output error"),
        OSError("out of memory when reading image file"),
        RuntimeError("std::bad_alloc"),
    ],
)
def test_a_failure_that_is_not_the_files_is_tried_again_in_the_next_run(store, root, monkeypatch, error):
    def fail(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr("foundyou_cli.photos.decode.load_reduced", fail)
        assert len(quick_index(store, root).new_failures) == len(status(store).failures) == 6
        again = quick_index(store)
        assert (counts(again), again.new_failures) == ({"failed": 6}, ())
    assert counts(quick_index(store)) == {"unchanged": 6, "embedded": 6}


def crash_on_3(path, regions):
    if path.name == "3.jpg":
        os.kill(os.getpid(), signal.SIGKILL)
    return stages.cut_regions(path, regions)


def test_a_decoder_that_crashes_costs_one_file(store, root, monkeypatch):
    monkeypatch.setattr(stages, "cut_regions", crash_on_3)
    summary = index(store, CheapModels(), [root])
    assert counts(summary) == {"added": 5, "embedded": 5, "failed": 1}
    assert summary.new_failures[0].path.name == "3.jpg" and "crashed" in summary.new_failures[0].reason
    monkeypatch.undo()
    assert counts(quick_index(store)) == {"unchanged": 6, "embedded": 1}


def test_a_file_edited_during_the_run_gives_no_vectors_to_its_old_content(store, root):
    def edit(progress):
        if progress.phase == "hash":
            write_photo(root / "0.jpg", 10)

    assert quick_index(store, root, progress=edit).embedded == 5
    write_photo(root / "old.jpg", 0)
    quick_index(store)
    for name in ("0.jpg", "old.jpg"):
        best = search(store, query_for(root / name)[0])[0]
        assert (best.photo.path.name, round(best.score, 2)) == (name, 1)


def test_an_interrupted_run_keeps_its_work_and_blames_no_file(store, root):
    def interrupt(progress):
        if progress.phase == "quick" and progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index(store, CheapModels(), [root], progress=interrupt)
    kept = status(store)
    assert 0 < kept.photos < 6 and kept.pending == 6 - kept.photos and not kept.failures
    assert quick_index(store).embedded == kept.pending


def test_the_deep_pass_comes_second_and_adds_the_tiles(store, root):
    models, phases = CheapModels(), []
    assert quick_index(store, root / "a/b", models=models).lacking_deep == 2
    summary = quick_index(store, root, models=models, deep=True, progress=lambda p: phases.append(p.phase))
    assert list(dict.fromkeys(phases)) == ["scan", "hash", "quick", "deep", "shards"]
    assert (summary.embedded, summary.lacking_deep, status(store).deep) == (6, 0, 6)
    assert models.images == 6 * (1 + len(TILES)) and summary.seconds_per_pass > 0

    best = search(store, query_for(root / "1.jpg", TILES[-1])[2])[0]
    assert (best.photo.path, best.region) == (root / "1.jpg", WINDOWS[2].mapped(UNIT, TILES[-1]))
    assert len(REGIONS) == len(WINDOWS) * (1 + len(TILES))


def test_another_model_embeds_every_root_again_and_answers_survive(store, root, tmp_path):
    other = write_photo(tmp_path / "other/9.jpg", 9).parent
    quick_index(store, root, other)
    store.things.add("dog", [Example(b"picture", UNIT)])
    store.things.answer("dog", answer := Answer(store.catalog.photos()[0].key, True))
    with pytest.raises(FoundYouError, match="run `foundyou index`"):
        search(store, space="new")
    assert counts(quick_index(store, other, models=CheapModels("new"))) == {"unchanged": 7, "embedded": 7}
    best = search(store, query_for(root / "0.jpg", models=CheapModels("new"))[0], space="new")[0]
    assert best.score == pytest.approx(1, abs=1e-3)
    assert store.things.get("dog").answers == (answer,)


def test_a_raw_file_and_its_jpeg_are_one_photo(store, tmp_path):
    noon, root = datetime(2020, 5, 1, 12), tmp_path / "shoot"
    raw, jpeg = write_photo(root / "a.CR2", 0, noon), write_photo(root / "a.jpg", 1, noon)
    write_photo(root / "b.CR2", 2, noon), write_photo(root / "b.jpg", 3, datetime(2021, 1, 1))
    write_photo(root / "c.CR2", 4), (root / "c.jpg").write_text("no picture")
    quick_index(store, root)
    assert names(store) == ["a.jpg", "b.CR2", "b.jpg", "c.CR2"] and status(store).photos == 4
    photo = store.catalog.photo(content_key(raw))
    assert (photo.path, photo.other_paths, photo.taken) == (jpeg, (raw,), noon)
    jpeg.unlink()
    assert quick_index(store).embedded == 0
    assert names(store) == ["a.CR2", "b.CR2", "b.jpg", "c.CR2"]


def test_a_sidecar_dates_a_photo_that_has_no_date(store, root):
    (root / "0.jpg.json").write_text(json.dumps({"photoTakenTime": {"timestamp": "1000000000"}}))
    quick_index(store, root)
    [hit] = search(store, until=datetime(2002, 1, 1))
    assert (hit.photo.path.name, hit.photo.taken) == ("0.jpg", datetime.fromtimestamp(10**9))


def test_odd_names_come_back_as_they_are(store, tmp_path):
    odd = [os.fsdecode(b"caf\xe9"), "two\nlines", "[bold]<b>", "\x1b[31m", "-rf", "100%_'\"", "写真", "a\\b"]
    paths = {write_photo(tmp_path / "odd" / name / f"{name}.jpg", seed) for seed, name in enumerate(odd)}
    (tmp_path / "odd" / f"{odd[0]}.png").write_text("no picture")
    assert quick_index(store, tmp_path / "odd").new_failures[0].path.stem == odd[0]
    assert quick_index(store, deep=True).unchanged == len(odd)
    for path in paths:
        [hit] = search(store, folder=path.parent)
        assert hit.photo.path == path and store.catalog.locate(hit.photo).state is State.PRESENT


@pytest.mark.parametrize("seconds", [0, -(2**31), 2**33, 2**34 - 2**31 - 1])
def test_odd_file_times(store, root, seconds):
    os.utime(root / "0.jpg", (seconds, seconds))
    quick_index(store, root)
    write_photo(root / "new.jpg", 9)
    assert counts(quick_index(store)) == {"added": 1, "unchanged": 6, "embedded": 1}
    photo = store.catalog.photos()[0 if seconds > 0 else -1]
    assert photo.path.name == "0.jpg" and store.catalog.locate(photo).state is State.PRESENT


def test_bad_folders_are_refused_and_not_remembered(store, root):
    for folders, message in [
        ((), "name a folder"),
        ((root, root / "no"), "no folder"),
        ((root / "0.jpg",), "not a folder"),
    ]:
        with pytest.raises(FoundYouError, match=message):
            quick_index(store, *folders)
    assert status(store).roots == ()


def test_the_photo_folder_is_left_as_it_was(store, root):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (root, *root.rglob("*"))}

    before = state()
    quick_index(store, root, deep=True)
    assert [store.catalog.locate(hit.photo).state for hit in search(store)] == [State.PRESENT] * 6
    assert state() == before


def test_with_nothing_changed_nothing_heavy_is_imported_or_written(store, root):
    (root / "bad.jpg").write_text("no picture")
    quick_index(store, root, models=CheapModels(Models.vector_space))
    store.close()
    before = store.database.path.read_bytes()
    script = """
import sys
from foundyou_cli.library import forget, indexer, status, store
from foundyou_cli.models.engine import Models
with store.Store(sys.argv[1]) as library:
    print(indexer.index(library, Models()).unchanged, status.status(library).photos)
print(*{"numpy", "PIL", "faiss", "torch", "sqlite_utils", "pydantic"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, store.folder]).split() == [b"6", b"6"]
    assert store.database.path.read_bytes() == before


def test_two_runs_and_a_search_at_once(tmp_path):
    for seed in range(80):
        write_photo(tmp_path / f"photos/{seed % 2}/{seed}.jpg", seed)
    script = """
import sys
from foundyou_cli.library.store import Store
from tests.library.cheap import quick_index
print(quick_index(Store(), sys.argv[1]).embedded)
"""
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / folder], cwd=REPOSITORY, stdout=subprocess.PIPE
        )
        for folder in ("photos", "photos/1")
    ]
    with Store() as store:
        seen = [0]
        while any(run.poll() is None for run in runs):
            seen.append(len(search(store)))
            threading.Event().wait(0.02)
        assert sum(int(run.communicate()[0]) for run in runs) == len(search(store)) == 80
    assert seen == sorted(seen)


def test_a_second_run_says_that_it_waits(store, root):
    waiting = threading.Event()
    with ThreadPoolExecutor() as pool:
        with store.turn("index"):
            run = pool.submit(
                quick_index, store, root, progress=lambda p: p.phase == "waiting" and waiting.set()
            )
            assert waiting.wait(30) and store.catalog.count() == 0
        assert run.result().added == 6


def test_no_more_batches_are_in_flight_than_the_workers_take():
    workers, jobs = InlineWorkers(None), iter(range(100))
    workers.capacity = 3
    batches = run_batches(workers, lambda _, batch: batch, jobs, 10)
    assert (next(batches), next(batches), next(jobs)) == ([*range(10)], [*range(10, 20)], 40)


def test_kills_and_a_full_disk_lose_nothing():
    outcomes = crash.run(kills=3, disks=2, seed=1)
    assert outcomes["disk full"] == 2 and outcomes.total() == 5


def test_the_real_model_finds_the_photo_that_a_crop_came_from(store, tmp_path):
    (root := tmp_path / "real").mkdir()
    for name in ("astronaut", "coffee", "chelsea"):
        Image.fromarray(getattr(skimage.data, name)()).save(root / f"{name}.jpg")
    models = Models("cpu")
    assert index(store, models, [root]).embedded == 3
    query = query_for(root / "coffee.jpg", Box(0.2, 0, 0.8, 0.8), models)[0]
    hits = search(store, query, space=models.vector_space)
    assert hits[0].photo.path.name == "coffee.jpg"
    assert hits[0].score == pytest.approx(
        np.max(query_for(root / "coffee.jpg", UNIT, models) @ query), abs=0.02
    )
