"""Tests that kill a process come last: the next test has to wait for a new one."""

import json
import shutil
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import foundyou_cli
from foundyou_cli import FoundYouError, Reference
from foundyou_cli.cluster import link, worker
from foundyou_cli.cluster.client import Cluster
from foundyou_cli.models.weights import STARTER, Weights
from tests.cluster.loopback import BIN, HIDDEN, free_port
from tests.photos.clips import write_clip

CUP = "170,15,410,310"

KILLED_AFTER_ONE_BATCH = """
import os, sys
from foundyou_cli import Library
def die(progress):
    if progress.phase == "quick" and progress.done:
        os.kill(os.getpid(), 9)
Library().index(sys.argv[1], deep=False, progress=die, cluster=sys.argv[2])
"""


def contents(library):
    with library.store.database.reading() as sql:
        return sql.execute(
            """SELECT name, key, width, height, taken, depth, photos.error, data FROM files
               JOIN photos ON photos.id = files.photo_id LEFT JOIN vectors ON vectors.photo_id = photos.id
               ORDER BY name"""
        ).fetchall()


def embedded(library):
    return sum(row[-1] is not None for row in contents(library))


def when_embedding(at_start=lambda: None, after_a_batch=lambda: None):
    """A progress report that acts once at each of two moments."""
    steps = [at_start, after_a_batch]
    return lambda progress: progress.phase == "quick" and steps and steps.pop(0)()


def test_closing_lets_a_question_that_is_under_way_be_answered(cluster, monkeypatch):
    opened, asking = link.Link(cluster.address), threading.Event()
    count = opened._client.nthreads

    def slow_count(**options):
        asking.set()
        time.sleep(0.3)
        return count(**options)

    monkeypatch.setattr(opened._client, "nthreads", slow_count)
    with ThreadPoolExecutor(1) as pool:
        threads = pool.submit(opened.threads)
        asking.wait()
        opened.close()
        assert threads.result() > 0


def test_the_commands_give_the_local_results(cluster, photos, local, library):
    run = cluster.run(BIN / "foundyou", "index", photos, "--quick", "--json", "--cluster", cluster.address)
    assert (run.returncode, json.loads(run.stdout)["embedded"]) == (0, 10)
    assert run.stderr.count("\n") == 1 and "damaged.jpg" in run.stderr
    assert contents(library) == contents(local)

    asked = (photos / "coffee.jpg", "--box", CUP, "--top-k", 3, "--all", "--json")
    spread = cluster.run(BIN / "foundyou", "find", *asked, "--cluster", cluster.address)
    alone = cluster.run(BIN / "foundyou", "find", *asked, "--library", local.folder)
    assert [json.loads(line)["verdict"] for line in spread.stdout.splitlines()] == ["match", "match", "no"]
    assert (spread.returncode, spread.stdout, spread.stderr) == (0, alone.stdout, alone.stderr)


def test_a_search_sends_no_pixels_and_keeps_its_outcomes_here(cluster, photos, local, monkeypatch):
    sent, call = [], link.Link.call
    monkeypatch.setattr(link.Link, "call", lambda *arguments: sent.append(arguments[-1]) or call(*arguments))
    local.remember("cup", Reference(photos / "coffee.jpg", CUP))
    (example,) = local.store.things.get("cup").examples
    assert len(local.find(thing="cup", top_k=1, cluster=cluster.address).run().matches) == len(sent) == 1
    assert example.image[1000:1100] not in sent[0]

    local.find(thing="cup", top_k=1, cluster=cluster.address).run()
    assert len(sent) == 1


