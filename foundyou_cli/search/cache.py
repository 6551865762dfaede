"""Work that is done once and then read from the cache."""

from collections.abc import Callable
from io import BytesIO
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Part of every name: raise it when the same inputs come to give another result.
REVISION = 5


class Cache(Protocol):
    def get(self, photo_key: str, name: str) -> bytes | None: ...
    def put(self, photo_key: str, name: str, data: bytes) -> None: ...


class Memo:
    """Results come back as bytes even when new, so that a repeated search gives the very same answer."""

    def __init__(self, cache: Cache | None, fingerprint: str) -> None:
        self._cache = cache
        self._prefix = f"{REVISION}/{fingerprint}/"

    def get(self, photo_key: str, name: str) -> bytes | None:
        return self._cache.get(photo_key, self._prefix + name) if self._cache else None

    def put(self, photo_key: str, name: str, data: bytes) -> None:
        if self._cache:
            self._cache.put(photo_key, self._prefix + name, data)

    def one(self, photo_key: str, name: str, compute: Callable[[], bytes]) -> bytes:
        if not (data := self.get(photo_key, name)):
            self.put(photo_key, name, data := compute())
        return data


NO_MEMO = Memo(None, "")


def packed(*arrays: ArrayLike) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, *arrays)
    return buffer.getvalue()


def unpacked(data: bytes) -> list[NDArray[Any]]:
    return list(np.load(BytesIO(data)).values())
