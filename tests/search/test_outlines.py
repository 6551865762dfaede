import numpy as np

from foundyou_cli import Box, Verdict
from foundyou_cli.photos.masks import Outline
from foundyou_cli.search.outline import _without_pinholes


def test_pinholes_are_filled_and_a_handles_gap_is_kept():
    logits = np.full((256, 256), -8, np.float32)
    logits[50:200, 50:200] = 8
    logits[100:130, 160:180] = -8
    expected = logits > 0
    logits[70:73, 70:73] = -0.5
    assert np.array_equal(_without_pinholes(Outline(logits, Box.square(512))).logits > 0, expected)


def test_a_thing_that_only_siglip_sees_gets_its_own_outline_and_not_the_windows(
    demo, demo_library, monkeypatch
):
    corner = np.full((1, 128, 128), -8, np.float32)
    corner[:, :20, :20] = 8
    monkeypatch.setattr(demo_library.models.foundyou, "compare", lambda *_: (np.array([-3.0]), corner))
    demo_library.store.cache.clear()
    search = demo_library.find(demo.cup, since="2021", until="2021", top_k=1).run()
    (result,) = search.results
    assert result.photo.path.stem == "launch" and result.verdict is not Verdict.NO
    assert result.box.holds(Box(*demo.masks["launch"].getbbox()).centre)
    truth = np.asarray(demo.masks["launch"]) > 127
    assert (result.mask() & truth).sum() > 0.5 * (result.mask() | truth).sum()
