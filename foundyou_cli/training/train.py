"""From a folder of photos to a weights file."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors.torch import save

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.cores import usable_cores
from foundyou_cli.models.devices import choose_device
from foundyou_cli.models.networks.foundyou import FoundYou
from foundyou_cli.models.networks.sam import load_sam
from foundyou_cli.models.networks.stages import load_foundyou
from foundyou_cli.models.weights import SAM_2_1, SIDES, Weights, statement
from foundyou_cli.photos.fingerprint import bytes_key
from foundyou_cli.photos.outputs import write_file
from foundyou_cli.training.loop import Loop, backbone_digest, trained_parameters
from foundyou_cli.training.losses import Objective
from foundyou_cli.training.outlines import outline_boxes, usable, with_main_subjects
from foundyou_cli.training.pairing import pairing
from foundyou_cli.training.passes import Passes
from foundyou_cli.training.photo_set import PhotoSet, read_photo_set
from foundyou_cli.training.recipes import RECIPES, Recipe
from foundyou_cli.training.run_folder import CurvePoint, RunFolder
from foundyou_cli.training.scenes import Studio
from foundyou_cli.training.validation import validation_batch

LEAST_THINGS = 2  # to train on, and to hold out: with fewer there is nothing to tell apart
HELD_OUT = 16  # things, but at most a fifth of all
MOST_WORKERS = 16


@dataclass(frozen=True)
class Plan:
    """All that decides a run's result, but for the photos and the hardware."""

    recipe: Recipe = RECIPES["default"]
    start: Weights | None = None  # None: new adapters, and a copy of SAM 2's mask decoder
    side: int = 512
    seed: int = 0
    held_out: int | None = None

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise FoundYouError(f"--size must be a multiple of {SIDES.step} from {SIDES[0]} to {SIDES[-1]}")
        if self.start and self.start.published:
            raise FoundYouError("the authors' checkpoint belongs to another backbone: use --from starter")


def train(
    data: Path,
    out: Path,
    plan: Plan,
    *,
    resume: bool = False,
    every: int = 250,
    workers: int | None = None,
    device: str = "auto",
    report: Callable[[CurvePoint], None] = lambda point: None,
) -> list[CurvePoint]:
    """Write the weights to `out`, and give the curves. With several GPUs, every process calls this."""
    if not out.name or out.is_dir():
        raise FoundYouError(f"{out} is a folder: give --out a file name, such as mine.safetensors")
    photos, run = read_photo_set(data), RunFolder(out)
    _split(photos, plan)  # too few things are refused before anything is written
    accelerator = _accelerator(choose_device(device))
    if workers is None:
        workers = min(usable_cores() // accelerator.num_processes, MOST_WORKERS)
        workers = 0 if accelerator.device.type == "cpu" else workers  # there the network needs every core
    settings = _settings(plan, photos, data, accelerator.num_processes)
    run.check(settings, resume)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        run.begin(settings)

    passes = Passes(run.path, accelerator, workers)
    frozen = load_foundyou(Weights(None, plan.side)).requires_grad_(False).to(accelerator.device)
    photos = with_main_subjects(usable(photos, passes), frozen, passes)
    outlines = outline_boxes(photos, frozen, passes)
    training, held_out = (Studio(part, outlines, plan.side) for part in _split(photos, plan))
    batch_for = pairing(plan.recipe, training, plan.seed, passes)

    model = _new_model(plan)
    digest = backbone_digest(model)
    loop = Loop(Objective(model, frozen, plan.recipe.losses), plan.recipe, accelerator, run)
    for point in loop.run(batch_for, validation_batch(held_out, plan.seed), every, workers):
        if accelerator.is_main_process:
            report(point)
    if backbone_digest(model) != digest:
        raise AssertionError("training changed the backbone")
    if accelerator.is_main_process:
        tensors = {name: tensor.detach().cpu().half() for name, tensor in trained_parameters(model).items()}
        write_file(out, save(tensors, statement(SAM_2_1.file, plan.side) | {"backbone_sha256": digest}))
    accelerator.end_training()
    return loop.curves


def _new_model(plan: Plan) -> FoundYou:
    if plan.start:
        return load_foundyou(Weights(plan.start.path, plan.side))
    sam = load_sam(plan.side)
    torch.manual_seed(plan.seed)
    return FoundYou(sam)


def _split(photos: PhotoSet, plan: Plan) -> tuple[PhotoSet, PhotoSet]:
    count = plan.held_out or max(min(HELD_OUT, len(photos.things) // 5), LEAST_THINGS)
    training, held_out = photos.split(count, plan.seed)
    # A thing may have lost its only located views with the photos that it shares with a held-out one.
    located = {view.thing for view in training.views if view.located}
    lost = {view.thing for view in photos.views if view.located} - located
    training = training.where(lambda view: view.thing not in lost)
    if min(len(training.things), len(held_out.things)) < LEAST_THINGS:
        raise FoundYouError(
            f"{len(photos.things)} things are too few to hold out {count} and train on {LEAST_THINGS} others:"
            " add things, or lower --held-out"
        )
    return training, held_out


def _settings(plan: Plan, photos: PhotoSet, data: Path, processes: int) -> dict[str, object]:
    listing = [
        (view.thing, view.box, *(path and os.path.relpath(path, data) for path in (view.photo, view.mask)))
        for view in photos.views
    ]
    scenes = [os.path.relpath(path, data) for path in photos.backgrounds]
    # JSON has no infinity.
    recipe = asdict(plan.recipe) | {"largest_gradient": str(plan.recipe.largest_gradient)}
    return recipe | {
        "from": plan.start and plan.start.fingerprint,
        "size": plan.side,
        "seed": plan.seed,
        "held_out": plan.held_out,
        "photos": bytes_key(ascii((listing, scenes)).encode()),
        "processes": processes,
    }


def _accelerator(device: str) -> Accelerator:
    """In bf16 where the hardware has it: emulated, it is slower than fp32."""
    if ":" in device:
        torch.cuda.set_device(device)
    if device.startswith("cuda"):
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return Accelerator(cpu=device in ("cpu", "torch"), mixed_precision="bf16" if has_bf16 else "no")
