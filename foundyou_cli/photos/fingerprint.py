"""What a file holds, whatever its name or place."""

from pathlib import Path

import xxhash

CHUNK_BYTES = 1 << 18  # small enough to stay in the processor's cache between the read and the hash


def content_key(path: Path) -> str:
    """The file's XXH3-128 in hex. Libraries store it, so it can never change. Raises `OSError`."""
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def holds(path: Path, key: str | None) -> bool:
    """Whether the file is there, readable, and has this content."""
    try:
        return content_key(path) == key
    except OSError:
        return False


def bytes_key(data: bytes) -> str:
    """The content key of a file that holds `data`."""
    return xxhash.xxh3_128_hexdigest(data)
