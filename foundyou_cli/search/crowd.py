"""How much the library's other things look like this one.

Many photos near the top of the shortlist mean either that the thing is in all of them or that it has many
look-alikes, and no single pair of pictures tells which. The photos that FoundYou turns down do: past many
photos of one dog the shortlist's scores fall off a cliff, but past many milk cartons come more cartons.
"""

from collections.abc import Callable, Iterable
from statistics import fmean, median

import numpy as np

from foundyou_cli.search.verdicts import HARMLESS, USUAL_CROWD, Evidence

CROWD_RANKS = range(20, 40)  # their mean shortlist score is the crowd's level
LOWEST = 0.2  # levels below this come from small libraries, and say nothing of the thing

PROBE_STEP = 1.3  # from the rank of one probed photo to the next
TURNED_DOWN = -2.0  # a logit: fewer than one true photo in ten falls below it
MISSED_SHARE = 0.1  # so for each ten photos that are accepted, one turned down may be the thing itself
WITNESSES = 5  # turned-down photos, whose median shortlist score counts
FEWEST_WITNESSES = 3  # those that a small library lacks count as unrelated photos
# The witnesses' score as a share of the level. Up to the first it is a cliff, and the crowd is only as high
# as they are. From the second the level counts in full: all but two of the cartons are there.
CLIFF, SLOPE = 0.55, 0.7
OTHER_BREED = 0.2  # DINOv2's shortfall from which an animal counts as unrelated: a second pet is no crowd

Probe = Callable[[Iterable[int]], Iterable[tuple[float, Evidence]]]  # each photo's shortlist score too


def crowd_level(scores: list[float], probe: Probe) -> float:
    """`scores` are the shortlist's first ones. `probe` looks at some ranks, as it is asked."""
    level = max(fmean(scores[rank] if rank < len(scores) else USUAL_CROWD for rank in CROWD_RANKS), LOWEST)
    if level <= HARMLESS:
        return level
    witnesses = _witnesses(probe)
    beyond = median(witnesses + [LOWEST] * (FEWEST_WITNESSES - len(witnesses)))
    return max(float(np.interp(beyond / level, (CLIFF, SLOPE), (beyond, level))), LOWEST)


def _witnesses(probe: Probe) -> list[float]:
    """The scores of the first photos that are turned down, ever further down the shortlist."""
    ranks = (round(CROWD_RANKS.start * PROBE_STEP**step) for step in range(64))
    scores: list[float] = []
    excused = 0
    for probed, (score, evidence) in enumerate(probe(ranks), 1):
        if evidence.logit < TURNED_DOWN:
            scores.append(score if evidence.other_breed < OTHER_BREED else LOWEST)
        excused = int(MISSED_SHARE * (probed - len(scores)))
        if len(scores) - excused >= WITNESSES:
            break
    return sorted(scores, reverse=True)[excused:]
