"""The pretrained backbones, downloaded once and then read without any network use."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from foundyou_cli.errors import FoundYouError

# Seconds. Setups with a mirror set HF_HUB_ETAG_TIMEOUT to decades, which overflows the hub's HTTP client.
LONGEST_WAIT = 24 * 3600


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str  # a commit, so that a later upload cannot change the results
    name: str
    megabytes: int

    def fetch(self) -> Path:
        """The file on disk."""
        return self._cached() or self._download()

    def _cached(self) -> Path | None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    @cache  # noqa: B019 (a few constants): a second thread's attempt is no news
    def _announce(self) -> None:
        print(f"Downloading {self.name} of {self.repository} ({self.megabytes:,} MB), once.", file=sys.stderr)

    def _download(self) -> Path:
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
        self._announce()
        try:
            return Path(hf_hub_download(self.repository, self.name, revision=self.revision))
        except Exception as error:  # the hub client lets its HTTP library's errors through
            cause = str(error).partition("\n")[0]
            raise FoundYouError(
                f"could not download {self.name} of {self.repository} from huggingface.co: "
                f"check the connection and the free disk space, and run this again ({cause})"
            ) from error


SIGLIP = HubFile(
    "timm/ViT-B-16-SigLIP2-256",
    "fb14461786ff5cd7b18210817522546f28c7143a",
    "open_clip_model.safetensors",
    1501,
)
SIGLIP_TOKENIZER = HubFile(SIGLIP.repository, SIGLIP.revision, "tokenizer.json", 34)
SAM_2_1 = HubFile(
    "facebook/sam2.1-hiera-small", "ee5bba1d82bb8749febdf90f45e84b687142ba03", "model.safetensors", 184
)
DINO = HubFile(
    "timm/vit_base_patch14_dinov2.lvd142m",
    "4685c99dabffe5affac90bd99dbffd25801ae58d",
    "model.safetensors",
    346,
)
DETR = HubFile(
    "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "model.safetensors", 167
)

IN_DAILY_USE = (SIGLIP, SIGLIP_TOKENIZER, SAM_2_1, DINO, DETR)


def fetch_all() -> None:
    """Get all that is in daily use at once, so that no later command needs the network."""
    for file in IN_DAILY_USE:
        file.fetch()
