"""Keeping every lane of the runtime busy with work that comes one photo at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def in_lanes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], lanes: int
) -> Iterator[Result]:
    """Like `map`. Unlike `Executor.map`, it runs only a little ahead of its reader."""
    under_way: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(lanes) as pool:
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > lanes:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)
