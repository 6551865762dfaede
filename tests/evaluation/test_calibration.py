from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from foundyou_cli.commands.app import app
from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.evidence import Pair, evidence_file, read_evidence
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.verdicts import Calibration, Evidence
from foundyou_cli.training.calibration import (
    BURDEN_OF_PROOF,
    FALSE_MATCH_WEIGHT,
    UNSURE_BOUNDS,
    fit_calibration,
    fold_of,
    held_out_fits,
    held_out_tally,
)

WEIGHTS = np.linspace(3, -1, len(Evidence._fields) - 1)  # `unproven` is not fitted


def drawn(count, name="set", bias=0.0, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, len(WEIGHTS)))
    truths = random.logistic(size=count) < values @ WEIGHTS + bias
    return [
        Pair(name, f"thing{place % 20}", place % 20, f"{place}.jpg", truth, Evidence(*row))
        for place, (row, truth) in enumerate(zip(values.tolist(), truths.tolist(), strict=True))
    ]


def test_the_fit_finds_the_true_model_less_the_price_of_a_false_match():
    fitted = fit_calibration(drawn(20_000, bias=-1))
    assert fitted.weights == pytest.approx([*WEIGHTS, -BURDEN_OF_PROOF], abs=0.12)
    assert fitted.bias == pytest.approx(-1 - np.log(FALSE_MATCH_WEIGHT), abs=0.1)


def test_unsure_is_the_highest_threshold_that_shows_98_percent_of_each_set():
    sets = drawn(2000, "easy"), drawn(2000, "hard", bias=-2, seed=1)
    fitted = fit_calibration([*sets[0], *sets[1]])

    def least_shown(calibration):
        return min(
            np.mean([calibration.verdict(pair.evidence) is not Verdict.NO for pair in pairs if pair.truth])
            for pairs in sets
        )

    assert UNSURE_BOUNDS[0] < fitted.unsure < UNSURE_BOUNDS[1]
    assert least_shown(fitted) >= 0.98 > least_shown(replace(fitted, unsure=fitted.unsure + 0.011))


def test_evidence_that_splits_cleanly_gives_a_finite_fit():
    pairs = [replace(pair, truth=pair.evidence.logit > 0) for pair in drawn(60)]
    fitted = fit_calibration(pairs)
    assert [fitted.verdict(pair.evidence) is Verdict.MATCH for pair in pairs] == [
        pair.truth for pair in pairs
    ]


def test_a_things_labels_in_any_set_never_reach_the_fit_that_judges_it():
    pairs = drawn(300, "things") + drawn(300, "small", seed=1)
    flipped = [replace(pair, truth=not pair.truth) if pair.thing == "thing0" else pair for pair in pairs]
    same = [
        first == second for first, second in zip(held_out_fits(pairs), held_out_fits(flipped), strict=True)
    ]
    assert np.flatnonzero(same).tolist() == [fold_of(pairs[0])]


def test_true_photos_that_were_never_reranked_count_as_missed():
    found = Pair("set", "cup", 0, "a.jpg", True, Evidence(*10 * WEIGHTS))
    counted = held_out_tally(held_out_fits(drawn(300)), [found, replace(found, evidence=None)])
    assert (counted.precision, counted.recall, counted.shown) == (1, 0.5, 0.5)


def test_one_thing_is_too_little_to_cross_validate():
    with pytest.raises(FoundYouError, match="several things"):
        held_out_fits([replace(pair, thing="cup") for pair in drawn(50)])


def test_evidence_that_a_file_lacks_counts_as_usual(tmp_path):
    line = '"set": "s", "thing": "t", "query": 0, "photo": "a.jpg", "truth": true, "right_box": null'
    (tmp_path / "old.jsonl").write_text(f'{{{line}, "logit": 2, "cosine": 0.5, "logit_in_crowd": 1}}')
    assert [pair.evidence for pair in read_evidence(tmp_path / "old.jsonl")] == [Evidence(2, 0.5)]


def test_the_command_fits_evidence_files(tmp_path):
    pairs = [*drawn(300, "mugs"), Pair("mugs", "thing0", 0, "missed.jpg", True)]
    file, out = tmp_path / "mugs.jsonl", tmp_path / "calibration.json"
    file.write_bytes(evidence_file(pairs))
    assert read_evidence(file) == pairs
    result = CliRunner().invoke(app, ["fit", "calibration", str(file), "--out", str(out)])
    precision = held_out_tally(held_out_fits(pairs), pairs).precision
    assert result.stdout.splitlines()[1].split()[:2] == ["mugs", f"{100 * precision:.1f}"]
    assert Calibration.from_json(out.read_text()) == fit_calibration(pairs)
    with pytest.raises(FoundYouError, match="--evidence"):
        read_evidence(out)
