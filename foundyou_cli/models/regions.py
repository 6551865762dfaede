"""Which part of a photo each index vector describes. Boxes are in the unit square."""

from foundyou_cli.photos.geometry import UNIT, grid

SIGLIP_SIDE = 256  # pixels
DINO_SIDE = 224  # pixels
DETR_SIDE = 448  # pixels
CROP_GROWTH = 1.1  # of a box, before it is cut out and embedded
IDENTITY_DIMENSIONS = 768
INDEX_DIMENSIONS = 256  # the leading whitened dimensions shortlist as well as all 768

# One SigLIP pass gives a vector for each window of its input.
WINDOWS = (UNIT, *grid(3, 0.5))

# A deep index makes a further pass over each tile.
TILES = (*grid(2, 0.6), *grid(3, 0.4))
