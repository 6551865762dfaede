"""The stock Firefox, started as a user's browser is and then driven by the W3C's WebDriver BiDi.

Playwright drives only its own build of Firefox, and Debian has no geckodriver for Selenium.
"""

import json
import shlex
import time
from contextlib import contextmanager
from itertools import count

import psutil
from websockets.sync.client import connect

PATIENCE = 120  # seconds
QUIET = {
    "network.dns.disabled": True,  # so that nothing but 127.0.0.1 can be reached
    "network.trr.mode": 5,  # nor is there DNS over HTTPS
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


def eventually(attempt):
    deadline = time.monotonic() + PATIENCE
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result


def write_starter(firefox, folder):
    """A program for `BROWSER`. It notes its process and the address that it was given."""
    (folder / "user.js").write_text(
        "".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in QUIET.items())
    )
    start = shlex.join([firefox, "--headless", "--profile", str(folder), "--remote-debugging-port", "0"])
    starter = folder / "start"
    starter.write_text(f'#!/bin/sh\necho $$ "$1" > {shlex.quote(str(folder))}/started\nexec {start} "$1"\n')
    starter.chmod(0o700)
    return starter


@contextmanager
def taken_over(folder):
    """The tab that the starter has opened, and the address that it was given."""

    def contents(name):
        return eventually(lambda: (folder / name).exists() and (folder / name).read_text())

    number, address = contents("started").split()
    process = psutil.Process(int(number))
    try:
        port = json.loads(contents("WebDriverBiDiServer.json"))["ws_port"]
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=PATIENCE) as socket:
            yield Tab(socket), address
    finally:
        process.kill()


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = eventually(self._page)["context"]

    def value(self, expression):
        target = {"context": self._context}
        reply = self._send("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return reply["result"].get("value")

    def sees(self, selector, text=""):
        """Waits for such an element to show, and gives its middle."""
        middle = eventually(
            lambda: self.value(f"""JSON.stringify([...document.querySelectorAll({json.dumps(selector)})]
                .filter((each) => each.checkVisibility() && each.textContent.includes({json.dumps(text)}))
                .map((each) => each.getBoundingClientRect())
                .map(({{ x, y, width, height }}) => [x + width / 2, y + height / 2])[0])""")
        )
        return [round(each) for each in json.loads(middle)]

    def click(self, selector, text="", times=1):
        self._act("pointer", _move(*self.sees(selector, text)), *[DOWN, UP] * times)

    def drag(self, start, end):
        self._act("pointer", _move(*start), DOWN, _move(*end), UP)

    def press(self, key):
        self._act("key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key})

    def _page(self):
        tabs = self._send("browsingContext.getTree")["contexts"]
        return next((each for each in tabs if each["url"].startswith("http://127.0.0.1:")), None)

    def _act(self, kind, *actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self._send("input.performActions", context=self._context, actions=sources)

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def _move(x, y):
    return {"type": "pointerMove", "x": x, "y": y}
