"""Compiling for the CPU, on a stage of one layer."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn

from foundyou_cli import FoundYouError
from foundyou_cli.models.cpu import compiled, stage_files
from foundyou_cli.models.cpu.export import convert
from foundyou_cli.models.cpu.export.probe import Probe
from foundyou_cli.models.cpu.stage_files import Precision, load_stage, stored_precision
from foundyou_cli.models.runtime import STANDARD_NETWORKS
from foundyou_cli.models.weights import Weights

Core = stage_files.ov.Core  # imported by the package, with its telemetry off
WIDTH = 64


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        return (self.linear(x),)


@pytest.fixture
def layer():
    torch.manual_seed(0)
    stage, x = Layer().requires_grad_(False), torch.randn(1, 256, WIDTH)
    ranges = torch.stack([x[0].amin(0), x[0].amax(0), x[0].mean(0)])
    return SimpleNamespace(stage=stage, probe=Probe((x,), stage(x)), ranges=ranges)


@pytest.fixture
def avx2(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})


def test_a_processor_gets_only_the_precisions_that_it_has():
    newest = {"avx2": True, "avx512_vnni": True, "avx512_bf16": True}
    assert convert.precisions("encode", True, {"neon": True}) == [(False, "f32")]
    assert convert.precisions("encode", True, {"avx2": True})[0] == (True, "f32")
    assert convert.precisions("encode", True, newest)[0] == (True, "bf16")
    assert convert.precisions("decode", False, newest) == [(False, "f32")]


@pytest.mark.parametrize(("has_vnni", "kernel"), [(True, "FullyConnected"), (False, "Convolution")])
def test_an_int8_layer_is_loaded_as_an_integer_product(layer, has_vnni, kernel, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True, "avx_vnni": has_vnni})
    convert.compile_stage(layer.stage, layer.probe, {"linear": layer.ranges}, tmp_path / "layer")
    loaded = load_stage(Core(), tmp_path / "layer")
    steps = [node.get_rt_info() for node in loaded.model.get_runtime_model().get_ops()]
    (product,) = (step for step in steps if step["layerType"].astype(str) == kernel)
    assert product["runtimePrecision"].astype(str) == "u8"
    assert stored_precision(tmp_path / "layer") == (True, "f32")


def test_without_vnni_the_largest_inputs_do_not_overflow(layer, avx2, tmp_path):
    layer.stage.linear.weight.abs_()
    largest = layer.ranges[1].expand(1, 256, WIDTH).contiguous()
    probe = Probe((largest,), layer.stage(largest))
    convert.compile_stage(layer.stage, probe, {"linear": layer.ranges}, tmp_path / "layer")
    loaded = load_stage(Core(), tmp_path / "layer")
    (actual,) = loaded.model(largest.numpy()).to_tuple()
    assert stored_precision(tmp_path / "layer").int8
    torch.testing.assert_close(torch.tensor(actual), probe.outputs[0], atol=0, rtol=0.01)


def test_a_stage_that_disagrees_gets_the_next_precision(layer, avx2, tmp_path):
    convert.compile_stage(layer.stage, layer.probe, {"linear": layer.ranges / 100}, tmp_path / "layer")
    assert stored_precision(tmp_path / "layer") == (False, "f32")


def test_a_stage_that_never_agrees_is_refused(layer, tmp_path):
    wrong = layer.probe._replace(outputs=(-layer.probe.outputs[0],))
    with pytest.raises(FoundYouError, match="wrong results"):
        convert.compile_stage(layer.stage, wrong, {}, tmp_path / "layer")


def test_a_stage_is_loaded_in_the_precision_that_it_was_compiled_for(layer, monkeypatch, tmp_path):
    monkeypatch.setattr(convert, "precisions", lambda *_: [Precision(False, "f32")])
    convert.compile_stage(layer.stage, layer.probe, {}, tmp_path / "layer")
    core = Core()
    core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f16"})  # as is the default on ARM
    loaded = load_stage(core, tmp_path / "layer")
    assert loaded.model.get_property("INFERENCE_PRECISION_HINT").get_type_name() == "f32"
    (actual,) = loaded.model(layer.probe.inputs[0].numpy()).to_tuple()
    torch.testing.assert_close(torch.tensor(actual), layer.probe.outputs[0], atol=1e-5, rtol=0)


def test_the_first_use_prepares_all_standard_networks_and_other_weights_come_alone(monkeypatch, tmp_path):
    rounds = []

    def prepare(folders):
        rounds.append(set(folders))
        for folder in folders.values():
            folder.mkdir()

    monkeypatch.setenv("FOUNDYOU_MODELS", str(tmp_path))
    monkeypatch.setattr(compiled, "_prepare", prepare)
    for network in (*STANDARD_NETWORKS, Weights(side=256)):
        assert compiled.compiled_folder(network, Core()).is_dir()
    assert rounds == [set(STANDARD_NETWORKS), {Weights(side=256)}]
