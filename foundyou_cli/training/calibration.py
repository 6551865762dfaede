"""Fitting the verdicts' calibration to evidence, and judging each thing by a fit that never saw it."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.evidence import Pair, Tally, tally
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.verdicts import Calibration, Evidence

FOLDS = 5
FALSE_MATCH_WEIGHT = 1.4  # a wrong match costs a user more than a true photo that is only unsure
# Log-odds, set and not fitted: a wrong match misleads most when it is all that a search gives.
BURDEN_OF_PROOF = 2.0
SHOWN_SHARE = 0.98  # of each set's re-ranked true photos
UNSURE_BOUNDS = (-4.0, -0.5)  # log-odds: a photo with under a 2% chance is never shown, one with 38% always
RIDGE = 0.01  # keeps the fit finite where the evidence splits cleanly, or a feature never varies
NEWTON_STEPS = 50

Floats = NDArray[np.float64]


def fit_calibration(pairs: Sequence[Pair]) -> Calibration:
    seen = [(pair.truth, pair.evidence) for pair in pairs if pair.evidence]
    truth = np.array([is_it for is_it, _ in seen], bool)
    if truth.all() or not truth.any():
        raise FoundYouError(
            "the evidence needs true and false photos of several things: evaluate more queries"
        )
    design = np.array([[*evidence._replace(unproven=0), 1] for _, evidence in seen])
    *weights, bias = _logistic(design, truth, np.where(truth, 1, FALSE_MATCH_WEIGHT)).round(4).tolist()
    fitted = Calibration(Evidence(*weights)._replace(unproven=-BURDEN_OF_PROOF), bias, unsure=0)
    return replace(fitted, unsure=_unsure(fitted, pairs))


def held_out_fits(pairs: Sequence[Pair]) -> list[Calibration]:
    """For each fold, the fit to all the others."""
    return [fit_calibration([pair for pair in pairs if fold_of(pair) != fold]) for fold in range(FOLDS)]


def fold_of(pair: Pair) -> int:
    """By the thing's name alone, so that it has the same fold in every set and every run."""
    return zlib.crc32(pair.thing.encode(errors="surrogatepass")) % FOLDS


def held_out_tally(fits: Sequence[Calibration], pairs: Sequence[Pair]) -> Tally:
    verdicts = [fits[fold_of(pair)].verdict(pair.evidence) if pair.evidence else Verdict.NO for pair in pairs]
    return tally(pairs, verdicts)


def _logistic(design: Floats, truth: NDArray[np.bool_], weights: Floats) -> Floats:
    """Weighted logistic regression by Newton's method."""
    coefficients, ridge = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for _ in range(NEWTON_STEPS):
        chance = (1 + np.tanh(design @ coefficients / 2)) / 2
        gradient = design.T @ (weights * (chance - truth)) + ridge @ coefficients
        hessian = design.T * (weights * chance * (1 - chance)) @ design + ridge
        coefficients -= np.linalg.solve(hessian, gradient)
    return coefficients


def _unsure(calibration: Calibration, pairs: Sequence[Pair]) -> float:
    """The highest threshold that shows enough of every set's true photos."""
    by_set: dict[str, list[float]] = {}
    for pair in pairs:
        if pair.truth and pair.evidence:
            is_match = calibration.odds(pair.evidence) >= 0
            by_set.setdefault(pair.set, []).append(0 if is_match else calibration.lenient_odds(pair.evidence))
    highest = min(sorted(odds)[-math.ceil(SHOWN_SHARE * len(odds))] for odds in by_set.values())
    return float(np.clip(math.floor(highest * 100) / 100, *UNSURE_BOUNDS))
