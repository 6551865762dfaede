import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def records(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_index_and_status_count_what_is_there(foundyou, demo, tmp_path, device):
    shutil.copy(demo.cup.path, tmp_path)
    (tmp_path / "broken.jpg").write_text("no photo")
    first = foundyou("index", ".", "--json")
    assert records(first) == [
        {"added": 1, "unchanged": 0, "moved": 0, "removed": 0, "embedded": 1, "failed": 1}
    ]
    assert "broken.jpg" in first.stderr and "broken.jpg" not in foundyou("index").stderr
    (status,) = records(foundyou("status", "--json"))
    assert (status["photos"], status["roots"], status["failed"], status["device"]) == (
        1,
        [str(tmp_path)],
        1,
        device,
    )
    assert "not a photo" in foundyou("status").stdout
    assert foundyou("forget", ".").stdout.startswith("Forgot")
    assert records(foundyou("status", "--json"))[0]["photos"] == 0


def test_find_prints_each_form(foundyou, cup, demo, demo_library):
    found = records(foundyou("find", *cup, "--json", "--all", "--top-k", "6"))
    assert [each["verdict"] for each in found] == ["match"] * 3 + ["no"] * 3
    assert [each["score"] for each in found] == sorted((each["score"] for each in found), reverse=True)
    assert all(len(each["box"]) == 4 and each["taken"].endswith("-05-17T09:30:00") for each in found)
    by_date = foundyou("find", *cup, "--null", "--sort", "date", "--limit", "2").stdout
    assert by_date == f"{demo.photos}/cat-and-cup.jpg\0{demo.photos}/portrait.jpg\0"
    table = foundyou("find", *cup, "--last-seen")
    assert len(table.stdout.splitlines()) == 2 and "2023-05-17 09:30" in table.stdout


def test_an_absent_thing_gives_no_match_and_says_so(foundyou, cup, demo_library):
    run = foundyou("find", *cup, "--until", "2020", status=1)
    assert run.stdout == "" and "no match" in run.stderr


def test_exports_hold_the_matches_alone(foundyou, cup, demo, demo_library, tmp_path):
    foundyou("find", *cup, "--until", "2021", "--all", "--overlays", "o", "--cutouts", "c", "--album", "a")
    assert {path.name for path in tmp_path.glob("[oca]/[!.]*")} == {
        "reference.cup.jpg", "launch.overlay.jpg", "launch.cutout.png", "launch.jpg",
    }  # fmt: skip
    assert (tmp_path / "a/launch.jpg").resolve() == demo.photos / "launch.jpg"
    assert Image.open(tmp_path / "o/launch.overlay.jpg").size == (640, 427)
    cutout = np.asarray(Image.open(tmp_path / "c/launch.cutout.png"))
    assert 0.6 < (cutout[..., 3] > 0).mean() < 0.9 and not cutout[cutout[..., 3] == 0].any()


def test_segment_writes_for_a_no_only_when_forced(foundyou, cup, demo):
    targets = demo.photos / "launch.jpg", "missing.jpg", demo.photos / "coins.jpg"
    run = foundyou("segment", *cup, *targets, "--json", status=2)
    found, absent = records(run)
    assert "missing.jpg" in run.stderr and (absent["verdict"], absent["mask"], absent["overlay"]) == (
        "no",
        None,
        None,
    )
    assert Image.open(found["mask"]).size == Image.open(found["overlay"]).size == (640, 427)
    (forced,) = records(foundyou("segment", *cup, targets[2], "--json", "--force", status=1))
    assert Image.open(forced["mask"]).getbbox()


def test_odd_names_stay_text_and_a_shell_can_open_them(foundyou, cup, demo, tmp_path):
    name = os.fsdecode(b"-[bold]<b>'\x1b[31m\n\xff.jpg")
    (tmp_path / "odd").mkdir()
    shutil.copy(demo.photos / "launch.jpg", tmp_path / "odd" / name)
    table = foundyou("find", *cup, "--in", "odd").stdout
    assert "[bold]<b>" in table and "\x1b" not in table
    quoted = foundyou("find", *cup, "--paths").stdout.strip()
    assert quoted in table and subprocess.run(["bash", "-c", f"test -f {quoted}"]).returncode == 0
    assert Path(records(foundyou("find", *cup, "--json"))[0]["path"]).is_file()
    thing = "[red]Шарик\x1b[2J"
    assert "[red]Шарик\\x1b[2J" in foundyou("remember", thing, *cup).stdout
    assert foundyou("things").stdout.startswith("[red]Шарик\\x1b[2J: 1 reference")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("find CUP --box 10,10,900,900", "outside cup.jpg"),
        ("find CUP --box 300,300,10,10", "inside out"),
        ("find CUP --box 1,1,50,50 --box 1,1,60,60", "more --box prompts"),
        ("find nowhere.jpg", "no such file"),
        ("find .", "is a folder"),
        ("find", "say what to find"),
        ("find CUP --library empty", "the library is empty"),
        ("find CUP --in nowhere", "there is no folder"),
        ("find CUP --since 01/02/2024", "year first"),
        ("find --thing nobody", "no thing is called"),
        ("review nobody --json", "no thing is called"),
        ("remember Rex", "either photos of it or --group"),
        ("find CUP --what ...", "needs some words"),
        ("find CUP --without Rex", "go with --thing"),
        ("find CUP --device abacus", "unknown device"),
        ("segment CUP CUP --mask CUP --point 5,5", "drop its box and points"),
        ("search ...", "give some words"),
        ("things import CUP", "export"),
        ("find CUP --pick --library empty", "the library is empty"),
        ("find CUP --pick --in . --since 2024 --until 2020", "swap them"),
        ("find CUP --pick --report CUP", "not foundyou's to replace"),
        ("confirm nobody CUP --pick", "no thing is called"),
        ("inventory", "nothing has a name"),
    ],
)
def test_bad_input_gets_one_line(foundyou, demo, demo_library, line, complaint):
    run = foundyou(*(demo.cup.path if word == "CUP" else word for word in line.split()), status=2)
    assert run.stdout == "" and len(run.stderr.splitlines()) == 1 and complaint in run.stderr


