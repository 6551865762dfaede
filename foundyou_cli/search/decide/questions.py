"""Which answers would settle most."""

import numpy as np

from foundyou_cli.search.decide.instances import Floats
from foundyou_cli.search.match import SETTLED

MOST_CONSIDERED = 1000  # of the most doubtful detections, since every pair of them is weighed


def doubtful(chances: Floats) -> list[int]:
    """The places of those that are worth a question, the most doubtful first."""
    doubts = np.minimum(chances, 1 - chances)
    places: list[int] = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts >= SETTLED)].tolist()
    return places[:MOST_CONSIDERED]


def best_questions(chances: Floats, correlations: Floats, count: int) -> list[int]:
    """Greedily by the doubt that each would take from all, given that the earlier ones are answered."""
    doubts = chances * (1 - chances)
    covariance = correlations * np.sqrt(np.outer(doubts, doubts))
    asked: list[int] = []
    for _ in range(min(count, len(chances))):
        gains = np.square(covariance).sum(axis=0) / np.maximum(covariance.diagonal(), 1e-12) * doubts
        gains[asked] = -1
        asked.append(best := int(gains.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / max(
            covariance[best, best], 1e-12
        )
    return asked
