"""A real library whose searches are made by hand, for the tests that are not about the networks."""

import threading
from dataclasses import replace
from datetime import datetime

import numpy as np

from foundyou_cli import Box, Library, Match, Verdict
from foundyou_cli.library.things import Answer, Example
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.masks import Outline
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.results import Search
from foundyou_cli.search.teaching import Lesson
from tests.library.cheap import photo_bytes, quick_index, write_photo

BOX = Box(12, 4, 52, 44)
ROUND = Outline((25 - np.hypot(*np.mgrid[-32:32, -32:32])).astype(np.float32), BOX)
SCORES = [0.99, 0.95, 0.9, 0.85, 0.8, 0.75, 0.4, 0.3, 0.2, 0.1, 0.01, 0.005]  # of 00.jpg to 11.jpg


class ScriptedLibrary(Library):
    """Each thing's `scores` are by file name. A yes makes matches of all its unsure photos."""

    def __init__(self, folder):
        super().__init__(folder / "library")
        self.pictures, self.scores = folder / "pictures", {}
        self.may_save, self.may_find = threading.Semaphore(10**6), threading.Semaphore(10**6)
        for number in range(len(SCORES)):
            write_photo(
                self.pictures / f"{number:02}.jpg", number, datetime(2020 + number // 4, number + 1, 17)
            )
        quick_index(self.store, self.pictures)

    def name(self, name, scores=None, references=1):
        self.store.things.add(name, [Example(photo_bytes(seed), BOX) for seed in range(references)])
        self.scores[name] = scores or {f"{number:02}.jpg": score for number, score in enumerate(SCORES)}

    def answers(self, name):
        return {each.photo.path.name: each.is_it for each in self.thing(name).answers}

    def find(self, *, thing):
        return self.search_among(thing, self.photos())

    def search_among(self, name, photos):
        return ScriptedSearch(self, name, photos)

    def revised(self, name, results):
        return self.search_among(name, [match.photo for match in results])

    def rename(self, name, new_name):
        super().rename(name, new_name)
        self.scores[new_name] = self.scores[name]

    def _is_animal(self, name):
        return False

    def confirm(self, name, photo, is_it=True):
        assert self.may_save.acquire(timeout=60)
        self.store.things.answer(name, Answer(content_key(photo.path), is_it, at=photo.at))
        return Lesson([], [])

    def reject(self, name, photo):
        return self.confirm(name, photo, is_it=False)


class ScriptedSearch(Search):
    unavailable = ()

    def __init__(self, library, name, photos):
        super().__init__(library.models, Query((), ()))
        self._library, self._name, self._photos = library, name, photos

    @property
    def looked_at(self):
        return len(self._matches)

    def refine(self, match, finest):
        return match

    def refined(self, matches, finest=True):
        return matches

    def questions(self, limit=5):
        return [match for match in self.results if match.verdict is Verdict.UNSURE][:limit]

    def _flow(self):
        scores, answers = self._library.scores[self._name], self._library.answers(self._name)
        for photo in (each for each in self._photos if each.path.name in scores):
            while not (self._stopped or self._library.may_find.acquire(timeout=0.05)):
                pass
            if self._stopped:
                return
            match = Match(photo, scores[photo.path.name], BOX, ROUND, thing=self._name)
            if photo.is_clip:
                match = replace(match, photo=photo.at_moment(1.0), timing=((0.5, 1.5),))
            if (answer := answers.get(photo.path.name)) is not None:
                match = replace(match, score=float(answer), answer=answer)
            elif match.verdict is Verdict.UNSURE and any(answers.values()):
                match = replace(match, score=0.5 + match.score / 10)
            yield match
