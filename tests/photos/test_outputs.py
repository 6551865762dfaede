import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos import atomic
from foundyou_cli.photos.album_folder import AlbumFolder
from foundyou_cli.photos.manifest import MANIFEST
from foundyou_cli.photos.outputs import OutputFolder, check_file, write_file
from foundyou_cli.photos.scan import scan


@pytest.fixture
def sources(tmp_path):
    """Two photos of one name."""
    paths = [tmp_path / folder / "a.jpg" for folder in ("one", "two")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(path.parent.name)
    return paths


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new/out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != MANIFEST}


def test_a_second_run_replaces_its_own_outputs(out, sources):
    for run, order in (("1", sources), ("2", sources[::-1])):
        folder = OutputFolder(out)
        for source in order:
            folder.write("a.jpg", source.read_bytes() + run.encode(), source)
    assert contents(out) == {"a.jpg": "one2", "a (2).jpg": "two2"}
    assert "one" not in (out / MANIFEST).read_text()


def test_photos_and_edited_outputs_survive(sources):
    folder = sources[0].parent
    OutputFolder(folder).write("a.jpg", b"first", sources[0]).write_text("edits")
    OutputFolder(folder).write("a.jpg", b"again", sources[0])
    assert contents(folder) == {"a.jpg": "one", "a (2).jpg": "edits", "a (3).jpg": "again"}


def test_nothing_is_written_through_a_link(out, sources):
    path = OutputFolder(out).write("a.jpg", b"one", sources[0])
    path.unlink()
    path.symlink_to(sources[0])
    assert OutputFolder(out).write("a.jpg", b"new", sources[0]).name == "a (2).jpg"
    (out / MANIFEST).unlink()
    (out / MANIFEST).symlink_to(sources[0])
    with pytest.raises(FoundYouError):
        OutputFolder(out).write("b.jpg", b"new", sources[0])
    assert sources[0].read_text() == "one"


@pytest.mark.parametrize("method", ["link", "copy"])
def test_an_album_holds_each_photo_once(out, sources, method):
    for source in sources * 2:
        path = getattr(AlbumFolder(out), method)(source)
        assert path.is_symlink() == (method == "link")
        assert path.stat().st_mtime_ns == source.stat().st_mtime_ns
        assert getattr(AlbumFolder(source.parent), method)(source) == source
    assert contents(out) == {"a.jpg": "one", "a (2).jpg": "two"}


@pytest.mark.parametrize("method", ["link", "copy"])
def test_an_album_follows_a_photo_that_moved(out, sources, method):
    getattr(AlbumFolder(out), method)(sources[0])
    moved = sources[0].parent.rename(out.with_name("moved")) / "a.jpg"
    getattr(AlbumFolder(out), method)(moved)
    assert contents(out) == {"a.jpg": "one"}


def test_a_dead_link_to_another_photo_of_the_same_name_stays(out, sources):
    AlbumFolder(out).link(sources[0], "one")
    sources[0].unlink()  # or its drive is unplugged
    assert AlbumFolder(out).link(sources[1], "two").name == "a (2).jpg" and (out / "a.jpg").is_symlink()


def test_what_a_killed_write_left_goes_but_not_a_running_ones(out, monkeypatch):
    out.mkdir(parents=True)
    die = "with atomic.staging(Path(sys.argv[1])) as staged: staged.touch(); os._exit(9)"
    script = f"import os, sys; from pathlib import Path; from foundyou_cli.photos import atomic\n{die}"
    assert subprocess.run([sys.executable, "-c", script, out]).returncode == 9 and any(out.iterdir())
    (foreign := out / f".foundyou-0123abcd-1-{'0' * 16}.tmp").touch()  # of another machine
    (users := out / ".foundyou-notes.tmp").touch()
    with atomic.staging(out) as running:
        running.touch()
        OutputFolder(out)
        assert set(out.iterdir()) == {running, foreign, users}
    monkeypatch.setattr(atomic, "ABANDONED_SECONDS", -60)
    OutputFolder(out)
    assert list(out.iterdir()) == [users]


