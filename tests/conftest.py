import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from examples.demo_photos import CUP, make_photos
from foundyou_cli import Library, Reference
from foundyou_cli.models.engine import Models

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="Where the networks run, such as cuda.")


@pytest.fixture(scope="session")
def device(pytestconfig):
    return pytestconfig.getoption("device")


@pytest.fixture(scope="session")
def datasets():
    """The outside photo sets, for tests marked `datasets`."""
    return Path(os.environ["FOUNDYOU_DATASETS"]).resolve()


@pytest.fixture(autouse=True)
def private_library(tmp_path_factory, monkeypatch, device):
    """No test touches the library of the person who runs it."""
    monkeypatch.setenv("FOUNDYOU_LIBRARY", str(tmp_path_factory.mktemp("library")))
    monkeypatch.setenv("FOUNDYOU_DEVICE", device)


@pytest.fixture(scope="session")
def models(device):
    return Models(device)


@pytest.fixture(scope="session")
def demo(tmp_path_factory, device):
    """The demo's photos, and a library of them that has already looked for the cup."""
    folder = tmp_path_factory.mktemp("demo")
    masks = make_photos(folder)
    cup = Reference(folder / "cup.jpg", CUP)
    with Library(folder / "library", device=device) as library:
        library.index(folder / "photos", deep=False)
        library.find(cup).run()
    return SimpleNamespace(folder=folder, photos=folder / "photos", cup=cup, masks=masks)


@pytest.fixture
def demo_library(demo, models, private_library):
    """This test's own copy of the demo's library, which the command uses too."""
    shutil.copytree(demo.folder / "library", os.environ["FOUNDYOU_LIBRARY"], dirs_exist_ok=True)
    with Library(device=models.device) as library:
        library.models = models
        yield library
