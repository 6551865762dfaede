"""The `foundyou` command."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from foundyou_cli.commands.console import complain
from foundyou_cli.commands.eval import eval_
from foundyou_cli.commands.expansion import expanding
from foundyou_cli.commands.find import find
from foundyou_cli.commands.fit import fit
from foundyou_cli.commands.forget import forget
from foundyou_cli.commands.index import index
from foundyou_cli.commands.inventory import inventory
from foundyou_cli.commands.open import open_
from foundyou_cli.commands.pets import pets
from foundyou_cli.commands.prompting import rejoined
from foundyou_cli.commands.review import review
from foundyou_cli.commands.search import search
from foundyou_cli.commands.segment import segment
from foundyou_cli.commands.status import status
from foundyou_cli.commands.sync import sync
from foundyou_cli.commands.tag import tag, untag
from foundyou_cli.commands.teach import confirm, reject, remember
from foundyou_cli.commands.things import things
from foundyou_cli.commands.train import train
from foundyou_cli.errors import FoundYouError

INTERRUPTED = 130  # the status that typer gives Ctrl-C

# Plain help: rich's takes longer to import than all the rest of a `--help`.
app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    index,
    find,
    segment,
    search,
    remember,
    confirm,
    reject,
    review,
    pets,
    sync,
    tag,
    untag,
    inventory,
    status,
    forget,
    train,
):
    app.command()(expanding(command))
app.command("eval")(expanding(eval_))
app.command("open")(expanding(open_))
app.add_typer(things, name="things")
app.add_typer(fit, name="fit")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"foundyou {version('foundyou-cli')}")
        raise Exit


@app.callback()
def _foundyou(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
    library: Annotated[Path | None, Option(metavar="DIR", help="The library, for any command.")] = None,
) -> None:
    """Mark one object in a photo, and find every photo of that same object. Nothing leaves this machine.

    \b
    Example:
      foundyou find dog.jpg --pick --in ~/Pictures
    """
    if library:
        os.environ["FOUNDYOU_LIBRARY"] = str(library)


def main() -> None:
    # NumPy's products here are tiny, and its idle threads would spin on the cores that the networks need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be outside the code page
    try:
        app(rejoined(sys.argv[1:]), prog_name="foundyou")
    except (FoundYouError, OSError) as error:
        complain(error)
        sys.exit(2)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:  # without waiting for a thread that downloads or compiles a model
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
