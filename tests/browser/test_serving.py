"""The server as a class meets it."""

import json
import signal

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


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="module")
def classroom():
    with harness.serving("doe", "--base-url", "/class/one", "--token", "open sesame", "--max-kernels", 2) as server:
        yield server


def test_a_full_room_has_a_place_again_once_a_tab_closes(browser, page, classroom):
    first, second = (harness.open_app(harness.new_page(browser), classroom.url) for _ in range(2))
    harness.press(first, "linear")
    expect(harness.stat(first, "Residual df")).to_have_text("14")
    expect(harness.stat(second, "Residual df")).to_have_text("8")
    assert page.goto(classroom.url).status == 503
    expect(page.get_by_role("heading")).to_have_text("The room is full")

    harness.wait_until(lambda: len(classroom.kernels()) == 3)
    for visitor in (first, second):
        visitor.close(run_before_unload=True)
    harness.wait_until(lambda: len(classroom.kernels()) == 1, seconds=30)
    page.get_by_role("link", name="try again").click()
    expect(harness.stat(page, "Runs")).to_have_text("18")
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


def test_idle_and_abandoned_kernels_end_and_the_work_comes_back(page):
    with harness.serving("doe", "--idle-minutes", 0.15) as server:
        never_connected = page.request.get(server.url).text().partition('"kernelId": "')[2][:36]
        assert kernel_exists(page, server, never_connected)
        harness.open_app(page, server.url)
        harness.press(page, "linear")
        for kernel_id in (never_connected, kernel_id_of(page)):
            harness.wait_until(lambda kernel_id=kernel_id: not kernel_exists(page, server, kernel_id))
        page.reload()
        harness.press(page, "Restore")
        expect(harness.stat(page, "Residual df")).to_have_text("14")
