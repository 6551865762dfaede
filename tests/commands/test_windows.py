"""What Windows asks of the command line, as far as any system can show it. `make test-wine` does the rest."""

from pathlib import Path

import pytest

from foundyou_cli.commands import expansion
from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.store import Store
from tests.library.cheap import quick_index, write_photo


def received(**arguments):
    got = {}
    expansion.expanding(got.update)(**arguments)
    return got


def test_a_tilde_is_the_home_folder_in_paths_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    assert received(photos=[Path("~/a.jpg"), Path("~draft.jpg")], out=Path("~"), name="~") == {
        "photos": [tmp_path / "home/a.jpg", tmp_path / "~draft.jpg"],
        "out": tmp_path / "home",
        "name": "~",
    }


def test_wildcards_are_expanded_in_lists_of_paths_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("[2019] Rome")).mkdir()
    for name in ("b.jpg", "a.jpg", "._a.jpg", "c.png"):
        (folder / name).touch()
    typed = {"photos": [folder / "*.jpg", tmp_path / folder / "?.png", Path("gone.jpg")], "exclude": ["*"]}
    assert received(**typed) == typed

    monkeypatch.setattr(expansion, "EXPANDS_WILDCARDS", True)
    assert received(**typed) == {
        "photos": [folder / "a.jpg", folder / "b.jpg", tmp_path / folder / "c.png", Path("gone.jpg")],
        "exclude": ["*"],
    }
    with pytest.raises(FoundYouError, match=r"nothing matches \*\.heic"):
        received(photos=[Path("*.heic")])


def test_a_name_outside_the_code_page_is_escaped(foundyou, tmp_path, monkeypatch):
    with Store() as store:
        quick_index(store, write_photo(tmp_path / "Łuk 写/a.jpg", 0).parent)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert r"\u0141uk \u5199" in foundyou("status").stdout
