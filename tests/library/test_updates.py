"""Any history of changes ends with the results of indexing the last state afresh."""

import itertools
import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from foundyou_cli.library.forget import forget_missing
from foundyou_cli.library.status import status
from foundyou_cli.library.store import Store
from tests.library.cheap import photo_bytes, quick_index, search

ROOTS = st.sampled_from(["one", "two"])
FOLDERS = st.sampled_from(["one", "one/a", "one/a/b", "two"])
PLACES = st.builds(Path, FOLDERS, st.sampled_from(["x.jpg", "x.cr2", "y.jpg"]))
DATES = [None, datetime(2020, 1, 1), datetime(2020, 1, 1), datetime(2021, 1, 1)]
PHOTOS = [photo_bytes(seed, DATES[seed % 4]) for seed in range(6)]
EDITS = [photo_bytes(0, DATES[3]), photo_bytes(1), photo_bytes(1, kind="PNG"), PHOTOS[2] + b"rated"]
CONTENTS = [b"no picture", *PHOTOS, *EDITS]
ANY = st.integers(0, 100)


class Updates(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.work = Path(tempfile.mkdtemp()).resolve()
        self.roots = [self.work / "one", self.work / "two"]
        self.clock = itertools.count(10**9)
        for root in self.roots:
            root.mkdir()
            (root / "notes.txt").touch()  # or a root without photos would count as unplugged
        self.store = Store(self.work / "library")

    def files(self):
        return sorted(path for root in self.roots for path in root.rglob("[xy].*"))

    def pick(self, number):
        return self.files()[number % len(self.files())]

    def room(self, place):
        (self.work / place).parent.mkdir(parents=True, exist_ok=True)
        return self.work / place

    @initialize(files=st.dictionaries(PLACES, st.sampled_from(range(len(CONTENTS))), min_size=4))
    def begin(self, files):
        for place, content in files.items():
            self.write(place, content)
        quick_index(self.store, *self.roots)

    @rule(place=PLACES, content=st.sampled_from(range(len(CONTENTS))))
    def write(self, place, content):
        self.room(place).write_bytes(CONTENTS[content])
        os.utime(self.work / place, (moment := next(self.clock), moment))

    @precondition(files)
    @rule(number=ANY, place=PLACES, how=st.sampled_from([shutil.move, shutil.copy2]))
    def move_or_copy(self, number, place, how):
        if self.pick(number) != self.work / place:
            how(self.pick(number), self.room(place))

    @precondition(files)
    @rule(number=ANY)
    def delete(self, number):
        self.pick(number).unlink()

    @rule(folder=st.sampled_from(["one/a", "one/a/b"]))
    def delete_folder(self, folder):
        shutil.rmtree(self.work / folder, ignore_errors=True)

    @rule(folder=FOLDERS)
    def index_one(self, folder):
        quick_index(self.store, self.room(Path(folder, "x")).parent)

    @rule(root=ROOTS, bare=st.booleans(), forgetting=st.booleans())
    def index_while_unplugged(self, root, bare, forgetting):
        quick_index(self.store)
        before = len(search(self.store))  # not their keys: a copy may stand in for an unplugged one
        away = (self.work / root).rename(self.work / "away")
        if bare:
            (self.work / root).mkdir()
        assert quick_index(self.store).removed == 0
        if forgetting:
            forget_missing(self.store)
        assert len(search(self.store)) == before
        away.replace(self.work / root)
        assert quick_index(self.store).embedded == 0

    @rule()
    def compare(self):
        summary = quick_index(self.store)
        assert summary.added + summary.unchanged + summary.moved + summary.failed == len(self.files())
        with Store(Path(tempfile.mkdtemp(dir=self.work))) as fresh:
            quick_index(fresh, *self.roots)
            for scope in ({}, {"folder": self.work / "one/a"}, {"since": datetime(2020, 6, 1)}):
                assert search(self.store, **scope) == search(fresh, **scope)
            assert self.store.catalog.photos() == fresh.catalog.photos()
            ours, theirs = status(self.store), status(fresh)
            assert ours.photos == theirs.photos
            assert [each.path for each in ours.failures] == [each.path for each in theirs.failures]

    def teardown(self):
        try:
            if status(self.store).roots:
                self.compare()
        finally:
            self.store.close()
            shutil.rmtree(self.work)


TestUpdates = Updates.TestCase
TestUpdates.settings = settings(max_examples=16, stateful_step_count=15)
