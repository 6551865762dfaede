"""`foundyou eval`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foundyou_cli.commands import options
from foundyou_cli.commands.console import note, say, tracked
from foundyou_cli.commands.index import IndexBars
from foundyou_cli.evaluation.choices import Layout, PromptKind, Ranker
from foundyou_cli.evaluation.figures import TITLES, columns, figure_text
from foundyou_cli.views.lines import print_json

if TYPE_CHECKING:
    from foundyou_cli.evaluation.evaluate import Evaluation


def eval_(
    folder: Annotated[Path, Argument(metavar="SET", help="A labelled set's folder.", show_default=False)],
    layout: Annotated[Layout | None, Option(help="The set's layout, where its files do not tell.")] = None,
    distractors: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Photos of none of the things. May be repeated.")
    ] = None,
    queries: Annotated[
        int | None, Option(min=1, metavar="N", help="Ask only N queries, spread over the set.")
    ] = None,
    shots: Annotated[int, Option(min=1, metavar="N", help="References for each query.")] = 1,
    prompt: Annotated[PromptKind | None, Option(help="How the references are marked.")] = None,
    top_k: Annotated[
        int | None, Option(min=1, metavar="K", help="Re-rank exactly K photos, not as many as find would.")
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Index tiles too.")] = False,
    absent: Annotated[bool, Option("--absent", help="Hide each thing's own photos from its search.")] = False,
    answers: Annotated[
        int, Option(min=0, metavar="N", help="First answer N questions of review, from the labels.")
    ] = 0,
    rank_by: Annotated[
        Ranker, Option(help="The shortlist alone, FoundYou's score alone, or all that find weighs.")
    ] = Ranker.BOTH,
    frozen: Annotated[bool, Option("--frozen", help="Run SAM 2 without the trained weights.")] = False,
    evidence: Annotated[
        Path | None, Option(metavar="FILE", help="Write what `foundyou fit calibration` needs.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    library: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the index and cache here, for later runs.")
    ] = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Measure find or segment on a labelled set. Your own library is not touched.

    \b
    Examples:
      foundyou eval ~/datasets/things --distractors ~/datasets/everyday --library /tmp/things
      foundyou eval ~/datasets/PerSeg --prompt point
    """
    from foundyou_cli.evaluation.evaluate import evaluate
    from foundyou_cli.evaluation.evidence import evidence_file
    from foundyou_cli.photos.outputs import write_file

    with closing(IndexBars()) as progress:
        result = evaluate(
            folder, layout=layout, distractors=distractors or (), queries=queries, shots=shots, prompt=prompt,
            top_k=top_k, deep=deep, absent=absent, answers=answers, rank_by=rank_by, frozen=frozen,
            library=library, device=device, weights=weights, progress=progress.show,
            track=partial(tracked, description="Asking", unit="queries"),
        )  # fmt: skip
    if json:
        facts = {
            "set": result.name,
            "layout": result.layout,
            "queries": result.queries,
            "photos": result.photos,
        }
        print_json({**facts, "cutoff": result.cutoff, **result.figures, "paper": result.paper})
    else:
        _show(result)
    if evidence and result.pairs:
        write_file(evidence, evidence_file(result.pairs))
    elif evidence:
        note("No evidence was written: only a search that re-ranks gives any.")


def _show(result: Evaluation) -> None:
    titles = TITLES | ({"map": f"mAP@{result.cutoff}"} if result.cutoff else {})
    rows = [
        [titles[name], figure_text(name, value), figure_text(name, result.paper.get(name))]
        for name, value in result.figures.items()
        if value is not None
    ]
    heading = [["", "ours", "paper"]] if result.paper else []
    say(f"{result.name} ({result.layout}): queries {result.queries:,}, photos {result.photos:,}")
    for line in columns([*heading, *rows]) if rows else ():
        say(line)
