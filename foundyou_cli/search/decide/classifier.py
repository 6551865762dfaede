"""One thing's classifier: the prior from each detection's evidence, corrected by the user's answers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors
from foundyou_cli.search.decide.calibration import Calibration
from foundyou_cli.search.decide.instances import Floats, Instances
from foundyou_cli.search.decide.posterior import Kernel, Posterior
from foundyou_cli.search.decide.questions import best_questions

KERNEL = Kernel(shared=0.4, local=0.55, reach=0.3)  # shares from 0.1 to 0.5 and reaches to 0.6 do about alike
MOST_ANSWERS = 512  # that teach; the time grows with their cube, and the rest are final all the same
CHUNK = 1024  # detections judged at once
CERTAIN = 20.0  # log-odds
SAME_DETECTION = 0.9  # a cosine, within one photo


class Cohort(Protocol):
    def evidence(self, instances: Instances) -> tuple[Floats, Vectors]:
        """Rows of `Evidence`, and the vectors by which answers spread."""


class Classifier:
    """A detection's odds do not depend on which others are judged, so they are final at once."""

    def __init__(
        self, calibration: Calibration, cohort: Cohort, answered: Instances, is_it: NDArray[np.bool_]
    ) -> None:
        self._calibration, self.cohort, self._answered, self._is_it = calibration, cohort, answered, is_it
        self._posterior = Posterior(KERNEL, np.empty((0, 0), np.float32), np.empty(0), is_it[:0])
        if len(answered):
            evidence, vectors = cohort.evidence(answered[:MOST_ANSWERS])
            self._posterior = Posterior(KERNEL, vectors, calibration.odds(evidence), is_it[:MOST_ANSWERS])

    def odds(self, instances: Instances) -> Floats:
        """The log-odds that each is the thing."""
        chunks = (instances[start : start + CHUNK] for start in range(0, len(instances), CHUNK))
        return np.concatenate([self._odds(chunk) for chunk in chunks])

    def questions(self, instances: Instances, chances: Floats, count: int) -> list[int]:
        return best_questions(
            chances, self._posterior.correlations(self.cohort.evidence(instances)[1]), count
        )

    def _odds(self, instances: Instances) -> Floats:
        evidence, vectors = self.cohort.evidence(instances)
        odds = self._posterior.odds(vectors, self._calibration.odds(evidence))
        for row, answer in np.argwhere(instances.photos[:, None] == self._answered.photos):
            if instances.vectors[row] @ self._answered.vectors[answer] > SAME_DETECTION:
                odds[row] = CERTAIN if self._is_it[answer] else -CERTAIN
        return odds


def exclusive(odds: Floats, rivals: Sequence[Floats]) -> Floats:
    """The chances, given that a detection is at most one of the things: so no two of them reach a half."""
    chances: Floats = np.exp(odds - np.logaddexp.reduce([np.zeros_like(odds), odds, *rivals]))
    return chances
