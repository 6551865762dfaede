"""Requests that the page's own server must refuse."""

import json
import shutil
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import psutil
import pytest
from flask import Flask

from foundyou_cli import Reference
from foundyou_cli.photos.fingerprint import content_key
from foundyou_cli.web.server import Gate, new_app, serving
from tests.web.rig import served


@pytest.fixture
def given(photos, tmp_path):
    """A photo that is not in the library."""
    path = tmp_path / "given.jpg"
    path.write_bytes((photos / "rocket.jpg").read_bytes() + b"\0")
    return path


@pytest.fixture
def address(scripted, given):
    with served(scripted, Reference(given)) as address:
        yield address


def fetch(address, path="", body=None, **headers):
    """`path` goes out as it is. With a leading slash, it lacks the token."""
    parts = urlsplit(address)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request(
            "GET" if body is None else "POST",
            path if path.startswith("/") else parts.path + path,
            None if body is None else json.dumps(body),
            {"Content-Type": "application/json"} | headers,
        )
        response = connection.getresponse()
        response.data = response.read()
        return response


def test_it_listens_on_loopback_alone(address):
    sockets = [each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.ip for each in sockets if each.port == urlsplit(address).port] == ["127.0.0.1"]


def test_everything_needs_the_token(address):
    for path in ["", "things", "static/page.js", "static/theme.css", "photos/given-0/large"]:
        assert fetch(address, path).status == 200
        for prefix in ["/", "/wrong/", "/%C3%A9/", urlsplit(address).path[:-2] + "/"]:
            assert fetch(address, prefix + path).status == 403


def test_a_ticket_works_once():
    gate, outer = Gate(new_app()), Flask(__name__)
    outer.wsgi_app = gate
    url = f"http://127.0.0.1:1234/{gate.ticket()}/"
    assert outer.test_client().get(url).location == f"/{gate.token}/"
    assert outer.test_client().get(url).status_code == 403


def test_other_hosts_and_origins_are_refused(address):
    port = urlsplit(address).port
    assert (
        fetch(
            address, "here", {"tab": ""}, Host=f"localhost:{port}", Origin=f"http://localhost:{port}"
        ).status
        == 200
    )
    for headers in [
        {"Host": f"photos.example:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "cross-site"},
    ]:
        assert fetch(address, "here", {"tab": ""}, **headers).status == 403
        assert fetch(address, "photos/given-0/large", **headers).status == 403
    for path in ("here", "sync", "done"):
        assert fetch(address, path, {"tab": ""}, Content_Type="text/plain").status == 415


def test_another_local_page_gets_no_photo_even_with_the_token(tab, address):
    neighbour = Flask(__name__)
    neighbour.get("/")(lambda: "A neighbour")
    load = "url => Object.assign(new Image(), {src: url}).decode().then(() => true, () => false)"
    with serving(neighbour, browse=False) as elsewhere:
        tab.goto(elsewhere)
        assert not tab.evaluate(load, f"{address}photos/given-0/large")
    tab.goto(address)
    assert tab.evaluate(load, f"{address}photos/given-0/large")
    assert not tab.context.cookies()


def test_only_library_photos_and_given_ones_are_served(address, scripted, photos, given):
    key = content_key(scripted.pictures / "00.jpg")
    for path in [
        f"photos/{key}/tile",
        f"photos/{key}/large",
        f"photos/{key}/original",
        "photos/given-0/tile",
    ]:
        response = fetch(address, path)
        assert (response.status, response.headers["Cache-Control"]) == (200, "no-store")
    for photo in ["given-1", content_key(given), quote(str(given), safe=""), "..", "%00"]:
        assert fetch(address, f"photos/{photo}/large").status == 404
        assert fetch(address, f"photos/{photo}/original").status == 404
    assert fetch(address, "outline", {"marks": {"id": "../given.jpg", "points": [[5, 5]]}}).status == 404
    assert fetch(address, "static/../server.py").status == 404
    assert scripted.store.cache.get(key, "tile/400/(0, 0, 64, 48)")
    assert not scripted.store.cache.get(content_key(given), "tile/400/(0, 0, 640, 427)")
    shutil.copy(photos / "cup.jpg", given)
    assert fetch(address, "photos/given-0/large").status == 410


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("outline", []),
        ("outline", {"marks": {"id": "given-0", "points": [[0.5, 3]]}}),
        ("outline", {"marks": {"id": "given-0", "box": [0, 0, 10**400, 9]}}),
        ("outline", {"marks": {"id": "given-0", "points": [[5, 5]] * 101}}),
        ("outline", {"marks": {"id": "\udcff"}}),
        ("outline", {"marks": {"id": "given-0"}, "close_up": [9, 9, 9, 9]}),
        ("photos/given-0/large?at=nan", None),
        ("photos/given-0/clip", None),
        ("photos?month=May", None),
        ("photos?month=2020-01&start=-1", None),
        ("folders", {"folder": "no/such/folder"}),
        ("folders", {"folder": "\0"}),
        ("index", {"folder": " "}),
        ("jobs/7", None),
        ("things/picture?name=Rex&id=x", None),
        ("things/rename", {"name": "Rex", "other": " "}),
        ("things/merge", {"name": "Rex", "other": "rex"}),
        ("photos/given-0/tile?part=9,9,1,1", None),
        ("searches", {}),
        ("searches", {"name": "nobody\udcff"}),
        ("searches/7/answers", {"marks": {"id": "x"}, "is_it": True}),
    ],
)
def test_bad_input_gets_one_line(address, path, body):
    response = fetch(address, path, body)
    assert 400 <= response.status < 500
    assert json.loads(response.data)["error"].isprintable()
