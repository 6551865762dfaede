import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import schema
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer, Example
from foundyou_cli.library.vectors import restore
from foundyou_cli.photos.geometry import UNIT, Box
from tests.library.cheap import quick_index, search, write_photo


def execute(path, script):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(script)


@pytest.fixture
def first_version(tmp_path):
    (tmp_path / "old").mkdir()
    execute(tmp_path / "old/library.db", Path(__file__).with_name("version-1.sql").read_text())
    return tmp_path / "old"


def test_a_library_of_the_first_version_opens(first_version):
    with Store(first_version) as store:
        [photo] = store.catalog.photos()
        assert (photo.path, photo.other_paths) == (Path("/photos/a.jpg"), (Path("/photos/trip/copy.jpg"),))
        assert (photo.size, photo.taken) == ((64, 48), datetime(2020, 5, 1, 12))
        assert [failure.path.name for failure in status(store).failures] == ["bad.jpg"]
        assert status(store).roots[0].excludes == ("*.png",)
        thing = store.things.get("REX")
        assert thing.answers == (Answer(photo.key, True, Box(1, 2, 30, 40)),)
        assert [(each.image, each.mask) for each in thing.examples] == [
            (b"reference", b"mask"),
            (b"view", None),
        ]
        with store.database.reading() as sql:
            vectors = restore(sql.execute("SELECT data FROM vectors").fetchone()[0])
        assert (vectors**2).sum(axis=1) == pytest.approx([1] * 10)


def test_a_migration_runs_once_and_keeps_dependent_rows(first_version, monkeypatch):
    def add_notes(database):
        database["things"].add_column("notes", str)
        database["things"].transform(not_null={"name"})

    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_notes])
    for _ in range(2):
        with Store(first_version) as store, store.database.reading() as sql:
            assert sql.execute("SELECT name, notes FROM things").fetchall() == [("Rex", None)]
            assert len(store.things.get("Rex").examples) == 2


def test_a_migration_that_fails_changes_nothing(first_version, monkeypatch):
    def fail(database):
        database.executescript("DELETE FROM things; DROP TABLE answers;")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, fail])
        Store(first_version)
    with Store(first_version) as store:
        assert store.things.get("Rex").answers


def overwrite(path, start, stop):
    content = bytearray(path.read_bytes())
    content[start:stop] = b"\xa5" * len(content[start:stop])
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 999"), "newer foundyou"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "no foundyou library"),
        (lambda path: overwrite(path, 0, 100), "damaged"),
        (lambda path: overwrite(path, -schema.PAGE_BYTES, None), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"S"), "damaged"),
    ],
    ids=["newer", "foreign", "header", "one page", "cut short", "emptied", "one byte"],
)
def test_a_bad_database_is_refused_and_left_untouched(store, root, damage, message):
    quick_index(store, root)
    store.close()
    damage(store.database.path)
    before = store.database.path.read_bytes()
    write_photo(root / "new.jpg", 9)
    with pytest.raises(FoundYouError, match=message), Store(store.folder) as again:
        quick_index(again)
    assert store.database.path.read_bytes() == before


def test_a_new_library_takes_nothing_from_the_log_of_one_that_was_moved_away(store, root, tmp_path):
    quick_index(store, root)
    shutil.copytree(store.folder, tmp_path / "copy")
    (tmp_path / "copy/library.db").rename(tmp_path / "copy/library.new")  # as if its making had been killed
    with Store(tmp_path / "copy") as new:
        assert status(new).photos == 0 and quick_index(new, root).added == 6


@pytest.mark.parametrize("backup", ["closed", "open", "first version"])
def test_a_read_only_library_is_read_and_left_as_it_is(
    store, root, first_version, tmp_path, monkeypatch, backup
):
    quick_index(store, root)
    store.things.add("Rex", [Example(b"picture", UNIT)])
    if backup == "closed":
        store.close()
    folder = shutil.copytree(first_version if backup == "first version" else store.folder, tmp_path / "a #1?")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    access = os.access  # permissions do not bind root, who may run the tests
    monkeypatch.setattr(
        os, "access", lambda path, mode: folder not in Path(path).parents and access(path, mode)
    )
    with Store(folder) as backed_up:
        assert backed_up.things.get("rex").examples and status(backed_up).photos
        assert backup == "first version" or search(backed_up) == search(store)
        with pytest.raises(FoundYouError, match="read-only"):
            backed_up.things.add("Tom", [Example(b"picture", UNIT)])
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_full_disk_is_one_clear_line(store):
    with pytest.raises(FoundYouError, match="free some space"), store.database.writing() as sql:
        sql.execute("PRAGMA max_page_count = 1")
        sql.execute("INSERT INTO settings VALUES ('big', zeroblob(1000000))")
    store.things.add("dog", [Example(b"picture", UNIT)])
    assert "dog" in store.things


def test_only_the_owner_can_read_the_library(store, root):
    quick_index(store, root)
    store.cache.put("key", "preview", b"pixels")
    modes = {path.name: path.stat().st_mode & 0o77 for path in (store.folder, *store.folder.rglob("*"))}
    assert {"library.db-wal", "cache.db", "shards"} <= set(modes) and not any(modes.values()), modes


def test_a_network_share_is_refused(tmp_path, monkeypatch):
    mounts = {
        "/": "ext4",
        tmp_path / "nas": "nfs4",
        tmp_path / "nas/disk": "ext4",
        tmp_path / "ssh": "fuse.sshfs",
    }
    table = [SimpleNamespace(mountpoint=str(path), fstype=kind, opts="rw") for path, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    for folder in ("nas", "ssh"):
        with pytest.raises(FoundYouError, match="network share"):
            Store(tmp_path / folder / "library")
        assert not (tmp_path / folder).exists()
    for folder in ("nasty", "nas/disk"):
        Store(tmp_path / folder).close()


def test_the_folder_comes_from_the_environment_and_must_be_one(root, monkeypatch):
    monkeypatch.setenv("FOUNDYOU_LIBRARY", str(root / "0.jpg"))
    with pytest.raises(FoundYouError, match=r"0\.jpg.*--library"):
        Store()


def test_threads_open_and_share_a_store(tmp_path, root):
    with ThreadPoolExecutor(6) as pool:
        store, *others = pool.map(Store, [tmp_path / "new"] * 6)
        quick_index(store, root)
        store.things.add("dog", [Example(b"picture", UNIT)])

        def work(number):
            store.things.answer("dog", Answer(str(number), True))
            return search(store)

        assert list(pool.map(work, range(30))) == [search(store)] * 30
    assert len(others[0].things.get("dog").answers) == 30
    for each in (store, *others):
        each.close()


def test_a_library_that_cannot_be_looked_at_is_not_replaced(store, root, failing):
    quick_index(store, root)
    store.close()
    before = store.database.path.read_bytes()
    failing(store.database.path)
    with pytest.raises(FoundYouError):
        Store(store.folder)
    assert store.database.path.read_bytes() == before
