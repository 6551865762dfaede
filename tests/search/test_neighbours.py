from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foundyou_cli import Box, Photo
from foundyou_cli.library.shortlist import Hit
from foundyou_cli.library.vectors import quantize
from foundyou_cli.models.embedder import normalized
from foundyou_cli.photos.geometry import Size
from foundyou_cli.search.neighbours import MOST_DIVERGENCE, NO_NEIGHBOURS, USUAL_DIVERGENCE, Neighbours

NOON = datetime(2024, 5, 17, 12)


def views(centre, count, seed):
    """With cosines of about 0.8 to each other."""
    noise = normalized(np.random.default_rng(seed).normal(size=(count, 256)))
    return normalized(centre + 0.5 * noise)


KIND, MINE, THEIRS = np.eye(256)[:3]
OWN = views(normalized(1.5 * KIND + MINE), 6, seed=0)
OTHER = views(normalized(1.5 * KIND + THEIRS), 5, seed=1)
UNRELATED = normalized(np.random.default_rng(2).normal(size=(20, 256)))
QUERY = OWN[0]


def neighbours(vectors, dates=(), examples=(), burst=0):
    """The first `burst` photos show one scene, and each of the others another."""
    dates, random = [*dates, *[None] * len(vectors)], np.random.default_rng(3)
    scenes = random.normal(size=(len(vectors), 10, 256))
    scenes[:burst] = 0.3 * scenes[:burst] + random.normal(size=(10, 256))
    photos = (Photo(str(i), Path(), Size(1, 1), dates[i], NOON) for i in range(len(vectors)))
    hits = [
        Hit(photo, float(vector @ QUERY), Box.square(1), vector, quantize(scene))
        for photo, vector, scene in zip(photos, vectors, scenes, strict=True)
    ]
    return Neighbours.of(hits, QUERY, examples)


def days(*numbers):
    return [NOON + timedelta(days=number, minutes=place) for place, number in enumerate(numbers)]


@pytest.mark.parametrize("dates", [(), days(*range(10))])
def test_a_look_alike_with_photos_of_its_own_diverges_and_the_thing_does_not(dates):
    around = neighbours([*OWN[1:], *OTHER, *UNRELATED], dates)
    assert max(map(around.divergence, OWN[1:])) < 0 < 0.15 < min(map(around.divergence, OTHER))


def test_two_outings_are_not_taken_for_two_things():
    around = neighbours([*OWN[1:], *OTHER, *UNRELATED], days(*[0] * 5, *[30] * 5))
    assert max(map(around.divergence, OTHER)) < 0


def test_an_undated_burst_of_the_reference_changes_nothing():
    copies = normalized(QUERY + 0.1 * UNRELATED[:3])
    plain, copied = (
        neighbours([*first, *OWN[1:], *UNRELATED], burst=len(first)) for first in ([QUERY], copies)
    )
    assert copied.divergence(OWN[1]) == pytest.approx(plain.divergence(OWN[1]))


def test_the_references_and_their_occasions_are_left_out():
    around = neighbours([*OWN, *OTHER], days(0, 0, 1, 1, 2, 3), examples={"0", "2", "10"})
    assert around.vectors == pytest.approx(np.array([*OWN[4:], *OTHER[:4]]))


def test_without_other_occasions_nothing_is_said():
    assert NO_NEIGHBOURS.divergence(QUERY) == neighbours(OTHER, days(*[0] * 5)).divergence(OTHER[0]) == 0


@given(st.lists(st.none() | st.datetimes(), max_size=12), st.integers(0, 1000))
def test_divergence_is_bounded_for_any_dates(dates, seed):
    vector, *vectors = normalized(np.random.default_rng(seed).normal(size=(len(dates) + 1, 256)) + 9 * QUERY)
    divergence = neighbours(vectors, dates).divergence(vector) + USUAL_DIVERGENCE
    assert -1e-6 <= divergence <= MOST_DIVERGENCE
