"""Results go to standard output; progress and notes go to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from foundyou_cli.views.text import printable

if TYPE_CHECKING:
    from rich.text import Text
    from tqdm import tqdm


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def complain(error: object) -> None:
    note(f"foundyou: {error}")


def say(text: str) -> None:
    print(printable(text), flush=True)


def show(table: Text) -> None:
    from rich.console import Console

    console = Console()
    with console.capture() as drawn:  # rich itself would end the program at a closed pipe
        console.print(table, soft_wrap=True)
    print(drawn.get(), end="", flush=True)


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """After `| head`, the command goes on to its exports and its true exit status."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def progress_bar(description: str, total: int | None, unit: str) -> tqdm[NoReturn]:
    """With the time left. It is drawn on a terminal only, and only for work that takes a while."""
    from tqdm import tqdm

    return tqdm(
        desc=description, total=total, unit=f" {unit}", leave=False, delay=0.5, disable=None, smoothing=0.05
    )


def tracked[Item](
    items: Iterable[Item], description: str, total: int | None = None, unit: str = "photos"
) -> Iterator[Item]:
    with progress_bar(description, len(items) if isinstance(items, Sized) else total, unit) as bar:
        for item in items:
            yield item
            bar.update()