def test_a_copy_replaces_a_link_but_never_another_copy(out, sources):
    AlbumFolder(out).link(sources[0])
    assert not AlbumFolder(out).copy(sources[0]).is_symlink()
    sources[0].write_text("a new photo on the same card")
    AlbumFolder(out).copy(sources[0])
    assert contents(out) == {"a.jpg": "one", "a (2).jpg": "a new photo on the same card"}


def test_scan_skips_outputs_and_not_the_photos_beside_them(tmp_path, sources):
    (tmp_path / "three.jpg").write_text("three")
    home = sources[0].parent
    folder = AlbumFolder(home)
    folder.link(sources[1])
    folder.copy(tmp_path / "three.jpg")
    folder.write("a.jpg", b"overlay", sources[0])
    with (home / MANIFEST).open("a") as manifest:
        manifest.write('\n{"name": "torn')
    write_file(home / "sheet.png", b"sheet")
    folder.write("kept.jpg", b"overlay", sources[0]).write_text("the user's edit")
    assert sorted(next(scan(home)).files) == ["a.jpg", "kept.jpg"]


@settings(max_examples=30)
@given(st.text("a./\\\n😀é", min_size=1, max_size=8), st.sampled_from([1, 60, 300]))
def test_any_name_stays_in_the_folder(tmp_path_factory, text, repeats):
    out = tmp_path_factory.mktemp("out")
    endings = ["-mask.png", "-overlay.png"] * 2
    paths = [OutputFolder(out).write(text * repeats + ending, b"x", out / "source") for ending in endings]
    assert paths[:2] == paths[2:]
    for path, ending in zip(paths, endings, strict=True):
        assert (path.parent, path.name.endswith(ending), path.read_bytes()) == (out, True, b"x")


def test_a_drive_without_hard_links(out, sources, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    for source in sources:
        AlbumFolder(out).copy(source)
    assert contents(out) == {"a.jpg": "one", "a (2).jpg": "two"}


def test_an_album_gets_copies_where_links_cannot_be_made(out, sources, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "A required privilege is not held by the client")

    before = sorted(tmp_path.iterdir())
    assert AlbumFolder(out).takes_links
    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert not AlbumFolder(out).takes_links
    assert sorted(tmp_path.iterdir()) == before
    for source in sources * 2:
        assert not AlbumFolder(out).link(source).is_symlink()
    assert contents(out) == {"a.jpg": "one", "a (2).jpg": "two"}


def test_a_full_disk_leaves_the_earlier_file(out, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(out / "report.html", b"first")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(FoundYouError, match="No space left"):
        write_file(out / "report.html", b"second")
    assert contents(out) == {"report.html": "first"}


def test_a_named_file_replaces_only_its_own(out, sources):
    for content in (b"first", b"second"):
        write_file(out / "report.html", content)
    assert contents(out) == {"report.html": "second"}
    (out / "report.html").write_text("edited")
    for path in (out / "report.html", sources[0], out):
        with pytest.raises(FoundYouError, match="choose another name"):
            write_file(path, b"third")
        with pytest.raises(FoundYouError, match="choose another name"):
            check_file(path)
    check_file(out / "new/report.html")
    assert (contents(out), contents(sources[0].parent)) == ({"report.html": "edited"}, {"a.jpg": "one"})


def test_bad_places_are_refused(tmp_path, sources):
    library = tmp_path / "Photos Library.photoslibrary"
    library.mkdir()
    (tmp_path / "link").symlink_to(library)
    for folder in (library / "originals", tmp_path / "link"):
        with pytest.raises(FoundYouError, match="Apple Photos"):
            write_file(folder / "a.html", b"x")
    with pytest.raises(FoundYouError, match="not a folder"):
        OutputFolder(sources[0])
    assert not any(library.iterdir())
