"""Which photos a search or a listing is about."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from foundyou_cli.library.columns import pack_date, span
from foundyou_cli.photos.paths import real
from foundyou_cli.photos.periods import When, period


@dataclass(frozen=True)
class Scope:
    """Dates are those when a photo was taken, else its file's. `until` is exclusive."""

    folder: Path | None = None
    since: datetime | None = None
    until: datetime | None = None
    clips: bool | None = field(default=None, kw_only=True)  # clips alone, or photos alone

    @classmethod
    def of(cls, folder: Path | None, since: When | None, until: When | None) -> Scope:
        """From the start of one day, month or year to the end of another."""
        return cls(folder, period(since)[0] if since else None, period(until)[1] if until else None)

    def condition(self) -> tuple[str, list[object]]:
        """A WHERE clause on `photos`, and its parameters."""
        clauses = ["date IS NOT NULL"]
        values: list[object] = []
        if self.clips is not None:
            clauses.append("length IS NOT NULL" if self.clips else "length IS NULL")
        if self.folder:
            clauses.append(
                """id IN (SELECT coalesce(held.part_of, held.id) FROM folders
                          JOIN files ON folder_id = folders.id JOIN photos AS held ON held.id = photo_id
                          WHERE path >= ? AND path < ?)"""
            )
            values += span(real(self.folder))
        for clause, date in (("date >= ?", self.since), ("date < ?", self.until)):
            if date:
                clauses.append(clause)
                values.append(pack_date(date))
        return " AND ".join(clauses), values


EVERYTHING = Scope()
