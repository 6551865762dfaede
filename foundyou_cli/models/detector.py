"""Boxes of the animals and other objects in a picture, by DETR."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from foundyou_cli.models.embedder import Vectors
from foundyou_cli.models.regions import DETR_SIDE
from foundyou_cli.models.runtime import Runtime
from foundyou_cli.photos.geometry import UNIT, Box
from foundyou_cli.photos.picture import Picture

# COCO's classes from bird to giraffe. They are summed, since DETR often takes a pet for another species.
ANIMAL_CLASSES = slice(16, 26)
PERSON_CLASS, SURE_OF_PERSON = slice(1, 2), 0.95
ANY_CLASS = slice(-1)  # the last is "no object"
LEAST_CONFIDENCE = 0.2  # low, for half-hidden animals: a wrong box costs time, but resembles no pet
SAME_ANIMAL = 0.6  # box IoU
DECODED_SIDE = 672  # pixels of a photo's shorter side: enough for the crop of an animal a third as tall
MOST_ANIMALS = 6  # in one picture; in a herd, the rest are too small to tell apart


class Animal(NamedTuple):
    box: Box
    confidence: float  # that it is an animal
    vector: Vectors  # its identity vector
    surroundings: Vectors


def animal_boxes(runtime: Runtime, picture: Picture) -> list[tuple[Box, float]]:
    """With their confidences, the most confident first."""
    kept: list[tuple[Box, float]] = []
    for box, confidence in _slots(runtime, picture, ANIMAL_CLASSES):
        if confidence >= LEAST_CONFIDENCE and all(box.iou(other) < SAME_ANIMAL for other, _ in kept):
            kept.append((box, confidence))
    return kept[:MOST_ANIMALS]


def is_one_person(runtime: Runtime, crop: Picture) -> bool:
    box, confidence = _slots(runtime, crop, PERSON_CLASS)[0]
    return confidence >= SURE_OF_PERSON and box.iou(crop.frame) >= 0.5


def object_boxes(runtime: Runtime, picture: Picture) -> list[Box]:
    """Those first that are likeliest to hold an object. A thing of no known class passes for another."""
    return [box for box, _ in _slots(runtime, picture, ANY_CLASS)]


def _slots(runtime: Runtime, picture: Picture, classes: slice) -> list[tuple[Box, float]]:
    pixels = picture.squashed(picture.frame, DETR_SIDE, Image.Resampling.BILINEAR)
    logits, places = (runtime.numpy(output)[0] for output in runtime.run("detr", "detr", pixels[None]))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    confidences = odds[:, classes].sum(axis=1) / odds.sum(axis=1)
    corners = np.hstack([places[:, :2] - places[:, 2:] / 2, places[:, :2] + places[:, 2:] / 2])
    boxes = [
        Box(*Box(*each).clipped(UNIT).mapped(UNIT, picture.frame).rounded()) for each in corners.tolist()
    ]
    return sorted(zip(boxes, confidences.tolist(), strict=True), key=lambda slot: -slot[1])
