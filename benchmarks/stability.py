"""Whether a verdict depends on which other photos happen to be in the library."""

import random
from collections.abc import Iterable

from foundyou_cli.evaluation.benchmark import References
from foundyou_cli.evaluation.gallery import Gallery
from foundyou_cli.evaluation.metrics import mean
from foundyou_cli.evaluation.retrieval import Figures, Protocol, ask
from foundyou_cli.search.match import Verdict

TRIES = 10


def score_stability(gallery: Gallery, queries: Iterable[References]) -> Figures:
    """The share of true photos that keep their verdict when a random third of the other photos goes."""
    rng, kept = random.Random(0), []
    for references in queries:
        truths, before = gallery.prepare(references), _verdicts(gallery, references, ())
        others = sorted(gallery.shown - truths.keys())
        for _ in range(TRIES):
            after = _verdicts(gallery, references, rng.sample(others, len(others) // 3))
            kept += [after[key] is verdict for key, verdict in before.items()]
    return {"kept": mean(kept)}


def _verdicts(gallery: Gallery, references: References, without: Iterable[str]) -> dict[str, Verdict]:
    truths = gallery.prepare(references, without=without)
    found = {match.photo.key: match.verdict for match in ask(gallery, references, truths, Protocol())}
    return {key: found.get(key, Verdict.NO) for key in truths}
