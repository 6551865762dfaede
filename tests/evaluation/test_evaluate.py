"""Whole evaluations, with the real models."""

import json
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from examples.demo_photos import CUP, make_photos
from foundyou_cli import FoundYouError, evaluate
from foundyou_cli.commands.app import app
from foundyou_cli.evaluation.choices import Ranker
from foundyou_cli.evaluation.evaluate import _weights
from foundyou_cli.evaluation.evidence import read_evidence
from foundyou_cli.evaluation.layouts import read_benchmark


@pytest.fixture(scope="module")
def cups(tmp_path_factory, write_set):
    """Two photos of the cup, one of them twice, and two without it."""
    root = tmp_path_factory.mktemp("cups")
    masks = make_photos(root)
    shutil.copy(root / "photos/launch.jpg", root / "photos/copy.jpg")
    masks["launch"].save(root / "launch.png")
    labels = {
        "photos/launch.jpg": [{"id": "cup", "box": masks["launch"].getbbox()}],
        "photos/copy.jpg": [{"id": "cup"}],
        "photos/portrait.jpg": [{"id": "cup", "box": [400, 0, 500, 100]}],  # not where the cup is
        "photos/rocket.jpg": [],
        "photos/camera.jpg": [],
    }
    return write_set(root, labels, {"cup": [{"photo": "cup.jpg", "box": CUP}]})


def run(*arguments):
    result = CliRunner().invoke(app, ["eval", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_a_search_is_scored_and_leaves_the_users_library_alone(cups, tmp_path):
    evidence = tmp_path / "evidence.jsonl"
    figures = json.loads(
        run(cups, "--top-k", 3, "--library", cups / "kept", "--evidence", evidence, "--json")
    )
    expected = {"photos": 4, "looked_at": 3, "map": 1, "precision": 1, "recall": 1, "right_boxes": 0.5}
    assert {name: figures[name] for name in expected} == expected
    assert [pair.truth for pair in read_evidence(evidence)] == [True, True, False]
    assert not any(Path(os.environ["FOUNDYOU_LIBRARY"]).iterdir())


def test_true_photos_that_are_not_reranked_still_rank_but_are_missed(cups):
    figures = evaluate(cups, top_k=1, library=cups / "kept").figures
    assert (figures["map"], figures["shortlist_recall"], figures["recall"]) == (1, 0.5, 0.5)


def test_an_absent_thing_is_looked_for_among_the_other_photos(cups):
    result = evaluate(cups, top_k=4, absent=True, library=cups / "kept")
    assert {Path(pair.photo).stem for pair in result.pairs} == {"rocket", "camera"}
    assert (result.figures["map"], result.figures["wrong_queries"]) == (None, 0)


def test_the_ablations(cups):
    assert run(cups, "--rank-by", "shortlist", "--library", cups / "kept").splitlines()[1:] == ["mAP  100.0"]
    pairs = evaluate(cups, top_k=3, rank_by="foundyou", library=cups / "kept").pairs
    logits = [pair.evidence.logit for pair in pairs]
    assert len(logits) == 3 and logits == sorted(logits, reverse=True)
    weights = _weights(None, Ranker.FOUNDYOU, frozen=True)
    assert weights.path is None and weights.own_score


def test_answers_are_given_from_the_labels_and_ignored_photos_do_not_count(cups, monkeypatch, tmp_path):
    monkeypatch.setattr("foundyou_cli.search.decide.questions.SETTLED", 0)
    lines = [json.loads(line) for line in (cups / "labels.jsonl").read_text().splitlines()]
    for line in lines:
        line |= {"things": [], "ignore": ["cup"]} if "portrait" in line["photo"] else {}
        line["things"] = [] if "launch" in line["photo"] or "copy" in line["photo"] else line["things"]
    lines[-1]["things"] = [{"id": "cup"}]  # so all that the search believes is wrong
    shutil.copytree(cups, tmp_path / "set")
    (tmp_path / "set/labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    figures = evaluate(tmp_path / "set", answers=3, top_k=4, library=tmp_path / "set/kept").figures
    assert (figures["precision"], figures["recall"]) == (1, 1)


def test_outlines_are_scored_beside_the_papers_figure(cups, tmp_path):
    for folder, source, suffix in (
        ("Images", "photos/launch.jpg", "jpg"),
        ("Annotations", "launch.png", "png"),
    ):
        (tmp_path / folder / "cup").mkdir(parents=True)
        for frame in ("00", "01"):
            shutil.copy(cups / source, tmp_path / folder / "cup" / f"{frame}.{suffix}")
    _, heading, (name, ours, paper), _ = map(str.split, run(tmp_path).splitlines())
    assert (heading, name, paper) == (["ours", "paper"], "mIoU", "96.4") and float(ours) > 85
    with pytest.raises(FoundYouError, match="without a search"):
        evaluate(tmp_path, top_k=5)


@pytest.mark.datasets
def test_a_few_real_queries(datasets, tmp_path, write_set):
    things = read_benchmark(datasets / "data" / "things")
    queries = {ref.thing: [{"photo": ref.photo, "box": ref.box}] for (ref,) in things.asking(3).queries}
    labels = {
        str(each.photo): [{"id": each.thing, "box": each.box}]
        for thing in queries
        for each in [truth for truth in things.truths if truth.thing == thing][:4]
    }
    (tmp_path / "library").mkdir()  # copies, or all 500 photos beside them would be indexed
    labels = {shutil.copy(photo, tmp_path / "library"): shown for photo, shown in labels.items()}
    found = evaluate(write_set(tmp_path, labels, queries), top_k=5).figures
    assert found["map"] >= 0.95 and found["precision"] == 1 and found["right_boxes"] >= 0.75
    outlined = evaluate(datasets / "data" / "masks", queries=1, prompt="box").figures
    assert outlined["miou"] >= 0.9 and outlined["boundary_iou"] >= 0.8
