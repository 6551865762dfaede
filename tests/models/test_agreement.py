"""The networks against stored reference outputs, and against the packages that define them."""

import json

import numpy as np
import pytest
import torch

from foundyou_cli.models.embedder import normalized
from foundyou_cli.models.engine import Models
from foundyou_cli.models.networks.foundyou import FoundYou
from foundyou_cli.models.networks.sam import load_sam
from foundyou_cli.models.networks.siglip import ImageTower
from foundyou_cli.models.weights import SAM_2_1
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import CROP_TRIM, Outline
from foundyou_cli.photos.prompts import Prompt
from foundyou_cli.search.query.marking import cut, mark
from foundyou_cli.search.query.query import VIEW_WEIGHTS


def reference_of(models, picture, box):
    crop, context = (picture.squashed(box.grown(growth, picture.frame), 256) for growth in (1.1, 1.6))
    views = models.siglip.windows(np.stack([crop, context, *(np.rot90(crop, turns) for turns in (1, 2, 3))]))
    return mark(models.foundyou, picture, Prompt(box)).memory, normalized(VIEW_WEIGHTS @ views[:, 0])


def compared(models, reference, picture, crop=None):
    """The cosine is that of `crop`, if one is given: a box that moves by a twentieth can move it by 0.04."""
    memory, vector = reference
    encoded = models.foundyou.encode(cut(models.foundyou, picture, picture.frame)[None])
    (logit,), (mask,) = models.foundyou.compare(encoded, [memory])
    box = Outline(mask, picture.frame).box(CROP_TRIM)
    pixels = picture.squashed((crop or box).grown(1.1, picture.frame), 256)
    return logit, box, models.siglip.windows(pixels[None])[0, 0] @ vector


@pytest.mark.datasets
@pytest.mark.parametrize(("is_exact", "cosine_slack"), [(True, 0.02), (False, 0.04)])
def test_the_model_gives_the_expected_outputs(datasets, device, is_exact, cosine_slack):
    models, things, references = Models("torch" if is_exact else device), datasets / "data/things", {}
    pairs = list(map(json.loads, (datasets / "weights/expected.jsonl").read_text().splitlines()))
    for pair in pairs:
        if pair["ref"] not in references:
            references[pair["ref"]] = reference_of(
                models, decode(things / pair["ref"]), Box(*pair["ref_box"])
            )
        expected = Box(*pair["box"])
        logit, box, cosine = compared(
            models, references[pair["ref"]], decode(things / pair["photo"]), expected
        )
        assert logit == pytest.approx(pair["logit"], abs=0.3)
        assert cosine == pytest.approx(pair["cosine"], abs=cosine_slack)
        # Where the thing is absent no place is right, and rounding may tip the mask to another.
        if pair["same"] or is_exact:
            assert box.iou(expected) >= 0.9
    assert len(pairs) == 15


def test_the_device_agrees_with_plain_torch(models, demo):
    cup, photo = decode(demo.cup.path), decode(demo.photos / "launch.jpg")
    (logit, box, cosine), (exact_logit, exact_box, exact_cosine) = (
        compared(each, reference_of(each, cup, Box(*demo.cup.box)), photo)
        for each in (models, Models("torch"))
    )
    assert logit == pytest.approx(exact_logit, abs=0.4) and logit > 2
    assert box.iou(exact_box) > 0.9
    assert cosine == pytest.approx(exact_cosine, abs=0.04)


@torch.no_grad()
def test_the_rebuilt_encoder_is_sam_2s_own():
    pixels = torch.randint(0, 256, (2, 160, 160, 3), generator=torch.Generator().manual_seed(0))
    ours = FoundYou(load_sam(160, SAM_2_1), adapted=False)
    theirs = load_sam(160, SAM_2_1).forward_image(((pixels - ours.mean) / ours.deviation).permute(0, 3, 1, 2))
    torch.testing.assert_close(list(ours.encode(pixels)), theirs["backbone_fpn"], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_the_whole_window_is_siglips_own_vector():
    tower = ImageTower()
    pixels = torch.randint(0, 256, (1, 256, 256, 3), generator=torch.Generator().manual_seed(0))
    own = tower.trunk((pixels / 127.5 - 1).permute(0, 3, 1, 2))
    torch.testing.assert_close(tower(pixels)[0][:, 0], own, atol=1e-3, rtol=1e-3)
