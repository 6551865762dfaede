"""A web server for one person: on loopback, behind a secret address, with no log and no cache."""

import mimetypes
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from flask import Flask, Response, request, send_from_directory
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from werkzeug import Request
from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.utils import redirect

from foundyou_cli.errors import FoundYouError
from foundyou_cli.views.text import printable

LOOPBACK = "127.0.0.1"
MOST_REQUEST_BYTES = 1 << 20
MOST_REQUESTS = 16  # at once; a browser makes six
SHUTDOWN_SECONDS = 0.1

type Json = dict[str, Any]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "media-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def new_app() -> Flask:
    """An app with the static files, whose errors are one line of JSON."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES

    @app.get("/static/theme.css")
    def theme() -> Response:
        return send_from_directory("../views/templates", "theme.css")

    @app.before_request
    def refuse_forms() -> None:
        if request.method == "POST":
            request.get_json()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(FoundYouError)
    def refuse(error: FoundYouError) -> ResponseReturnValue:
        return {"error": explained(error)}, 400

    @app.errorhandler(ValidationError)
    def refuse_malformed(error: ValidationError) -> ResponseReturnValue:
        return {"error": f"the request is malformed: {error.errors()[0]['msg']}"}, 400

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    return app


def body[Asked: BaseModel](kind: type[Asked]) -> Asked:
    return kind.model_validate(request.get_json())


def query[Asked: BaseModel](kind: type[Asked]) -> Asked:
    return kind.model_validate(request.args.to_dict())


def explained(error: Exception) -> str:
    return printable(str(error) if isinstance(error, FoundYouError) else repr(error))


class Gate:
    """Lets through only what the page itself asks for.

    The token is in the path, since a cookie would also go to every other port of this machine.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """Stands for the token once. Other users of the machine can read a browser's command line."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        secret = shift_path_info(environ) or ""
        if _is_own(Request(environ)):
            if secrets.compare_digest(secret.encode(errors="replace"), self.token.encode()):
                return self._app(environ, start)
            if secret in self._tickets:
                self._tickets.discard(secret)
                return redirect(f"/{self.token}/", 303)(environ, start)
        return Forbidden("Open the address that foundyou printed in the terminal.")(environ, start)


@contextmanager
def serving(app: Flask, browse: bool = True) -> Iterator[str]:
    """Serve on a free port, and give the address. With `browse`, open it in the user's browser."""
    gate = Gate(app)
    # Requests run in a pool that is waited for: Python cannot exit under a thread that is inside a network.
    with ThreadPoolExecutor(MOST_REQUESTS) as pool:
        server = make_server(
            LOOPBACK,
            0,
            lambda environ, start: pool.submit(gate, environ, start).result(),
            threaded=True,
            request_handler=_Unlogged,
        )
        Thread(target=server.serve_forever, args=[SHUTDOWN_SECONDS], daemon=True).start()
        try:
            origin = f"http://{LOOPBACK}:{server.port}"
            if browse:
                Thread(target=_open_browser, args=[f"{origin}/{gate.ticket()}/"], daemon=True).start()
            yield f"{origin}/{gate.token}/"
        finally:
            server.shutdown()


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.05)  # Ctrl-C interrupts this on Windows too, unlike a lock


def _is_own(request: Request) -> bool:
    """Not from a site whose name was pointed at this machine, nor from a page on another of its ports."""
    host, port = request.headers.get("Host"), request.environ["SERVER_PORT"]
    is_link = request.method == "GET" and request.path == "/"  # a terminal may itself be a web page
    return (
        host in (f"{LOOPBACK}:{port}", f"localhost:{port}")
        and request.origin in (None, f"http://{host}")
        and (is_link or request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin"))
    )


def _open_browser(address: str) -> None:
    """In a process of its own, so that the browser neither prints among the results nor dies with Ctrl-C."""
    # Without TERM, `webbrowser` tries no text browser.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    subprocess.run(
        [sys.executable, "-I", "-m", "webbrowser", "-t", address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """A log line would hold the token, and the words that were searched for."""
