from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from foundyou_cli import Box, Photo, Verdict
from foundyou_cli.library.shortlist import Hit
from foundyou_cli.library.vectors import quantize
from foundyou_cli.models.embedder import NO_VECTOR, normalized
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.geometry import UNIT, Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.search.inquiry import PROOF_LOOKS, Inquiry
from foundyou_cli.search.query import Query
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.verdicts import Judge

QUERY, ACROSS = np.eye(256, dtype=np.float32)[:2]
RANDOM = np.random.default_rng(0)


def seen(logit, cosine):
    return Sighting(logit, Outline.of_box(UNIT), cosine * QUERY + (1 - cosine**2) ** 0.5 * ACROSS, NO_VECTOR)


def hit(place):
    photo = Photo(str(place), Path(), Size(1, 1), None, datetime(2024, 1, 1))
    scene = normalized(RANDOM.normal(size=(10, 256)))
    return Hit(photo, 0.2, Box.square(1), scene[0], quantize(scene))


HITS = list(map(hit, range(40)))
CLEAR, FAINT, NOTHING = seen(4.5, 0.7), seen(1, 0.36), seen(-4, 0.1)


def inquire(sightings, known=None):
    """The verdict on a faint sighting, and how many photos were looked at."""
    looks = []

    def look(judge, lead):
        looks.append(lead)
        return sightings.get(int(lead.photo.key), NOTHING)

    plain = Judge(Weights(), Query((), QUERY, QUERY))
    return Inquiry(plain, iter(HITS), look, known or {}).judge().verdict(FAINT), len(looks)


def test_a_faint_sighting_is_a_match_only_beside_a_clear_one():
    assert inquire({0: FAINT, 1: CLEAR}) == (Verdict.MATCH, 2)
    assert inquire({0: FAINT, 1: FAINT}) == (Verdict.UNSURE, PROOF_LOOKS)


@pytest.mark.parametrize("is_it", [True, False])
def test_neither_the_reference_nor_a_rejected_photo_is_proof(is_it):
    assert inquire({0: CLEAR}, known={"0": is_it}) == (Verdict.UNSURE, PROOF_LOOKS)


def test_photos_that_are_not_available_use_up_no_looks():
    assert inquire(dict.fromkeys(range(20)) | {20: CLEAR}) == (Verdict.MATCH, 21)


@pytest.mark.parametrize(("own", "has_look_alikes"), [(10, True), (150, False)])
def test_the_probes_tell_a_crowd_of_look_alikes_from_one_of_the_thing(own, has_look_alikes):
    hits = [replace(hit(place), score=0.55 if place < 150 else 0.15) for place in range(600)]
    plain = Judge(Weights(), Query((), QUERY, QUERY))
    inquiry = Inquiry(plain, iter(hits), lambda _, lead: CLEAR if int(lead.photo.key) < own else NOTHING, {})
    assert inquiry.judge().has_look_alikes == has_look_alikes
