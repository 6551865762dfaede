"""The page of `foundyou open`, which `foundyou review` opens at a thing's questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from flask import Response, jsonify, render_template

from foundyou_cli.api import Library
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.web.exports import Exports
from foundyou_cli.web.jobs import Jobs
from foundyou_cli.web.news import tally
from foundyou_cli.web.photos import Photos
from foundyou_cli.web.picker import Picker
from foundyou_cli.web.presence import Presence
from foundyou_cli.web.searches import Searches
from foundyou_cli.web.server import new_app, serving, wait_until
from foundyou_cli.web.shelf import Shelf
from foundyou_cli.web.things import Things


class Page:
    def __init__(
        self, library: Library, references: Sequence[Reference] = (), review: str | None = None
    ) -> None:
        """It starts by pointing in the `references`, or with the questions on the thing called `review`."""
        self.app = app = new_app()
        self.presence, self.is_done = Presence(app), False
        shelf, self._jobs = Shelf(references, library), Jobs()
        picker = Picker(library.models, shelf)
        self.searches = searches = Searches(library, shelf, picker)
        parts = Photos(library, self._jobs), Things(library, searches), Exports(library, searches, self._jobs)
        for part in (shelf, picker, searches, self._jobs, *parts):
            part.serve(app)
        self._start = {"given": picker.starting_points(), "review": review}
        app.get("/")(self._page)
        app.post("/done")(self._done)

    @contextmanager
    def served(self, browse: bool = True) -> Iterator[str]:
        """Gives its address. At the end, the work that is under way stops and is waited for."""
        try:
            with serving(self.app, browse) as address:
                yield address
        finally:
            self.searches.close()
            self._jobs.close()

    def _page(self) -> str:
        return render_template("page.html", start=self._start)

    def _done(self) -> Response:
        response = jsonify({})
        response.call_on_close(lambda: setattr(self, "is_done", True))  # once the browser has its answer
        return response


def open_page(
    library: Library, references: Sequence[Reference], announce: Callable[[str], None], browse: bool = True
) -> None:
    """Serve until interrupted. `announce` is told the page's address."""
    with Page(library, references).served(browse) as address:
        announce(address)
        wait_until(lambda: False)


def open_review(library: Library, name: str, announce: Callable[[str], None], browse: bool = True) -> str:
    """Serve until the user is done or closes the page. Returns how the thing then stands."""
    page = Page(library, review=(name := library.thing(name).name))
    with page.served(browse) as address:
        announce(address)
        wait_until(lambda: page.is_done or page.presence.is_closed)
    runs = page.searches.of(name)
    return f"{tally(list(runs.popitem()[1].board.matches().values()))}." if runs else "Done."
