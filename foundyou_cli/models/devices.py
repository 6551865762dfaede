"""Which device runs the networks."""

import platform
import re
import shutil
import sys
import warnings

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models.location import models_folder


def choose_device(wanted: str) -> str:
    """`cpu`, `cuda`, `cuda:N`, `mps`, or `torch` (the plain fp32 modules on the CPU), checked to work."""
    if wanted == "auto":
        return _best_device()
    if not re.fullmatch(r"cpu|torch|mps|cuda(:\d+)?", wanted):
        raise FoundYouError(f"unknown device {wanted!r}: use --device auto, cpu, cuda, cuda:N or mps")
    if wanted == "mps" and not _has_mps():
        raise FoundYouError("torch finds no mps device here: use --device cpu")
    if wanted.startswith("cuda") and (fault := _cuda_fault(wanted)):
        raise FoundYouError(f"torch cannot use {wanted} here ({fault}): use --device cpu")
    return wanted


def _best_device() -> str:
    # Importing torch takes seconds, so first look for a sign of a GPU.
    if not shutil.which("nvidia-smi"):
        return "mps" if _has_mps() else "cpu"
    if fault := _cuda_fault("cuda"):
        print(
            f"Using the CPU, as torch cannot use the NVIDIA card ({fault}). "
            "FOUNDYOU_DEVICE=cpu skips this check.",
            file=sys.stderr,
        )
        return "cpu"
    return "cuda"


def _cuda_fault(device: str) -> str | None:
    """Why a sum fails on the card. `is_available` is true even for one that the build has no kernels for."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):  # torch would say the same in a dozen lines
            torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:  # the latter from a build without CUDA
        return re.split(r"\n|\. ", str(error).strip())[0]
    return None


def _has_mps() -> bool:
    """A yes is kept for this torch and this macOS, so that a search from the cache imports no torch."""
    if (sys.platform, platform.machine()) != ("darwin", "arm64"):
        return False
    from importlib.metadata import version

    seen = models_folder() / f"mps-{version('torch')}-{platform.release()}"
    if not seen.exists():
        import torch

        if not torch.backends.mps.is_available():
            return False
        seen.parent.mkdir(parents=True, exist_ok=True)
        seen.touch()
    return True
