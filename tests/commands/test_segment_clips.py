import json

import numpy as np
from PIL import Image

from foundyou_cli.photos.video import read_clip
from tests.photos.clips import write_clip


def test_segment_follows_the_cup_through_a_clip(foundyou, cup, demo, tmp_path):
    empty, launch = (np.array(Image.open(demo.photos / name))[:426] for name in ("rocket.jpg", "launch.jpg"))
    shifts = (0, -40)
    write_clip(tmp_path / "a.mp4", [empty, *(np.roll(launch, shift, axis=1) for shift in shifts)], rate=2)
    (tmp_path / "bad.mov").write_text("no clip")
    run = foundyou("segment", *cup, "bad.mov", "a.mp4", "--frame-masks", "--json", status=2)
    record = json.loads(run.stdout)
    assert "bad.mov: it is damaged" in run.stderr
    assert (record["verdict"], record["seconds"]) == ("match", [[0.5, 1.5]]) and record["at"] >= 0.5
    assert read_clip(tmp_path / record["overlay"]).seconds == 1.5
    assert Image.open(record["mask"]).size == (640, 426)

    absent, *masks = (
        np.array(Image.open(path)) > 0 for path in sorted((tmp_path / record["frame_masks"]).glob("*.png"))
    )
    assert not absent.any()
    for mask, shift in zip(masks, shifts, strict=True):
        true = np.roll(np.array(demo.masks["launch"])[:426] > 127, shift, axis=1)
        assert (mask & true).sum() / (mask | true).sum() > 0.85
