"""Each thing is a disc of its own colour in a grey world, so a picture tells what it shows."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter

from foundyou_cli.training import pairing
from foundyou_cli.training.batch import Batch
from foundyou_cli.training.outlines import Outlines
from foundyou_cli.training.pairing import Groups, Mined
from foundyou_cli.training.passes import Table
from foundyou_cli.training.photo_set import read_photo_set
from foundyou_cli.training.scenes import Studio

SIDE = 128


@pytest.fixture(scope="module")
def studio(labelled):
    photos = read_photo_set(labelled)
    views = [view if view.mask else replace(view, mask=labelled / "mask.png") for view in photos.views]
    return Studio(replace(photos, views=tuple(views)), Outlines(Table(()), {}), SIDE)


@pytest.fixture(scope="module")
def groups(studio):
    return Groups(studio, np.array([[n for n in range(6) if n != own] for own in range(6)]), 8, seed=3)


def hue_in(pixels, mask):
    """The mean colour under `mask` as a unit vector on the colour circle."""
    small = np.asarray(Image.fromarray(pixels.numpy()).reduce(4), float)
    colour = np.average(small.reshape(-1, 3), 0, mask.flatten().numpy() ** 4)
    return (colour - colour.mean()) / np.linalg.norm(colour - colour.mean())


def pixels_of_hue(pixels, hue):
    chroma = pixels.numpy() - pixels.numpy().mean(-1, keepdims=True)
    strength = np.linalg.norm(chroma, axis=-1)
    found = Image.fromarray((strength > 60) & (chroma @ hue > 0.97 * strength)).convert("L")
    # Thin lines do not count: the edge between two other discs may blend to this hue.
    return np.count_nonzero(found.filter(ImageFilter.MinFilter(5)))


def test_labels_and_masks_agree_with_the_pixels(groups, monkeypatch):
    monkeypatch.setattr(pairing, "TWIN_SHARE", 0)  # a twin could take another disc's colour
    shared = 0
    for batch in map(groups, range(6)):
        hues = list(map(hue_in, batch.references, batch.reference_masks, strict=True))
        assert (len(batch.references), len(batch.candidates)) == (8, 16)
        assert batch.outlined.tolist() == batch.same.nonzero()[:, 0].tolist()
        for (reference, candidate), mask in zip(batch.pairs[batch.outlined], batch.masks, strict=True):
            assert hue_in(batch.candidates[candidate], mask) @ hues[reference] > 0.9
        for reference, candidate in batch.pairs[batch.same == 0]:
            assert pixels_of_hue(batch.candidates[candidate], hues[reference]) == 0
        for mask, ((x, y),) in zip(batch.reference_masks, batch.points.long() // 4, strict=True):
            assert mask[y, x] > 0
        shared += (batch.pairs[batch.outlined, 1].bincount() == 2).sum()
    assert shared > 10, "some scenes hold two things of a group"


def test_a_twin_has_another_colour_and_is_another_thing(groups, monkeypatch):
    monkeypatch.setattr(pairing, "TWIN_SHARE", 1)
    monkeypatch.setattr(pairing, "SHARED_SHARE", 0)
    batch = groups(0)
    hues = list(map(hue_in, batch.references, batch.reference_masks, strict=True))
    assert hues[0] @ hues[3] < 0.6
    assert torch.equal(batch.same > 0, batch.pairs[:, 0] == batch.pairs[:, 1] // 2)


def test_a_batch_depends_on_its_number_and_the_seed_alone(groups):
    first = groups(5)
    torch.rand(9)
    assert all(map(torch.equal, first, groups(5), strict=True))
    assert not torch.equal(first.candidates, groups(6).candidates)
    assert not torch.equal(first.candidates, replace(groups, seed=4)(5).candidates)


def test_scenes_need_no_backgrounds_and_only_two_things(studio):
    two = replace(studio.photos.where(lambda view: view.thing in ("red", "blue")), backgrounds=())
    batch = Groups(replace(studio, photos=two), np.array([[1, -1], [0, -1]]), 16, seed=0)(0)
    assert set(batch.same.tolist()) == {0, 1}


def test_the_papers_reference_meets_four_positives_and_eight_negatives(studio):
    views = studio.photos.views
    others = [[n for n, other in enumerate(views) if other.thing != view.thing][:8] for view in views]
    batch = Mined(studio, np.array(others), 3, seed=0)(0)
    assert batch.same.tolist() == ([1] * 4 + [0] * 8) * 3
    hues = list(map(hue_in, batch.references, batch.reference_masks, strict=True))
    seen = [pixels_of_hue(batch.candidates[c], hues[r]) > 100 for r, c in batch.pairs]
    assert seen == batch.same.tolist()


@pytest.mark.parametrize(("kind", "non_blocking"), [("cuda", True), ("mps", False)])
def test_only_a_copy_to_cuda_may_outlive_its_batch(kind, non_blocking):
    tensor = Mock()
    Batch(*[tensor] * len(Batch._fields)).to(torch.device(kind))
    tensor.to.assert_called_with(torch.device(kind), non_blocking=non_blocking)
