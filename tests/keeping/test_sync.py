import shutil
from types import SimpleNamespace

import pytest

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.kept import AlbumOptions
from foundyou_cli.library.scope import Scope
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.views import sidecar_survey, tagging
from foundyou_cli.views.xmp import own_names
from tests.keeping.stand_in import CheapLibrary, write_picture
from tests.views.test_xmp import first_format


@pytest.fixture
def home(tmp_path):
    """Rex is in a, b and, on a drive of its own, d. The bag is in b and c. Rex has an album and tags."""
    photos, drive, album = tmp_path / "photos", tmp_path / "drive", tmp_path / "albums/rex"
    for seed, (name, shows) in enumerate({"a": [0], "b": [0, 1], "c": [1], "d": [0]}.items()):
        write_picture((drive if name == "d" else photos) / f"{name}.jpg", seed, shows)
    with CheapLibrary(tmp_path / "library") as library:
        library.index(photos, drive)
        library.name("Rex", 0)
        library.name("Bag", 1)
        library.album("rex", album)
        library.tag("rex")
        library.sync()
        yield SimpleNamespace(library=library, photos=photos, drive=drive, album=album, folder=tmp_path)


def held(album):
    return "".join(sorted(path.stem for path in album.glob("*.jpg")))


def tags(home):
    return {path.name[0]: own_names(path) for path in sorted(home.folder.rglob("*.xmp"))}


def snapshot(home):
    paths = (path for path in home.folder.rglob("*") if "library" not in path.parts and not path.is_dir())
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ino) for path in paths}


def test_with_nothing_new_it_searches_reads_and_writes_nothing(home, monkeypatch):
    before, searches = snapshot(home), home.library.searches
    monkeypatch.setattr(tagging, "edit_sidecar", None)
    monkeypatch.setattr(sidecar_survey, "own_names", None)
    synced = home.library.sync()
    assert (home.library.searches, snapshot(home)) == (searches, before)
    assert [(each.name, each.matches, each.new) for each in synced.things] == [("Bag", 2, []), ("Rex", 3, [])]


def test_it_tells_what_is_new_once_and_a_dry_run_changes_nothing(home):
    new = write_picture(home.photos / "e.jpg", 10, [0])
    write_picture(home.photos / "f.jpg", 11, doubtful=[0])
    rated = (home.photos / "a.jpg").read_bytes()
    (home.photos / "a.jpg").write_bytes(rated + b"a rating")
    before = snapshot(home)
    for dry_run in (True, False):
        assert snapshot(home) == before
        synced = home.library.sync(dry_run=dry_run)
        rex = synced.things[1]
        assert ([photo.path for photo in rex.new], rex.waiting, synced.albums[0].added) == ([new], 1, 1)
        assert [each.sidecar.name for each in synced.sidecars if each.change != "unchanged"] == ["e.jpg.xmp"]
    assert held(home.album) == "".join(sorted(tags(home))) == "abde"
    assert home.library.sync().things[1].new == []


def test_a_deleted_link_or_sidecar_comes_back_without_a_search(home):
    (home.album / "a.jpg").unlink()
    (home.photos / "b.jpg.xmp").unlink()
    assert not any(each.was_searched for each in home.library.sync().things)
    assert (held(home.album), len(tags(home))) == ("abd", 3)


def test_tags_and_links_follow_each_change_at_once(home):
    library = home.library
    library.tag("Bag")
    library.reject("Rex", home.photos / "a.jpg")
    assert (held(home.album), tags(home)) == ("bd", {"b": ["Bag", "Rex"], "c": ["Bag"], "d": ["Rex"]})
    library.rename("Rex", "Max")
    assert tags(home) == {"b": ["Bag", "Max"], "c": ["Bag"], "d": ["Max"]}
    gone = library.delete("Max")
    assert (gone.rejected, gone.albums, gone.was_tagged) == (1, 1, True)
    assert (held(home.album), tags(home)) == ("", {"b": ["Bag"], "c": ["Bag"]})
    library.restore("max")
    library.merge("Max", "Bag")
    assert (held(home.album), tags(home)) == ("bcd", {name: ["Bag"] for name in "bcd"})
    library.untag("bag")
    library.sync()
    assert tags(home) == {}


def test_two_things_can_swap_their_names(home):
    home.library.tag("Bag")
    home.library.far_down = {"a.jpg", "c.jpg", "d.jpg"}
    for names in (("Rex", "Other"), ("Bag", "Rex"), ("Other", "Bag")):
        home.library.rename(*names)
    assert {each.change for each in home.library.sync().sidecars} == {"unchanged"}
    assert tags(home) == {"a": ["Bag"], "b": ["Bag", "Rex"], "c": ["Rex"], "d": ["Bag"]}


def test_only_an_animal_gets_a_region_unless_asked(home):
    home.library.tag("Bag")
    assert ">Pet<" in (home.photos / "a.jpg.xmp").read_text()
    assert "Regions" not in (home.photos / "c.jpg.xmp").read_text()
    home.library.tag("Bag", regions=True, under="Home")
    home.library.tag("Bag")
    text = (home.photos / "c.jpg.xmp").read_text()
    assert "Found by foundyou" in text and "Home|Bag" in text and ">Pet<" not in text


