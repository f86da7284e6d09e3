"""The server's token, room and reliance on Voila, with no browser."""

import asyncio
import stat
import sys
import time
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from chemwidgets import InputError
from chemwidgets.cli.main import app
from chemwidgets.cli.serving import forking, pages, server, tokens
from chemwidgets.cli.serving.options import Options
from chemwidgets.cli.serving.room import Room, Visit
from tests.browser import harness


@pytest.fixture
def token_of(tmp_path, monkeypatch):
    """The token that `serve` would print, with nothing served."""
    served = []
    monkeypatch.setattr(tokens.platformdirs, "user_state_path", lambda *_, **__: tmp_path / "state")
    monkeypatch.setattr(forking, "prepare", lambda options: None)
    monkeypatch.setattr(server, "run_server", served.append)

    def token_of(path, *arguments):
        address = ["--port", str(harness.free_port()), "--base-url", f"http://localhost/{path}"]
        CliRunner().invoke(app, ["serve", *address, *arguments], catch_exceptions=False)
        return served[-1].token

    return token_of


def test_a_token_is_kept_for_its_address_until_it_is_renewed(token_of):
    first = token_of("one")
    assert token_of("one") == first != token_of("two")
    assert token_of("one", "--token", "mine") == "mine"
    assert token_of("one") == first != token_of("one", "--new-token") == token_of("one")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows guards the user's folder instead.")
def test_only_its_owner_can_read_a_kept_token(token_of, tmp_path):
    token = token_of("one")
    (path,) = (tmp_path / "state" / "tokens").iterdir()
    assert path.read_text() == token
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]


def test_a_token_that_cannot_be_kept_still_guards_the_server(token_of, tmp_path, caplog):
    (tmp_path / "state").touch()
    assert len(token_of("one")) == 32
    assert "will not work after a restart" in caplog.text


@pytest.mark.parametrize("arguments", [("--new-token", "--token", "mine"), ("--memory-per-user", "0.2")])
def test_options_that_cannot_work_are_refused(token_of, arguments):
    with pytest.raises(InputError, match=arguments[0]):
        token_of("one", *arguments)


class Kernels(dict):
    """A manager of kernels to which no page has connected."""

    get_kernel = dict.get

    def start(self):
        async def is_alive():
            return True

        self["kernel"] = SimpleNamespace(is_alive=is_alive, shutting_down=False, provisioner=SimpleNamespace(pid=0))
        return "kernel"

    def kernel_model(self, kernel_id):
        return {"connections": 0}

    async def shutdown_kernel(self, kernel_id, now):
        del self[kernel_id]


def test_a_kernel_lasts_while_its_page_loads_and_ends_once_that_page_has_vanished(monkeypatch):
    monkeypatch.setattr("chemwidgets.cli.serving.room.restrain", lambda *_: set())
    running = Kernels()
    room = Room(running, Options([], "127.0.0.1", 1, "/", "", False, 1, 60, 1))
    visit, now = room.enter(""), time.time()
    visit.kernel_id = running.start()

    def is_running_at(seconds):
        monkeypatch.setattr(time, "time", lambda: now + seconds)
        asyncio.run(room.sweep())
        return bool(running)

    assert is_running_at(200)
    visit.is_sending_page = False
    for seconds in (280, 360):
        assert is_running_at(seconds)
        assert asyncio.run(room.hear_from(visit.name)) == "starting"
    assert not is_running_at(460)
    assert room.enter("another tab") is None
    assert room.enter(visit.name)
    assert room.enter(visit.name) is None


@pytest.mark.parametrize(
    ("html", "words"), [("<html>", "name a page's kernel"), (f'"kernelId": "{"0" * 36}"', "did not start")]
)
def test_a_page_with_no_kernel_or_no_app_is_an_error(monkeypatch, html, words):
    async def voila_page(self, path):
        yield html

    async def load():
        return [piece async for piece in object.__new__(pages.AppPage)._app("doe", Visit())]

    monkeypatch.setattr(pages.TornadoVoilaHandler, "get_generator", voila_page)
    with pytest.raises(RuntimeError, match=words):
        asyncio.run(load())
