"""The named benchmarks, as one Markdown table.

    python -m benchmarks.quality DATASETS WORKDIR [NAME...] [--queries N]

NAME:N limits one row's queries. WORKDIR keeps one index and cache for all rows, and each row's evidence.
The verdicts are the shipped calibration's. For objects, a last column has those of a calibration that was
fitted without the row's things, to the latest evidence of the rows in `CALIBRATED_ON`.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before NumPy loads

from benchmarks.bursts import make_bursts
from benchmarks.mixed import make_mixed
from benchmarks.pasted import make_pasted
from benchmarks.stability import score_stability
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
from foundyou_cli.training.calibration import held_out_tally


@dataclass(frozen=True)
class Row:
    set: str
    protocol: Protocol = Protocol()  # noqa: RUF009 (frozen)
    shots: int = 1
    deep: bool = False
    stability: bool = False
    things: str = ".*"  # which of the set's queries


SETS = ("things", "small", "subjects", "cartons")
HOMES = ("belongings", "album", "household", "pets", "pair")
ABSENT = ("things", "subjects", "belongings", "cartons")
# With absent things, or a fit would count on the thing being there.
CALIBRATED_ON = (*SETS, "belongings", "album", *(f"absent-{name}" for name in ABSENT))
MARKED = (PromptKind.MASK, PromptKind.BOX, PromptKind.POINT)
ROWS = {
    **{name: Row(name) for name in (*SETS, *HOMES)},
    **{f"absent-{name}": Row(name, Protocol(absent=True, top_k=5)) for name in ABSENT},
    "absent-shibas": Row("pets", things="absent.*"),
    "pair-dog": Row("pair", things="pet0"),
    "pair-cat": Row("pair", things="pet1"),
    "belongings-words": Row("belongings", Protocol(PromptKind.WORDS, top_k=16)),
    "belongings-3": Row("belongings", Protocol(PromptKind.NONE, top_k=16), shots=3, things="(?!elephant).*"),
    **{
        f"answers-{name}": Row(name, Protocol(answers=5))
        for name in ("household", "album", "pets", "cartons")
    },
    **{f"stable-{name}": Row(name, stability=True) for name in (*SETS, *HOMES)},
    **{f"{name}-50": Row(name, Protocol(top_k=50)) for name in SETS},
    "things-3": Row("things", shots=3),
    **{f"{name}-deep": Row(name, deep=True) for name in SETS},
    **{f"masks-{kind}": Row("masks", Protocol(kind)) for kind in MARKED},
    "mixed": Row("mixed"),
    "crowd": Row("pasted"),
    "bursts": Row("bursts"),
    "bursts-undated": Row("undated"),
}
GROUPS = {
    group: [name for name in ROWS if name.startswith(f"{group}-")]
    for group in ("masks", "absent", "answers", "stable")
}
COLUMNS = TITLES | {"kept": "verdicts kept"}
# The other sets whose photos are in each one's library.
DISTRACTORS = {
    "things": ("everyday", "subjects"),
    "small": ("everyday", "subjects"),
    "mixed": ("everyday", "subjects"),
    "subjects": ("everyday", "things"),
    **dict.fromkeys(("household", "pets", "pair", "belongings"), ("everyday",)),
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
                if row.stability:
                    figures = score_stability(gallery, queries)
                else:
                    figures, pairs = score_retrieval(gallery, name, queries, row.protocol)
        if pairs:
            self.evidence(name).write_bytes(evidence_file(pairs))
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
            "mixed": lambda: make_mixed(data / "things", self._folder("small"), made),
            "pasted": lambda: make_pasted(data / "masks", data / "everyday", made),
            "bursts": lambda: make_bursts(data / "things", made, dated=True),
            "undated": lambda: make_bursts(data / "things", made, dated=False),
        }
        if name not in makers:
            return data / name
        if not (made / LABELS).exists():
            makers[name]()
        return made


def line(result: Result) -> str:
    cells = [figure_text(figure, result.figures.get(figure)) for figure in COLUMNS]
    return f"| {result.name} | {result.queries} | {' | '.join(cells)} |"


def print_table(bench: Bench, limits: dict[str, int | None]) -> None:
    results = []
    for name, limit in limits.items():
        start = time.monotonic()
        results.append(bench.run(name, limit))
        note(f"{time.monotonic() - start:.0f} s: {line(results[-1])}")
    files = [path for name in CALIBRATED_ON if (path := bench.evidence(name)).exists()]
    evidence = [pair for path in files for pair in read_evidence(path)]
    print(f"| benchmark | queries | {' | '.join(COLUMNS.values())} | left out: precision / recall |")
    print("| --- |" + " ---: |" * (len(COLUMNS) + 2))
    for result in results:
        objects = [
            pair for pair in result.pairs if not (pair.is_animal or ROWS[result.name].protocol.answers)
        ]
        held_out = held_out_tally(evidence, objects)
        shares = (figure_text("", share) for share in (held_out.precision, held_out.recall))
        print(line(result), " / ".join(shares) if objects else "", "|")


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
