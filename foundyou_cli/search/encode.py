"""The first step of a search: the photos that a user names become a query."""

from collections.abc import Sequence
from pathlib import Path

from foundyou_cli.models.engine import Models
from foundyou_cli.photos.prompts import Prompt, Reference
from foundyou_cli.search.cache import Memo
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.pairwise import match_in
from foundyou_cli.search.query.query import Query
from foundyou_cli.search.query.references import Encoded, encode, prompted, with_common_thing


def encode_query(models: Models, memo: Memo, references: Sequence[Reference]) -> Query:
    return _query(models, *encode_references(models, memo, references))


def encode_references(
    models: Models, memo: Memo, references: Sequence[Reference], known: Query | None = None
) -> tuple[list[Encoded], list[Path]]:
    """The references that show the thing, and those that were left out.

    A thing that is `known`, or that some of them mark, is looked for in those without a prompt.
    """
    opened = prompted(models, memo, references)
    if not (known or any(prompt for _, prompt in opened)):
        if len(opened) == 1:
            return [encode(models, memo, *opened[0])], []
        opened = with_common_thing(models, memo, [source for source, _ in opened])
    encoded = [encode(models, memo, source, prompt) for source, prompt in opened if prompt]
    marked, left_out = known or _query(models, encoded, []), []
    for source in (source for source, prompt in opened if not prompt):
        match = match_in(models, marked, source)
        if match.verdict is Verdict.NO:
            left_out.append(source.photo.path)
        else:
            encoded.append(encode(models, memo, source, Prompt(match.box)))
    return encoded, left_out


def _query(models: Models, encoded: Sequence[Encoded], left_out: Sequence[Path]) -> Query:
    views, descriptions = zip(*encoded, strict=True)
    return Query(views, descriptions, tuple(left_out), has_identity=not models.weights.own_score)
