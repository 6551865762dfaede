"""Scoring `find`: its ranking, its verdicts and its boxes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import cast

from foundyou_cli.evaluation.benchmark import Appearance, References
from foundyou_cli.evaluation.choices import PromptKind
from foundyou_cli.evaluation.evidence import Pair, tally
from foundyou_cli.evaluation.gallery import Gallery, Truths
from foundyou_cli.evaluation.metrics import average_precision, mean
from foundyou_cli.evaluation.prompting import prompted, true_box
from foundyou_cli.search.find import Find
from foundyou_cli.search.match import Match, Verdict

RIGHT_BOX = 0.5  # the IoU with a labelled box that a right one exceeds
NAME = "asked"

type Figures = dict[str, float | None]


@dataclass(frozen=True)
class Protocol:
    """How each query is put and scored."""

    prompt: PromptKind | None = None
    top_k: int | None = None
    cutoff: int | None = None  # the k of AP@k
    rerank: bool = True
    absent: bool = False  # the thing's own photos are taken out of the library
    answers: int = 0  # to the questions of `review`


def score_retrieval(
    gallery: Gallery, name: str, queries: Iterable[References], protocol: Protocol
) -> tuple[Figures, list[Pair]]:
    precisions, looked_at = [], []
    judged: list[tuple[Pair, Verdict]] = []
    for number, references in enumerate(queries):
        thing, truths = references[0].thing, gallery.prepare(references, protocol.absent)
        search, ignored = ask(gallery, references, truths, protocol), gallery.ignored[thing]
        if protocol.rerank:
            judged += _judged(search.run(), truths, ignored, partial(Pair, name, thing, number))
            looked_at.append(search.looked_at)
        if truths:
            ranking = (key for key in final_ranking(search) if key not in ignored)
            precisions.append(average_precision(ranking, truths, protocol.cutoff))
    pairs = [pair for pair, _ in judged]
    figures = {
        "map": mean(precisions),
        "shortlist_recall": mean(pair.evidence is not None for pair in pairs if pair.truth),
        **asdict(tally(pairs, [verdict for _, verdict in judged])),
        "right_boxes": mean(pair.right_box for pair in pairs),
        "right_match_boxes": mean(pair.right_box for pair, verdict in judged if verdict is Verdict.MATCH),
        "looked_at": mean(looked_at),
    }
    return figures, pairs


def ask(gallery: Gallery, references: References, truths: Truths, protocol: Protocol) -> Find:
    """The search for a query. With answers, the one after `review` has had them, from the labels."""
    with prompted(references, protocol.prompt) as given:
        if not protocol.answers:
            return cast(Find, gallery.find(*given, top_k=protocol.top_k))
        for each in gallery.things():  # one thing at a time, so that no other name is its rival
            gallery.store.things.delete(each.name)
        gallery.remember(NAME, *given)
    ignored = gallery.ignored[references[0].thing]
    for _ in range(protocol.answers):
        questions = gallery.find(thing=NAME, top_k=protocol.top_k).questions(len(ignored) + 1)
        if photo := next((each.photo for each in questions if each.photo.key not in ignored), None):
            (gallery.confirm if photo.key in truths else gallery.reject)(NAME, photo.path)
    return cast(Find, gallery.find(thing=NAME, top_k=protocol.top_k))


def final_ranking(search: Find) -> Iterator[str]:
    """Photo keys: those that were re-ranked, best first, then the rest in shortlist order."""
    reranked = dict.fromkeys(match.photo.key for match in search.results)
    yield from reranked
    yield from (hit.photo.key for hit in search.shortlist.ranking() if hit.photo.key not in reranked)


def _judged(
    search: Find, truths: Truths, ignored: set[str], pair: Callable[..., Pair]
) -> Iterator[tuple[Pair, Verdict]]:
    results = {match.photo.key: match for match in search.results if match.photo.key not in ignored}
    for key, match in results.items():
        facts = search.evidence(match), _is_right(match, truths.get(key, [])), search.query.is_animal
        yield pair(str(match.photo.path), key in truths, *facts), match.verdict
    for key, appearances in truths.items():
        if key not in results:
            yield pair(str(appearances[0].photo), True, is_animal=search.query.is_animal), Verdict.NO


def _is_right(match: Match, appearances: list[Appearance]) -> bool | None:
    boxes = list(filter(None, map(true_box, appearances)))
    return any(match.box.iou(box) > RIGHT_BOX for box in boxes) if boxes else None
