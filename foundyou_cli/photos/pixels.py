"""From an opened file to sRGB pixels, no more of them than are needed."""

from PIL import Image

from foundyou_cli.photos.colour import flattened, is_flat, to_srgb, white_level

BAND_PIXELS = 4_000_000  # converted at a time, so that a huge image is never held twice
THUMBNAIL_SLACK = 240 / 256  # many iPhones' thumbnails are 320 x 240, and a whole HEIC is very slow to decode


def load_reduced(image: Image.Image, min_side: int | None) -> Image.Image:
    """Decode at the cheapest size whose sides reach `min_side`: a JPEG's DCT scales, a HEIC's thumbnails."""
    if min_side:
        side = int(min_side * THUMBNAIL_SLACK) if image.format == "HEIF" else min_side
        image.draft(None, (side, side))
    image.load()
    pixels = to_srgb(reduced(image, min_side), image)
    # A plain image: no open file, and no EXIF that could get into an output.
    plain = pixels.copy() if pixels is image else pixels
    plain.info = {}
    return plain


def reduced(image: Image.Image, min_side: int | None) -> Image.Image:
    """`image` made flat and shrunk by a whole factor."""
    factor = max(min(image.size) // min_side, 1) if min_side else 1
    if is_flat(image):
        return image.reduce(factor) if factor > 1 else image
    white = white_level(image)
    rows = factor * max(BAND_PIXELS // (image.width * factor), 1)
    result = None
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        band = flattened(band, white).reduce(factor)
        result = result or Image.new(band.mode, (band.width, -(-image.height // factor)))
        result.paste(band, (0, top // factor))
    assert result
    return result
