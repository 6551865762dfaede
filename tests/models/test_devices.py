"""Choosing a device. torch's answers about a card or a Mac are stand-ins."""

import platform
import shutil
import sys
import warnings

import pytest
import torch

from foundyou_cli import FoundYouError
from foundyou_cli.models.devices import choose_device
from foundyou_cli.models.networks.stages import load_foundyou
from foundyou_cli.models.weights import Weights


@pytest.mark.parametrize(("device", "complaint"), [("gpu", "unknown device"), ("cuda:99", "--device cpu")])
def test_a_device_that_is_not_there_is_refused(device, complaint):
    with pytest.raises(FoundYouError, match=complaint):
        choose_device(device)


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda program: program)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def test_a_card_that_works_is_chosen(card, monkeypatch, capsys):
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert choose_device("auto") == "cuda" and not capsys.readouterr().err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("error", "told"),
    [
        (
            RuntimeError("CUDA error: no kernel image is available\nFor debugging"),
            "no kernel image is available",
        ),
        (AssertionError("Torch not compiled with CUDA enabled"), "not compiled with CUDA enabled"),
    ],
)
def test_a_card_that_torch_cannot_use_is_one_line_and_the_cpu(card, monkeypatch, capsys, error, told):
    def refuse(size, device):
        warnings.warn("Found GPU0 GeForce GTX 1060, which is of compute capability 6.1", stacklevel=1)
        raise error

    monkeypatch.setattr(torch, "ones", refuse)
    assert choose_device("auto") == "cpu"
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Using the CPU") and f"{told})" in line
    with pytest.raises(FoundYouError, match=told):
        choose_device("cuda")


def test_a_model_on_the_cpu_does_not_ask_for_a_card(monkeypatch):
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: asked.append("is there a card?"))
    load_foundyou(Weights(side=64))
    assert not asked


def test_a_mac_asks_torch_until_it_has_seen_mps(monkeypatch, tmp_path):
    monkeypatch.setenv("FOUNDYOU_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(shutil, "which", lambda program: None)
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(sys, "platform", "darwin")
    for available, chosen in ((False, "cpu"), (True, "mps")):
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda answer=available: answer)
        assert choose_device("auto") == chosen
    monkeypatch.setitem(sys.modules, "torch", None)  # from here on, importing it fails
    assert choose_device("auto") == choose_device("mps") == "mps"
