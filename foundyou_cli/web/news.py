"""How a search stands, in the records and sentences that the page shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from foundyou_cli.library.catalog import State
from foundyou_cli.search.match import Match, Verdict
from foundyou_cli.search.results import Search
from foundyou_cli.views.text import PERSON_NOTE, counted, printable
from foundyou_cli.views.tiles import day, label
from foundyou_cli.views.timeline import first_and_last, timeline
from foundyou_cli.web.board import Entry
from foundyou_cli.web.run import Effect, Run
from foundyou_cli.web.server import Json
from foundyou_cli.web.shelf import photo_record

MOST_NEWS = 1000  # results in one reply
NAMED = 3  # photos in a note; the rest are counted
UNAVAILABLE = {
    State.OFFLINE: "on a drive that is unplugged, or only in the cloud",
    State.CHANGED: "changed since you last looked for new photos",
    State.MISSING: "moved or deleted since you last looked for new photos",
}
BECAME = {Verdict.MATCH: "found", Verdict.UNSURE: "put in doubt", Verdict.NO: "ruled out"}


def news(run: Run, path: str, known: int) -> Json:
    """With the results that changed after the stamp `known`. `path` is the search's address."""
    latest, search = run.latest, run.searched.search
    is_running = not latest.has_ended  # before the results are read, or the last ones could be missed
    changes, matches = run.board.since(known), list(run.board.matches().values())
    sent, seen = changes[:MOST_NEWS], first_and_last(matches)
    effects = [each for each in run.effects if each.moves is not None]
    return {
        "results": [_record(entry, path) for _, _, entry in sent if entry],
        "removed": [key for _, key, entry in sent if not entry],
        "known": sent[-1][0] if sent else known,
        "has_more": len(changes) > MOST_NEWS,
        "name": run.name,
        "references": search and f"{path}/references?v={search.query.signature}",
        "is_running": is_running,
        "is_searching": run.is_searching,
        "is_partial": run.is_partial,
        "is_taught": run.is_taught,
        "error": latest.error,
        "checked": search.looked_at if search else 0,
        "counts": Counter(match.verdict for match in matches),
        "tally": tally(matches),
        "seen": seen and list(map(day, seen)),
        "bars": list(_bars(matches)),
        "notes": list(_notes(search)) if search else [],
        "effect": _effect(effects[-1]) if effects and run.is_taught else None,
        "effects": {key: _effect(each, "It", "With others it") for each in effects for key in each.answered},
    }


def tally(matches: Sequence[Match]) -> str:
    counts = Counter(match.verdict for match in matches)
    found = counted(counts[Verdict.MATCH], "match", "matches") if counts[Verdict.MATCH] else "No match"
    return f"{found}, {counts[Verdict.UNSURE]:,} unsure" if counts[Verdict.UNSURE] else found


def _record(entry: Entry, path: str) -> Json:
    """An outline and a clip's stretches may take a network, so the page fetches them when they show."""
    match, key = entry.match, entry.match.photo.key
    return photo_record(match.photo, thing=match.box) | {
        "label": label(match),
        "verdict": match.verdict,
        "answer": match.answer,
        "was": entry.was,
        "score": match.score,
        "is_reference": match.is_reference,
        "outline": f"{path}/outlines/{key}?v={entry.drawn_at}",
        "stretches": f"{path}/stretches/{key}" if match.photo.is_clip else None,
    }


def _bars(matches: Sequence[Match]) -> Iterator[Json]:
    def text(when: date) -> str:
        return f"{when.day} {when:%b %Y}"

    for bar in timeline(matches):
        month = None if bar.place is None else matches[bar.place].photo.date.isoformat()[:7]
        counts = {"matches": bar.matches, "unsure": bar.unsure}
        yield {"from": text(bar.first), "to": text(bar.last), "month": month} | counts


def _effect(effect: Effect, one: str = "Your last answer", several: str = "Your last answers") -> str:
    moves = effect.moves or Counter()
    changes = [
        f"{verb} {counted(moves[each], 'other photo')}" for each, verb in BECAME.items() if moves[each]
    ]
    subject = one if len(effect.answered) == 1 else several
    return f"{subject} {' and '.join(changes) or 'changed no other photo'}."


def _notes(search: Search) -> Iterator[str]:
    if search.query.is_person:
        yield PERSON_NOTE
    for path in search.query.left_out:
        yield f"The thing was not found in {printable(path.name)}, so that is no reference."
    for state, cause in UNAVAILABLE.items():
        if paths := [each.photo.path for each in search.unavailable if each.state is state]:
            names = ", ".join([printable(path.name) for path in paths[:NAMED]] + ["…"] * (len(paths) > NAMED))
            yield f"Could not check {counted(len(paths), 'photo')}, {cause}: {names}"
