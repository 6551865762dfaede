"""`foundyou train`."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from foundyou_cli.commands.console import note
from foundyou_cli.commands.options import Device
from foundyou_cli.errors import FoundYouError

Data = Annotated[
    Path, Argument(help="A folder with a labels.jsonl, or with a folder for each thing.", show_default=False)
]
Out = Annotated[
    Path, Option("--out", metavar="FILE", help="The safetensors file to write.", show_default=False)
]
Seed = Annotated[int, Option(min=0, max=2**32, metavar="N", help="The same seed gives the same result.")]


def train(
    data: Data,
    out: Out,
    recipe: Annotated[Literal["default", "paper"], Option(help="Ours, or the published one.")] = "default",
    start: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Train on from these weights; `starter` for the shipped ones."),
    ] = None,
    steps: Annotated[int | None, Option(min=1, metavar="N", help="If not the recipe's number.")] = None,
    batch: Annotated[
        int | None, Option(min=1, max=1024, metavar="N", help="References in a step on each GPU, if not 16.")
    ] = None,
    adapter_rate: Annotated[
        float | None,
        Option(min=1e-9, max=1, metavar="RATE", help="The adapters' learning rate, if not the recipe's."),
    ] = None,
    size: Annotated[
        int | None, Option(metavar="PIXELS", help="The network's input size, if not 512 or that of --from.")
    ] = None,
    held_out: Annotated[
        int | None,
        Option(min=2, max=256, metavar="N", help="Things kept for validation, if not a fifth up to 16."),
    ] = None,
    every: Annotated[int, Option(min=1, metavar="N", help="Steps between validating and saving.")] = 250,
    seed: Seed = 0,
    resume: Annotated[bool, Option("--resume", help="Go on with the run of the same command.")] = False,
    workers: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Processes that make pictures, if not one a core with a GPU."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Train FoundYou's adapters and retrieval decoder, for --weights. Curves and state go to FILE.run.

    \b
    Examples:
      foundyou train ~/datasets/things --out mine.safetensors --from starter
      foundyou train ~/datasets/uned --out paper.safetensors --recipe paper --resume
    """
    if not find_spec("accelerate"):
        raise FoundYouError("training needs an extra: run `uv tool install '.[train]'` in the checkout")
    from foundyou_cli.models.weights import Weights
    from foundyou_cli.training import train as training
    from foundyou_cli.training.recipes import RECIPES

    given: dict[str, Any] = {"steps": steps, "batch": batch, "adapter_rate": adapter_rate}
    chosen = replace(RECIPES[recipe], **{name: value for name, value in given.items() if value is not None})
    weights = Weights.open(None if start == "starter" else Path(start)) if start else None
    side = (weights or Weights()).side if size is None else size
    plan = training.Plan(chosen, weights, side, seed, held_out)
    training.train(
        data, out, plan, resume=resume, every=every, workers=workers, device=device, report=_report
    )


def _report(point: dict[str, float]) -> None:
    from tqdm import tqdm

    figures = (f"{name} {value:.3f}" for name, value in point.items() if "loss" in name or "held_out" in name)
    with tqdm.external_write_mode():
        note(f"Step {point['step']:,}: {', '.join(figures)}")
