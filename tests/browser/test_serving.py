"""The server as a class meets it."""

import json
import signal
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from chemwidgets.tools import TOOLS
from tests.browser import harness


def kernel_exists(page, server, kernel_id):
    return page.request.get(f"{server.url.partition('/doe')[0]}/api/kernels/{kernel_id}").ok


def kernel_id_of(page):
    return json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]


def test_the_launcher_leads_to_every_tool_and_ctrl_c_leaves_no_process(page, tmp_path):
    for planted in ("voila.py", "numpy.py", "ipywidgets.py"):
        (tmp_path / planted).write_text("open('ran', 'w')")
    with harness.serving(cwd=tmp_path, env={"PYTHONSAFEPATH": "1"}) as server:
        page.goto(server.url)
        assert page.locator("li h2").all_inner_texts() == [tool.title for tool in TOOLS]
        expect(page.locator("li svg")).to_have_count(len(TOOLS))
        page.get_by_role("button", name="Light / dark").click()
        page.get_by_role("link", name="DoE workbench").click()
        expect(page.locator(".cw-app")).to_have_css("color-scheme", "dark", timeout=harness.TIMEOUT_MS)
        family = server.process.children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        harness.wait_until(lambda: server.process.poll() is not None and not any(map(is_alive, family)))
    assert not (tmp_path / "ran").exists()


def test_ctrl_c_while_the_kernels_start_ends_quietly(capsys):
    with harness.serving() as server:
        time.sleep(1)  # the first kernels are then waiting for the imports
        family = server.process.children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        harness.wait_until(lambda: server.process.poll() is not None and not any(map(is_alive, family)))
    assert "Traceback" not in capsys.readouterr().out


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="module")
def classroom():
    with harness.serving("doe", "--base-url", "/class/one", "--token", "open sesame", "--max-kernels", 2) as server:
        yield server


def test_a_full_room_keeps_the_place_of_a_reload_and_frees_that_of_a_closed_tab(browser, page, classroom):
    first, second = (harness.open_app(harness.new_page(browser), classroom.url) for _ in range(2))
    harness.press(first, "linear")
    expect(harness.stat(first, "Residual df")).to_have_text("14")
    expect(harness.stat(second, "Residual df")).to_have_text("8")
    assert page.goto(classroom.url).status == 503
    expect(page.get_by_role("heading")).to_have_text("The room is full")

    first.locator("[data-kept]").wait_for(state="attached")
    assert first.reload().status == 200
    harness.press(first, "Restore")
    expect(harness.stat(first, "Residual df")).to_have_text("14")
    assert page.request.get(classroom.url).status == 503

    harness.wait_until(lambda: len(classroom.kernels()) == 3)
    for visitor in (first, second):
        visitor.close(run_before_unload=True)
    expect(harness.stat(page, "Runs")).to_have_text("18", timeout=harness.TIMEOUT_MS)
    harness.wait_until(lambda: len(classroom.kernels()) == 2)
    page.goto("about:blank")


def test_a_page_can_use_widgets_but_run_no_code(page, classroom, tmp_path):
    harness.open_app(page, classroom.url)
    replies = page.evaluate(
        """([id, code]) => new Promise((resolve) => {
            const socket = new WebSocket(`ws://${location.host}/class/one/api/kernels/${id}/channels`), seen = [];
            const send = (msg_type, content) => socket.send(JSON.stringify({
                header: {msg_id: msg_type, msg_type, session: "test", version: "5.3"},
                parent_header: {}, metadata: {}, content, channel: "shell",
            }));
            socket.onopen = () => (send("execute_request", {code, silent: false}), send("comm_info_request", {}));
            socket.onmessage = ({data}) => {
                seen.push(JSON.parse(data).header.msg_type);
                if (seen.at(-1) === "comm_info_reply") resolve(seen);
            };
        })""",
        [kernel_id_of(page), f"open({str(tmp_path / 'ran')!r}, 'w')"],
    )
    assert "execute_reply" not in replies
    assert not (tmp_path / "ran").exists()
    page.goto("about:blank")


@contextmanager
def frozen(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


def test_a_slow_start_is_announced_and_never_culled_but_an_idle_app_is(page):
    with harness.serving("doe", "--idle-minutes", 0.1) as server:
        scripts = []
        page.route("**/voila.js", lambda route: scripts.append(route))
        with frozen(server.process.children(recursive=True)):
            page.goto(server.url, wait_until="commit")
            expect(page.get_by_text("The app is starting")).to_be_visible()
        harness.wait_until(lambda: page.wait_for_timeout(50) or scripts)
        page.wait_for_timeout(7_000)  # longer than an app may be idle
        with frozen(server.kernels()):
            scripts[0].continue_()
            page.wait_for_timeout(6_000)  # longer than the widget manager waits for a first answer
            expect(page.get_by_text("The app is starting")).to_be_visible()
        page.unroute("**/voila.js")
        harness.press(page, "linear")
        expect(page.get_by_text("The app is starting")).to_have_count(0)
        assert page.locator("#cw-lost span").text_content() == ""

        expect(page.get_by_role("alert")).to_contain_text("nobody had used it")
        harness.wait_until(lambda: not kernel_exists(page, server, kernel_id_of(page)))
        page.reload()
        harness.press(page, "Restore")
        expect(harness.stat(page, "Residual df")).to_have_text("14")


def test_a_page_learns_that_its_server_has_gone_and_gets_its_work_back_after_a_restart(page, tmp_path):
    port = harness.free_port()
    command = ["chemwidgets", "serve", "doe", "--no-browser", "--port", port, "--base-url", f"http://127.0.0.1:{port}/"]
    home = {"XDG_STATE_HOME": str(tmp_path)}
    alert = page.get_by_role("alert")
    with harness.running(*command, env=home) as server:
        assert "?token=" in server.url
        harness.open_app(page, server.url)
        harness.press(page, "linear")
        page.locator("[data-kept]").wait_for(state="attached")
        with frozen([server.process]):  # like a network that has dropped, it neither answers nor refuses
            expect(alert).to_contain_text("The server cannot be reached", timeout=10_000)
        expect(alert).to_be_hidden()
        server.process.terminate()
        expect(alert).to_contain_text("Your last action did not happen", timeout=10_000)
    with harness.running(*command, env=home):
        expect(alert).to_contain_text("no longer running")
        page.reload()
        harness.press(page, "Restore")
        expect(harness.stat(page, "Residual df")).to_have_text("14")


@pytest.mark.skipif(sys.platform != "linux", reason="It reads another process's limits.")
def test_the_limit_on_open_files_is_raised_and_memory_is_capped_by_default(page):
    ours = psutil.Process()
    soft, hard = ours.rlimit(psutil.RLIMIT_NOFILE)
    ours.rlimit(psutil.RLIMIT_NOFILE, (256, hard))
    try:
        with harness.serving("doe") as server:
            harness.open_app(page, server.url)
            assert server.process.rlimit(psutil.RLIMIT_NOFILE)[0] == min(4096, hard)
            assert server.kernels()[0].rlimit(psutil.RLIMIT_DATA)[0] == 4 * 2**30
    finally:
        ours.rlimit(psutil.RLIMIT_NOFILE, (soft, hard))
