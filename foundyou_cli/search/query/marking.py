"""From a user's prompt to the outline of the thing in its reference photo."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from foundyou_cli.models.segmenter import Encoded, Floats, Memory, Proposal, Segmenter
from foundyou_cli.photos.geometry import Box, Size, map_point
from foundyou_cli.photos.masks import Outline, mask_box
from foundyou_cli.photos.picture import Picture, Pixels
from foundyou_cli.photos.prompts import Prompt

MAIN_SUBJECT_GROWTH = 1.05


@dataclass(frozen=True, eq=False)
class Marked:
    """A reference as FoundYou takes it."""

    picture: Picture
    box: Box
    outline: Outline
    memory: Memory


def cut(segmenter: Segmenter, picture: Picture, frame: Box) -> Pixels:
    return picture.squashed(frame, segmenter.weights.side, Image.Resampling.BILINEAR)


def mark(segmenter: Segmenter, picture: Picture, prompt: Prompt) -> Marked:
    """Find the thing's box, then outline and memorize it in a close crop (published weights: uncropped)."""
    box = _rough_box(segmenter, picture, prompt)
    side, published = segmenter.weights.side, segmenter.weights.published
    frame = picture.frame if published else box.surroundings(picture.frame)
    encoded = segmenter.encode(cut(segmenter, picture, frame)[None])
    # A lone point has done its work in giving the box.
    steers = prompt.box or prompt.outside or len(prompt.inside) > 1
    close = Prompt(box, prompt.inside, prompt.outside) if steers else Prompt(box)
    proposal = _propose(segmenter, encoded, frame, close)
    if prompt.mask is None:
        outline = Outline(proposal.logits, frame)
    else:
        outline = Outline.of_mask(prompt.mask, picture.frame, frame, side)
    mask = _soft_mask(outline, side) if published else outline.mask(frame, Size(side, side))
    return Marked(picture, box, outline, segmenter.memorize(encoded, mask, proposal.pointer))


def _soft_mask(outline: Outline, side: int) -> Floats:
    logits = np.asarray(Image.fromarray(outline.logits).resize((side, side), Image.Resampling.BILINEAR))
    mask: Floats = (1 + np.tanh(logits / 2)) / 2  # the sigmoid, in a form that cannot overflow
    return mask


def _rough_box(segmenter: Segmenter, picture: Picture, prompt: Prompt) -> Box:
    whole = picture.frame
    if prompt.box:
        return prompt.box
    if prompt.mask is not None:
        return mask_box(prompt.mask).mapped(Box(0, 0, *prompt.mask.shape[::-1]), whole)
    encoded = segmenter.encode(cut(segmenter, picture, whole)[None])
    if prompt.inside:
        return Outline(_propose(segmenter, encoded, whole, prompt).logits, whole).box()
    last = segmenter.weights.side - 1
    everything = Prompt(Box.square(last).mapped(segmenter.frame, whole), outside=prompt.outside)
    subject = Outline(_propose(segmenter, encoded, whole, everything).logits, whole)
    return subject.box().grown(MAIN_SUBJECT_GROWTH, whole)


def _propose(segmenter: Segmenter, encoded: Encoded, frame: Box, prompt: Prompt) -> Proposal:
    """Of the masks that obey the most points: the first for a box, else the best of the other three."""
    proposals = segmenter.prompt(
        encoded,
        prompt.box and prompt.box.mapped(frame, segmenter.frame),
        [map_point(point, frame, segmenter.frame) for point in prompt.inside if frame.holds(point)],
        [map_point(point, frame, segmenter.frame) for point in prompt.outside if frame.holds(point)],
    )

    def merit(proposal: Proposal) -> tuple[int, float]:
        outline = Outline(proposal.logits, frame)
        obeyed = sum(map(outline.covers, prompt.inside)) - sum(map(outline.covers, prompt.outside))
        return obeyed, proposal.quality if proposal is not proposals[0] else np.inf if prompt.box else -np.inf

    return max(proposals, key=merit)
