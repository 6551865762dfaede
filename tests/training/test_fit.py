import numpy as np
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from foundyou_cli.commands.fit import fit
from foundyou_cli.models import hub
from foundyou_cli.models.layout import read_header
from foundyou_cli.models.weights import RANGES, STARTER, WHITENING, Weights, statement
from foundyou_cli.training.photo_set import read_photo_set
from foundyou_cli.training.sample import sample_views
from foundyou_cli.training.whitening import fit_whitening


def command(*words):
    assert CliRunner().invoke(fit, list(map(str, words)), catch_exceptions=False).exit_code == 0


def test_whitening_decorrelates_by_falling_variance():
    random = np.random.default_rng(0)
    variances, turn = np.array([1, 16, 4, 3]), np.linalg.qr(random.normal(size=(4, 4)))[0]
    vectors = ((random.normal(size=(20_000, 4)) * np.sqrt(variances)) @ turn + 5).astype(np.float32)
    fitted = fit_whitening(np.split(vectors, 4))
    whitened = (vectors - fitted["mean"]) @ fitted["projection"]
    expected = np.diag([variance / (variance + 6) for variance in (16, 4, 3, 1)])
    np.testing.assert_allclose(whitened.T @ whitened / len(vectors), expected, atol=0.01)


def test_a_sample_has_backgrounds_photos_and_crops(labelled):
    views = list(sample_views(read_photo_set(labelled), 40, seed=0))
    assert sum(np.ptp(np.asarray(picture.image), axis=2).max() == 0 for picture, _ in views) == 10
    assert 0 < sum(box != picture.frame for picture, box in views) <= 20


def test_a_fitted_whitening_can_replace_the_shipped_one(labelled, tmp_path):
    command("whitening", labelled, "--out", tmp_path / "mine", "--views", 2, "--device", "torch")
    shapes, metadata = read_header(tmp_path / "mine")
    assert shapes == read_header(WHITENING)[0]
    assert metadata == {"backbone": "timm/ViT-B-16-SigLIP2-256", "input_size": "256"}
    assert all(np.isfinite(array).all() for array in load_file(tmp_path / "mine").values())


def test_ranges_are_keyed_by_the_weights_that_they_were_measured_on(labelled, tmp_path):
    save_file(load_file(STARTER), tmp_path / "small", statement(hub.SAM_2_1, 64))
    command("ranges", labelled, "--out", tmp_path / "mine", "--views", 1, "--weights", tmp_path / "small")
    fingerprints = Weights().fingerprint, Weights.open(tmp_path / "small").fingerprint
    shipped = {key.replace(*fingerprints) for key in load_file(RANGES)}
    fitted = load_file(tmp_path / "mine")
    assert len(shipped & fitted.keys()) > 0.9 * len(shipped)
    assert all((low <= mean).all() and (mean <= high).all() for low, high, mean in fitted.values())
