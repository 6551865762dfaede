"""What kind of thing a whitened SigLIP vector shows."""

from functools import cache

from safetensors.numpy import load_file

from foundyou_cli.models.embedder import Vectors, for_index
from foundyou_cli.models.weights import ANIMALS

ANIMAL_COSINE = 0.1  # 99% of the training photos' other things are below, and over 90% of their animals above
SUGGESTIVE_COSINE = 0.05  # of a photo's best index vector: nearly all pets reach it, and one other in ten
PERSON_COSINE = 0.07  # low, since the detector has the last word


def is_animal(vector: Vectors) -> bool:
    return bool(vector @ _directions()["direction"] >= ANIMAL_COSINE)


def suggests_animal(index_vectors: Vectors) -> bool:
    """Whether a photo is worth the detector's time."""
    return bool((index_vectors @ for_index(_directions()["direction"])).max() >= SUGGESTIVE_COSINE)


def suggests_person(vector: Vectors) -> bool:
    return bool(for_index(vector) @ _directions()["person"] >= PERSON_COSINE)


@cache
def _directions() -> dict[str, Vectors]:
    return load_file(ANIMALS)
