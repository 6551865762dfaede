"""One pass of a network over many photos before training. Its results are kept, so a resumed run skips it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor
from torch.utils.data import default_collate
from tqdm import tqdm

from foundyou_cli.photos.outputs import write_file
from foundyou_cli.training.loading import ahead

BATCH = 16
SHARD = 64 * BATCH  # rows in a file: 32 MB of outlines at 512 px


@dataclass(frozen=True)
class Table:
    """A row of numbers for each item of a pass, on disk."""

    shards: tuple[Path, ...]

    def row(self, index: int) -> Tensor:
        with safe_open(self.shards[index // SHARD], "pt") as file:
            row: Tensor = file.get_slice("rows")[index % SHARD]
        return row

    def whole(self) -> Tensor:
        return (
            torch.cat([load_file(shard)["rows"] for shard in self.shards]) if self.shards else torch.empty(0)
        )


@dataclass(frozen=True)
class Passes:
    folder: Path
    accelerator: Accelerator
    workers: int

    def run[Item](
        self,
        name: str,
        items: Sequence[Item],
        load: Callable[[Item], tuple[Any, ...]],
        compute: Callable[..., Tensor],
    ) -> Table:
        """`compute` on batches of `load(item)`. Each process takes its share of the missing files."""
        accelerator = self.accelerator
        shards = {start: self.folder / f"{name}-{start}.safetensors" for start in range(0, len(items), SHARD)}
        mine = list(shards)[accelerator.process_index :: accelerator.num_processes]
        starts = [
            start
            for first in mine
            if not shards[first].exists()
            for start in range(first, min(first + SHARD, len(items)), BATCH)
        ]
        batches = ahead(partial(_collated, load), [items[n : n + BATCH] for n in starts], self.workers)
        shown = tqdm(starts, name, leave=False, disable=None if accelerator.is_main_process else True)
        for number, group in groupby(zip(shown, batches, strict=True), lambda pair: pair[0] // SHARD):
            with torch.no_grad(), accelerator.autocast():
                rows = [compute(*(x.to(accelerator.device) for x in inputs)).cpu() for _, inputs in group]
            write_file(shards[number * SHARD], save({"rows": torch.cat(rows)}))
        accelerator.wait_for_everyone()
        return Table(tuple(shards.values()))


def _collated[Item](load: Callable[[Item], tuple[Any, ...]], items: Sequence[Item]) -> list[Tensor]:
    return list(default_collate([tuple(map(torch.tensor, load(item))) for item in items]))
