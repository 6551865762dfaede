"""Fitting the prior to evidence, and judging each set by a fit that never saw its things."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.evidence import Pair, Tally, tally
from foundyou_cli.search.decide.calibration import Calibration, Evidence, sigmoid
from foundyou_cli.search.decide.instances import Floats
from foundyou_cli.search.match import Verdict

FALSE_MATCH_WEIGHT = 1.4  # for objects: a wrong match costs a user more than a true photo that is only unsure
RIDGE = 0.01  # keeps the fit finite where the evidence splits cleanly, or a feature never varies
NEWTON_STEPS = 50


def fit_calibration(pairs: Sequence[Pair]) -> Calibration:
    seen = [pair for pair in pairs if pair.evidence and not pair.is_animal]
    truth = np.array([pair.truth for pair in seen], bool)
    return fit_logistic(np.array([pair.evidence for pair in seen]), truth, FALSE_MATCH_WEIGHT)


def held_out_tally(evidence: Sequence[Pair], pairs: Sequence[Pair]) -> Tally:
    """`pairs` under a fit to the evidence on all other things; empty if that is too little to fit."""
    things = {pair.thing for pair in pairs}
    try:
        fitted = fit_calibration([pair for pair in evidence if pair.thing not in things])
    except FoundYouError:
        return tally([], [])
    chances = [float(sigmoid(fitted.odds(np.array(pair.evidence)))) if pair.evidence else 0 for pair in pairs]
    return tally(pairs, list(map(Verdict.of, chances)))


def fit_logistic(evidence: Floats, truth: NDArray[np.bool_], false_weight: float = 1) -> Calibration:
    """Weighted logistic regression by Newton's method."""
    if truth.all() or not truth.any():
        raise FoundYouError("the evidence needs true and false photos of several things: give more of them")
    design, weights = np.column_stack([evidence, np.ones(len(truth))]), np.where(truth, 1, false_weight)
    coefficients, ridge = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for _ in range(NEWTON_STEPS):
        chance = sigmoid(design @ coefficients)
        gradient = design.T @ (weights * (chance - truth)) + ridge @ coefficients
        hessian = design.T * (weights * chance * (1 - chance)) @ design + ridge
        coefficients -= np.linalg.solve(hessian, gradient)
    *fitted, bias = coefficients.round(4).tolist()
    return Calibration(Evidence(*fitted), bias)
