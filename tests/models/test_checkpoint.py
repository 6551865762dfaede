"""Weights files. The authors' checkpoint and SAM 2.0 are stand-ins in the same layout, made from ours."""

import copy
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from hydra.utils import instantiate
from omegaconf import OmegaConf
from PIL import Image
from safetensors.torch import load_file, save_file
from skimage import data

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models import hub
from foundyou_cli.models.cpu.export import convert
from foundyou_cli.models.networks.sam import load_sam
from foundyou_cli.models.networks.stages import Stage, attend, load_foundyou
from foundyou_cli.models.segmenter import Segmenter
from foundyou_cli.models.torch_runtime import TorchRuntime
from foundyou_cli.models.weights import RANGES, SAM_2_0, STARTER, Weights, statement
from foundyou_cli.photos.geometry import Box, Size
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.prompts import Prompt
from foundyou_cli.search.query.marking import cut, mark

SIDE, GRID = 128, 8
UP = "sam.image_encoder.trunk.blocks.3.adapter.up_proj.bias"
STATED = statement(hub.SAM_2_1, 256)


@pytest.fixture(scope="module")
def sam_2_0():
    newer = ("no_obj_embed_spatial", "obj_ptr_tpos_proj")
    return {key: value for key, value in load_sam(SIDE).state_dict().items() if not key.startswith(newer)}


@pytest.fixture(scope="module")
def authors_state(sam_2_0):
    decoder = {
        key.replace("sam_mask_decoder", "sam.retrieval_decoder"): value
        for key, value in sam_2_0.items()
        if key.startswith("sam_mask_decoder")
    }
    return decoder | load_file(STARTER)


@pytest.fixture(scope="module")
def hub_cache(tmp_path_factory, sam_2_0):
    cache = tmp_path_factory.mktemp("hub")
    snapshot = cache / "models--facebook--sam2-hiera-small" / "snapshots" / SAM_2_0.file.revision
    snapshot.mkdir(parents=True)
    torch.save({"model": sam_2_0}, snapshot / SAM_2_0.file.name)
    yield cache
    shutil.rmtree(cache)


@pytest.fixture
def open_published(tmp_path, hub_cache, monkeypatch):
    def opened(state):
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub_cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        monkeypatch.setattr("foundyou_cli.models.hub.IN_DAILY_USE", ())
        torch.save({"model": state}, tmp_path / "foundyou.pth")
        return Weights.open(tmp_path / "foundyou.pth")

    return opened


def saved(path, tensors, metadata=STATED):
    save_file(tensors, path, metadata)
    return path


def test_the_starter_needs_no_heavy_import_and_has_its_ranges():
    script = (
        "import sys; from foundyou_cli.models.weights import Weights; Weights.open(None).fingerprint; "
        "assert not {'torch', 'numpy', 'safetensors'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert any(key.startswith(f"{Weights.open(None).fingerprint}/") for key in load_file(RANGES))


def test_a_copy_of_the_starter_is_the_starter(tmp_path):
    assert Weights.open(Path(shutil.copy(STARTER, tmp_path))) == Weights()


def test_a_file_states_its_size(tmp_path):
    weights = Weights.open(saved(tmp_path / "mine", load_file(STARTER)))
    assert (weights.side, weights.backbone.file, weights.own_score) == (256, hub.SAM_2_1, False)


@pytest.mark.parametrize(
    ("metadata", "told"),
    [
        (None, "backbone None"),
        (STATED | {"backbone": "someone/else"}, "someone/else"),
        (STATED | {"input_size": "500"}, "input size '500'"),
        (STATED | {"input_size": "large"}, "input size 'large'"),
    ],
)
def test_unfitting_metadata_is_refused(tmp_path, metadata, told):
    with pytest.raises(FoundYouError, match=told):
        Weights.open(saved(tmp_path / "mine", load_file(STARTER) | {UP: torch.zeros(384)}, metadata))


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({UP: None}, f"missing '{UP}'"),
        ({UP + "2": torch.ones(1)}, f"unexpected '{UP}2'"),
        ({"head": torch.ones(1)}, "unexpected 'head'"),
        ({UP: torch.ones(3)}, rf"misshapen '{UP}' \(\[3\], not \[384\]\)"),
    ],
)
def test_an_unfitting_key_is_named(tmp_path, open_published, published, change, told):
    state = {key: value for key, value in (load_file(STARTER) | change).items() if value is not None}
    with pytest.raises(FoundYouError, match=told):
        open_published(state) if published else Weights.open(saved(tmp_path / "mine", state))


def test_missing_and_damaged_files_get_one_line(tmp_path):
    torch.save({"model": load_file(STARTER)}, tmp_path / "whole")
    torch.save([1, 2], tmp_path / "list")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "whole").read_bytes()[:-999])
    (tmp_path / "cut.safetensors").write_bytes(STARTER.read_bytes()[:-999])
    (tmp_path / "page").write_text("<html>Sign in</html>")
    (tmp_path / "empty").touch()
    for name in ("absent", "", "list", "cut.pth", "cut.safetensors", "page", "empty"):
        with pytest.raises(FoundYouError, match=r"\A.*(no file|damaged).*\Z"):
            Weights.open(tmp_path / name)


def test_diverged_weights_are_refused(tmp_path):
    weights = Weights.open(saved(tmp_path / "mine", load_file(STARTER) | {UP: torch.full([384], torch.nan)}))
    with pytest.raises(FoundYouError, match="not numbers"):
        load_foundyou(weights)


