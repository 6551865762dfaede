"""A tiny library's photos, the real command, and the steps that many tests take on the page."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from skimage import data

from foundyou_cli.web.page import Page

CUP = (170, 15, 412, 305)  # in cup.jpg
MARKUP = "<img src=x onerror=\"document.title='run'\">&amp; {{7*7}} 杯 كوب"
ODD_FILE = MARKUP + os.fsdecode(b"\xff") + ".jpg"
ODD_FILE_SHOWN = MARKUP + "\\xff.jpg"


def write_photos(folder):
    """Three of one cup, of which one is stored on its side, and five of other things."""
    cup = Image.fromarray(data.coffee())
    photos = {
        "cup.jpg": cup,
        "turned.jpg": cup.crop((60, 0, 520, 400)).transpose(Image.Transpose.ROTATE_90),
        ODD_FILE: cup.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        **{
            f"{name}.jpg": Image.fromarray(getattr(data, name)())
            for name in ("astronaut", "rocket", "camera")
        },
        **{f"{name}.jpg": Image.fromarray(getattr(data, name)()) for name in ("brick", "coins")},
    }
    for year, (name, image) in enumerate(photos.items(), 2016):
        exif = Image.Exif()
        exif[0x0112] = 6 if name == "turned.jpg" else 1
        exif.get_ifd(0x8769)[0x9003] = f"{year}:05:17 12:00:00"
        image.save(folder / name, exif=exif, quality=92)


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"these tests need {names[0]} on PATH"
    return path


@contextmanager
def foundyou(*arguments, browser="true"):
    """The running command, and the address that it announced."""
    command = [sys.executable, "-m", "foundyou_cli", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"BROWSER": str(browser)}, **pipes) as process:
        try:
            said = []
            while not (address := re.search(r"http://\S+", line := process.stderr.readline())):
                assert line, said
                said.append(line)
            yield process, address[0]
        finally:
            process.kill()


def on_screen(tab, x, y):
    """Where the picker shows this pixel of its photo."""
    return tab.locator("#picker .stage.loaded").evaluate(
        "(svg, [x, y]) => (({x, y}) => [x, y])(new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()))",
        [x, y],
    )


def drag(tab, box):
    tab.mouse.move(*on_screen(tab, *box[2:]))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, *box[:2]), steps=2)
    tab.mouse.up()


def filled(path, size):
    """An SVG path's mask, by the even-odd rule."""
    mask = np.zeros(size[::-1], bool)
    for ring in re.findall(r"M([^Z]+)Z", path):
        image = Image.new("1", size)
        ImageDraw.Draw(image).polygon([float(value) for value in ring.split()], fill=1)
        mask ^= np.asarray(image)
    return mask


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def served(library, *references):
    return Page(library, references).served(browse=False)


def open_thing(tab, address, name, **place):
    tab.goto(f"{address}#{urlencode({'thing': name, **place})}")
    settled(tab)


def settled(tab):
    """The search has ended, and every answer is stored."""
    expect(tab.locator("#notices [data-part=saving]")).not_to_contain_text("Saving")
    expect(tab.locator("#thing header [role=status]:not(.busy)")).to_contain_text("match")


def card(tab, name):
    return tab.locator("#results .card", has_text=name)


def button(scope, name):
    return scope.get_by_role("button", name=re.compile(f"^{name}\\b"))


def outlined(tab):
    expect(tab.locator("#picker .stage.loaded")).to_be_visible()
    expect(tab.locator("#picker [role=status]")).to_contain_text("Is that it?")
    return tab.locator("#picker .outline").get_attribute("d")
