"""A set in which each thing is large in half of its photos, and small in the others. Synthetic."""

import shutil
from collections import Counter
from pathlib import Path

from benchmarks.synthetic import write_set
from foundyou_cli.evaluation.labels import read_labels, read_queries


def make_mixed(things: Path, small: Path, out: Path) -> None:
    seen, lines = Counter(), []
    (out / "library").mkdir(parents=True, exist_ok=True)
    for sizes in zip(read_labels(things).values(), read_labels(small).values(), strict=True):
        seen[sizes[0][0].thing] += 1
        label, *_ = sizes[seen[sizes[0][0].thing] % 2]
        shutil.copyfile(label.photo, out / (name := f"library/{label.photo.name}"))
        lines.append({"photo": name, "things": [{"id": label.thing, "box": label.box}]})
    queries = [
        {"id": first.thing, "refs": [{"photo": str(first.photo), "box": first.box}]}
        for first, *_ in read_queries(things)
    ]
    write_set(out, queries, lines)
