"""The rows of `benchmarks.speed` for daily use: real libraries, HEIC, `sync` and the page."""

import shutil
import time
from dataclasses import dataclass

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from benchmarks import speed_table as table
from benchmarks.speed_timing import seconds_taken
from foundyou_cli import Library, Reference
from foundyou_cli.photos.geometry import Size
from tests.web.conftest import PATIENCE, QUIET
from tests.web.rig import drag, on_screen, open_thing, served

HOME_PHOTOS = 40
SYNCED_PHOTOS, NEW_PHOTOS = 5000, 50


@dataclass
class Daily:
    speed: object

    def prepare(self):
        folders = self.speed.folders
        for name in ("album", "household"):
            self._indexed(folders.home(name, HOME_PHOTOS)[1])
        for photos in folders.first_thing.values():
            self._indexed(photos)
        folders.home("album", NEW_PHOTOS)
        queries, photos = folders.ten_things(SYNCED_PHOTOS)
        shutil.rmtree(photos / "new", ignore_errors=True)
        with Library(self._indexed(photos), device="cpu") as library:
            for number, query in list(enumerate(queries))[len(library.things()) :]:
                library.remember(f"thing {number}", Reference(query.reference, query.box))
                library.album(f"thing {number}", self.speed.work / f"albums/{number}")
            library.sync()

    def homes(self):
        speed = self.speed
        for name in ("album", "household"):
            query, photos = speed.folders.home(name, HOME_PHOTOS)
            speed.index_beside(f"{name} at 12 MP", photos)
            ours, theirs = [speed.search(photos, query)], self._theirs(photos, query)
            table.within(f"`find` in {name} at 12 MP, the command", ours, "rclip's query", theirs, 4)
            with Library(speed.library(photos), device="cpu") as library:
                library.store.cache.clear()
                seconds = seconds_taken(lambda: library.find(Reference(query.reference, query.box)).run())  # noqa: B023
            table.within(f"`find` in {name} at 12 MP, from Python", [], "rclip's query", theirs, 4, seconds)

    def heic(self):
        speed = self.speed
        runs = {
            kind: [speed.search(each, speed.folders.queries[0])]
            for kind, each in speed.folders.first_thing.items()
        }
        table.within("`find`, ten matches in HEIC photos", runs["heic"], "in JPEG", runs["jpeg"], 1.5)

    def sync(self):
        """The new photos are those of a real album, and the things have been searched for before."""
        speed, (_, photos) = self.speed, self.speed.folders.ten_things(SYNCED_PHOTOS)
        library = "--library", shutil.copytree(speed.library(photos), speed.emptied("library-synced"))
        idle, index = (speed.repeated(speed.foundyou, command, *library) for command in ("sync", "index"))
        table.within("`sync` of ten things, nothing new", idle, "`index`", index, 2)
        new = shutil.copytree(speed.folders.home("album", NEW_PHOTOS)[1], photos / "new")
        try:
            ours = speed.foundyou("sync", *library)
            alone = speed.foundyou("index", new, "--library", speed.emptied("library-fresh"))
        finally:
            shutil.rmtree(new)
        table.within(
            f"`sync` of ten things after {NEW_PHOTOS} new photos", [ours], "indexing those", [alone], 3
        )

    def page(self):
        """In Chromium, once the photo or the results are on screen."""
        speed, query = self.speed, self.speed.folders.queries[0]
        theirs = self._theirs(speed.folders.jpeg, query)
        folder = shutil.copytree(speed.library(speed.folders.jpeg), speed.emptied("library-page"))
        reference = Reference(query.reference, query.box)
        with Library(folder, device="cpu") as library, sync_playwright() as playwright:
            library.store.cache.clear()
            library.remember("thing", reference)
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
            expect.set_options(timeout=PATIENCE)
            x, y = reference.prompt(Size(*Image.open(query.reference).size)).box.centre
            with served(library, Reference(query.reference)) as address:
                with tab.expect_response("**/prepare"):
                    tab.goto(address)
                times = {"a first click to its outline": (_click(tab, x, y), 0.5)}
                times["a second click"] = _click(tab, 1.15 * x, y), 0.5
                with tab.expect_response("**/prepare"):
                    tab.reload()
                times["a box, whose close-up is new"] = _box(tab, (x - 200, y - 200, x + 200, y + 200)), 0.5
                times["a search with ten matches"] = (
                    seconds_taken(lambda: open_thing(tab, address, "thing")),
                    4,
                )
                tab.wait_for_load_state("networkidle")
                times["a first answer to the new ranking"] = _answer(tab), 0.3
        for name, (seconds, target) in times.items():
            table.within(f"The page: {name}", [], "rclip's query", theirs, target, seconds)

    def _theirs(self, photos, query):
        self.speed.rclip.plant(photos, library := self.speed.work / f"rclip-{photos.name}")
        return self.speed.repeated(self.speed.rclip.query, photos, library, query.reference)

    def _indexed(self, photos):
        with Library(self.speed.library(photos), device="cpu") as library:
            library.models = self.speed.remembering
            library.index(photos)
            return library.folder


def _click(tab, x, y):
    place, start = on_screen(tab, x, y), time.perf_counter()
    with tab.expect_response("**/outline"):
        tab.mouse.click(*place)
    return time.perf_counter() - start


def _box(tab, box):
    start = time.perf_counter()
    with tab.expect_response(lambda reply: reply.url.endswith("/outline") and reply.json()["marks"]["box"]):
        drag(tab, box)
    return time.perf_counter() - start


def _answer(tab):
    tab.locator("#results .card .caption").first.click()
    start = time.perf_counter()
    with tab.expect_response("**/answers"):
        tab.keyboard.press("y")
    tab.wait_for_function(
        "() => /^Your last answer/.test(document.querySelector('.dock [role=status]').textContent)"
    )
    return time.perf_counter() - start
