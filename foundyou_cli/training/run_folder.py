"""The folder beside a run's result: its settings, prepared data, curves, and the state to resume from."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import torch

from foundyou_cli.errors import FoundYouError
from foundyou_cli.photos.outputs import write_file

type CurvePoint = dict[str, float]


@dataclass(frozen=True)
class RunFolder:
    out: Path

    @property
    def path(self) -> Path:
        return self.out.with_name(f"{self.out.name}.run")

    def check(self, settings: Mapping[str, object], resume: bool) -> None:
        """Refuse to start where that would cost an earlier run, or mix two different ones."""
        if (self.path / "settings.json").exists():
            if not resume:
                raise FoundYouError(f"{self.path} holds a run: add --resume, remove it, or change --out")
            try:
                earlier = json.loads((self.path / "settings.json").read_bytes())
                changed = [f"{key} was {earlier[key]}" for key in settings if earlier[key] != settings[key]]
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise self._damaged() from error
            if changed:
                raise FoundYouError(
                    f"{self.path} holds another run ({', '.join(changed)}): repeat that, or change --out"
                )
            return
        for path in (self.out, *self.path.glob("[!.]*")):
            if os.path.lexists(path):
                raise FoundYouError(f"{path} exists: remove it, or change --out")

    def begin(self, settings: Mapping[str, object]) -> None:
        write_file(self.path / "settings.json", json.dumps(settings, indent=1).encode())

    def save(self, state: Mapping[str, Any], curves: Sequence[CurvePoint]) -> None:
        buffer = BytesIO()
        torch.save({**state, "curves": curves}, buffer)
        write_file(self.path / "state.pt", buffer.getvalue())
        write_file(self.path / "curves.jsonl", "".join(f"{json.dumps(point)}\n" for point in curves).encode())

    def saved(self) -> dict[str, Any] | None:
        if not (self.path / "state.pt").exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path / "state.pt", "cpu", weights_only=True)
        except Exception as error:  # the reader raises whatever the damage leads to
            raise self._damaged() from error
        return state

    def _damaged(self) -> FoundYouError:
        return FoundYouError(f"{self.path} is damaged: remove it and start again")
