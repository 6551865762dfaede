"""Whether the page is still open, so that a command never waits for a tab that was closed."""

import time

from flask import Flask
from pydantic import BaseModel

from foundyou_cli.web.server import Json, body

RELOAD_SECONDS = 5  # for which a page that has gone may come back


class Tab(BaseModel):
    tab: str


class Presence:
    def __init__(self, app: Flask) -> None:
        self._came: set[str] = set()
        self._left: set[str] = set()
        self._left_at = 0.0
        app.post("/here")(self._here)
        app.post("/left")(self._leave)

    @property
    def is_closed(self) -> bool:
        """Every tab that had it open has gone."""
        return (
            bool(self._left)
            and self._came <= self._left
            and time.monotonic() > self._left_at + RELOAD_SECONDS
        )

    def _here(self) -> Json:
        self._came.add(body(Tab).tab)
        return {}

    def _leave(self) -> Json:
        self._left_at = time.monotonic()
        self._left.add(body(Tab).tab)
        return {}
