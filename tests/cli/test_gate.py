"""Who gets an answer from the server."""

import http.client
import re
from urllib.parse import urlsplit

import pytest

from chemwidgets.cli.serving.options import Options
from tests.browser import harness

SCRIPT = "/voila/static/voila.js"
KERNEL = "/api/kernels/00000000-0000-0000-0000-000000000000"


def get(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=90)
    connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
    with connection.getresponse() as response:
        response.read()
        return response


@pytest.fixture(scope="module")
def private():
    with harness.serving("doe") as server:
        yield server


def test_by_default_it_listens_on_loopback_alone(private):
    assert {socket.laddr.ip for socket in private.process.net_connections() if socket.status == "LISTEN"} == {
        "127.0.0.1"
    }
    assert get(private, "/").status == get(private, SCRIPT).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "image"},
    ],
    ids=str,
)
def test_another_site_gets_nothing(private, headers):
    assert {get(private, path, **headers).status for path in ("/", "/doe", SCRIPT, f"{KERNEL}/channels")} == {403}


def test_a_link_from_another_site_works(private):
    assert get(private, "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document").status == 200


@pytest.mark.parametrize(
    "path", ["/voila/files/doe.ipynb", "/voila/api/contents", "/voila/render/doe.ipynb", "/api/kernels", "/tga"]
)
def test_no_file_or_list_of_kernels_is_served(private, path):
    assert get(private, path).status == 404


def test_behind_a_proxy_nothing_is_served_without_the_token(tmp_path):
    port = harness.free_port()
    address = f"http://localhost:{port}/chem/"
    command = ["chemwidgets", "serve", "doe", "--no-browser", "--port", port, "--base-url", address]
    with harness.running(*command, env={"XDG_STATE_HOME": str(tmp_path)}) as server:
        token = re.fullmatch(rf"{address}doe\?token=(\S{{32}})", server.url)[1]
        for path in ("/", "/doe", "/doe?token=wrong", "/doe?token=%ff", SCRIPT, KERNEL):
            assert get(server, f"/chem{path}").status == 403
        cookies = get(server, f"/chem/?token={token}").headers.get_all("Set-Cookie")
        assert get(server, f"/chem{SCRIPT}", Cookie="; ".join(cookie.split(";")[0] for cookie in cookies)).status == 200


@pytest.mark.parametrize(
    ("host", "private"), [("127.0.0.1", True), ("localhost", True), ("::1", True), ("0.0.0.0", False), ("", False)]
)
def test_only_loopback_may_go_without_a_token(host, private):
    assert Options([], host, 1, "/", "", False, 1, 1, 1).is_private == private
