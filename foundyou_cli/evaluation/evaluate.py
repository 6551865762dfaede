"""`evaluate`: how well `find` or `segment` does on a labelled set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foundyou_cli.api.arguments import AnyPath
from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation import paper
from foundyou_cli.evaluation.benchmark import References
from foundyou_cli.evaluation.choices import Layout, PromptKind, Ranker
from foundyou_cli.evaluation.evidence import Pair
from foundyou_cli.evaluation.gallery import open_gallery
from foundyou_cli.evaluation.layouts import read_benchmark
from foundyou_cli.evaluation.retrieval import Figures, Protocol, score_retrieval
from foundyou_cli.evaluation.segmentation import score_segmentation
from foundyou_cli.library.reports import Report
from foundyou_cli.models.engine import Models
from foundyou_cli.models.weights import Weights


@dataclass(frozen=True)
class Evaluation:
    name: str
    layout: Layout
    queries: int
    photos: int
    figures: Figures  # shares from 0 to 1, but for `looked_at`; None where there was nothing to count
    paper: dict[str, float]  # the paper's own, where it has some for this set and these settings
    cutoff: int | None = None  # the k of mAP@k
    pairs: Sequence[Pair] = field(default=(), repr=False)


class _OwnScore(Weights):
    @property
    def own_score(self) -> bool:
        return True


def evaluate(
    folder: AnyPath,
    *,
    layout: Layout | None = None,
    distractors: Sequence[AnyPath] = (),
    queries: int | None = None,
    shots: int = 1,
    prompt: PromptKind | None = None,
    top_k: int | None = None,
    deep: bool = False,
    absent: bool = False,
    answers: int = 0,
    rank_by: Ranker = Ranker.BOTH,
    frozen: bool = False,
    library: AnyPath | None = None,
    device: str = "auto",
    weights: AnyPath | None = None,
    progress: Report | None = None,
    track: Callable[[Sequence[References]], Iterable[References]] = iter,
) -> Evaluation:
    """The options are those of `foundyou eval`. `progress` follows the indexing, `track` wraps the queries.

    The user's own library is never opened: the index is temporary unless `library` says where to keep it.
    """
    if min(count for count in (queries, shots, top_k) if count is not None) < 1:
        raise FoundYouError("--queries, --shots and --top-k must be 1 or more")
    layout, prompt, rank_by = layout and Layout(layout), prompt and PromptKind(prompt), Ranker(rank_by)
    benchmark = read_benchmark(_path(folder), layout).asking(queries, shots)
    name, layout, cutoff = benchmark.name, benchmark.layout, paper.CUTOFFS.get(benchmark.layout)
    models = Models(device, _weights(weights, rank_by, frozen))
    pairs: list[Pair] = []
    if benchmark.is_segmentation:
        if distractors or top_k or deep or absent or answers or rank_by is Ranker.SHORTLIST:
            raise FoundYouError(
                f"{name} is scored by its outlines, without a search: drop --distractors, --top-k, --deep, "
                "--absent, --answers and --rank-by shortlist, or name another --layout"
            )
        figures, photos = score_segmentation(models, track(benchmark.queries), benchmark.truths, prompt)
    else:
        with open_gallery(None if library is None else _path(library), models, deep) as gallery:
            photos = gallery.show(benchmark, list(map(_path, distractors)), progress)
            top_k = top_k or {Layout.PERMIR: photos, Layout.CLASSES: paper.CLASSES_RERANKED}.get(layout)
            protocol = Protocol(prompt, top_k, cutoff, rank_by is not Ranker.SHORTLIST, absent, answers)
            figures, pairs = score_retrieval(gallery, name, track(benchmark.queries), protocol)
    theirs = paper.published(
        layout, name, prompt=prompt, shots=shots, top_k=top_k, rank_by=rank_by, frozen=frozen
    )
    shares = {figure: round(percent / 100, 3) for figure, percent in theirs.items()}
    return Evaluation(name, layout, len(benchmark.queries), photos, figures, shares, cutoff, pairs)


def _weights(file: AnyPath | None, rank_by: Ranker, frozen: bool) -> Weights:
    if frozen and file:
        raise FoundYouError("--frozen runs SAM 2 without any trained weights: drop it or --weights")
    weights = Weights(None) if frozen else Weights.open(None if file is None else _path(file))
    return _OwnScore(weights.path, weights.side, weights.published) if rank_by is Ranker.FOUNDYOU else weights


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser().resolve()
