"""What each verdict rested on, kept so that it can be fitted to and judged again."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from foundyou_cli.evaluation.labels import read_lines
from foundyou_cli.evaluation.metrics import mean
from foundyou_cli.search.decide.calibration import Evidence
from foundyou_cli.search.match import Verdict


@dataclass(frozen=True)
class Pair:
    """A query and a photo that was re-ranked for it, or a true photo that never was."""

    set: str
    thing: str
    query: int
    photo: str
    truth: bool
    evidence: Evidence | None = None  # None: never re-ranked
    right_box: bool | None = None  # None: not labelled, or never re-ranked
    is_animal: bool = False


@dataclass(frozen=True)
class Tally:
    """Shares from 0 to 1, or None where there is nothing to count."""

    precision: float | None
    recall: float | None
    shown: float | None  # true photos that are `match` or `unsure`
    wrong_queries: float | None  # queries with a wrong `match`


def tally(pairs: Sequence[Pair], verdicts: Sequence[Verdict]) -> Tally:
    judged = list(zip(pairs, verdicts, strict=True))
    wrong: dict[tuple[str, int], bool] = defaultdict(bool)
    for pair, verdict in judged:
        wrong[pair.set, pair.query] |= verdict is Verdict.MATCH and not pair.truth
    return Tally(
        precision=mean(pair.truth for pair, verdict in judged if verdict is Verdict.MATCH),
        recall=mean(verdict is Verdict.MATCH for pair, verdict in judged if pair.truth),
        shown=mean(verdict is not Verdict.NO for pair, verdict in judged if pair.truth),
        wrong_queries=mean(wrong.values()),
    )


def evidence_file(pairs: Iterable[Pair]) -> bytes:
    lines = []
    for pair in pairs:
        record = asdict(pair)
        record.update(zip_longest(Evidence._fields, record.pop("evidence") or ()))
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def read_evidence(path: Path) -> list[Pair]:
    return read_lines(path, _pair, "it again with `foundyou eval SET --evidence FILE`")


def _pair(line: Any) -> Pair:
    given = {name: line[name] for name in Evidence._fields}
    is_seen = set(given.values()) != {None}
    evidence = Evidence(**{name: float(value) for name, value in given.items()}) if is_seen else None
    if not (isinstance(line["truth"], bool) and all(map(math.isfinite, evidence or ()))):
        raise ValueError(line)
    where = str(line["set"]), str(line["thing"]), int(line["query"]), str(line["photo"])
    return Pair(*where, line["truth"], evidence, line["right_box"], bool(line["is_animal"]))
