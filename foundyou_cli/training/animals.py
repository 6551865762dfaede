"""The directions among SigLIP's vectors that tell an animal, or a person, from any other thing."""

import re
from collections.abc import Iterable

import numpy as np
from safetensors.numpy import save

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.embedder import Vectors, normalized
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import CROP_GROWTH, SIGLIP_SIDE
from foundyou_cli.photos.decode import decode
from foundyou_cli.training.photo_set import View

ANIMAL_SYNSETS = range(1_313_093, 2_665_985)  # the offsets of WordNet 3.0's animal nouns
PEOPLE = [f"a photo of {who}" for who in ("a person", "a man", "a woman", "a child", "a human face")]
NOT_PEOPLE = [f"a photo of {what}" for what in ("an object", "an animal", "a doll", "a statue", "a vehicle")]


def animals_file(models: Models, views: Iterable[View]) -> bytes:
    """The difference of the two classes' means, over things whose names start with an ImageNet synset."""
    vectors: dict[bool, list[np.ndarray]] = {True: [], False: []}
    for view in views:
        if view.box and (synset := re.match(r"n(\d{8})", view.thing)):
            picture = decode(view.photo, 2 * SIGLIP_SIDE)
            crop = picture.squashed(view.box.grown(CROP_GROWTH, picture.frame), SIGLIP_SIDE)
            vectors[int(synset[1]) in ANIMAL_SYNSETS].append(models.siglip.windows(crop[None])[0, 0])
    if not all(vectors.values()):
        raise FoundYouError(
            "this needs boxed animals and other things, named by ImageNet synset (n02084071_dog)"
        )
    animal = normalized(np.mean(vectors[True], axis=0) - np.mean(vectors[False], axis=0))
    return save({"direction": animal, "person": person_direction(models)})


def person_direction(models: Models) -> Vectors:
    """From words, since no set here names people."""
    people, others = (
        np.mean(list(map(models.siglip.words, words)), axis=0) for words in (PEOPLE, NOT_PEOPLE)
    )
    return normalized(people - others)
