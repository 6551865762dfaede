"""`foundyou review`."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from foundyou_cli.commands import options
from foundyou_cli.commands.console import note, reader_may_leave
from foundyou_cli.commands.watching import watch
from foundyou_cli.views.lines import match_record, print_json

QUESTIONS = 5


def review(
    name: options.Name,
    json: Annotated[bool, Option("--json", help="Print the questions, for confirm and reject.")] = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="Print at most N questions.")] = QUESTIONS,
    no_browser: options.NoBrowser = False,
    library: options.LibraryFolder = None,
    device: options.Device = "auto",
    weights: options.WeightsFile = None,
) -> None:
    """Answer the few photos that would settle most about a named thing.

    \b
    Examples:
      foundyou review Rex
      foundyou review Rex --json --limit 3
    """
    from foundyou_cli.api import Library

    with Library(library, device=device, weights=weights) as opened:
        search = opened.find(thing=name)
        if not watch(search):
            raise KeyboardInterrupt
        if not (questions := search.questions(limit)):
            note("There is nothing to ask: more answers would change little.")
        elif json:
            with reader_may_leave():
                for question in questions:
                    print_json(match_record(question))
        else:
            from foundyou_cli.web.page import open_review

            with suppress(KeyboardInterrupt):
                summary = open_review(
                    opened,
                    name,
                    lambda address: note(
                        f"The questions are at {address} until you close them or press Ctrl-C."
                    ),
                    browse=not no_browser,
                )
                note(summary)
