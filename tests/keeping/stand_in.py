"""A library whose search costs nothing: a photo shows subject n if the nth square of its top row is white."""

import io
from types import SimpleNamespace

import numpy as np
from PIL import Image

from foundyou_cli import Library
from foundyou_cli.library.catalog import State
from foundyou_cli.library.things import Answer, Example, Role
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.search.match import Match
from foundyou_cli.search.results import Search
from foundyou_cli.search.source import Source
from foundyou_cli.search.teaching import Lesson, result_key
from tests.library.cheap import CheapModels, quick_index

SUBJECTS = 4  # the even ones are animals
SHOWN, DOUBTFUL = 255, 128


def write_picture(path, seed, shows=(), doubtful=(), scale=1):
    squares = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    squares[0] = 0
    squares[0, list(doubtful)], squares[0, list(shows)] = DOUBTFUL, SHOWN
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = f"{2000 + seed % 25}:01:01 {seed // 60 % 24:02}:{seed % 60:02}:00"
    image = Image.fromarray(squares).resize((256, 192), Image.Resampling.NEAREST).reduce(scale)
    image.save(path, quality=95, exif=exif.tobytes())
    return path


class CheapSearch(Search):
    unavailable = looked_at = None

    def __init__(self, library, name, keys, scope):
        super().__init__(None, None)
        self._library, self._name, self._keys, self._scope, self.unavailable = library, name, keys, scope, []

    def _flow(self):
        library, store = self._library, self._library.store
        subjects = library.subjects(self._name)
        answers = {each.photo_key: each.is_it for each in store.things.answers(self._name)}
        for photo in store.catalog.photos(self._scope):
            if photo.path.name in library.far_down and photo.key not in {*self._keys, *answers}:
                continue
            if (located := store.catalog.locate(photo)).state is not State.PRESENT:
                self.unavailable.append(located)
                continue
            with Image.open(io.BytesIO(located.photo.path.read_bytes())) as image:
                row = np.asarray(image.convert("L").resize((8, 8), Image.Resampling.BOX))[0]
            subject = max(subjects, key=lambda subject: round(row[subject] / DOUBTFUL))
            score = answers.get(photo.key, (0.0, 0.2, 0.9)[round(row[subject] / DOUBTFUL)])
            box = Box(subject / 8, 0, (subject + 1) / 8, 1 / 8).mapped(UNIT, Box.whole(photo.size))
            yield Match(
                located.photo, float(score), box, None, answer=answers.get(photo.key), thing=self._name
            )

    def refine(self, match, finest):
        return match


class CheapLibrary(Library):
    def __init__(self, folder):
        super().__init__(folder, device="cpu")
        self.searches = 0
        self.far_down = set()  # names of files that a search does not come to by itself

    def name(self, name, *subjects):
        self.store.things.add(name, [Example(bytes([subject]), UNIT) for subject in subjects])

    def subjects(self, name):
        return sorted(
            each.image[0] for each in self.store.things.get(name).examples if each.role is Role.REFERENCE
        )

    def index(self, *folders, progress=None):
        return quick_index(self.store, *folders, models=CheapModels(), progress=progress)

    def find(self, thing, folder=None, since=None, until=None, **_):
        (name,) = [thing] if isinstance(thing, str) else thing
        return self._search_again(name, (), self._scope(folder, since, until))

    def _search_again(self, name, keys, scope, top=0):
        self.searches += 1
        return CheapSearch(self, name, keys, scope)

    def _is_animal(self, name):
        return self.subjects(name)[0] % 2 == 0

    def _teacher(self, name):
        def answer(references, is_it):
            photos = [Source.open(each.path).photo for each in references]
            for photo in photos:
                self.store.things.answer(name, Answer(result_key(self.store, photo.key), is_it))
            return Lesson([Match(photo, float(is_it), UNIT, None) for photo in photos], [])

        return SimpleNamespace(answer=answer)
