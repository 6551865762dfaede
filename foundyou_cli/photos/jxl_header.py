"""The headers that begin a JPEG XL codestream (ISO 18181-1). imagecodecs gives the samples without them."""

from dataclasses import dataclass

from foundyou_cli.photos.geometry import Size
from foundyou_cli.photos.named_colours import BT709, DISPLAY_P3, LINEAR, PRIMARIES, SRGB, ColourSpace

ASPECTS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
ALPHA, SPOT_COLOUR, FILTER_ARRAY = 0, 2, 5  # kinds of extra channel
GREY, XYB = 1, 2  # colour models
CUSTOM = 2  # a white point or primaries, given as coordinates
NAMED_PRIMARIES = {9: PRIMARIES[9], 11: PRIMARIES[DISPLAY_P3]}


@dataclass(frozen=True)
class JxlHeader:
    size: Size  # as stored
    orientation: int = 1
    bits: int = 8  # of a sample
    alpha: bool = False  # whether the first extra channel is one
    grey: bool = False
    colours: ColourSpace = SRGB  # of the decoded samples


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def u32(self, *choices: int | tuple[int, int]) -> int:
        """Two bits choose a constant, or an offset and the number of bits to add to it."""
        choice = choices[self.take(2)]
        return choice if isinstance(choice, int) else choice[0] + self.take(choice[1])

    def enum(self) -> int:
        return self.u32(0, 1, (2, 4), (18, 6))


def parse_header(codestream: bytes) -> JxlHeader:
    bits = _Bits(codestream[2:])  # past the signature
    size = _size(bits)
    if bits.take():  # all is default
        return JxlHeader(size)
    orientation = _extra_fields(bits) if bits.take() else 1
    depth = _depth(bits)
    bits.take()  # whether 16-bit buffers will do
    channels = [_extra_channel(bits) for _ in range(bits.u32(0, 1, (2, 4), (1, 12)))]
    return JxlHeader(size, orientation, depth, channels[:1] == [ALPHA], *_colours(bits))


def _size(bits: _Bits) -> Size:
    def side() -> int:
        return 8 * (bits.take(5) + 1) if small else bits.u32((1, 9), (1, 13), (1, 18), (1, 30))

    small = bits.take()
    height, aspect = side(), bits.take(3)
    if not aspect:
        return Size(side(), height)
    across, down = ASPECTS[aspect - 1]
    return Size(height * across // down, height)


def _extra_fields(bits: _Bits) -> int:
    """The orientation. The rest is read only to get past it."""
    orientation = bits.take(3) + 1
    if bits.take():  # a size to show it at
        _size(bits)
    if bits.take():  # a preview's size
        side = (16, 32, (1, 5), (33, 9)) if bits.take() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        bits.u32(*side)
        if not bits.take(3):
            bits.u32(*side)
    if bits.take():  # an animation's timing
        bits.u32(100, 1000, (1, 10), (1, 30))
        bits.u32(1, 1001, (1, 8), (1, 10))
        bits.u32(0, (0, 3), (0, 16), (0, 32))
        bits.take()
    return orientation


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.u32(8, 10, 12, (1, 6))
    depth = bits.u32(32, 16, 24, (1, 6))
    bits.take(4)  # a float's exponent
    return depth


def _extra_channel(bits: _Bits) -> int:
    """Its kind."""
    if bits.take():
        return ALPHA
    kind = bits.enum()
    _depth(bits)
    bits.u32(0, 3, 4, (1, 3))  # its scale
    bits.take(8 * bits.u32(0, (0, 4), (16, 5), (48, 10)))  # its name
    bits.take({ALPHA: 1, SPOT_COLOUR: 64}.get(kind, 0))
    if kind == FILTER_ARRAY:
        bits.u32(1, (0, 2), (3, 4), (19, 8))
    return kind


def _colours(bits: _Bits) -> tuple[bool, ColourSpace]:
    """Whether the image is grey, and its colour space."""
    lossy = bits.take()
    if bits.take():
        return False, SRGB
    has_profile, model = bits.take(), bits.enum()
    if has_profile or model == XYB:
        # libjxl gives a lossy image with an ICC profile as linear sRGB. A lossless one's is out of reach.
        return model == GREY, ColourSpace(transfer=LINEAR) if lossy else SRGB
    if bits.enum() == CUSTOM:
        _point(bits)  # white is shown as white, whichever it is
    primaries = PRIMARIES[BT709]
    if model != GREY:
        code = bits.enum()
        primaries = (
            tuple(_point(bits) for _ in "rgb") if code == CUSTOM else NAMED_PRIMARIES.get(code, primaries)
        )
    if bits.take():
        return model == GREY, ColourSpace(primaries, gamma=10**7 / max(bits.take(24), 1))
    return model == GREY, ColourSpace(primaries, bits.enum())


def _point(bits: _Bits) -> tuple[float, float]:
    def coordinate() -> float:
        half, negative = divmod(bits.u32((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)), 2)
        return (-half - 1 if negative else half) / 10**6

    return coordinate(), coordinate()
