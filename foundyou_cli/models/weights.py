"""The trained files: those that ship with the package, or a user's own."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models import hub
from foundyou_cli.models.layout import OTHER_FILE, check_layout, read_header
from foundyou_cli.photos.atomic import told_plainly
from foundyou_cli.photos.fingerprint import content_key

SHIPPED = Path(__file__).with_name("shipped")
STARTER = SHIPPED / "foundyou.safetensors"
WHITENING = SHIPPED / "whitening.safetensors"
ANIMALS = SHIPPED / "animals.safetensors"
RANGES = SHIPPED / "ranges.safetensors"

SIDES = range(64, 1024 + 1, 32)  # pixels: the encoder's last stage has a stride of 32
TORCH_SIGNATURE = b"PK\x03\x04"  # `torch.save` writes a zip archive


@dataclass(frozen=True)
class Backbone:
    config: str  # in the `sam2` package
    file: hub.HubFile


SAM_2_1 = Backbone("configs/sam2.1/sam2.1_hiera_s.yaml", hub.SAM_2_1)
SAM_2_0 = Backbone(
    "configs/sam2/sam2_hiera_s.yaml",
    hub.HubFile(
        "facebook/sam2-hiera-small", "e080ada8afd19df5e165abe71b006edc7f4c3d4e", "sam2_hiera_small.pt", 184
    ),
)


@dataclass(frozen=True)
class Weights:
    """FoundYou's trained parameters and the input size that they expect. Without a file: frozen SAM 2.

    The `published` checkpoint, the authors' own, takes its references as consecutive frames of a video:
    uncropped, with soft masks, each in a temporal slot of its own.
    """

    path: Path | None = STARTER
    side: int = 512
    published: bool = False
    prompts_only: bool = False  # it is never given a memory, so those stages need no compiling

    @classmethod
    def open(cls, path: Path | None) -> Weights:
        """The weights in a user's file, checked to fit the network; the starter weights for None."""
        if path is None:
            return cls()
        path = path.expanduser().absolute()
        with told_plainly(f"read {path}", OTHER_FILE):
            if not path.is_file():
                raise FoundYouError(f"there is no file {path}: {OTHER_FILE}")
            if content_key(path) == content_key(STARTER):
                return cls()
            with path.open("rb") as file:
                if file.read(4) == TORCH_SIGNATURE:
                    from foundyou_cli.models.checkpoint import read_published

                    read_published(path)
                    return cls(path, 1024, published=True)
            shapes, metadata = read_header(path)
        check_layout(path, shapes, read_header(STARTER)[0])
        return cls(path, _stated_side(path, metadata))

    @property
    def backbone(self) -> Backbone:
        return SAM_2_0 if self.published else SAM_2_1

    @property
    def own_score(self) -> bool:
        """Whether the score is `sigmoid(logit)` alone: our calibration is not for the authors' logit."""
        return self.published

    @property
    def most_references(self) -> int:
        """How many references count. SAM 2 has 7 temporal slots; our references all share one."""
        return 7 if self.published else sys.maxsize

    @cached_property
    def fingerprint(self) -> str:
        trained = content_key(self.path)[:12] if self.path else "frozen"
        return f"{trained}-{self.side}" + "-prompts" * self.prompts_only


# Frozen SAM 2 at its own size draws finer edges than the adapted network: see docs/internals/quality.md.
EDGES = Weights(None, 1024, prompts_only=True)


def statement(backbone: hub.HubFile, side: int) -> dict[str, str]:
    """The metadata by which a file that we fit says what it belongs to."""
    return {"backbone": backbone.repository, "input_size": str(side)}


def _stated_side(path: Path, metadata: dict[str, str]) -> int:
    backbone, side = metadata.get("backbone"), metadata.get("input_size", "")
    if backbone != SAM_2_1.file.repository:
        raise FoundYouError(
            f"{path} states the backbone {backbone!r}, not {SAM_2_1.file.repository!r}: {OTHER_FILE}"
        )
    if not re.fullmatch("[0-9]{1,4}", side) or int(side) not in SIDES:
        raise FoundYouError(
            f"{path} states the input size {side!r}, not a multiple of {SIDES.step} "
            f"from {SIDES[0]} to {SIDES[-1]}: {OTHER_FILE}"
        )
    return int(side)
