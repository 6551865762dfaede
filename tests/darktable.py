"""Tags through the real darktable and back. `pytest tests/darktable.py` needs `darktable-cli`."""

import sqlite3
import subprocess
from contextlib import closing
from tempfile import mkdtemp

import pytest

from foundyou_cli.views.xmp import own_names
from tests.keeping.household import USERS_SIDECAR
from tests.keeping.stand_in import CheapLibrary, write_picture


def imported(photo):
    """The photo's tags in a new darktable library. darktable then rewrites the sidecar in its own way."""
    home = mkdtemp(dir=photo.parents[1])
    places = ["--configdir", home, "--cachedir", home, "--library", f"{home}/library.db"]
    options = ["--disable-opencl", "--conf", "write_sidecar_files=on import"]
    subprocess.run(["darktable-cli", photo, f"{home}/out.jpg", "--core", *places, *options], check=True)
    assert b"darktable:history" in photo.with_name(f"{photo.name}.xmp").read_bytes()
    with closing(sqlite3.connect(f"{home}/data.db")) as sql:
        return {name for (name,) in sql.execute("SELECT name FROM tags WHERE name NOT LIKE 'darktable|%'")}


@pytest.mark.parametrize("theirs", [set(), {"holiday", "Rex"}], ids=["new sidecar", "the user's"])
def test_darktable_reads_the_tags_and_they_can_be_taken_back_after_it_wrote(tmp_path, theirs):
    photo = write_picture(tmp_path / "photos/a.jpg", 0, shows=[0, 1])
    sidecar = photo.with_name("a.jpg.xmp")
    if theirs:
        sidecar.write_text(USERS_SIDECAR)
    with CheapLibrary(tmp_path / "library") as library:
        library.index(photo.parent)
        library.name("Zoë", 0)
        library.name("Bag | red", 1)
        library.tag("Zoë", under="Pets/Dogs")
        library.tag("Bag | red")
        assert imported(photo) == {"Pets|Dogs|Zoë", "Bag ¦ red"} | theirs
        assert {each.change for each in library.sync().sidecars} == {"unchanged"}

        library.rename("Zoë", "Max")
        library.reject("Bag | red", photo)
        assert imported(photo) == {"Pets|Dogs|Max"} | theirs and own_names(sidecar) == ["Max"]

        library.untag("Max")
        assert "foundyou" not in sidecar.read_text() and "darktable:history" in sidecar.read_text()
        assert imported(photo) == theirs
