"""From a name as the user types it to a row of `things`. A deleted thing goes by no name."""

import unicodedata
from difflib import get_close_matches

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library.database import Sql

MAX_NAME_LENGTH = 1000  # characters


def spellings(name: str) -> tuple[str, str]:
    """A name as it is shown, and as it is matched."""
    shown = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(shown) <= MAX_NAME_LENGTH:
        raise FoundYouError(f"give the thing a name of 1 to {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) == "Cs" for character in shown):
        raise FoundYouError(f"the name {name!r} is not valid text: set your terminal to UTF-8")
    return shown, unicodedata.normalize("NFC", unicodedata.normalize("NFD", shown).casefold())


def find_id(sql: Sql, name: str) -> int | None:
    query = "SELECT id FROM things WHERE folded = ? AND deleted IS NULL"
    row = sql.execute(query, (spellings(name)[1],)).fetchone()
    return row[0] if row else None


def thing_id(sql: Sql, name: str) -> int:
    if (thing := find_id(sql, name)) is None:
        raise FoundYouError(f"no thing is called {name!r}: {_advice(sql, spellings(name)[1])}")
    return thing


def name_of(sql: Sql, thing: int) -> str:
    return str(sql.execute("SELECT name FROM things WHERE id = ?", (thing,)).fetchone()[0])


def _advice(sql: Sql, folded: str) -> str:
    if sql.execute("SELECT 1 FROM things WHERE folded = ?", (folded,)).fetchone():
        return "it was deleted, and `foundyou things restore` brings it back"
    names = dict(sql.execute("SELECT folded, name FROM things WHERE deleted IS NULL ORDER BY folded"))
    close = get_close_matches(folded, names, 1) or [each for each in names if folded in each.split()]
    return f"did you mean {names[close[0]]!r}?" if close else "`foundyou things` lists them"
