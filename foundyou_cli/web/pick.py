"""`--pick`: the user points at the thing in the browser, and the command goes on."""

from collections.abc import Callable, Sequence

from flask import Response, jsonify, render_template
from pydantic import BaseModel
from werkzeug.exceptions import Gone

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.engine import Models
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.web.picker import Marks, Picker
from foundyou_cli.web.presence import Presence
from foundyou_cli.web.server import body, new_app, serving, wait_until
from foundyou_cli.web.shelf import Shelf

RETRY = "run this again, or give --box or --point instead of --pick"


class Choice(BaseModel):
    references: list[Marks] | None  # None: cancelled


def pick(models: Models, references: Sequence[Reference], announce: Callable[[str], None]) -> list[Reference]:
    """The same photos with the prompts that the user gave them. `announce` is told the page's address."""
    if not references:
        raise FoundYouError("--pick needs a photo to point in: name one, or choose one with `foundyou open`")
    shelf, app = Shelf(references), new_app()
    picker, presence = Picker(models, shelf), Presence(app)
    outcomes: list[list[Reference] | FoundYouError] = []
    shelf.serve(app)
    picker.serve(app)

    @app.get("/")
    def page() -> str:
        return render_template("pick.html", start={"given": picker.starting_points()})

    @app.post("/choice")
    def choose() -> Response:
        marks, response = body(Choice).references, jsonify({})
        if marks is not None and [each.id for each in marks] != list(shelf.given):
            raise FoundYouError("the choice is not of the given photos: reload the page")
        outcome: list[Reference] | FoundYouError = FoundYouError(f"nothing was picked: {RETRY}")
        try:
            outcome = outcome if marks is None else list(map(picker.reference, marks))
        except Gone as error:
            outcome, response = FoundYouError(error.description), jsonify(error=error.description)
            response.status_code = error.code
        response.call_on_close(lambda: outcomes.append(outcome))  # once the browser has its answer
        return response

    with serving(app) as address:
        announce(address)
        wait_until(lambda: bool(outcomes) or presence.is_closed)
    if not outcomes:
        raise FoundYouError(f"the page was closed before anything was picked: {RETRY}")
    if isinstance(outcomes[0], FoundYouError):
        raise outcomes[0]
    return outcomes[0]