def test_pickled_code_is_not_run(tmp_path, open_published):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(FoundYouError, match="could run code"):
        open_published({"extra": Toucher()})
    assert not (tmp_path / "ran").exists()


def test_the_authors_file_has_its_own_conventions(open_published, authors_state):
    weights = open_published(authors_state)
    assert (weights.side, weights.own_score, weights.most_references) == (1024, True, 7)
    assert weights.backbone.file.repository == "facebook/sam2-hiera-small"


def test_a_whole_model_saved_from_several_gpus_loads(open_published, authors_state, sam_2_0):
    frozen = {f"sam.{key}": value for key, value in sam_2_0.items()}
    state = frozen | authors_state | {"sam.no_mem_embed": torch.ones(1, 1, 256)}
    weights = open_published({f"module.{key}": value for key, value in state.items()})
    loaded = load_foundyou(replace(weights, side=SIDE)).state_dict()
    assert all(torch.equal(value, state[key].float()) for key, value in loaded.items())
    with pytest.raises(FoundYouError, match=r"unexpected 'sam\.no_obj_embed_spatial'"):
        load_foundyou(open_published(authors_state | {"sam.no_obj_embed_spatial": torch.ones(1, 64)}))


def test_the_authors_references_are_uncropped_soft_and_at_most_seven(open_published, authors_state):
    segmenter = Segmenter(TorchRuntime("cpu"), replace(open_published(authors_state), side=SIDE))
    picture = Picture(Image.fromarray(data.astronaut()), Size(512, 512))
    marked = mark(segmenter, picture, Prompt(Box(150, 30, 300, 200)))
    assert marked.outline.frame == picture.frame

    encoded = segmenter.encode(cut(segmenter, picture, picture.frame)[None])
    logits = torch.nn.functional.interpolate(
        torch.tensor(marked.outline.logits)[None, None], SIDE, mode="bilinear"
    )
    soft = segmenter.memorize(encoded, logits.sigmoid()[0, 0].numpy(), marked.memory.pointer)
    np.testing.assert_allclose(marked.memory.features, soft.features, atol=1e-3)
    six, seven, nine = (segmenter.compare(encoded, [marked.memory] * count)[0] for count in (6, 7, 9))
    assert six != seven == nine


def with_own_attention(sam, config):
    """`load_sam` leaves out the rotary attention that `FoundYou.attend` replaces."""
    own = instantiate(OmegaConf.create((files("sam2") / config).read_text()).model.memory_attention)
    own.load_state_dict(sam.memory_attention.state_dict())
    sam = copy.deepcopy(sam)
    sam.memory_attention = own.eval()
    return sam


def sam_attend(sam, coarse, memories, pointers, consecutive):
    """`SAM2Base`'s own path, for references [R, ...] that stand before a frame of a 16-frame video."""
    grids = memories.transpose(1, 2).unflatten(2, (GRID, GRID))
    position = [sam.memory_encoder.position_encoding(grids[:1])]
    frames = [
        {"maskmem_features": grid[None], "maskmem_pos_enc": position, "obj_ptr": pointer[None]}
        for grid, pointer in zip(grids, pointers, strict=True)
    ]
    if consecutive:
        now, given, tracked = len(frames), {0: frames[0]}, dict(enumerate(frames[1:], 1))
    else:
        # Every reference is one step back. These frame numbers differ, but round to that same time.
        now, given, tracked = 1, {-1e-9 * number: frame for number, frame in enumerate(frames)}, {}
    features, places = (
        [x.flatten(2).permute(2, 0, 1)] for x in (coarse, sam.image_encoder.neck.position_encoding(coarse))
    )
    outputs = {"cond_frame_outputs": given, "non_cond_frame_outputs": tracked}
    return sam._prepare_memory_conditioned_features(now, False, features, places, [(GRID, GRID)], outputs, 16)


def random_inputs(count):
    random = torch.Generator().manual_seed(count)
    shapes = (1, 256, GRID, GRID), (1, count, GRID * GRID, 64), (1, count, 256)
    return tuple(torch.randn(shape, generator=random) for shape in shapes)


@pytest.mark.parametrize("published", [False, True])
@torch.no_grad()
def test_attend_is_sams_own_memory_path(open_published, authors_state, published):
    weights = replace(open_published(authors_state) if published else Weights(), side=SIDE)
    model = load_foundyou(weights)
    sam = with_own_attention(model.sam, weights.backbone.config)
    for count in (1, 2, 3, 7):
        coarse, memories, pointers = random_inputs(count)
        expected = sam_attend(sam, coarse, memories[0], pointers[0], published)
        torch.testing.assert_close(model.attend(coarse, memories, pointers), expected, atol=2e-4, rtol=0)


@torch.no_grad()
def test_compiled_slots_follow_the_number_of_references(open_published, authors_state):
    model = load_foundyou(replace(open_published(authors_state), side=SIDE))
    model.sam.maskmem_tpos_enc *= 10  # so that a wrong slot shows above the error of half precision
    inputs = random_inputs(4)
    right = model.attend(*inputs)
    exported = convert.converted(Stage(model, attend).eval(), random_inputs(1), (1, 2))
    actual = torch.tensor(convert.ov.compile_model(exported, "CPU")([x.numpy() for x in inputs])[0])
    model.consecutive = False
    assert (actual - right).norm() < (model.attend(*inputs) - right).norm() / 3
