"""A named thing's own copies of its references and answers, and the query that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from io import BytesIO

import numpy as np
from PIL import ExifTags, Image

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer, Entry, Example, Role
from foundyou_cli.models.embedder import Vectors
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import CROP_GROWTH, SIGLIP_SIDE
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.masks import Mask, Outline
from foundyou_cli.photos.photo import Photo
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.prompts import Prompt
from foundyou_cli.search.cache import Memo, packed, unpacked
from foundyou_cli.search.query.query import MOST_MEMORIES, Description, Query
from foundyou_cli.search.query.references import description_of, view_of

KEPT_SIDE = 1024  # pixels: twice what today's networks take, for the sake of later ones
EXIF_TIME = "%Y:%m:%d %H:%M:%S"


def make_example(picture: Picture, box: Box, outline: Outline, key: str, taken: datetime | None) -> Example:
    """The thing with as much around it as any network looks at, and its date; no more of the photo."""
    frame = box.surroundings(picture.frame)
    scale = min(picture.image.width / picture.size.width, KEPT_SIDE / max(frame.width, frame.height))
    size = Size(max(1, round(frame.width * scale)), max(1, round(frame.height * scale)))
    image, mask, covered, exif = BytesIO(), BytesIO(), outline.mask(frame, size), Image.Exif()
    if taken:
        exif[ExifTags.Base.DateTime] = taken.strftime(EXIF_TIME)
    picture.crop(frame, size).save(image, "JPEG", quality=95, subsampling=0, exif=exif)
    Image.fromarray(covered).save(mask, "PNG")
    kept_box = box.mapped(frame, Box.whole(size))
    return Example(image.getvalue(), kept_box, mask.getvalue() if covered.any() else None, key)


def example_picture(image: bytes) -> Picture:
    opened = _opened(image)
    try:
        taken = datetime.strptime(str(opened.getexif().get(ExifTags.Base.DateTime)), EXIF_TIME)
    except ValueError:  # its photo had no date
        taken = None
    return Picture(opened.convert("RGB"), Size(*opened.size), taken)


@dataclass(frozen=True)
class NamedThing:
    """Its pictures are read only to make vectors that the cache lacks."""

    store: Store
    models: Models
    name: str
    entries: Sequence[Entry]
    answers: dict[str, Answer]  # by photo key

    @classmethod
    def load(cls, store: Store, models: Models, name: str) -> NamedThing:
        answers = {each.photo_key: each for each in store.things.answers(name)}
        return cls(store, models, store.things.spelling(name), store.things.entries(name), answers)

    def query(self, with_views: bool = True) -> Query:
        """Made of the references alone, so that an answer leaves every detection as it is."""
        references = [entry for entry in self.entries if entry.role is Role.REFERENCE]
        views = (
            view_of(*self._cached_as(entry), Prompt(entry.box, mask=_mask(entry) if entry.mask else None))
            for entry in references[: MOST_MEMORIES * with_views]
        )
        descriptions = tuple(map(self._description, references))
        return Query(tuple(views), descriptions, has_identity=not self.models.weights.own_score)

    @cached_property
    def examples(self) -> dict[str | None, Entry]:
        """What was kept of each answer, by photo key."""
        return {each.photo_key: each for each in reversed(self.entries) if each.role is not Role.REFERENCE}

    def vector(self, entry: Entry, is_animal: bool) -> Vectors:
        """An example's, as a detection of it would have."""
        models, memo, key, digest, open_picture = self._cached_as(entry)

        def compute() -> bytes:
            picture = open_picture()
            if is_animal:
                return packed(models.identity_vector(picture, entry.box))
            crop = picture.squashed(entry.box.grown(CROP_GROWTH, picture.frame), SIGLIP_SIDE)
            return packed(models.siglip.windows(crop[None])[0, 0])

        return unpacked(memo.one(key, f"{'identity' if is_animal else 'crop'}/{digest}", compute))[0]

    def outline(self, photo: Photo) -> Outline | None:
        """The one that was kept with the answer on this photo."""
        entry, box = self.examples.get(photo.key), self.answers[photo.key].box
        if not (entry and entry.mask and box):
            return None
        mask, frame = _mask(entry), box.surroundings(Box.whole(photo.size))
        return Outline.of_mask(mask, frame, frame, max(mask.shape))

    def _description(self, entry: Entry) -> Description:
        description = description_of(*self._cached_as(entry), entry.box)
        photo = entry.photo_key and self.store.catalog.photo(entry.photo_key)
        taken = description.taken or (photo.taken if photo else None)
        return replace(description, taken=taken, photo_key=photo.key if photo else "")

    def _cached_as(self, entry: Entry) -> tuple[Models, Memo, str, str, partial[Picture]]:
        # What is derived from an answer goes when its photo is forgotten; a reference outlives its photo.
        key = entry.digest if entry.role is Role.REFERENCE else entry.photo_key or entry.digest
        memo = Memo(self.store.cache, self.models.fingerprint)
        return self.models, memo, key, entry.digest, partial(self._picture, entry)

    def _picture(self, entry: Entry) -> Picture:
        return example_picture(self.store.things.image(entry))


def _mask(entry: Entry) -> Mask:
    return np.asarray(_opened(entry.mask or b"").convert("L")) > 0


def _opened(data: bytes) -> Image.Image:
    try:
        image = Image.open(BytesIO(data), formats=["JPEG", "PNG"])
        image.load()
    except (OSError, Image.DecompressionBombError) as error:
        raise FoundYouError(
            "a named thing's picture is damaged: delete the thing, and import or name it again"
        ) from error
    return image
