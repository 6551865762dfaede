import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from foundyou_cli import Box
from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.picture import Picture
from foundyou_cli.photos.surroundings import surroundings
from foundyou_cli.search.decide.animals import SAME_PLACE
from foundyou_cli.search.verify.detection import Detection, pack, unpack


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=4), st.integers(0, 99))
def test_detections_come_back_from_the_cache_as_they_went_in(kinds, seed):
    random, frame = np.random.default_rng(seed), Box(10, 20, 110, 70)
    given = [
        Detection(
            Box(*random.uniform(0, 99, 4).tolist()),
            random.uniform(-1, 1, 768).astype(np.float32),
            random.normal(),
            Outline(random.uniform(-9, 9, (16, 16)).astype(np.float32), frame) if has_outline else None,
            is_window,
        )
        for has_outline, is_window in kinds
    ]
    for before, after in zip(given, unpack(pack(given)), strict=True):
        assert (after.box, after.logit, after.is_window) == (before.box, before.logit, before.is_window)
        assert after.vector == pytest.approx(before.vector, abs=1e-3)
        assert (after.outline and after.outline.box()) == (before.outline and before.outline.box())


def test_surroundings_are_of_the_place_and_not_of_the_thing():
    def seen(floor, thing, box):
        image = Image.new("RGB", (200, 200), floor)
        image.paste(thing, box)
        return surroundings(Picture(image, Size(200, 200)), Box(*box))

    here = seen("tan", "black", (10, 10, 110, 110))
    assert (
        here @ seen("tan", "white", (80, 60, 190, 190))
        > SAME_PLACE
        > here @ seen("green", "black", (10, 10, 110, 110))
    )
    assert not seen("tan", "black", (0, 0, 200, 200)).any()