def test_an_unplugged_drive_loses_nothing_and_catches_up(home):
    away = home.drive.rename(home.folder / "away")
    write_picture(home.photos / "e.jpg", 10, [0])
    home.library.rename("Rex", "Max")
    for _ in range(2):
        assert home.library.sync().things[0].matches == 2 and held(home.album) == "abde"
    away.rename(home.drive)
    assert tags(home)["d"] == ["Rex"] and home.library.sync().things[1].new == []
    assert tags(home) == {name: ["Max"] for name in "abde"} and not home.library.store.kept.former_names()


def test_an_album_on_an_unplugged_drive_is_not_made_again(home):
    shutil.rmtree(home.album.parent)
    home.album.parent.mkdir()  # the bare mount point
    write_picture(home.photos / "e.jpg", 10, [0])
    assert home.library.sync().albums[0].is_away and not any(home.album.parent.iterdir())
    home.library.stop_album(home.album)
    assert home.library.sync().albums == []
    with pytest.raises(FoundYouError, match="no album"):
        home.library.stop_album(home.album)


def test_a_photo_that_the_search_no_longer_comes_to_is_judged_all_the_same(home):
    home.library.far_down = {"a.jpg", "b.jpg"}
    home.library.album("Rex", home.album)
    write_picture(home.photos / "b.jpg", 20, [1])  # another photo in its place
    home.library.sync()
    assert held(home.album) == "".join(sorted(tags(home))) == "ad"


def test_the_real_search_judges_a_given_photo_wherever_it_ranks(demo, demo_library):
    demo_library.remember("cup", demo.cup)
    coins = content_key(demo.photos / "coins.jpg")
    best, last = demo_library._search_again("cup", [coins], Scope(), top=1).run().results
    assert (best.verdict, last.verdict, last.photo.key) == ("match", "no", coins)


def test_links_follow_a_moved_root(home):
    moved = home.photos.rename(home.folder / "moved")
    home.library.index(moved)
    assert home.library.sync().albums[0].relinked == 2
    assert {path.name: path.resolve().parent.name for path in home.album.glob("*.jpg")} == {
        "a.jpg": "moved", "b.jpg": "moved", "d.jpg": "drive",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("names", "without", "options", "expected"),
    [
        ("Rex", (), {"since": "2001", "until": "2005"}, "bd"),
        ("Rex", (), {"within": "photos"}, "abe"),
        ("Rex", (), {"unsure": True}, "abdef"),
        ("Rex", (), {"limit": 2, "by_date": True}, "de"),
        ("Rex", (), {"last_seen": True}, "e"),
        (["Rex", "Bag"], (), {}, "b"),
        (["Rex", "Bag"], (), {"any_of": True}, "abcde"),
        ("Rex", "Bag", {}, "ade"),
    ],
)
def test_an_album_keeps_the_options_that_shaped_it(home, monkeypatch, names, without, options, expected):
    monkeypatch.chdir(home.folder)
    home.library.album(names, "other", [], without=without, options=AlbumOptions(**options))
    monkeypatch.undo()
    write_picture(home.photos / "e.jpg", 10, [0])
    write_picture(home.photos / "f.jpg", 11, doubtful=[0])
    home.library.sync()
    assert held(home.folder / "other") == expected


def test_a_copy_goes_only_if_it_is_unedited_and_not_the_last(home):
    copies = home.folder / "copies"
    home.library.album("Rex", copies, copy=True)
    (copies / "mine.jpg").write_text("the user's")
    (copies / "b.jpg").write_bytes((copies / "b.jpg").read_bytes()[:-1] + b"!")
    home.library.reject("Rex", *(home.photos / name for name in ("a.jpg", "b.jpg")))
    write_picture(home.drive / "other.jpg", 30)
    (home.drive / "d.jpg").unlink()
    home.library.sync()
    assert held(copies) == "bdmine" and held(home.album) == ""


def test_tags_of_the_first_format_are_corrected_but_none_is_added(home):
    library = home.library
    library.untag("Rex")
    library.sync()
    for name in "ab":
        (home.photos / f"{name}.jpg.xmp").write_text(first_format())
    (home.photos / "c.jpg.xmp").write_text(first_format().replace("Rex", "Long gone"))
    library.reject("Rex", home.photos / "a.jpg")
    library.rename("Rex", "Max")
    library.sync()
    assert tags(home) == {"b": ["Max"], "c": ["Long gone"]}
    assert [each.change for each in library.untag("Long gone")] == ["removed"]
    with pytest.raises(FoundYouError, match="did you mean 'Max'"):
        library.untag("Mex")


def test_a_damaged_sidecar_stops_no_other_and_forget_leaves_no_finding(home):
    for seed, name in enumerate("ef", 10):
        write_picture(home.photos / f"{name}.jpg", seed, [0])
    (home.photos / "e.jpg.xmp").write_text("<cut")
    (error,) = [each for each in home.library.sync().changes if isinstance(each, FoundYouError)]
    assert "e.jpg.xmp" in str(error) and tags(home)["f"] == ["Rex"]

    home.library.reject("Bag", home.photos / "c.jpg")
    home.library.delete("Bag")
    keys = [photo.key for photo in home.library.store.catalog.photos() if photo.path.parent == home.photos]
    home.library.forget(home.photos)
    kept = b"".join(path.read_bytes() for path in home.library.folder.glob("library.db*"))
    assert not [key for key in keys if key.encode() in kept] and b"e.jpg" not in kept
