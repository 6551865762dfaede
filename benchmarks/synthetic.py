"""What the synthetic sets share."""

import json
from pathlib import Path

from foundyou_cli.evaluation.labels import LABELS, QUERIES


def write_set(out: Path, queries: list[dict], labels: list[dict]) -> None:
    """The labels come last: they mark the set as whole."""
    for name, records in ((QUERIES, queries), (LABELS, labels)):
        (out / name).write_text("".join(json.dumps(record) + "\n" for record in records))
