"""Learning from answers: a Gaussian process with a probit link, whose mean is the prior's log-odds.

What the prior gets wrong about one detection it also gets wrong about those like it. So an answer moves its
neighbours most, and all the rest a little.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.embedder import Vectors
from foundyou_cli.search.decide.instances import Floats

PROBIT_SCALE = 1.7  # log-odds to one standard deviation
SWEEPS = 12  # of expectation propagation, which has settled by then


@dataclass(frozen=True)
class Kernel:
    """How the prior's errors correlate. What the two shares leave of 1 is each detection's own."""

    shared: float  # by all detections: the threshold that suits this thing
    local: float  # by detections that are alike
    reach: float  # the fall in cosine over which that share falls to 1/e

    def __call__(self, first: Vectors, second: Vectors) -> Floats:
        if not len(second):
            return np.empty((len(first), 0))
        covariance: Floats = self.shared + self.local * np.exp(
            (first @ second.T - 1) / self.reach, dtype=float
        )
        return covariance

    @property
    def noise(self) -> float:
        return 1 - self.shared - self.local


class Posterior:
    def __init__(self, kernel: Kernel, vectors: Vectors, odds: Floats, is_it: NDArray[np.bool_]) -> None:
        """The answered detections' vectors, their prior log-odds, and the answers."""
        self._kernel, self._vectors = kernel, vectors
        covariance = kernel(vectors, vectors) + kernel.noise * np.eye(len(vectors))
        precisions, shifts = _sites(covariance, odds / PROBIT_SCALE, np.where(is_it, 1.0, -1.0))
        self._inverse = _inverse(covariance, precisions)
        self._weights = shifts - self._inverse @ covariance @ shifts

    def odds(self, vectors: Vectors, prior: Floats) -> Floats:
        """Log-odds after the answers. With none, they are the prior's."""
        to_answers = self._kernel(vectors, self._vectors)
        variance = 1 - np.einsum("na,na->n", to_answers @ self._inverse, to_answers)
        odds: Floats = (prior + PROBIT_SCALE * to_answers @ self._weights) / np.sqrt(variance)
        return odds

    def correlations(self, vectors: Vectors) -> Floats:
        """Between what is still unknown about each two of these."""
        to_answers = self._kernel(vectors, self._vectors)
        covariance = self._kernel(vectors, vectors) + self._kernel.noise * np.eye(len(vectors))
        covariance -= to_answers @ self._inverse @ to_answers.T
        deviations = np.sqrt(covariance.diagonal())
        correlations: Floats = covariance / deviations / deviations[:, None]
        return correlations


def _sites(covariance: Floats, means: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """A Gaussian factor for each answer: its precision, and its precision times its mean."""
    precisions, shifts = np.zeros(len(means)), np.zeros(len(means))
    for _ in range(SWEEPS):
        joint = covariance - covariance @ _inverse(covariance, precisions) @ covariance
        # What the other answers say of each, cut off at the side that its own answer rules out.
        variance = 1 / (1 / joint.diagonal() - precisions)
        mean = variance * (joint @ shifts / joint.diagonal() - shifts)
        margin = (signs * (means + mean) / np.sqrt(variance)).clip(
            -4, None
        )  # a slip must not move everything
        hazard = np.array(
            [math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / math.erfc(-z / 2**0.5) for z in margin]
        )
        cut_mean = mean + signs * np.sqrt(variance) * hazard
        cut_variance = variance * (1 - hazard * (hazard + margin))
        # Half steps, since all factors move at once.
        precisions = (precisions + np.maximum(1 / cut_variance - 1 / variance, 0)) / 2
        shifts = (shifts + cut_mean / cut_variance - mean / variance) / 2
    return precisions, shifts


def _inverse(covariance: Floats, precisions: Floats) -> Floats:
    """Of the covariance plus the factors' variances, in a form that holds where a precision is 0."""
    outer = np.sqrt(np.outer(precisions, precisions))
    inverse: Floats = outer * np.linalg.inv(np.eye(len(precisions)) + outer * covariance)
    return inverse
