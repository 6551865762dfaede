"""Real runs of a few steps, on the real networks at their smallest size."""

import json
import pickle
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from typer import Typer
from typer.testing import CliRunner

from foundyou_cli.commands.train import train as train_command
from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.layout import read_header
from foundyou_cli.models.networks.stages import load_foundyou
from foundyou_cli.models.weights import STARTER, Weights
from foundyou_cli.training import passes as passes_module
from foundyou_cli.training import train as training
from foundyou_cli.training.loop import backbone_digest
from foundyou_cli.training.outlines import usable
from foundyou_cli.training.passes import Passes
from foundyou_cli.training.photo_set import read_photo_set
from foundyou_cli.training.recipes import RECIPES
from foundyou_cli.training.train import Plan, train

PLAN = Plan(replace(RECIPES["default"], steps=3, batch=4), side=64, seed=1)

KILLED_AFTER_ONE_STEP = """
import os, pickle, signal, sys
from foundyou_cli.training.train import train
report = lambda point: point["step"] and os.kill(os.getpid(), signal.SIGKILL)
train(*pickle.load(sys.stdin.buffer), every=1, device="cpu", report=report)
"""


def command(*words):
    app = Typer()
    app.command()(train_command)
    CliRunner().invoke(app, [*map(str, words), "--device", "cpu"], catch_exceptions=False)


@pytest.fixture(scope="module")
def unbroken(labelled, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken") / "mine.safetensors"
    return out, train(labelled, out, PLAN, every=1, device="cpu")


def test_the_result_opens_and_only_the_trained_parts_moved(unbroken):
    out, _ = unbroken
    weights, trained = Weights.open(out), load_file(out)
    frozen = load_foundyou(Weights(None, 64))
    assert weights.side == 64
    assert read_header(out)[1]["backbone_sha256"] == backbone_digest(frozen)
    assert all(trained[key].any() for key in trained if "up_proj" in key)
    token = "sam.retrieval_decoder.obj_score_token.weight"
    assert not torch.equal(trained[token], frozen.state_dict()[token].half())

    frozen.sam.no_mem_embed[0, 0, 0] += 1e-6
    assert read_header(out)[1]["backbone_sha256"] != backbone_digest(frozen)


def test_the_curves_are_logged(unbroken):
    out, curves = unbroken
    assert (
        list(map(json.loads, out.with_suffix(".safetensors.run").joinpath("curves.jsonl").open())) == curves
    )
    assert [point["step"] for point in curves] == [0, 1, 2, 3]
    assert all(curves[-1][name] > 0 for name in ("score", "target_mask", "box_mask", "point_mask"))


def test_a_killed_run_resumes_to_the_same_weights(unbroken, labelled, tmp_path):
    out = tmp_path / "mine.safetensors"
    script = [sys.executable, "-c", KILLED_AFTER_ONE_STEP]
    assert subprocess.run(script, input=pickle.dumps((labelled, out, PLAN))).returncode == -signal.SIGKILL
    assert not out.exists()

    reported = []
    curves = train(labelled, out, PLAN, resume=True, every=1, workers=1, device="cpu", report=reported.append)
    assert [point["step"] for point in reported] == [2, 3]
    assert curves == unbroken[1]
    torch.testing.assert_close(load_file(out), load_file(unbroken[0]), atol=0, rtol=0)


def test_the_papers_recipe_goes_on_from_the_starter(folders, tmp_path):
    out, run = tmp_path / "paper", tmp_path / "paper.run"
    options = "--recipe paper --from starter --size 64 --steps 1 --batch 1"
    command(folders, "--out", out, *options.split())
    last = json.loads((run / "curves.jsonl").read_text().splitlines()[-1])
    assert last["distillation"] > 0
    assert last["loss"] == pytest.approx(last["score"] + last["distillation"])
    starter = load_file(STARTER)
    assert 0 < max((tensor - starter[key]).abs().max() for key, tensor in load_file(out).items()) < 1e-3

    # Three things of three views each are left to train on. A view's negatives are the other six.
    vectors = torch.nn.functional.normalize(load_file(run / "dinov2-0.safetensors")["rows"].float())
    for view, row in enumerate(load_file(run / "nearest-photos-0.safetensors")["rows"].tolist()):
        others = [
            n for n in (vectors @ vectors[view]).argsort(descending=True).tolist() if n // 3 != view // 3
        ]
        assert row == [*others, -1, -1]


def test_nothing_earlier_is_lost_or_mixed(unbroken, labelled, folders, tmp_path):
    out, _ = unbroken
    (tmp_path / "photo.jpg").write_text("a user's")
    for data, path, plan, resume, told in [
        (labelled, out, PLAN, False, "add --resume"),
        (labelled, out, replace(PLAN, seed=2), True, "seed was 1"),
        (folders, out, PLAN, True, "photos was"),
        (labelled, tmp_path / "photo.jpg", PLAN, True, "exists"),
        (labelled, tmp_path, PLAN, False, "is a folder"),
        (labelled, tmp_path / "new", replace(PLAN, held_out=5), False, "too few"),
    ]:
        with pytest.raises(FoundYouError, match=told):
            train(data, path, plan, resume=resume, device="cpu")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a user's"]


def test_bad_options_get_a_clear_error(labelled, tmp_path, monkeypatch):
    with pytest.raises(FoundYouError, match="multiple of 32"):
        command(labelled, "--out", tmp_path / "new", "--size", 100)
    with pytest.raises(FoundYouError, match="no file"):
        command(labelled, "--out", tmp_path / "new", "--from", tmp_path / "absent")
    monkeypatch.setitem(sys.modules, "accelerate", None)
    with pytest.raises(FoundYouError, match=r"uv tool install '\.\[train\]'"):
        command(labelled, "--out", tmp_path / "new")


def test_unusable_photos_are_named_and_left_out(labelled, tmp_path, capsys):
    root = shutil.copytree(labelled, tmp_path / "set")
    (root / "red0.png").write_text("damaged")
    (root / "mask.png").unlink()
    with (root / "labels.jsonl").open("a") as labels:
        labels.write('\n{"photo": "blue0.png", "things": [{"id": "far", "box": [500, 0, 600, 9]}]}')
    photos = read_photo_set(root)
    kept = usable(photos, Passes(tmp_path / "run", training._accelerator("cpu"), 0))
    assert {view.thing for view in set(photos.views) - set(kept.views)} == {"red", "magenta", "far"}
    assert len(kept.views) == len(photos.views) - 3
    told = capsys.readouterr().err
    assert all(name in told for name in ("red0.png", "mask.png", "blue0.png"))


def test_a_pass_does_only_the_missing_files_again(tmp_path, monkeypatch):
    monkeypatch.setattr(passes_module, "SHARD", 32)
    passes = Passes(tmp_path, training._accelerator("cpu"), 0)
    passes.run("twice", range(70), lambda n: (n,), lambda x: 2 * x).shards[1].unlink()
    table = passes.run("twice", range(70), lambda n: (n,), lambda x: -x)
    assert table.whole().tolist() == [-n if 32 <= n < 64 else 2 * n for n in range(70)]
    assert table.row(69) == 138
