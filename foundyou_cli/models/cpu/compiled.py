"""The cache of compiled stages."""

import gc
import os
import re
import shutil
import sys
import time
from pathlib import Path

import openvino as ov
import xxhash
from filelock import FileLock

from foundyou_cli.errors import FoundYouError
from foundyou_cli.models import hub
from foundyou_cli.models.location import models_folder
from foundyou_cli.models.runtime import STANDARD_NETWORKS, Network, fetch_files, network_name
from foundyou_cli.models.weights import RANGES
from foundyou_cli.photos.isolation import Isolated, WorkerDied

MODELS = Path(__file__).parents[1]
COMPILE_TIMEOUT = 3600  # seconds
NAMED = "|".join(network for network in STANDARD_NETWORKS if isinstance(network, str))
COMPILED = re.compile(rf"({NAMED}|(frozen|[0-9a-f]{{12}})-\d+(-prompts)?)-[0-9a-f]{{16}}")
KEPT_SECONDS = 30 * 24 * 3600


def compiled_folder(network: Network, core: ov.Core) -> Path:
    """The folder with the stages of `network`, compiled now if it is not there."""
    cache, recipe = models_folder(), _recipe(core)
    together = (network, *STANDARD_NETWORKS) if network in STANDARD_NETWORKS else (network,)
    folders = {each: cache / f"{network_name(each)}-{recipe}" for each in together}
    if not folders[network].exists():
        fetch_files(network)  # here, where the progress bar can be seen
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "compiling.lock"):
            _drop_outdated(cache, folders[network])
            _prepare({each: folder for each, folder in folders.items() if not folder.exists()})
    return folders[network]


def _prepare(folders: dict[Network, Path]) -> None:
    if not folders:
        return  # another process or thread just did
    print("Preparing the models for this processor, once (a minute or two).", file=sys.stderr)
    try:
        with Isolated() as worker:  # torch and the converter leave with the process
            for network, folder in folders.items():
                worker.call(_compile, network, folder, timeout=COMPILE_TIMEOUT)
    except WorkerDied as death:
        raise FoundYouError(f"preparing a model failed ({death}): it needs 2 GB of memory") from death


def _recipe(core: ov.Core) -> str:
    """A digest of all that a compiled stage depends on, trained weights aside."""
    processor = [core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    digest = xxhash.xxh3_64(repr([ov.get_version(), processor, hub.IN_DAILY_USE]).encode())
    sources = [*MODELS.glob("networks/*.py"), *MODELS.glob("cpu/export/*.py"), MODELS / "regions.py", RANGES]
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def _drop_outdated(cache: Path, current: Path) -> None:
    """Those of earlier versions. Recent ones stay, or two installs would keep undoing each other's work."""
    for folder in cache.iterdir():
        other_recipe = folder.name.rpartition("-")[2] != current.name.rpartition("-")[2]
        if (
            COMPILED.fullmatch(folder.name)
            and other_recipe
            and time.time() - folder.stat().st_mtime > KEPT_SECONDS
        ):
            shutil.rmtree(folder, ignore_errors=True)


def _compile(network: Network, folder: Path) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # so that no library in this process can touch a card
    from foundyou_cli.models.cpu.export.convert import compile_network

    compile_network(network, folder)
    gc.collect()  # before the next network is loaded
