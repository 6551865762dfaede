"""Fits the whitening of SigLIP's vectors."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from foundyou_cli.models import hub
from foundyou_cli.models.embedder import Vectors
from foundyou_cli.models.engine import Models
from foundyou_cli.models.regions import SIGLIP_SIDE
from foundyou_cli.models.weights import statement
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.picture import Picture


def whitening_file(models: Models, views: Iterable[tuple[Picture, Box]]) -> bytes:
    return save(fit_whitening(_window_vectors(models, views)), statement(hub.SIGLIP, SIGLIP_SIDE))


def _window_vectors(models: Models, views: Iterable[tuple[Picture, Box]]) -> Iterator[Vectors]:
    """SigLIP's own unit vectors for all windows of the views, in batches of [N, 768]."""
    pixels = (picture.squashed(box, SIGLIP_SIDE) for picture, box in views)
    for batch in batched(pixels, models.batch_size, strict=False):
        yield np.concatenate(models.siglip.raw(np.stack(batch)))


def fit_whitening(batches: Iterable[Vectors]) -> dict[str, NDArray[Any]]:
    """PCA, with the columns by falling variance. Adding the mean variance to each keeps noise small."""
    vectors = np.concatenate(list(batches))
    variances, axes = np.linalg.eigh(np.cov(vectors, rowvar=False))
    projection = (axes / np.sqrt(variances + variances.mean()))[:, ::-1]
    return {"mean": vectors.mean(0), "projection": np.ascontiguousarray(projection, np.float16)}
