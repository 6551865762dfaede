"""The prior: a logistic model from one detection's evidence to the odds that it is the thing."""

import json
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.models.weights import SHIPPED
from foundyou_cli.search.decide.instances import Floats

# Made by `foundyou fit calibration` and `foundyou fit identity`.
OBJECTS, ANIMALS = SHIPPED / "calibration.json", SHIPPED / "identity.json"


class Evidence(NamedTuple):
    """All that the prior rests on, or the weight of each."""

    logit: float = 0.0  # FoundYou's
    cosine: float = 0.0  # to the query: SigLIP's for an object, that of identity vectors for an animal
    commonness: float = 0.0  # how much the library's other photos resemble it: see `objects.py`, `animals.py`
    divergence: float = 0.0  # how differently the detection and the query rank the library


@dataclass(frozen=True)
class Calibration:
    weights: Evidence
    bias: float

    def odds(self, evidence: Floats) -> Floats:
        """The log-odds for rows of `Evidence`."""
        odds: Floats = evidence @ np.array(self.weights, float) + self.bias
        return odds

    def to_json(self) -> str:
        return json.dumps({**self.weights._asdict(), "bias": self.bias}, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Calibration:
        numbers = json.loads(text)
        return cls(Evidence(*(numbers[name] for name in Evidence._fields)), numbers["bias"])


class Calibrations(NamedTuple):
    objects: Calibration
    animals: Calibration


_LOGIT_ALONE = Calibration(Evidence(logit=1), 0)
OWN_SCORE = Calibrations(_LOGIT_ALONE, _LOGIT_ALONE)  # for weights whose logit ours were not fitted to


@cache
def shipped_calibrations() -> Calibrations:
    return Calibrations(*(Calibration.from_json(path.read_text()) for path in (OBJECTS, ANIMALS)))


def sigmoid(odds: NDArray[np.floating]) -> Floats:
    chances: Floats = np.exp(-np.logaddexp(0, -odds))
    return chances
