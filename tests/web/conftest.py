from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue

import pytest
from playwright.sync_api import expect, sync_playwright

from foundyou_cli import Library
from foundyou_cli.web.pick import pick
from foundyou_cli.web.picker import Picker
from tests.web.rig import installed, served, write_photos
from tests.web.scripted import ScriptedLibrary

PATIENCE = 180_000  # milliseconds: a first run prepares the models
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="package")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_photos(folder)
    return folder


@pytest.fixture(scope="package")
def indexed(tmp_path_factory, photos):
    with Library(tmp_path_factory.mktemp("indexed"), device="cpu") as library:
        library.index(photos, deep=False, pets=False)
        yield library


@pytest.fixture
def library(indexed):
    """With the real networks. The tests share its cache, but none leaves a name behind."""
    yield indexed
    for thing in indexed.things():
        indexed.delete(thing.name, forever=True)


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """It knows Rex, who has six matches and four unsure photos."""
    monkeypatch.setattr("foundyou_cli.api.revising.revised", ScriptedLibrary.revised)
    with ScriptedLibrary(tmp_path) as library:
        library.name("Rex")
        yield library


@pytest.fixture
def address(scripted):
    with served(scripted) as address:
        yield address


@pytest.fixture
def no_outlines(monkeypatch):
    """For the tests of gestures, which need no network."""

    def prepare(picker):
        return {}

    def preview(picker):
        return {"outline": ""}

    monkeypatch.setattr(Picker, "_prepare", prepare)
    monkeypatch.setattr(Picker, "_preview", preview)


@pytest.fixture(scope="package")
def browser():
    chromium = installed("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def new_tab(browser):
    with ExitStack() as tabs:
        yield lambda **options: tabs.enter_context(watched(browser, **options))


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def picking(tab, models, monkeypatch):
    """Opens the picker on some references, and gives the future of what it returns."""
    monkeypatch.setenv("BROWSER", "true")
    addresses, started = SimpleQueue(), []
    with ThreadPoolExecutor() as pool:

        def start(*references):
            future = pool.submit(pick, models, references, addresses.put)
            started.append((future, address := addresses.get(timeout=60)))
            tab.goto(address)
            return future

        yield start
        for future, address in started:  # a failed test must not wait for ever
            if not future.done():
                tab.request.post(f"{address}choice", data={"references": None})


@contextmanager
def watched(browser, **options):
    """Fails its test on a script's error, a breach of the page's policy, or a request to another machine."""
    faults = []
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | options)
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    local = ("http://127.0.0.1:", "data:", "file:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.context.close()
    assert not faults
