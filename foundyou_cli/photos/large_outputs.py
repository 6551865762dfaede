"""Results that are too large to hold in memory."""

import os
from collections.abc import Callable
from pathlib import Path

from foundyou_cli.photos.atomic import staging, told_plainly
from foundyou_cli.photos.outputs import ELSEWHERE, OutputFolder, _slot, _spellings


class LargeOutputFolder(OutputFolder):
    def build(self, name: str, write: Callable[[Path], None], source: Path) -> Path:
        """Save the file that `write` makes from `source`, in place of what the same call saved before."""
        slot = _slot("write", name, os.path.realpath(source))
        with self._lock, told_plainly(f"write to {self.folder}", ELSEWHERE):
            self.folder.mkdir(parents=True, exist_ok=True)
            with staging(self.folder) as staged:
                write(staged)
                return self._publish(staged, slot, next(self._untouched(slot), None), _spellings(name))
