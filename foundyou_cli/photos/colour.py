"""From any of Pillow's modes and any colour profile to 8-bit sRGB on white."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from foundyou_cli.photos.named_colours import named_conversion

OPAQUE_MODES = ("RGB", "L", "CMYK", "LAB")
SAME_LEVELS = 2  # of 255: a profile that moves no colour further is one of sRGB's many copies


def is_flat(image: Image.Image) -> bool:
    return image.mode in OPAQUE_MODES and "transparency" not in image.info


def flattened(image: Image.Image, white: float) -> Image.Image:
    """Eight bits a channel with transparency on white, still in the file's own colour space."""
    if image.mode.startswith(("I", "F")):  # `convert` would clip these instead of scaling them
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 / white)
        return Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if not image.has_transparency_data:
        return image if image.mode in OPAQUE_MODES else image.convert(mode)
    image = image if image.mode == f"{mode}A" else image.convert(f"{mode}A")
    ground = Image.new(mode, image.size, "white")
    ground.paste(image, mask=image)
    return ground


def white_level(image: Image.Image) -> float:
    """The value of white in a deep grey image."""
    if image.mode.startswith("I;16"):
        return float(2 ** getattr(image, "tag_v2", {}).get(258, (16,))[0] - 1)  # a TIFF may have 12 bits
    if image.mode not in ("I", "F"):
        return 255
    brightest = image.getextrema()[1]  # 32-bit files do not state their range
    assert not isinstance(brightest, tuple)
    return next((white for white in (1, 255, 65535) if brightest <= 1.5 * white), brightest)


def to_srgb(image: Image.Image, file: Image.Image) -> Image.Image:
    """A flat `image`, whose colours are as the metadata of `file` says, in sRGB. May work in place."""
    profile = file.info.get("icc_profile")
    if not profile and image.mode == "RGB" and (conversion := named_conversion(file)):
        return image.filter(conversion)
    transform = _transform(profile, image.mode) if profile and isinstance(profile, bytes) else None
    if transform is None:
        return image if image.mode == "RGB" else image.convert("RGB")
    return ImageCms.applyTransform(image, transform, inPlace=image.mode == "RGB") or image


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None when there is nothing to do, or when the profile is damaged or for another kind of image."""
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except ImageCms.PyCMSError, OSError:
        return None
    if mode == "RGB":
        cube = np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T
        moved = np.asarray(ImageCms.applyTransform(Image.fromarray(cube.astype(np.uint8)), transform))
        if np.abs(moved - cube).max() <= SAME_LEVELS:
            return None
    return transform
