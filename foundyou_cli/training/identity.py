"""Fitting the prior for animals, on searches that are simulated among close photos of known individuals."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.labels import photo_folders
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.decode import decode
from foundyou_cli.search.decide.animals import AnimalCohort
from foundyou_cli.search.decide.calibration import Calibration
from foundyou_cli.search.decide.instances import Instances
from foundyou_cli.search.query.pointing import DECODED_SIDE
from foundyou_cli.training.calibration import fit_logistic

PHOTOS_EACH = 5  # so that no animal outweighs the others
SEARCHES = 1000
LIBRARY_SHARES = (1, 0.5, 0.2)  # of the other photos, that a search sees
ABSENT_SHARE = 0.25  # of the searches, in which the animal's own photos are taken out


def individuals(root: Path) -> list[tuple[str, Path]]:
    """Each photo, with the name of its folder."""
    if not root.is_dir():
        raise FoundYouError(f"there is no folder {root}: name one that holds a folder for each animal")
    return [(name, photo) for name, photos in photo_folders(root) for photo in photos[:PHOTOS_EACH]]


def fit_identity(models: Models, photos: Iterable[tuple[str, Path]], seed: int = 0) -> Calibration:
    names, vectors = [], []
    for name, path in photos:
        picture = decode(path, DECODED_SIDE)
        names.append(name)
        vectors.append(models.identity_vector(picture, picture.frame))
    every, random = Instances.of(vectors, list(map(str, range(len(names))))), np.random.default_rng(seed)
    evidence, truth = [np.empty((0, 4))], [np.empty(0, bool)]
    for query in random.permutation(len(names))[:SEARCHES]:
        is_it, seen = (
            np.array(names) == names[query],
            random.random(len(names)) < random.choice(LIBRARY_SHARES),
        )
        seen[is_it if random.random() < ABSENT_SHARE else query] = False
        if seen.any():
            cohort = AnimalCohort(every[query : query + 1], every[seen], confirmed=every[:0])
            evidence.append(cohort.evidence(every[seen])[0])
            truth.append(is_it[seen])
    return fit_logistic(np.concatenate(evidence), np.concatenate(truth))
