"""Keeping every lane of the runtime busy with work that comes one photo at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def in_lanes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], lanes: int
) -> Iterator[Result]:
    """Like `map`, and only a little ahead of its reader."""
    with ThreadPoolExecutor(lanes) as pool:
        yield from pool.map(work, items, buffersize=lanes)
