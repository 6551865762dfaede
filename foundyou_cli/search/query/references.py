"""From the photos that a user names to a query."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.engine import Models
from foundyou_cli.models.segmenter import Memory
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.names import is_video
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.prompts import Prompt, Reference
from foundyou_cli.photos.surroundings import surroundings
from foundyou_cli.search.cache import Memo, packed, unpacked
from foundyou_cli.search.query.marking import mark
from foundyou_cli.search.query.pointing import box_of_words, common_boxes
from foundyou_cli.search.query.query import Description, View, describe
from foundyou_cli.search.source import Source

MOST_REFERENCES = 32
MOST_COMPARED = 4  # references without any prompt, among which the common thing is sought
PICKED_SHARE = 1 / 4  # of a photo's side: without a box, it is decoded for a thing this small


class Encoded(NamedTuple):
    view: View
    description: Description


def open_references(references: Sequence[Reference]) -> list[tuple[Source, Prompt]]:
    """All of them, checked, before any model loads."""
    if not 0 < len(references) <= MOST_REFERENCES:
        raise FoundYouError(f"give 1 to {MOST_REFERENCES} reference photos, not {len(references)}")
    for each in references:
        if is_video(each.path.name) and each.at is None:
            raise FoundYouError(f"{each.path.name} is a video: name a moment, as in {each.path.name}@12.5")
    return [
        (source := Source.open(each.path, each.at), each.prompt(source.photo.size)) for each in references
    ]


def prompted(models: Models, memo: Memo, references: Sequence[Reference]) -> list[tuple[Source, Prompt]]:
    """Each photo with its prompt, in which words have become a box."""
    opened = []
    for reference, (source, prompt) in zip(references, open_references(references), strict=True):
        if reference.what and not prompt:
            name = source.photo.per_moment(f"words/{bytes_key(ascii(reference.what).encode())}")
            find = partial(box_of_words, models, source, reference.what)
            (box,) = unpacked(memo.one(source.photo.key, name, lambda: packed(find())))  # noqa: B023 (called now)
            prompt = Prompt(Box(*box.tolist()))
        opened.append((source, prompt))
    return opened


def with_common_thing(models: Models, memo: Memo, sources: Sequence[Source]) -> list[tuple[Source, Prompt]]:
    """Photos without any prompt: the first few get the box of the thing that they have in common."""
    compared = sources[:MOST_COMPARED]
    name = f"in-common/{bytes_key(''.join(map(_picture_name, compared)).encode())}"
    boxes = unpacked(memo.one(compared[0].photo.key, name, lambda: packed(*common_boxes(models, compared))))
    prompts = [Prompt(Box(*box.tolist())) for box in boxes] + [Prompt()] * (len(sources) - len(compared))
    return list(zip(sources, prompts, strict=True))


def encode(models: Models, memo: Memo, source: Source, prompt: Prompt) -> Encoded:
    """Without a prompt, the thing is the photo's main subject."""
    key, picture = source.photo.key, partial(marking_picture, models, copy(source), prompt.box)
    digest = _digest(source, prompt)
    picture()  # here, once, and not in both threads
    with ThreadPoolExecutor(1) as beside:  # with a box, the two networks need not wait for each other
        early = prompt.box and beside.submit(description_of, models, memo, key, digest, picture, prompt.box)
        view = source_view(models, memo, source, prompt, picture)
        description = (
            early.result() if early else description_of(models, memo, key, digest, picture, view.box)
        )
    return Encoded(view, replace(description, taken=source.photo.taken, photo_key=key))


def source_view(
    models: Models, memo: Memo, source: Source, prompt: Prompt, picture: Callable[[], Picture] | None = None
) -> View:
    photo, picture = source.photo, picture or partial(marking_picture, models, source, prompt.box)
    view = view_of(models, memo, photo.key, _digest(source, prompt), picture, prompt)
    # A fresh source, so that the query holds no decoded photo.
    shown = partial(Source(photo).picture, view.outline.frame, models.weights.side)
    return replace(view, path=photo.path, photo_key=photo.key, at=photo.at, picture=shown)


def marking_picture(models: Models, source: Source, box: Box | None) -> Picture:
    """The pixels in which a prompt with this box is outlined."""
    close = box or Box.square(min(source.photo.size) * PICKED_SHARE)
    return source.picture(close.surroundings(source.frame), models.weights.side)


def view_of(
    models: Models, memo: Memo, key: str, digest: str, picture: Callable[[], Picture], prompt: Prompt
) -> View:
    def compute() -> bytes:
        marked = mark(models.foundyou, picture(), prompt)
        outline, memory = marked.outline, marked.memory
        return packed(marked.box, outline.logits, outline.frame, memory.features, memory.pointer)

    box, logits, frame, features, pointer = unpacked(memo.one(key, f"view/{digest}", compute))
    outline = Outline(logits, Box(*frame.tolist()))
    return View(None, None, digest, Box(*box.tolist()), outline, Memory(features, pointer), picture)


def description_of(
    models: Models, memo: Memo, key: str, digest: str, picture: Callable[[], Picture], box: Box
) -> Description:
    def compute() -> bytes:
        shown = picture()
        taken = np.array(shown.taken or "NaT", "datetime64[s]")
        return packed(*describe(models, shown, box), surroundings(shown, box), taken)

    vector, identity, is_person, around, taken = unpacked(memo.one(key, f"described/{digest}", compute))
    return Description(vector, identity, bool(is_person), around, taken.item(), photo_key="")


def _digest(source: Source, prompt: Prompt) -> str:
    mask = b"" if prompt.mask is None else prompt.mask.tobytes()
    return bytes_key(repr((_picture_name(source), prompt.box, prompt.inside, prompt.outside)).encode() + mask)


def _picture_name(source: Source) -> str:
    return source.photo.per_moment(source.photo.key)