def test_workers_index_and_check_a_clip(cluster, photos, library, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    scenes = [
        np.asarray(Image.open(photos / f"{name}.jpg").resize((600, 400))) for name in ("rocket", "coffee")
    ]
    write_clip(folder / "walk.mp4", scenes, rate=1)
    assert library.index(folder, deep=False, pets=False, cluster=cluster.address).embedded == 1
    (match,) = library.find(Reference(photos / "coffee.jpg", CUP), cluster=cluster.address).run().matches
    assert (match.at, match.seconds) == (1, ((0.5, 2),))


def test_a_folder_that_workers_lack_fails_no_photo(cluster, photos, library, tmp_path):
    (folder := tmp_path / HIDDEN).mkdir()
    shutil.copy(photos / "coffee.jpg", folder)
    unseen = f"does not see {folder / 'coffee.jpg'} as this machine does"
    with pytest.raises(FoundYouError, match=unseen):
        library.index(folder, cluster=cluster.address)
    summary = library.index(folder, deep=False)
    assert (summary.added, summary.failed) == (1, 0)

    before = contents(library)
    with pytest.raises(FoundYouError, match=unseen):
        library.index(folder, deep=True, cluster=cluster.address)
    assert contents(library) == before
    with pytest.raises(FoundYouError, match=unseen):
        library.find(Reference(photos / "coffee.jpg", CUP), cluster=cluster.address).run()


def test_a_photo_deleted_during_the_run_is_no_error(cluster, photos, library, tmp_path):
    doomed = Path(shutil.copy(photos / "coffee.jpg", tmp_path))
    summary = library.index(tmp_path, progress=when_embedding(doomed.unlink), cluster=cluster.address)
    assert (summary.embedded, summary.failed) == (0, 0)


def test_other_weights_at_the_same_path_are_refused(cluster, tmp_path):
    path = Path(shutil.copy(STARTER, tmp_path))
    path.write_bytes(path.read_bytes()[:-2] + b"\1\1")
    weights = Weights(path)
    assert weights.fingerprint != Weights().fingerprint
    shutil.copy(STARTER, path)  # what the workers find
    with pytest.raises(FoundYouError, match="has other weights"):
        Cluster(cluster.address, weights)


def test_a_worker_loads_the_models_once():
    wanted = worker.WantedWeights.of(Weights())
    assert worker._station(wanted) is worker._station(wanted)


@pytest.mark.parametrize("address", ["", "host", "127.0.0.1:8786", "tcp://127.0.0.1", "http://127.0.0.1:80"])
def test_an_address_must_be_whole(library, photos, address):
    with pytest.raises(FoundYouError, match="give --cluster tcp://HOST:PORT"):
        library.index(photos, cluster=address)


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_an_unreachable_cluster_gets_one_line(loopback, photos, scheme):
    run = loopback.run(BIN / "foundyou", "index", photos, "--cluster", f"{scheme}://127.0.0.1:{free_port()}")
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "cannot reach a Dask scheduler" in run.stderr


def test_a_port_that_never_answers_is_given_up(library, photos, monkeypatch):
    monkeypatch.setattr(link, "ANSWER_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(FoundYouError, match="cannot reach"):
        library.index(photos, cluster=f"tcp://127.0.0.1:{mute.getsockname()[1]}")


def test_without_dask_the_fix_is_named(library, photos, monkeypatch):
    for name in ("foundyou_cli.cluster.client", "foundyou_cli.cluster.link"):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(FoundYouError, match="needs Dask: run `uv tool install"):
        library.index(photos, cluster=f"tcp://127.0.0.1:{free_port()}")


def test_killing_the_command_loses_nothing(cluster, photos, local, library):
    run = cluster.run(sys.executable, "-c", KILLED_AFTER_ONE_BATCH, photos, cluster.address)
    assert run.returncode == -signal.SIGKILL
    assert 0 < (kept := embedded(library)) < 10
    assert library.index(photos, deep=False, cluster=cluster.address).embedded == 10 - kept
    assert contents(library) == contents(local)


def test_a_killed_workers_batch_goes_to_the_other(cluster, photos, local, library):
    # Frozen first, so that it is sure to hold a batch when it dies.
    progress = when_embedding(lambda: cluster.signal("first", signal.SIGSTOP), lambda: cluster.kill("first"))
    assert library.index(photos, deep=False, progress=progress, cluster=cluster.address).embedded == 10
    assert contents(library) == contents(local)


def test_killing_the_scheduler_loses_nothing(cluster, photos, local, library):
    progress = when_embedding(
        lambda: cluster.signal("first", signal.SIGSTOP), lambda: cluster.kill("scheduler")
    )
    with pytest.raises(FoundYouError, match="lost the cluster"):
        library.index(photos, deep=False, progress=progress, cluster=cluster.address)
    assert 0 < (kept := embedded(library)) < 10
    assert library.index(photos, deep=False).embedded == 10 - kept
    assert contents(library) == contents(local)


@pytest.mark.parametrize(
    ("line", "refusal"),
    [("# of a later commit", "has other code or weights"), ("import not_installed", "cannot run foundyou")],
)
def test_another_version_is_refused_whenever_it_joins(loopback, photos, library, tmp_path, line, refusal):
    package = shutil.copytree(Path(foundyou_cli.__file__).parent, tmp_path / "foundyou_cli")
    with (package / "library/workers.py").open("a") as source:
        print(line, file=source)
    loopback.revive(["first"])

    def take_over():
        loopback.add_worker("other", tmp_path)
        loopback.wait("other")
        loopback.kill(*loopback.processes.keys() - {"scheduler", "other"})

    for progress in (when_embedding(take_over), None):
        with pytest.raises(FoundYouError, match=refusal):
            library.index(photos, deep=False, progress=progress, cluster=loopback.address)
    assert embedded(library) == 0 and not library.status().failures
    loopback.kill("other")


def test_a_cluster_without_workers_is_given_up(loopback, photos, library, monkeypatch):
    loopback.revive(["first"])
    monkeypatch.setattr(link, "LULL_SECONDS", 1)
    progress = when_embedding(lambda: loopback.kill(*loopback.processes.keys() - {"scheduler"}))
    with pytest.raises(FoundYouError, match="lost all its workers"):
        library.index(photos, deep=False, progress=progress, cluster=loopback.address)
    monkeypatch.setattr(link, "ANSWER_SECONDS", 1)
    with pytest.raises(FoundYouError, match="has no workers"):
        library.index(photos, cluster=loopback.address)
