"""Following, with a stand-in for the networks that sees whatever is red."""

from types import SimpleNamespace

import av
import numpy as np
import pytest

from foundyou_cli.api.segmenting import write_outlined_clip
from foundyou_cli.models.segmenter import Encoded, Memory
from foundyou_cli.models.weights import Weights
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.photos.frames import frames
from foundyou_cli.photos.geometry import Box
from foundyou_cli.photos.masks import Outline
from foundyou_cli.photos.video import frame_at, read_clip
from foundyou_cli.search.match import Verdict
from foundyou_cli.search.tracking.finding import ClipSearch
from foundyou_cli.views.drawing import SHADE
from tests.photos.clips import write_clip

RATE, GROUND = 25, (40, 160, 200)
SHOWN = [range(33, 131), range(138, 160), range(410, 450)]  # frames: hidden for a moment, then gone for long


def is_red(pixels):
    return (pixels[..., 0] > 160) & (pixels[..., 1] < 90)


class SeesRed:
    weights, device, runtime = Weights(side=96, published=True), "torch", SimpleNamespace(lanes=2)

    def __init__(self):
        self.foundyou = self.siglip = self
        self.looks = 0

    def encode(self, pixels):
        return Encoded(*[is_red(pixels)] * 3)

    def compare(self, encoded, memories):
        self.looks += 1
        return np.where(encoded.fine.any(axis=(1, 2)), 5, -9), np.where(encoded.fine, 9, -9).astype(
            np.float32
        )

    def memorize(self, encoded, mask, pointer):
        return Memory(mask, pointer)

    def windows(self, pixels):
        return is_red(pixels).mean(axis=(1, 2))[:, None, None].repeat(10, axis=1)


def scene(number, shown):
    pixels = np.full((96, 320, 3), GROUND, np.uint8)
    if any(number in stretch for stretch in shown):
        left = 2 * abs(number % 280 - 140)
        pixels[30:54, left : left + 24] = (220, 20, 20)
    return pixels


def follow(path, views=(), every_frame=False, force=False):
    models = SeesRed()
    query = SimpleNamespace(
        vector=np.ones(1), memories=[Memory(None, None)], views=views, is_animal=False, own_keys=()
    )
    return ClipSearch(models, query, force, every_frame, lambda: None).track(path), models.looks


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "visits.mp4"
    return write_clip(path, (scene(number, SHOWN) for number in range(450)), RATE, sound=True)


@pytest.mark.parametrize("every_frame", [False, True])
def test_the_thing_is_followed_both_ways_and_found_again(visits, every_frame):
    track, looks = follow(visits, every_frame=every_frame)
    true = [(stretch.start / RATE, stretch.stop / RATE) for stretch in SHOWN]
    assert np.array(track.seconds) == pytest.approx(np.array(true), abs=0.001 if every_frame else 0.17)
    assert (track.seconds[0][0], track.seconds[-1]) == (true[0][0], true[-1])
    assert any(start <= track.at < end for start, end in true)
    assert looks < (400 if every_frame else 110)
    for number, (at, mask) in enumerate(track.masks()):
        red = is_red(scene(number, SHOWN))
        assert at == pytest.approx(number / RATE)
        if any(start <= at < end for start, end in track.seconds):
            assert (mask & red).sum() / (mask | red).sum() > 0.7
        else:
            assert not mask.any()


def test_a_clip_without_the_thing_is_followed_only_by_force(tmp_path):
    path = write_clip(tmp_path / "a.mp4", (scene(number, []) for number in range(50)))
    track, looks = follow(path)
    assert (track.verdict, track.seconds, looks) == (Verdict.NO, (), 1)
    assert follow(path, force=True)[0].seconds


def test_a_reference_in_the_clip_itself_is_where_following_starts(visits):
    box = Box(80, 30, 104, 54)
    view = SimpleNamespace(photo_key=content_key(visits), at=4.01, box=box, outline=Outline.of_box(box))
    track, _ = follow(visits, [view])
    assert (track.at, track.score, track.box, track.is_reference) == (4.01, 1, box, True)
    assert len(track.seconds) == len(SHOWN)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mov", {"sound": True, "turn": (90, False)}),
        ("a.webm", {"codec": "libvpx", "sound": "libopus"}),
        ("a.mts", {"start": 60}),
        ("a.mkv", {"width": 319, "height": 95, "pix_fmt": "yuv444p"}),
    ],
)
def test_the_outlined_clip_is_upright_with_the_same_times_and_sound(tmp_path, name, how):
    source = write_clip(tmp_path / name, (scene(number, [range(10, 30)]) for number in range(30)), **how)
    track, _ = follow(source)
    (taken := tmp_path / "a.overlay.mp4").write_text("mine")
    path = write_outlined_clip(track, tmp_path)
    assert write_outlined_clip(track, tmp_path) == path != taken and taken.read_text() == "mine"

    clip, original = read_clip(path), read_clip(source)
    assert (clip.codec, clip.orientation) == ("h264", 1)
    assert clip.size == tuple(side - side % 2 for side in original.size)
    assert clip.seconds == pytest.approx(original.seconds, abs=0.01)
    assert [frame.at for frame in frames(path)] == pytest.approx(
        [each.at for each in frames(source)], abs=0.01
    )
    assert frame_at(path, 0).image.getpixel((9, 9)) == pytest.approx(np.multiply(GROUND, SHADE), abs=5)
    assert is_red(np.asarray(frame_at(path, 1).image)).sum() > 400  # the thing is not shaded
    with av.open(path) as container:
        lengths = [float(stream.duration * stream.time_base) for stream in container.streams.audio]
    assert lengths == pytest.approx([1.2] * ("sound" in how), abs=0.1)
    assert (data := path.read_bytes()).index(b"moov") < data.index(b"mdat")
