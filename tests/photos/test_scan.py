import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from foundyou_cli.photos import scan as scanning
from foundyou_cli.photos.scan import is_raw, scan


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"photo")


def photos(root, **options):
    return sorted(str(Path(folder.path, name)) for folder in scan(root, **options) for name in folder.files)


def test_every_folder_is_reported(tmp_path):
    make(tmp_path, "a/b/c.JPG", "notes/read.txt")
    (tmp_path / "mount").mkdir()
    folders = {folder.path: folder for folder in scan(tmp_path)}
    assert list(folders) == ["", "a", "a/b", "mount", "notes"]
    assert [path for path, folder in folders.items() if folder.empty] == ["mount"]
    assert folders["a/b"].files == {"c.JPG": (5, (tmp_path / "a/b/c.JPG").stat().st_mtime_ns)}
    assert {folder.device for folder in folders.values()} == {tmp_path.stat().st_dev}


def test_odd_names_and_ordinary_folders_are_found(tmp_path):
    names = [os.fsdecode(b"caf\xe9.jpg"), "a\nb.jpg", "[bold]/<b>.heic", "\x1b[31m.png", "-rf.NEF"]
    names += [f"{name}/a.jpg" for name in ("Trash", "Cache", "Thumbnails", "#1", "@home", "Library", "b.jpg")]
    make(tmp_path, *names)
    assert photos(tmp_path) == sorted(names)


def test_junk_is_skipped(tmp_path):
    folders = ["@eaDir", "#recycle", ".thumbnails", "$RECYCLE.BIN", "__MACOSX", "My Previews.lrdata"]
    make(tmp_path, "a.jpg", "._a.jpg", "a.mov", *(f"{folder}/a.jpg" for folder in folders))
    os.mkfifo(tmp_path / "pipe.jpg")
    assert photos(tmp_path) == ["a.jpg", "a.mov"]
    assert photos(tmp_path / ".thumbnails") == ["a.jpg"]


def test_each_photo_of_an_apple_library_once(tmp_path):
    library = tmp_path / "Photos Library.photoslibrary"
    local, cloud, small, live, clip = (f"A{digit * 35}" for digit in "01234")
    previews = [
        f"resources/derivatives/A/{cloud}_1_105_c.jpeg",
        f"resources/derivatives/A/{live}_1_105_c.jpeg",
        f"resources/derivatives/masters/A/{small}_4_5005_c.jpeg",
        f"scopes/momentshared/resources/derivatives/A/{cloud}_1_105_c.jpeg",
    ]
    originals = [
        f"originals/A/{local}.heic",
        "Masters/2015/a.jpg",
        "scopes/momentshared/originals/B/b.jpg",
        "scopes/cloudsharing/data/1/2/c.jpg",
        "resources/cloudsharing/data/1/2/d.jpg",
    ]
    make(library, *previews, *originals, f"originals/A/{live}_3.mov", f"originals/A/{clip}.mov", "cover.jpg")
    make(library / "resources", f"renders/A/{local}_1_201_a.jpeg", f"derivatives/cvt/A/{clip}/1.jpeg")
    make(library / "resources/derivatives", *(f"A/{uuid}_1_105_c.jpeg" for uuid in (local, clip)))
    make(library / "resources/derivatives", *(f"masters/A/{uuid}_4_5005_c.jpeg" for uuid in (local, cloud)))
    make(library, "scopes/cloudsharing/resources/derivatives/masters/C/c_4_5005_c.jpeg")
    (library / f"resources/derivatives/A/{cloud}_1_106_c.jpeg").write_bytes(b"tiny")

    assert [name for name in photos(library) if not name.endswith(".mov")] == sorted(previews + originals)
    assert photos(tmp_path) == [f"{library.name}/{name}" for name in photos(library)]
    assert sum(len(folder.files) for folder in scan(tmp_path) if folder.holds_previews) == len(previews)


