import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foundyou_cli import Box, Verdict
from foundyou_cli.models.embedder import NO_VECTOR, normalized
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.masks import Outline
from foundyou_cli.search.crowd import crowd_level
from foundyou_cli.search.query import Query, direction
from foundyou_cli.search.sighting import Sighting
from foundyou_cli.search.verdicts import HARMLESS, Evidence, Judge

AXIS = np.array([1, 0], np.float32)
JUDGE = Judge(Weights(), Query((), AXIS, AXIS))


def at(cosine):
    return np.array([cosine, np.sqrt(1 - cosine**2)], np.float32)


def seen(logit, cosine, breed=NO_VECTOR):
    return Sighting(logit, Outline(np.ones((4, 4), np.float32), Box.square(8)), at(cosine), breed)


def verdict_in_crowd(*probed):
    level = crowd_level([0.55] * 40, lambda ranks: iter(probed))
    return Judge(JUDGE.weights, JUDGE.query, level).verdict(seen(4.5, 0.62))


ACCEPTED = 0.5, Evidence(4.5, 0.65)


def test_a_crowd_of_look_alikes_makes_a_likely_photo_unsure():
    assert verdict_in_crowd(*[ACCEPTED] * 3, *[(0.42, Evidence(-4, 0.3))] * 5) is Verdict.UNSURE


def test_a_crowd_of_the_thing_itself_keeps_its_matches():
    missed, unrelated = (0.5, Evidence(-3, 0.5)), (0.28, Evidence(-4.5, 0.25))
    assert verdict_in_crowd(*[ACCEPTED] * 12, missed, *[unrelated] * 5) is Verdict.MATCH
    assert verdict_in_crowd(*[ACCEPTED] * 12, missed) is Verdict.MATCH  # a folder of nothing else


def test_a_second_pet_is_no_crowd():
    other_dog = 0.45, Evidence(-4, 0.42, other_breed=0.4)
    assert verdict_in_crowd(*[ACCEPTED] * 12, *[other_dog] * 6) is Verdict.MATCH


def test_an_ordinary_library_is_not_probed():
    assert crowd_level([0.6] * 10 + [0.22] * 30, probe=None) < HARMLESS


def test_another_breed_is_no_match_however_much_of_a_dog_it_is():
    judge = Judge(Weights(), Query((), AXIS, AXIS, breeds=(AXIS,)))
    assert judge.verdict(seen(1, 0.57, at(0.8))) is Verdict.MATCH
    assert judge.verdict(seen(1, 0.57, at(0.25))) is not Verdict.MATCH


@given(st.floats(-8, 8), st.floats(-1, 1), st.floats(0.2, 0.8))
def test_a_match_is_a_score_from_one_half(logit, cosine, crowd):
    judge, sighting = Judge(JUDGE.weights, JUDGE.query, crowd), seen(logit, cosine)
    assert 0 <= judge.score(sighting) <= 1
    assert (judge.verdict(sighting) is Verdict.MATCH) == (judge.score(sighting) >= 0.5)


def test_a_counter_example_turns_the_query_away_from_what_they_share():
    mine, theirs = normalized(np.array([[2.0, 1, 0], [2, 0, 1]]))
    assert direction([mine]) == pytest.approx(mine)
    assert direction([mine], [theirs]) @ (mine - theirs) > 2 * (mine @ (mine - theirs))


@given(st.integers(0, 1000))
def test_a_stored_sighting_keeps_its_box_and_is_stored_the_same_again(seed):
    random = np.random.default_rng(seed)
    logits = np.full((32, 32), -9, np.float32)
    logits[5:17, 8:20] = random.normal(2, 2, (12, 12))
    vectors = (normalized(random.normal(size=size)) for size in (768, 384))
    sighting = Sighting(1.5, Outline(logits, Box(10, 20, 330, 260)), *vectors)
    stored = Sighting.from_bytes(sighting.to_bytes())
    assert stored.outline.box() == pytest.approx(sighting.outline.box())
    assert stored.vector @ sighting.vector > 0.999 and stored.breed @ sighting.breed > 0.999
    assert np.array_equal(Sighting.from_bytes(stored.to_bytes()).outline.logits, stored.outline.logits)
