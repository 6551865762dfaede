"""The errors that a user can act on."""

from pathlib import Path


class FoundYouError(Exception):
    """Bad input or a bad state, told in one line that names the fix."""


class UnreadablePhoto(FoundYouError):
    """A file that gives no picture."""

    def __init__(self, path: Path, reason: str, transient: bool = False) -> None:
        super().__init__(path, reason, transient)
        self.path = path
        self.reason = reason
        self.transient = transient  # the cause is not in the file, so another try may succeed

    def __str__(self) -> str:
        return f"cannot read {self.path}: {self.reason}"
