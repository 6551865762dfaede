"""SigLIP vectors, whitened so that a cosine tells one object from another of its kind."""

import string

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models import hub
from foundyou_cli.models.regions import INDEX_DIMENSIONS
from foundyou_cli.models.runtime import Runtime
from foundyou_cli.models.weights import WHITENING
from foundyou_cli.photos.picture import Pixels

type Vectors = NDArray[np.float32]

NO_VECTOR: Vectors = np.empty(0, np.float32)

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
WORDS = 64  # tokens
PADDING = 0  # the token


def normalized(vectors: NDArray[np.floating]) -> Vectors:
    unit: Vectors = (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)
    return unit


def for_index(vectors: Vectors) -> Vectors:
    """Whitened vectors cut to the dimensions that the index keeps."""
    return normalized(vectors[..., :INDEX_DIMENSIONS])


class Embedder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        whitening = load_file(WHITENING)
        self._mean, self._projection = whitening["mean"], whitening["projection"].astype(np.float32)

    def raw(self, pixels: Pixels) -> Vectors:
        """SigLIP's own unit vectors for each window of [N, 256, 256, 3]: [N, windows, 768]."""
        return normalized(self._runtime.numpy(self._runtime.run("image", "image", pixels)[0]))

    def windows(self, pixels: Pixels, dimensions: int | None = None) -> Vectors:
        """Whitened unit vectors, [N, windows, 768 or `dimensions`]. The first window is the whole picture."""
        # Not `@`: BLAS threads would spin on the cores that the networks need.
        return normalized(
            np.einsum("nwi,ij->nwj", self.raw(pixels) - self._mean, self._projection[:, :dimensions])
        )

    def words(self, text: str) -> Vectors:
        """An index query that ranks photos as SigLIP's own cosine to `text` would."""
        # The projection's columns are orthogonal, so this undoes its scaling of each.
        return for_index(self.raw_words(text) @ self._projection / np.square(self._projection).sum(axis=0))

    def raw_words(self, text: str) -> Vectors:
        """SigLIP's own unit vector for `text`."""
        from tokenizers import Tokenizer

        # SigLIP was trained on lower case without punctuation, padded to its full length.
        plain = " ".join(text.replace("_", " ").translate(NO_PUNCTUATION).lower().split())
        if not plain.isprintable() or not plain:
            raise FoundYouError('give some words to search for, as in `foundyou search "red backpack"`')
        *tokens, end = (
            Tokenizer.from_file(str(hub.SIGLIP_TOKENIZER.fetch())).compile().encode(plain, padding=None).ids
        )
        padded = [*tokens[: WORDS - 1], end, *[PADDING] * WORDS][:WORDS]
        with safe_open(hub.SIGLIP.fetch(), "np") as file:
            table = file.get_slice("text.token_embedding.weight")
            rows = np.stack([table[token : token + 1][0] for token in padded])
        vector: Vectors = self._runtime.numpy(self._runtime.run("text", "text", rows[None])[0])[0]
        return vector
