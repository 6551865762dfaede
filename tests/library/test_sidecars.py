import json
import os
from datetime import datetime
from pathlib import Path

import pytest

from foundyou_cli.library import hashing, records
from foundyou_cli.library.status import status
from tests.library.cheap import quick_index, write_photo
from tests.photos.test_dates import TAKEN, TAKEOUT, xmp


def dates(store):
    return {photo.path.name: photo.taken for photo in store.catalog.photos()}


@pytest.fixture
def indexed(store, root, monkeypatch):
    """From here on, hashing a file fails the test."""
    write_photo(root / "own.jpg", 9, datetime(2000, 1, 1))
    write_photo(root / "IMG-20201018-WA0007.jpg", 10)
    quick_index(store, root)
    monkeypatch.setattr(hashing, "content_key", pytest.fail)


@pytest.mark.usefixtures("indexed")
def test_a_sidecar_that_comes_changes_and_goes(store, root):
    sidecar = root / "0.jpg.supplemental-metadata.json"
    for text, expected in [(TAKEOUT, TAKEN), ("{}", None), (TAKEOUT, TAKEN), (None, None)]:
        sidecar.write_text(text) if text else sidecar.unlink()
        assert (quick_index(store).unchanged, dates(store)["0.jpg"]) == (8, expected)


@pytest.mark.usefixtures("indexed")
def test_only_xmp_corrects_the_photos_own_date(store, root):
    (root / "own.jpg.json").write_text(TAKEOUT)
    quick_index(store)
    assert dates(store)["own.jpg"] == datetime(2000, 1, 1)
    (root / "own.xmp").write_text(xmp('exif:DateTimeOriginal="1962"'))
    quick_index(store)
    assert dates(store)["own.jpg"] == datetime(1962, 1, 1)


@pytest.mark.usefixtures("indexed")
def test_the_files_of_format_1_get_their_dates(store):
    with store.database.writing() as sql:
        sql.execute("UPDATE files SET sidecar_taken = NULL, sidecars = NULL, volume = NULL")
        records.settle(sql, range(1, 9))
        sql.execute("UPDATE folders SET listing = x'01'")
    assert dates(store)["IMG-20201018-WA0007.jpg"] is None
    assert quick_index(store).unchanged == 8
    assert dates(store)["IMG-20201018-WA0007.jpg"] == datetime(2020, 10, 18)


@pytest.mark.usefixtures("indexed")
def test_a_sidecar_is_read_until_that_succeeds_and_then_no_more(store, root, monkeypatch):
    def fail(path):
        raise OSError(112, "Host is down")

    (root / "0.json").write_text(TAKEOUT)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", fail)
        assert quick_index(store).unchanged == 8
    quick_index(store)
    assert dates(store)["0.jpg"] == TAKEN
    monkeypatch.setattr(hashing, "read_outside", pytest.fail)
    (root / "1.jpg").unlink()
    assert quick_index(store).removed == 1


@pytest.mark.parametrize("mark", ["trashed", "inLockedFolder"])
@pytest.mark.parametrize("late", [False, True])
def test_takeouts_trashed_and_locked_photos_are_left_out(store, root, mark, late):
    edit = write_photo(root / "0-edited.jpg", 9)
    if late:
        quick_index(store, root)
    (root / "0.jpg.json").write_text(json.dumps({mark: True}))
    (root / "1.jpg.json").write_text(json.dumps({mark: False}))
    summary = quick_index(store, root)
    assert (summary.hidden, summary.removed, summary.added + summary.unchanged) == (2, 2 * late, 5)
    os.utime(edit, (1, 1))
    summary = quick_index(store)
    assert (summary.hidden, summary.removed, summary.unchanged, status(store).failures) == (2, 0, 5, ())
    assert sorted(dates(store)) == [f"{number}.jpg" for number in range(1, 6)]
    (root / "0.jpg.json").write_text("{}")
    assert (quick_index(store).added, len(dates(store))) == (2, 7)


def test_a_sidecar_in_the_cloud_is_not_opened_and_what_it_said_holds(store, root, monkeypatch):
    (root / "0.json").write_text('{"trashed": true}')
    quick_index(store, root)
    (root / "1.json").write_text(TAKEOUT)
    for name in ("0.json", "1.json"):
        (root / name).chmod(0o755)
    monkeypatch.setattr("foundyou_cli.photos.scan.CLOUD_MARK", ("st_mode", 0o100))  # Linux has no such flag
    assert (quick_index(store).hidden, dates(store)["1.jpg"]) == (1, None)
    (root / "1.json").chmod(0o644)
    assert (quick_index(store).hidden, dates(store)["1.jpg"]) == (1, TAKEN)
