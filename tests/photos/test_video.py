import struct
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.live import live_id
from foundyou_cli.photos.moments import moments
from foundyou_cli.photos.video import frame_at, read_clip
from tests.photos.clips import add_sound, number_of, numbered, write_clip

ORANGE = (200, 120, 40)
KEPT_TAGS = {"movflags": "use_metadata_tags"}


def local(*utc):
    return datetime(*utc, tzinfo=UTC).astimezone().replace(tzinfo=None)


def scenery(seed, width=128):
    cells = np.random.default_rng(seed).integers(0, 256, (6, width // 16, 3), np.uint8)
    return np.array(Image.fromarray(cells).resize((width, 96)))


def times(path, start=0, stop=1000):
    return [at for at, _ in moments(path, start, stop, 32)]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {"sound": True}),
        ("a.mov", {"codec": "libx265"}),
        ("a.m4v", {"rate": Fraction(30000, 1001)}),
        ("a.3gp", {"codec": "mpeg4"}),
        ("a.mkv", {"start": 100}),
        ("a.webm", {"codec": "libvpx", "container_options": {"live": "1"}}),  # no length and no index
        ("a.avi", {"codec": "mpeg4", "max_b_frames": 2}),
        ("b.avi", {}),
        ("c.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("a.mts", {"start": 3600}),
        ("b.mts", {"codec": "mpeg2video", "max_b_frames": 2}),
        ("c.mts", {"options": {"x264-params": "open-gop=1:scenecut=0"}}),
    ],
)
def test_every_format_gives_the_frame_on_show(tmp_path, name, how):
    path = write_clip(tmp_path / name, numbered(150), gop_size=40, **how)
    rate = how.get("rate", 25)
    slack = 2 if path.suffix == ".avi" else 0  # frames: AVI does not store when one shows
    clip = read_clip(path)
    assert clip.size == (128, 96)
    assert clip.seconds == pytest.approx(150 / rate, abs=0.001 + slack / rate)
    for number in (0, 1, 38, 39, 40, 41, 79, 100, 149):
        assert 0 <= number - number_of(frame_at(path, (number + 0.5) / rate)) <= slack
    found = [*moments(path, 0, 3.1, 48), *moments(path, 3.1, 30, 48)]
    assert len(found) >= 5
    for at, picture in found:
        assert (picture.size, picture.image.size) == ((128, 96), (64, 48))
        assert picture.image == frame_at(path, at, 48).image


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_clip_is_upright(tmp_path, degrees, mirrored):
    path = write_clip(tmp_path / "a.mov", [scenery(0)], turn=(degrees, mirrored))
    shown = np.rot90(scenery(0), degrees // 90)[:, :: -1 if mirrored else 1]
    picture = frame_at(path, 0)
    assert read_clip(path).size == picture.size == shown.shape[1::-1]
    assert np.abs(np.asarray(picture.image, int) - shown).mean() < 8


def test_wide_pixels_become_square(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [scenery(0)], sample_aspect_ratio=Fraction(3, 2), turn=(90, False))
    assert read_clip(path).size == frame_at(path, 0).image.size == (96, 192)


def test_an_interlaced_frame_has_no_comb(tmp_path):
    comb = np.zeros((96, 128, 3), np.uint8)
    comb[::2] = 200
    path = write_clip(tmp_path / "a.mts", [comb] * 9, options={"x264-params": "tff=1"})
    assert np.ptp(np.asarray(frame_at(path, 0).image)) < 20


def flat(signal, red, blue, full=False, bits=8, size=(64, 48)):
    """A frame of one colour, by the luma weights of `red` and `blue`."""
    luma = np.dot(signal, (red, 1 - red - blue, blue))
    chroma = np.array([(signal[2] - luma) / (2 - 2 * blue), (signal[0] - luma) / (2 - 2 * red)])
    levels = (255 * luma, *(128 + 255 * chroma)) if full else (16 + 219 * luma, *(128 + 224 * chroma))
    frame = av.VideoFrame(*size, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, level in zip(frame.planes, levels, strict=True):
        sample = round(level * 2 ** (bits - 8)).to_bytes(1 if bits == 8 else 2, "little")
        plane.update(sample * (plane.buffer_size // len(sample)))
    return frame


@pytest.mark.parametrize(
    ("matrix", "weights", "full", "size"),
    [
        (1, (0.2126, 0.0722), False, (64, 48)),
        (1, (0.2126, 0.0722), True, (64, 48)),
        (6, (0.299, 0.114), False, (1280, 720)),
        (9, (0.2627, 0.0593), False, (64, 48)),
        (2, (0.299, 0.114), False, (64, 48)),
        (2, (0.2126, 0.0722), False, (1280, 720)),
    ],
)
def test_each_matrix_and_range_gives_the_same_colour(tmp_path, matrix, weights, full, size):
    frame = flat(np.divide(ORANGE, 255), *weights, full, size=size)
    path = write_clip(tmp_path / "a.mp4", [frame], colorspace=matrix, color_range=1 + full)
    assert frame_at(path, 0).image.getpixel((9, 9)) == pytest.approx(ORANGE, abs=3)


@pytest.mark.parametrize(("curve", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])  # ITU-R BT.2408
def test_hdr_grey_and_white_look_as_in_a_photo(tmp_path, curve, grey, white):
    frames = [flat([level] * 3, 0.2627, 0.0593, bits=10) for level in (grey, white)]
    colours = {"colorspace": 9, "color_primaries": 9, "color_trc": curve, "pix_fmt": "yuv420p10le"}
    path = write_clip(tmp_path / "a.mov", frames, codec="libx265", **colours)
    assert read_clip(path).codec == "hevc"
    assert frame_at(path, 0).image.getpixel((9, 9)) == pytest.approx([101] * 3, abs=6)
    assert frame_at(path, 0.04).image.getpixel((9, 9)) == pytest.approx([241] * 3, abs=6)


def test_apples_date_comes_before_the_one_in_utc(tmp_path):
    tags = {"creation_time": "2024-02-02T08:09:57Z"}
    assert read_clip(write_clip(tmp_path / "a.mp4", numbered(1), tags=tags)).taken == local(
        2024, 2, 2, 8, 9, 57
    )
    assert read_clip(write_clip(tmp_path / "b.mp4", numbered(1))).taken is None
    tags["com.apple.quicktime.creationdate"] = "2019-02-12T15:27:12+0800"
    tags["com.apple.quicktime.content.identifier"] = "ABC"
    path = write_clip(tmp_path / "c.mov", numbered(1), tags=tags, container_options=KEPT_TAGS)
    assert read_clip(path).taken == frame_at(path, 0).taken == datetime(2019, 2, 12, 15, 27, 12)
    assert read_clip(path).live_id == "ABC"


def test_a_samsung_clip_says_its_time_zone(tmp_path):
    tags = {"creation_time": "2024-02-02T23:09:57Z", "com.samsung.android.utc_offset": "+0900"}
    path = write_clip(tmp_path / "a.mp4", numbered(1), tags=tags, container_options=KEPT_TAGS)
    assert read_clip(path).taken == datetime(2024, 2, 3, 8, 9, 57)


def test_a_camcorders_date_is_in_its_first_frame(tmp_path):
    note = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66 4d44504d 02 18 02201107 19 24183059")
    message = b"\0\0\1\6\5" + bytes([len(note)]) + note + b"\x80"
    raw = write_clip(tmp_path / "a.h264", numbered(9), max_b_frames=0)
    raw.write_bytes(raw.read_bytes().replace(b"\0\0\1\x65", message + b"\0\0\1\x65", 1))
    with av.open(raw) as source, av.open(tmp_path / "a.mts", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(filter(lambda packet: packet.size, source.demux())):
            packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, 25), number, number
            packet.duration = 1
            target.mux(packet)
    assert read_clip(tmp_path / "a.mts").taken == datetime(2011, 7, 24, 18, 30, 59)


def test_what_gives_no_picture_is_told_plainly(tmp_path):
    good = write_clip(tmp_path / "good.mp4", numbered(25))
    (tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:900])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    (tmp_path / "hls.mp4").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ngood.mp4\n#EXT-X-ENDLIST\n"
    )
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.mp4", "JPEG")
    write_clip(tmp_path / "long.mkv", numbered(8), rate=Fraction(1, 3600))
    with av.open(tmp_path / "sound.mp4", "w") as container:
        cover = container.add_stream("mjpeg", width=128, height=96, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        add_sound(container, 1)
        container.mux(cover.encode(av.VideoFrame.from_ndarray(scenery(0), "rgb24")))
    reasons = {"cut.mp4": "damaged", "list.mp4": "damaged", "hls.mp4": "damaged", "empty.mp4": "empty"}
    reasons |= {"photo.mp4": "a photo", "long.mkv": "6 hours", "sound.mp4": "no picture", "no.mp4": "no such"}
    for name, reason in reasons.items():
        for read in (read_clip, times, lambda path: frame_at(path, 0)):
            with pytest.raises(UnreadablePhoto) as raised:
                read(tmp_path / name)
            assert reason in raised.value.reason
            assert raised.value.transient == (name == "no.mp4")
    for at in (1.1, -1, float("nan")):
        with pytest.raises(UnreadablePhoto, match=r"give a time from 0 to 1$"):
            frame_at(good, at)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_clip_is_as_long_as_what_is_left(tmp_path, name, options):
    path = write_clip(tmp_path / name, map(scenery, range(100)), gop_size=10, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 1.5 < read_clip(path).seconds < 2.5
    assert times(path)
    assert not times(path, 3)


@pytest.fixture(scope="module")
def small_clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return [
        write_clip(folder / f"a.{kind}", numbered(30), gop_size=9) for kind in ("mp4", "mkv", "avi", "mts")
    ]


@settings(max_examples=60)
@given(st.integers(0, 3), st.floats(0, 1), st.binary(min_size=1, max_size=40))
def test_damage_gives_pictures_or_one_line(small_clips, which, where, junk):
    data = bytearray(small_clips[which].read_bytes())
    offset = int(where * len(data))
    data[offset : offset + len(junk)] = junk
    path = small_clips[which].with_stem("damaged")
    path.write_bytes(data)
    try:
        for at in times(path):
            assert frame_at(path, at, 32).size == read_clip(path).size
    except UnreadablePhoto as error:
        assert "\n" not in str(error)


def test_moments_follow_change_and_cuts(tmp_path):
    pan = [scenery(1, 512)[:, x : x + 128].copy() for x in range(100)]
    path = write_clip(tmp_path / "a.mp4", [scenery(0)] * 560 + pan + [scenery(2)] * 50)
    assert times(path) == pytest.approx([0, 10, 20, 22.4, 23.4, 24.4, 25.4, 26.4], abs=0.3)
    assert times(path, 5, 12) == pytest.approx([5.05], abs=0.06)


def test_a_small_thing_in_a_still_scene_gets_its_moments(tmp_path):
    visited = scenery(0)
    visited[40:46, 60:66] ^= 128
    path = write_clip(tmp_path / "a.mp4", [scenery(0)] * 80 + [visited] * 50 + [scenery(0)] * 50)
    assert times(path) == pytest.approx([0, 3.2, 5.2], abs=0.3)


def test_a_fade_from_black_is_passed_over_but_a_black_clip_has_a_moment(tmp_path):
    fade = [(scenery(0) * min(step / 12, 1)).astype(np.uint8) for step in range(50)]
    (_, first), *_ = moments(write_clip(tmp_path / "a.mp4", fade), 0, 30, None)
    assert np.asarray(first.image).mean() > 0.9 * scenery(0).mean()
    for count in (1, 10, 100):
        assert len(times(write_clip(tmp_path / "b.mp4", fade[:1] * count))) == 1


def test_every_slide_of_a_slide_show_is_a_moment(tmp_path):
    path = write_clip(tmp_path / "a.mp4", map(scenery, range(8)), rate=Fraction(1, 2))
    assert times(path) == list(range(0, 16, 2))


@pytest.mark.parametrize("name", ["a.jpg", "a.heic"])
def test_a_live_photos_mark_is_read_from_the_maker_note(tmp_path, name):
    import pillow_heif

    pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
    entries = struct.pack(">H HHII HHII I", 2, 1, 9, 1, 14, 0x11, 2, 8, 44, 0)
    note = b"Apple iOS\0\0\1MM" + entries + b"ABC-123\0"
    for written, read in ((note, "ABC-123"), (note[:30], None), (b"Nikon\0", None)):
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.MakerNote] = written
        Image.new("RGB", (64, 64)).save(tmp_path / name, exif=exif.tobytes())
        assert live_id(tmp_path / name) == read
    assert live_id(tmp_path / "missing.jpg") is None


@pytest.mark.datasets
def test_clips_as_phones_write_them(datasets):
    phones = datasets / "data/videos/phones"
    for name, size, taken, photo in [
        ("live_photo_sample.MOV", (1440, 1920), datetime(2024, 10, 1, 21, 2), "live_photo_sample.HEIC"),
        ("IMG_7943_HEVC.MOV", (480, 640), datetime(2026, 3, 23, 15, 57, 19), "IMG_7943.HEIC"),
        ("with-gps.mov", (320, 568), datetime(2019, 7, 24, 11, 25, 40), None),
        ("meta.mov", (720, 1280), datetime(2019, 2, 12, 15, 27, 12), None),
        ("video_rotate.mp4", (60, 80), local(2019, 2, 15, 21, 13, 20), None),
    ]:
        clip = read_clip(phones / name)
        assert (clip.size, clip.taken, frame_at(phones / name, 0.3).image.size) == (size, taken, size)
        assert clip.codec == ("hevc" if name == "live_photo_sample.MOV" else "h264")
        assert (
            (clip.live_id is None) if photo is None else (live_id(phones / photo) == clip.live_id is not None)
        )
    assert decode(phones / "motion_photo.jpeg", 256).size == (1024, 768)
    assert sorted(decode(phones / "samsung-one-ui-6.heic", 256).size) == [3000, 4000]
