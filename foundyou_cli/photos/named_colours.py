"""Colour spaces that a file names instead of embedding a profile: HEIF, AVIF, JPEG XL and Adobe RGB."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from PIL.ExifTags import IFD, Base, Interop

type Values = NDArray[np.float64]
type Primaries = tuple[tuple[float, float], ...]  # x and y of red, green and blue

# Codes of ITU-T H.273, which has none for Adobe RGB.
BT709, BT2020, DISPLAY_P3, ADOBE_RGB = 1, 9, 12, -1
LINEAR, SRGB_CURVE, PQ, HLG = 8, 13, 16, 18
PRIMARIES: dict[int, Primaries] = {
    BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
    ADOBE_RGB: ((0.640, 0.330), (0.210, 0.710), (0.150, 0.060)),
}
D65 = (0.3127, 0.3290)
PAPER_WHITE_NITS = 203  # ITU-R BT.2408, with HLG shown at a peak of 1000
KNEE = 0.5  # share of paper white above which HDR highlights are squeezed into what is left
TABLE_SIDE = 33  # the usual size of a 3D colour table


@dataclass(frozen=True)
class ColourSpace:
    primaries: Primaries = PRIMARIES[BT709]
    transfer: int = SRGB_CURVE
    gamma: float | None = None  # a power in place of `transfer`


SRGB = ColourSpace()


def named_conversion(image: Image.Image) -> ImageFilter.Color3DLUT | None:
    """The filter that takes the image to sRGB, if it names a space that needs one."""
    if codes := image.info.get("nclx_profile"):
        primaries = PRIMARIES.get(codes["color_primaries"], SRGB.primaries)
        return conversion(ColourSpace(primaries, codes["transfer_characteristics"]))
    with suppress(Exception):  # damaged EXIF names nothing
        exif = image.getexif()
        uncalibrated = exif.get_ifd(IFD.Exif).get(Base.ColorSpace) == 0xFFFF
        if uncalibrated and exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) == "R03":
            return conversion(ColourSpace(PRIMARIES[ADOBE_RGB], gamma=2.2))
    return None


@lru_cache(maxsize=8)
def conversion(space: ColourSpace) -> ImageFilter.Color3DLUT | None:
    """The filter that takes `space` to sRGB, if it needs one."""
    is_hdr = space.transfer in (PQ, HLG)
    if space.primaries == SRGB.primaries and not (is_hdr or space.gamma):
        return None
    steps = _to_light(np.linspace(0, 1, TABLE_SIDE), space)
    light = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)  # red runs fastest
    light = (light @ np.linalg.solve(_to_xyz(SRGB.primaries), _to_xyz(space.primaries)).T).clip(0)
    if is_hdr:
        light = np.where(light > KNEE, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)), light)
    return ImageFilter.Color3DLUT(TABLE_SIDE, srgb_signal(light).clip(0, 1).astype(np.float32).ravel())


def srgb_signal(light: Values) -> Values:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _to_light(signal: Values, space: ColourSpace) -> Values:
    """Linear light, with white at 1. The HDR curves are those of ITU-R BT.2100."""
    if space.transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
        return np.asarray(nits / PAPER_WHITE_NITS)
    if space.transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.asarray(1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2 / PAPER_WHITE_NITS)
    if space.gamma:
        return signal**space.gamma
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: Primaries) -> Values:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, D65)]).T
    return np.asarray(columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3]))