def test_links_give_each_photo_once(tmp_path):
    root = tmp_path / "root"
    make(tmp_path, "root/z/a.jpg", "root/.annex/k.jpg", "away/sub/b.jpg", "private.jpg", "lone.jpg")
    links = {
        "z/loop": root,
        "up": tmp_path,
        "alias": root / "z",
        "again.jpg": root / "z/a.jpg",
        "annexed.jpg": root / ".annex/k.jpg",
        "drive": tmp_path / "away",
        "drive part": tmp_path / "away/sub",
        "b again.jpg": tmp_path / "away/sub/b.jpg",
        "lone.jpg": tmp_path / "lone.jpg",
        "lone2.jpg": tmp_path / "lone.jpg",
        "broken.jpg": tmp_path / "gone.jpg",
        "self": root / "self",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    (tmp_path / "away/loop").symlink_to(tmp_path / "away")
    assert photos(root) == ["annexed.jpg", "drive/sub/b.jpg", "lone.jpg", "z/a.jpg"]
    assert not any(folder.error for folder in scan(root))


def test_a_link_to_an_unplugged_drive_looks_like_its_mount_point(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/drive").symlink_to(tmp_path / "unplugged")
    _, drive = scan(tmp_path / "root")
    assert (drive.path, drive.empty, drive.error) == ("drive", True, None)


def test_a_bad_root_is_one_folder_with_an_error(tmp_path):
    make(tmp_path, "a.jpg")
    for name, reason in (("gone", "plug its drive in"), ("a.jpg", "not a folder")):
        (folder,) = scan(tmp_path / name)
        assert reason in folder.error


@pytest.mark.parametrize(("name", "fix"), [("locked", "--exclude"), ("a.photoslibrary", "Full Disk Access")])
def test_an_unreadable_folder_does_not_end_the_scan(tmp_path, monkeypatch, name, fix):
    make(tmp_path, f"{name}/a.jpg", "open/b.jpg")
    scandir = os.scandir

    def deny(path):  # permissions would not stop root
        if Path(path).name == name:
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny)
    _, locked, other = scan(tmp_path)
    assert fix in locked.error
    assert (locked.empty, list(other.files)) == (False, ["b.jpg"])


def test_online_only_files_are_counted_apart(tmp_path, monkeypatch):
    make(tmp_path, "here.jpg", "dataless.jpg", ".old.heic.icloud", "next.jpg.nextcloud", ".a.pdf.icloud")
    (tmp_path / "dataless.jpg").chmod(0o755)
    monkeypatch.setattr(scanning, "CLOUD_MARK", ("st_mode", 0o100))  # Linux has no such flag of its own
    (folder,) = scan(tmp_path)
    assert list(folder.files) == ["here.jpg"]
    assert sorted(folder.online_only) == ["dataless.jpg", "next.jpg", "old.heic"]


def test_skipped_folders_are_not_entered_even_by_a_link(tmp_path):
    make(tmp_path, "a.jpg", "nested/deep/b.jpg")
    (tmp_path / "link").symlink_to(tmp_path / "nested/deep")
    assert [folder.path for folder in scan(tmp_path, skip=[tmp_path / "nested", tmp_path])] == [""]


TREE = {"a.png", "tmp/b.jpg", "2019/tmp/c.jpg", "2019/d.PNG", "[x] Cafe\u0301/e.jpg"}


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("*.png", {"a.png", "2019/d.PNG"}),
        ("TMP", {"tmp/b.jpg", "2019/tmp/c.jpg"}),
        ("tmp/", {"tmp/b.jpg", "2019/tmp/c.jpg"}),
        ("*/tmp/*", {"tmp/b.jpg", "2019/tmp/c.jpg"}),
        ("**/tmp/**", {"tmp/b.jpg", "2019/tmp/c.jpg"}),
        ("/tmp", {"tmp/b.jpg"}),
        ("./tmp", {"tmp/b.jpg"}),
        ("2019/*.png", {"2019/d.PNG"}),
        ("2019/**/*.jpg", {"2019/tmp/c.jpg"}),
        ("ROOT/2019/", {"2019/tmp/c.jpg", "2019/d.PNG"}),
        ("~/tmp", {"tmp/b.jpg"}),
        ("[x] Caf\u00e9", {"[x] Cafe\u0301/e.jpg"}),
        ("[9-0]", set()),
        ("a.png/", set()),
        ("tm", set()),
        ("", set()),
    ],
)
def test_excludes(tmp_path, monkeypatch, glob, left_out):
    monkeypatch.setenv("HOME", str(tmp_path))
    make(tmp_path, *TREE)
    assert TREE - set(photos(tmp_path, excludes=[glob.replace("ROOT", str(tmp_path))])) == left_out


def test_is_raw():
    assert [is_raw(name) for name in ("a.CR3", "a.dng", "a.dng.jpg", "nef")] == [True, True, False, False]


def test_scanning_and_sidecars_import_nothing_heavy():
    code = (
        "import sys, foundyou_cli.photos.scan, foundyou_cli.photos.dates, foundyou_cli.photos.isolation;"
        "print({'numpy', 'PIL', 'lxml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
