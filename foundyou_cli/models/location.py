"""Where what was prepared for this machine is kept."""

import os
from pathlib import Path

import platformdirs


def models_folder() -> Path:
    return Path(os.environ.get("FOUNDYOU_MODELS") or platformdirs.user_cache_path("foundyou") / "models")
