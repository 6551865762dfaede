"""The plain and paper baselines of `benchmarks.speed`, each a process of its own.

Rates leave out start-up and the first pass, which favours the baseline.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from foundyou_cli.models import hub
from foundyou_cli.models.engine import Models
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.prompts import Reference
from foundyou_cli.search.query.marking import cut, mark

PAPER = Weights(side=1024)
PLAIN_SAMPLE = 8  # photos, as one batch
CPU_PASSES, GPU_PASSES = 2, 10


def plain(*folders):
    """open_clip in fp32 on a full Pillow decode: seconds a photo, for each folder."""
    import open_clip
    import pillow_heif

    pillow_heif.register_heif_opener()
    model, _, preprocess = open_clip.create_model_and_transforms(
        "ViT-B-16-SigLIP2-256", str(hub.SIGLIP.fetch()), image_resize_mode="squash"
    )

    @torch.inference_mode()
    def embed(paths):
        model.eval().encode_image(torch.stack([preprocess(Image.open(path)) for path in paths]))

    for folder in map(Path, folders):
        paths = sorted(folder.iterdir())[:PLAIN_SAMPLE]
        embed(paths[:1])
        start = time.perf_counter()
        embed(paths)
        print(f"{folder.name} {(time.perf_counter() - start) / len(paths):f}")


def rerank(reference, box, target):
    print(f"candidate {paper_seconds('torch', reference, box, target):f}")


def paper_seconds(device, reference, box, target):
    """FoundYou alone at 1024 px, from pixels that are on the device already: seconds a candidate."""
    models = Models(device, PAPER)
    runtime, memory = models.runtime, _memory(models, reference, box)
    picture = decode(Path(target), PAPER.side)
    pixels = np.stack([cut(models.foundyou, picture, picture.frame)] * runtime.batch_size)
    pixels, features, pointer = (
        torch.tensor(array, device=runtime.device)
        for array in (pixels, memory.features[None, None], memory.pointer[None, None])
    )

    def compare():
        fine, medium, coarse = runtime.run(PAPER, "encode", pixels)
        (attended,) = runtime.run(PAPER, "attend", coarse, features, pointer)
        runtime.numpy(runtime.run(PAPER, "decode", fine, medium, attended)[0])  # waits for a GPU

    passes = CPU_PASSES if device == "torch" else GPU_PASSES
    compare()
    start = time.perf_counter()
    for _ in range(passes):
        compare()
    return (time.perf_counter() - start) / passes / len(pixels)


def segment(reference, box, target, out):
    """FoundYou alone at 1024 px in fp32, from the files to a mask: no second look, refining or overlay."""
    models = Models("torch", PAPER)
    foundyou, memory = models.foundyou, _memory(models, reference, box)
    picture = decode(Path(target), PAPER.side)
    _, masks = foundyou.compare(foundyou.encode(cut(foundyou, picture, picture.frame)[None]), [memory])
    Image.fromarray(Outline(masks[0], picture.frame).full_mask(picture.size)).save(out)


def _memory(models, reference, box):
    picture = decode(Path(reference), PAPER.side)
    return mark(models.foundyou, picture, Reference(reference, box).prompt(picture.size)).memory


if __name__ == "__main__":
    {"plain": plain, "rerank": rerank, "segment": segment}[sys.argv[1]](*sys.argv[2:])
