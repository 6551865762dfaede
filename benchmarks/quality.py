"""The named benchmarks, as one Markdown table.

    python -m benchmarks.quality DATASETS WORKDIR [NAME...] [--queries N]

NAME:N limits one row's queries. WORKDIR keeps one index and cache for all rows, and each row's evidence.
Verdicts are cross-validated: a thing is judged by a calibration that was fitted without it, to the latest
evidence of things, small, subjects, cartons and the absent rows. So those are run first and printed
together, and each is told on standard error as it ends, with the shipped calibration's verdicts.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before NumPy loads

from benchmarks.bursts import make_bursts
from benchmarks.pasted import make_pasted
from benchmarks.teaching import score_teaching
from foundyou_cli.api import open_models
from foundyou_cli.commands.console import note, tracked
from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.choices import PromptKind
from foundyou_cli.evaluation.evidence import Pair, evidence_file, read_evidence
from foundyou_cli.evaluation.figures import TITLES, figure_text
from foundyou_cli.evaluation.gallery import open_gallery
from foundyou_cli.evaluation.labels import LABELS
from foundyou_cli.evaluation.layouts import read_benchmark
from foundyou_cli.evaluation.retrieval import Figures, Protocol, score_retrieval
from foundyou_cli.evaluation.segmentation import score_segmentation
from foundyou_cli.models.engine import Models
from foundyou_cli.training.calibration import held_out_fits, held_out_tally


@dataclass(frozen=True)
class Row:
    set: str
    protocol: Protocol = Protocol()  # noqa: RUF009 (frozen)
    shots: int = 1
    deep: bool = False
    teach: bool = False
    things: str = ".*"  # which of the set's queries


SETS = ("things", "small", "subjects", "cartons")
CALIBRATED_ON = (*SETS, "absent", "absent-subjects")  # or a fit would count on the thing being there
ROWS = {
    **{name: Row(name) for name in SETS},
    **{f"{name}-50": Row(name, Protocol(top_k=50)) for name in SETS},
    "things-3": Row("things", shots=3),
    **{f"{name}-deep": Row(name, deep=True) for name in SETS},
    **{f"masks-{kind}": Row("masks", Protocol(kind)) for kind in PromptKind},
    "absent": Row("things", Protocol(absent=True)),
    "absent-subjects": Row("subjects", Protocol(absent=True)),
    "crowd": Row("pasted"),
    "bursts": Row("bursts"),
    "bursts-undated": Row("undated"),
    "teaching-cartons": Row("cartons", teach=True),
    "teaching-dogs": Row("subjects", teach=True, things=r"dog\d*"),
}
GROUPS = {group: [name for name in ROWS if name.startswith(f"{group}-")] for group in ("masks", "teaching")}
# The other sets whose photos are in each one's library.
DISTRACTORS = {
    "things": ("everyday", "subjects"),
    "small": ("everyday", "subjects"),
    "subjects": ("everyday", "things"),
    "pasted": ("things",),
    "bursts": ("everyday", "subjects"),
    "undated": ("everyday", "subjects"),
}


@dataclass(frozen=True)
class Result:
    name: str
    queries: int
    figures: Figures
    pairs: list[Pair]


@dataclass(frozen=True)
class Bench:
    datasets: Path
    workdir: Path
    models: Models

    def run(self, name: str, limit: int | None) -> Result:
        row, pairs = ROWS[name], []
        benchmark = read_benchmark(self._folder(row.set))
        wanted = tuple(each for each in benchmark.queries if re.fullmatch(row.things, each[0].thing))
        benchmark = replace(benchmark, queries=wanted).asking(limit, row.shots)
        queries = tracked(benchmark.queries, name, unit="queries")
        if benchmark.is_segmentation:
            figures, _ = score_segmentation(self.models, queries, benchmark.truths, row.protocol.prompt)
        else:
            with open_gallery(self.workdir, self.models, row.deep) as gallery:
                gallery.show(benchmark, list(map(self._photos, DISTRACTORS.get(row.set, ()))))
                if row.teach:
                    figures = score_teaching(gallery, queries)
                else:
                    figures, pairs = score_retrieval(gallery, name, queries, row.protocol)
        if pairs:
            is_whole = len(benchmark.queries) == len(wanted)
            self.evidence(name if is_whole else f"partial/{name}").write_bytes(evidence_file(pairs))
        return Result(name, len(benchmark.queries), figures, pairs)

    def evidence(self, name: str) -> Path:
        path = self.workdir / "evidence" / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _photos(self, name: str) -> Path:
        return self._folder(name) / ("" if name == "everyday" else "library")

    def _folder(self, name: str) -> Path:
        """The synthetic sets are made once. Each writes its labels last."""
        data, made = self.datasets / "data", self.workdir / name
        script = self.datasets / "bench" / "make_small.py"
        makers = {
            "small": lambda: subprocess.run(
                [sys.executable, script, data / "things", data / "everyday", made], check=True
            ),
            "pasted": lambda: make_pasted(data / "masks", data / "everyday", made),
            "bursts": lambda: make_bursts(data / "things", made, dated=True),
            "undated": lambda: make_bursts(data / "things", made, dated=False),
        }
        if name not in makers:
            return data / name
        if not (made / LABELS).exists():
            makers[name]()
        return made


def line(name: str, queries: int, figures: Figures) -> str:
    cells = {figure: figure_text(figure, figures.get(figure)) for figure in TITLES}
    if "before" in figures:
        name += f" ({figures['answers']:.1f} answers a thing)"
        cells["map"] = f"{figure_text('map', figures['before'])} to {cells['map']}"
    return f"| {name} | {queries} | {' | '.join(cells.values())} |"


def print_table(bench: Bench, limits: dict[str, int | None]) -> None:
    def timed(name: str) -> Result:
        start = time.monotonic()
        result = bench.run(name, limits[name])
        note(f"{time.monotonic() - start:.0f} s, as shipped: {line(name, result.queries, result.figures)}")
        return result

    first = {name: timed(name) for name in limits if name in CALIBRATED_ON}
    saved = [name for name in CALIBRATED_ON if name not in first and bench.evidence(name).exists()]
    evidence = [pair for result in first.values() for pair in result.pairs]
    evidence += [pair for name in saved for pair in read_evidence(bench.evidence(name))]
    note(f"Verdicts are cross-validated on: {', '.join([*first, *saved]) or 'each row alone'}.")
    print(f"| benchmark | queries | {' | '.join(TITLES.values())} |")
    print("| --- |" + " ---: |" * (len(TITLES) + 1), flush=True)
    for name in sorted(limits, key=lambda name: name not in first):
        result = first.get(name) or timed(name)
        figures = result.figures | (held_out(evidence or result.pairs, result.pairs) if result.pairs else {})
        print(line(name, result.queries, figures), flush=True)


def held_out(evidence: list[Pair], pairs: list[Pair]) -> Figures:
    try:
        return asdict(held_out_tally(held_out_fits(evidence), pairs))
    except FoundYouError as error:
        note(f"No verdicts: {error}")
        return asdict(held_out_tally([], []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("datasets", type=Path)
    add("workdir", type=Path)
    add("names", nargs="*", metavar="NAME", help=f"all, or some of: {' '.join([*ROWS, *GROUPS])}")
    add("--queries", type=int, metavar="N", help="for each row, spread over its set")
    add("--device", default="auto")
    add("--weights", type=Path)
    arguments, limits = parser.parse_intermixed_args(), {}
    for name, _, count in (each.partition(":") for each in arguments.names or ROWS):
        if name not in ROWS | GROUPS or (count and not count.isdecimal()):
            parser.error(f"{name} is no row, or its limit is no number: see --help")
        limits |= dict.fromkeys(GROUPS.get(name, [name]), int(count) if count else arguments.queries)
    try:
        models = open_models(arguments.device, arguments.weights)
        print_table(Bench(arguments.datasets.resolve(), arguments.workdir.resolve(), models), limits)
    except FoundYouError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
