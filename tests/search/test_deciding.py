"""From vectors and answers to chances. No network runs here."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foundyou_cli.library.neighbours import nearest_rows, representatives
from foundyou_cli.models.embedder import for_index, normalized
from foundyou_cli.search.decide.animals import AnimalCohort
from foundyou_cli.search.decide.calibration import shipped_calibrations, sigmoid
from foundyou_cli.search.decide.classifier import KERNEL, Classifier, exclusive
from foundyou_cli.search.decide.grouping import NEIGHBOURS, group
from foundyou_cli.search.decide.instances import Instances, joined
from foundyou_cli.search.decide.objects import ObjectCohort
from foundyou_cli.search.decide.posterior import PROBIT_SCALE, Posterior
from foundyou_cli.search.decide.questions import doubtful
from foundyou_cli.search.match import UNSURE_FROM

NEW_YEAR = datetime(2024, 1, 1)
NOTHING = Instances.of([], [])


def around(centre, count, cosine, seed):
    """Vectors of which any two have about this cosine."""
    noise = normalized(np.random.default_rng([seed, 1]).normal(size=(count, 768)))
    return normalized(cosine**0.5 * centre + (1 - cosine) ** 0.5 * noise)


def anywhere(seed):
    return normalized(np.random.default_rng(seed).normal(size=768))


def photos(name, vectors, taken=None):
    return Instances.of(vectors, [f"{name}{place}" for place in range(len(vectors))], taken)


def own_pet(name, seed, days=20):
    """Candid photos, three in a row each day."""
    poses = around(anywhere(seed), days, 0.72, seed)
    shots = np.concatenate([around(pose, 3, 0.85, seed * 100 + day) for day, pose in enumerate(poses)])
    return photos(
        name, shots, [NEW_YEAR + timedelta(shot // 3, seed * 3600 + shot) for shot in range(3 * days)]
    )


def classifier(reference, library, answered=NOTHING, is_it=()):
    is_it = np.array(is_it, bool)
    cohort = AnimalCohort(reference, library, answered[is_it])
    return Classifier(shipped_calibrations().animals, cohort, answered, is_it)


def chances(reference, library, *answers):
    return sigmoid(classifier(reference, library, *answers).odds(library))


def test_ones_own_pet_matches_although_strangers_of_a_breed_are_more_alike_and_do_not():
    cat, shibas = own_pet("cat", 1), photos("shiba", around(anywhere(2), 61, 0.78, 2))
    assert (cat.vectors[3:] @ cat.vectors[0]).max() < (shibas.vectors[1:] @ shibas.vectors[0]).min()
    library = joined(cat[1:], shibas[1:])
    of_cat, of_shiba = chances(cat[:1], library), chances(shibas[:1], library)
    assert of_cat[:59].min() > 0.5 and of_cat[59:].max() < UNSURE_FROM
    assert of_shiba.max() < 0.5


def test_a_strangers_likeness_to_ones_own_pet_is_no_match_until_one_says_so():
    cat = own_pet("cat", 1)
    stranger = photos("stranger", around(anywhere(1), 1, 0.62, 7))
    assert UNSURE_FROM < chances(stranger, cat).min() < chances(stranger, cat).max() < 0.5
    assert chances(stranger, cat, cat[[10]], [True]).min() > 0.5
    assert chances(stranger, cat, cat[[10]], [False]).max() < chances(stranger, cat).min()


def test_answers_tell_two_of_a_breed_apart():
    first, second = around(anywhere(3), 2, 0.8, 3)
    rex, twin = photos("rex", around(first, 21, 0.8, 4)), photos("twin", around(second, 20, 0.8, 5))
    library = joined(rex[1:], twin)
    after = chances(rex[:1], library, library[[0, 20]], [True, False])
    assert after[:20].min() > 0.5 > after[20:].max()


def test_a_chance_does_not_depend_on_what_else_is_judged_or_on_the_references_own_photo():
    cat = own_pet("cat", 1)
    judge = classifier(cat[:1], cat[1:], cat[[7]], [True])
    together = judge.odds(cat[1:])
    assert [judge.odds(cat[[row]])[0] for row in (1, 30)] == pytest.approx(together[[0, 29]], abs=1e-4)
    assert classifier(cat[:1], cat, cat[[7]], [True]).odds(cat[1:]) == pytest.approx(together, abs=1e-4)


@given(st.integers(0, 1000), st.lists(st.booleans(), max_size=8))
def test_a_yes_lowers_nothing_and_a_no_raises_nothing_whatever_the_order(seed, earlier):
    random, count = np.random.default_rng(seed), len(earlier) + 1
    vectors, odds = around(anywhere(seed), count + 5, 0.6, seed), random.uniform(-4, 4, count + 5)

    def after(*last, order=slice(None)):
        is_it = np.array([*earlier, *last], bool)
        known = vectors[: len(is_it)][order], odds[: len(is_it)][order], is_it[order]
        return Posterior(KERNEL, *known).odds(vectors[count:], odds[count:])

    assert (after(False) < after(True)).all()
    assert after(True, order=slice(None, None, -1)) == pytest.approx(after(True), abs=1e-4)
    if not earlier:
        assert (after(False) < after() + 0.1).all() and (after() < after(True) + 0.1).all()
        assert after() == pytest.approx(odds[count:])


def test_the_posterior_agrees_with_sampling():
    vectors, odds, is_it = (
        around(anywhere(1), 4, 0.8, 1),
        np.array([-1.0, 2, 0.5, 0]),
        np.array([1, 0, 1], bool),
    )
    covariance = KERNEL(vectors, vectors) + KERNEL.noise * np.eye(4)
    drawn = np.random.default_rng(0).multivariate_normal(odds / PROBIT_SCALE, covariance, 3_000_000) > 0
    sampled = drawn[(drawn[:, :3] == is_it).all(axis=1), 3].mean()
    assert sigmoid(
        Posterior(KERNEL, vectors[:3], odds[:3], is_it).odds(vectors[3:], odds[3:])
    ) == pytest.approx([sampled], abs=0.02)


@given(st.floats(-30, 30), st.floats(-30, 30))
def test_two_things_never_both_match_one_detection(first, second):
    first, second = np.array([first]), np.array([second])
    assert exclusive(first, [second]) + exclusive(second, [first]) <= 1 + 1e-9
    assert exclusive(first, []) == pytest.approx(sigmoid(first))


def test_questions_go_to_each_doubtful_group_the_largest_first():
    library = photos("dog", np.concatenate([around(anywhere(seed), 9 - seed, 0.9, seed) for seed in (1, 5)]))
    asked = classifier(library[:1], library).questions(library, np.full(12, 0.5), 2)
    assert asked[0] < 8 <= asked[1]
    assert doubtful(np.array([0.99, 0.3, 0.01, 0.55, 1.0])) == [3, 1]


def test_a_burst_counts_as_one_photo_among_an_objects_neighbours():
    cup, others = around(anywhere(1), 2, 0.6, 1), for_index(around(anywhere(1), 128, 0.2, 2))
    detection, reference = photos("found", cup[1:]), photos("reference", cup[:1])

    def evidence(shots):
        vectors = np.concatenate([others, others[:1].repeat(shots - 1, axis=0)])
        taken = [NEW_YEAR, *[None] * 127, *[NEW_YEAR] * (shots - 1)]
        library = Instances.of(vectors, list(map(str, range(len(vectors)))), taken, vectors)
        return ObjectCohort(cup[0], reference, library).evidence(detection)[0]

    assert evidence(30) == pytest.approx(evidence(1), abs=1e-5)


@pytest.mark.parametrize("each", [5, 1500])  # the larger takes the inverted lists
def test_each_animal_gets_a_group_and_strangers_none(each):
    pets = [around(anywhere(seed), each, 0.85, seed) for seed in range(3)]
    vectors = np.concatenate([*pets, around(anywhere(9), 20, 0.5, 9)])
    labels = group(vectors, nearest_rows(vectors, NEIGHBOURS))
    assert [len(set(part)) for part in np.split(labels, [each, 2 * each, 3 * each])] == [1, 1, 1, 20]
    assert len(set(labels)) == 23
    assert {row // each for row in representatives(vectors[: 3 * each], 3)} == {0, 1, 2}
