"""When the thing shows in a clip.

The index ranks the clip's moments. How far down that ranking the thing still shows is found by bisection, so
even a long film takes only a few looks.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from foundyou_cli.library.shortlist import REGIONS
from foundyou_cli.library.vectors import cosines
from foundyou_cli.photos.photo import Photo
from foundyou_cli.search.judging import Judge
from foundyou_cli.search.match import UNSURE_FROM, Stretches
from foundyou_cli.search.shortlist.candidates import Candidate, Step
from foundyou_cli.search.verify.verifier import Verifier

FAINT_SHARE = 0.4  # of the best moment's shortlist score: a moment below that is not worth a look
LEAD = 0.5  # seconds before a moment at which what it shows began, on average


def stretches(judge: Judge, verifier: Verifier, clip: Photo) -> Stretches:
    """`clip` is at a moment that shows the thing."""
    context, anchor = judge.context, clip.at or 0.0
    moments, length = context.store.catalog.moments(clip)
    if not moments:
        return ((anchor, anchor),)
    times, by_window = list(moments), cosines(list(moments.values()), context.library.vector)
    scores, nearest = by_window.max(axis=1), max(bisect_left(times, anchor + 1e-3) - 1, 0)

    def is_absent(place: int) -> bool:
        moment = clip.at_moment(times[place])
        step = Step.DETECT if context.animals and clip.key in context.animals.found_in else Step.RERANK
        ((_, seen),) = verifier.verify([Candidate(moment, REGIONS[by_window[place].argmax()], step)])
        best = judge.best(moment, seen or [])
        return not best or best[0] < UNSURE_FROM

    ranked = sorted(range(len(times)), key=lambda place: (-scores[place], place))
    surer = sum(scores >= scores[nearest])
    worth_a_look = max(sum(scores >= FAINT_SHARE * scores.max()), surer)
    shown = bisect_left(ranked, True, surer, worth_a_look, key=is_absent)
    return joined(times, ranked[:shown], length)


def joined(times: Sequence[float], shown: Collection[int], length: float) -> Stretches:
    """The stretches of the moments at these places. Each stands for the time until the next was sampled."""
    edges = [0.0, *(max(at - LEAD, (before + at) / 2) for before, at in pairwise(times)), length]
    runs = (list(run) for is_shown, run in groupby(range(len(times)), set(shown).__contains__) if is_shown)
    return tuple((round(edges[run[0]], 2), round(edges[run[-1] + 1], 2)) for run in runs)
