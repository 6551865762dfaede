"""A file system that ignores letter case, as a Mac's does."""

import os
import unicodedata
from pathlib import Path

import pytest

from foundyou_cli.library.forget import forget
from foundyou_cli.library.scope import Scope
from foundyou_cli.library.status import status
from foundyou_cli.photos.paths import folded, real
from foundyou_cli.photos.scan import scan
from tests.library.cheap import quick_index, write_photo


def ignore_case(monkeypatch):
    """Only where a path is respelled, so that any use of the typed spelling finds nothing and fails."""

    def exists(path):
        return path.parent.is_dir() and folded(path.name) in {folded(p.name) for p in path.parent.iterdir()}

    monkeypatch.setattr(os.path, "lexists", lambda path: exists(Path(path)))


def roots(store):
    return {root.path.name: root.files for root in status(store).roots}


def test_any_spelling_names_the_same_folder(store, root, monkeypatch):
    ignore_case(monkeypatch)
    typed = root.with_name("PHOTOS")
    assert quick_index(store, typed).added == quick_index(store, root).unchanged == 6
    assert roots(store) == {"photos": 6}
    assert store.catalog.count(Scope(typed / "A")) == 4
    assert forget(store, typed / "A/B") == 2
    assert quick_index(store, typed, excludes=[str(typed / "A")]).removed == 2
    assert real(typed / "A/Not there") == root / "a/Not there"


def test_a_name_in_another_unicode_form(tmp_path, monkeypatch):
    ignore_case(monkeypatch)
    (stored := tmp_path / unicodedata.normalize("NFD", "Café")).mkdir()
    assert real(tmp_path / unicodedata.normalize("NFC", "café")) == stored


def test_links_in_another_spelling_give_each_folder_once(root, monkeypatch):
    ignore_case(monkeypatch)
    (root / "again").symlink_to(root.with_name("PHOTOS") / "A")
    (root / "outside").symlink_to(write_photo(root.with_name("other") / "9.jpg", 9).parent.with_name("OTHER"))
    found = {folder.path: len(folder.files) for folder in scan(root)}
    assert found == {"": 2, "a": 2, "a/b": 2, "outside": 1}


@pytest.mark.parametrize("indexed_twice", [False, True])
def test_a_root_under_an_old_spelling_is_taken_over(store, root, monkeypatch, indexed_twice):
    quick_index(store, root, excludes=["0.jpg"])
    renamed = root.rename(root.with_name("Photos"))
    if indexed_twice:
        quick_index(store, renamed, excludes=["0.jpg"])
    ignore_case(monkeypatch)
    summary = quick_index(store, root)
    assert (summary.unchanged, summary.embedded, roots(store)) == (5, 0, {"Photos": 5})
    assert all(photo.path.is_file() and not photo.other_paths for photo in store.catalog.photos())


def test_where_case_matters_two_spellings_are_two_roots(store, root):
    write_photo(root.with_name("Photos") / "9.jpg", 9)
    quick_index(store, root, root.with_name("Photos"))
    assert roots(store) == {"Photos": 1, "photos": 6}