def test_version_and_completion(foundyou):
    assert foundyou("--version").stdout.startswith("foundyou 0.")
    typed = ["env", "_FOUNDYOU_COMPLETE=complete_bash", "COMP_WORDS=foundyou seg", "COMP_CWORD=1"]
    assert foundyou(prefix=typed).stdout.split() == ["segment"]


def test_a_closed_pipe_still_fills_the_album_and_a_rejected_link_leaves_it(
    foundyou, cup, demo, demo_library, tmp_path
):
    demo_library.remember("cup", demo.cup)
    closed = ["bash", "-o", "pipefail", "-c", '"$@" | true', "-"]
    foundyou("find", "--thing", "cup", "--album", "a", prefix=closed)
    assert len(list(tmp_path.glob("a/*.jpg"))) == 3
    demo_library.reject("cup", demo.photos / "launch.jpg")
    foundyou("find", "--thing", "cup", "--album", "a")
    assert not (tmp_path / "a/launch.jpg").is_symlink() and (demo.photos / "launch.jpg").exists()


def test_sync_tells_what_is_new_and_then_is_silent_and_loads_no_network(
    foundyou, demo, demo_library, tmp_path
):
    photos = tmp_path / "photos"
    photos.mkdir()
    shutil.copy(demo.photos / "launch.jpg", photos)
    demo_library.index(photos)
    demo_library.forget(demo.photos)
    demo_library.remember("cup", demo.cup)
    demo_library.album("cup", tmp_path / "album")
    demo_library.tag("cup")
    shutil.copy(demo.photos / "portrait.jpg", photos)
    assert foundyou("sync").stdout.splitlines() == [
        "Photos: 1 added",
        "cup: 1 new photo, 2 in all",
        f"  {photos}/portrait.jpg",
        f"Album {tmp_path}/album: 1 added",
        "Sidecars: 1 created",
    ]
    quiet = foundyou("sync", prefix=["env", "PYTHONPROFILEIMPORTTIME=1"])
    imported = {line.rpartition("| ")[2].strip() for line in quiet.stderr.splitlines()}
    assert quiet.stdout == "" and all(line.startswith("import time") for line in quiet.stderr.splitlines())
    assert "lxml.etree" in imported and not imported & {
        "torch",
        "openvino",
        "faiss",
        "foundyou_cli.search.find",
    }

    assert foundyou("things", "delete", "cup").stdout.splitlines()[1:3] == [
        "Sidecars: 2 removed", "Deleted cup: 1 reference, 0 confirmed, 0 rejected.",
    ]  # fmt: skip
    foundyou("things", "restore", "cup")
    (shown,) = records(foundyou("things", "show", "CUP", "--json", "--pictures", "."))
    assert Image.open(tmp_path / "cup.reference-1.jpg").format == "JPEG"
    assert [each["folder"] for each in shown["albums"]] == [str(tmp_path / "album")] and shown["tagged"]
    assert len(foundyou("untag", "cup").stdout.splitlines()) == 2 and not list(photos.glob("*.xmp"))
    (synced,) = records(foundyou("sync", "--json"))
    assert synced["things"] == [{"name": "cup", "matches": 2, "new": [], "waiting": 0}]


def rows(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_reports_and_tables_keep_a_name_text_and_say_where_they_are(foundyou, demo, demo_library, tmp_path):
    name = "=1+1 <b>/Zoë"
    demo_library.remember(name, demo.cup)
    run = foundyou("find", "--thing", name, "--limit", "2", "--csv", "f.csv", "--report", "f.html")
    assert [row["thing"] for row in rows(tmp_path / "f.csv")] == [f"'{name}"] * 2
    assert f"Wrote {tmp_path}/f.html" in run.stderr and "Only part" in (tmp_path / "f.html").read_text()

    run = foundyou("inventory", "--csv", "i.csv", "--report", "i.html", "--cutouts", "c", "--limit", "1")
    (row,) = rows(tmp_path / "i.csv")
    assert (row["thing"], row["photos"], row["last_seen"]) == (f"'{name}", "3", "2023-05-17 09:30:00")
    assert run.stdout == f"{name}: 3 photos, from 2021-05-17 to 2023-05-17\n"
    page = (tmp_path / "i.html").read_text()
    assert "=1+1 &lt;b&gt;/Zoë" in page and page.count("data:image/webp") == 1
    assert [path.name.partition(".")[0] for path in tmp_path.glob("c/*.png")] == ["=1+1 _b__Zoë"]
