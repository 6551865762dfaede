from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from foundyou_cli.commands.app import app
from foundyou_cli.errors import FoundYouError
from foundyou_cli.evaluation.evidence import Pair, evidence_file, read_evidence
from foundyou_cli.search.decide.calibration import Calibration, Evidence
from foundyou_cli.training.calibration import FALSE_MATCH_WEIGHT, fit_calibration, held_out_tally

WEIGHTS = np.linspace(3, -1, len(Evidence._fields))


def drawn(count, name="set", bias=0.0, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, len(WEIGHTS)))
    truths = random.logistic(size=count) < values @ WEIGHTS + bias
    return [
        Pair(name, f"{name}{place % 20}", place % 20, f"{place}.jpg", truth, Evidence(*row))
        for place, (row, truth) in enumerate(zip(values.tolist(), truths.tolist(), strict=True))
    ]


def test_the_fit_finds_the_true_model_less_the_price_of_a_false_match():
    fitted = fit_calibration(drawn(20_000, bias=-1))
    assert fitted.weights == pytest.approx(WEIGHTS, abs=0.12)
    assert fitted.bias == pytest.approx(-1 - np.log(FALSE_MATCH_WEIGHT), abs=0.1)


def test_evidence_that_splits_cleanly_gives_a_finite_fit():
    pairs = [replace(pair, truth=pair.evidence.logit > 0) for pair in drawn(60)]
    odds = fit_calibration(pairs).odds(np.array([pair.evidence for pair in pairs]))
    assert (odds > 0).tolist() == [pair.truth for pair in pairs]


def test_a_things_labels_in_any_set_never_reach_the_fit_that_judges_it():
    things, others = drawn(300, "things"), drawn(300, "mugs", seed=2)
    small = [replace(pair, set="small", truth=not pair.truth) for pair in 5 * things]
    assert held_out_tally(things + small + others, things) == held_out_tally(others, things)
    assert held_out_tally(others, things).precision > 0.7
    assert held_out_tally(things + small, things).precision is None


def test_true_photos_that_were_never_reranked_count_as_missed():
    found = Pair("set", "cup", 0, "a.jpg", True, Evidence(*10 * WEIGHTS))
    counted = held_out_tally(drawn(300), [found, replace(found, evidence=None)])
    assert (counted.precision, counted.recall, counted.shown) == (1, 0.5, 0.5)


def test_an_earlier_evidence_file_is_refused_with_the_command_that_makes_it_again(tmp_path):
    line = '"set": "s", "thing": "t", "query": 0, "photo": "a.jpg", "truth": true, "right_box": null'
    (tmp_path / "old.jsonl").write_text(f'{{{line}, "logit": 2, "cosine": 0.5, "crowd": 0, "divergence": 0}}')
    with pytest.raises(FoundYouError, match=r"commonness.*foundyou eval SET --evidence FILE"):
        read_evidence(tmp_path / "old.jsonl")


def test_the_command_fits_evidence_files(tmp_path):
    mugs = [*drawn(300, "mugs"), Pair("mugs", "mugs0", 0, "missed.jpg", True)]
    pairs = mugs + drawn(300, "bags", seed=1)
    file, out = tmp_path / "mugs.jsonl", tmp_path / "calibration.json"
    file.write_bytes(evidence_file(pairs))
    assert read_evidence(file) == pairs
    result = CliRunner().invoke(app, ["fit", "calibration", str(file), "--out", str(out)])
    precision = held_out_tally(pairs, mugs).precision
    assert result.stdout.splitlines()[1].split()[:2] == ["mugs", f"{100 * precision:.1f}"]
    assert Calibration.from_json(out.read_text()) == fit_calibration(pairs)
    with pytest.raises(FoundYouError, match="--evidence"):
        read_evidence(out)
