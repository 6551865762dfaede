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


def test_index_and_status_count_what_is_there(foundyou, demo, tmp_path):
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
        "cpu",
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
