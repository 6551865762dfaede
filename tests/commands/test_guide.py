"""The guide's own commands, run with no network and watched for connections and for changes to photos."""

import re
import shlex
import shutil
from pathlib import Path

from typer.main import get_command

from foundyou_cli.commands.app import app

ROOT = Path(__file__).parents[2]


def snapshot(folder):
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".xmp"]
    return [(path, path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.read_bytes()) for path in files]


def test_the_guide_works_offline_and_changes_no_photo(foundyou, demo, tmp_path):
    pictures = tmp_path / "Pictures"
    pictures.mkdir()
    for name, source in {"sofa": "chelsea", "garden": "cat-and-cup", "street": "rocket"}.items():
        shutil.copy(demo.photos / f"{source}.jpg", pictures / f"{name}.jpg")
    before, trace = snapshot(pictures), tmp_path / "trace"
    watched = [
        "unshare",
        "--map-root-user",
        "--net",
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-A",
        "-o",
        trace,
    ]
    watched += ["-e", "trace=connect,sendto,sendmsg,sendmmsg,execve"]

    lines = re.findall(r"^foundyou (.*)", (ROOT / "docs/guide.md").read_text(), re.MULTILINE)
    lines += ["segment ~/Pictures/sofa.jpg ~/Pictures/garden.jpg", "status", "forget --missing"]
    for line in lines:
        # The picker has its own test in a browser; here the flags that it prints stand in for it.
        typed = line.replace("~", str(tmp_path)).replace("--pick", "--box 0,0,90%,100%")
        foundyou(*shlex.split(typed, comments=True), prefix=watched)

    assert {path.name for path in (tmp_path / "Chelsea").glob("*.jpg")} == {"sofa.jpg", "garden.jpg"}
    assert len(list(pictures.glob("*.xmp"))) == 2 and snapshot(pictures) == before
    assert trace.read_text().count("execve(") >= len(lines) and "AF_INET" not in trace.read_text()


def commands(group, words=()):
    for name, command in getattr(group, "commands", {}).items():
        yield " ".join((*words, name)), command
        yield from commands(command, (*words, name))


def test_every_command_has_an_example_and_every_option_is_documented():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    found = dict(commands(get_command(app)))
    assert {"index", "find", "segment", "status", "things export"} <= set(found)
    for name, command in found.items():
        assert f"foundyou {name}" in command.help.partition("Example")[2], name
        assert f"foundyou {name}" in manual, name
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("--")]
        assert [flag for flag in flags if flag not in manual] == [], name


def test_every_link_in_the_manual_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, (page.name, name, anchor)


def test_the_api_example_runs(demo, demo_library, monkeypatch, tmp_path):
    (tmp_path / "photos").symlink_to(demo.photos)
    shutil.copy(demo.cup.path, tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1], names)
    assert names["newest"][0].photo.path.stem == "cat-and-cup" and names["mask"].shape == (427, 640)
    assert len(list(tmp_path.glob("found/*.cutout.png"))) == 1
