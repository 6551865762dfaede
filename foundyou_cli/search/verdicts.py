"""From a sighting to a score and a verdict."""

import json
import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from foundyou_cli.models.weights import SHIPPED, Weights
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.neighbours import NO_NEIGHBOURS, Neighbours
from foundyou_cli.search.query import Query
from foundyou_cli.search.sighting import Sighting

CALIBRATION = SHIPPED / "calibration.json"

# The crowd of a thing that has no look-alikes: the median on things and subjects. See `crowd.py`.
USUAL_CROWD = 0.23
HARMLESS = 0.3  # nine in ten such things have no higher a crowd
# Look-alikes count in full against a match, but only this much against being shown as unsure.
UNSURE_SHARE = 0.5
# To SigLIP one dog is much like another. DINOv2 tells breeds and coats apart, but not individuals, so it only
# ever counts against. Nine in ten views of one pet in subjects have a cosine near this or higher.
SAME_BREED = 0.7


class Evidence(NamedTuple):
    """All that a verdict rests on."""

    logit: float  # FoundYou's
    cosine: float  # SigLIP's, between the query and the outlined crop
    crowd: float = 0.0  # how far the library's look-alikes lie above `USUAL_CROWD`
    other_breed: float = 0.0  # for an animal, how far DINOv2's cosine falls short of `SAME_BREED`
    divergence: float = 0.0  # how far it keeps other company than the query: see `neighbours.py`
    unproven: float = 0.0  # 1 if no photo near the top of the shortlist shows the thing beyond doubt


@dataclass(frozen=True)
class Calibration:
    """A logistic model of "this is the thing", made by `foundyou fit calibration`."""

    weights: Evidence
    bias: float
    unsure: float  # the lowest lenient log-odds that are still shown

    def odds(self, evidence: Evidence) -> float:
        return self.bias + sum(weight * value for weight, value in zip(self.weights, evidence, strict=True))

    def lenient_odds(self, evidence: Evidence) -> float:
        crowd, divergence = (min(each, UNSURE_SHARE * each) for each in (evidence.crowd, evidence.divergence))
        return self.odds(evidence._replace(crowd=crowd, divergence=divergence, unproven=0))

    def score(self, evidence: Evidence) -> float:
        return (1 + math.tanh(self.odds(evidence) / 2)) / 2

    def verdict(self, evidence: Evidence) -> Verdict:
        if self.odds(evidence) >= 0:
            return Verdict.MATCH
        return Verdict.UNSURE if self.lenient_odds(evidence) >= self.unsure else Verdict.NO

    def to_json(self) -> str:
        return (
            json.dumps({**self.weights._asdict(), "bias": self.bias, "unsure": self.unsure}, indent=2) + "\n"
        )

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        numbers = json.loads(text)
        return cls(
            Evidence(*(numbers[name] for name in Evidence._fields)), numbers["bias"], numbers["unsure"]
        )


OWN_SCORE = Calibration(Evidence(1, 0), 0, unsure=-2)  # for weights that are judged by their logit alone


@cache
def shipped_calibration() -> Calibration:
    return Calibration.from_json(CALIBRATION.read_text())


@dataclass(frozen=True, eq=False)
class Judge:
    """Judges the sightings of one query."""

    weights: Weights
    query: Query
    crowd: float = USUAL_CROWD
    neighbours: Neighbours = NO_NEIGHBOURS
    is_unproven: bool = False

    @property
    def calibration(self) -> Calibration:
        return OWN_SCORE if self.weights.own_score else shipped_calibration()

    @property
    def has_look_alikes(self) -> bool:
        return self.crowd > HARMLESS

    @property
    def signature(self) -> str:
        """Equal for judges that give the same verdicts on the same sightings."""
        arrays = self.query.vector, *self.query.breeds, *vars(self.neighbours).values()
        return f"{self.crowd}/{self.is_unproven}/{bytes_key(b''.join(array.tobytes() for array in arrays))}"

    def evidence(self, sighting: Sighting) -> Evidence:
        breed = max((float(sighting.breed @ known) for known in self.query.breeds), default=1)
        return Evidence(
            sighting.logit,
            cosine=float(sighting.vector @ self.query.vector),
            crowd=self.crowd - USUAL_CROWD,
            other_breed=max(SAME_BREED - breed, 0),
            divergence=self.neighbours.divergence(sighting.vector),
            unproven=float(self.is_unproven),
        )

    def score(self, sighting: Sighting) -> float:
        return self.calibration.score(self.evidence(sighting))

    def verdict(self, sighting: Sighting) -> Verdict:
        return self.calibration.verdict(self.evidence(sighting))
