"""Real servers on loopback and a real browser, for tests and benchmarks."""

import base64
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 90_000
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_SHELL = "chromium-headless-shell"  # the same engine without the rest of the browser, for a third less work
expect.set_options(timeout=TIMEOUT_MS / 3)


def _script(name):
    return Path(__file__).with_name(name).read_text()


def find_browser(*, light=False):
    return next(filter(None, map(shutil.which, (_SHELL, *_BROWSERS) if light else (*_BROWSERS, _SHELL))), None)


@contextmanager
def open_browser(*, light=False):
    """The browser that people use, as benchmarks need, or else a `light` one if there is one."""
    with sync_playwright() as playwright:
        program = find_browser(light=light)
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()


def new_page(browser, width=1366, height=900, **options):
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(TIMEOUT_MS)
    return page


def wait_until(condition, seconds=TIMEOUT_MS / 1000):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not so after {seconds} s")
        time.sleep(0.05)
    return result


@dataclass
class Server:
    url: str
    process: psutil.Popen

    def kernels(self):
        """The processes that hold a kernel's listening sockets."""
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if sum(socket.status == "LISTEN" for socket in child.net_connections()) >= 5:
                    found.append(child)
        return found

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(self.url).port)) == 0


@contextmanager
def running(*arguments, cwd=None, env=None, python=sys.executable):
    """Run `python -m ...` until the block ends, and yield the server at the first link that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        private = {
            name: str(Path(folder, name)) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        }
        with log.open("w") as stream:
            process = psutil.Popen(
                [python, "-m", *map(str, arguments)],
                cwd=cwd,
                env=os.environ | private | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
            )

        def link():
            if process.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{log.read_text()}")
            return re.search(r"(http://\S+:[1-9]\d+\S*)\s", log.read_text())

        try:
            server = Server(wait_until(link)[1], process)
            wait_until(server.is_listening)  # Jupyter prints its link before it binds the port
            yield server
        finally:
            _stop(process)
            print(log.read_text())


def _stop(process):
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        process.terminate()
        psutil.wait_procs([process], timeout=10)
        for survivor in family:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()


def serving(*arguments, **options):
    """`chemwidgets serve` on a free port."""
    return running("chemwidgets", "serve", "--no-browser", "--port", 0, *arguments, **options)


def jupyterlab(folder, env=None):
    """JupyterLab on a free port, with its settings kept out of the user's own."""
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={free_port()}", f"--notebook-dir={folder}"]
    offline = ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    return running(
        "jupyterlab", *options, *offline, "--LabApp.extension_manager=readonly", "--expose-app-in-browser", env=env
    )


def write_notebook(path, code):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def run_in_lab(page, server, notebook, command="notebook:run-all-cells"):
    """Open a notebook in JupyterLab and run it."""
    page.goto(server.url.replace("/lab?", f"/lab/tree/{notebook}?"))
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'")
    page.evaluate("(command) => { window.jupyterapp.commands.execute(command) }", command)
    return page


def open_app(page, url):
    page.goto(url)
    return wait_for_app(page)


def wait_for_app(page):
    page.locator(".cw-app .cw-body .cw-card, .cw-app .cw-body .cw-field").first.wait_for()
    settle(page)
    return page


def settle(page, timeout_ms=TIMEOUT_MS):
    """Wait until no job runs and the page has not changed for a moment."""
    page.evaluate(_script("settle.js"), timeout_ms)


def _stages(page):
    """The titles of each stage's tabs."""
    script = "(buttons) => buttons.map((button) => [button.textContent, button.title.split('\\n')])"
    return dict(page.locator(".cw-stages button").evaluate_all(script))


def find_stage(page, title):
    """The button of the stage that holds a tab, or None in an app without stages."""
    name = next((name for name, titles in _stages(page).items() if title in titles), None)
    return name and page.locator(".cw-stages").get_by_role("button", name=name, exact=True)


def tab_button(page, title):
    return page.locator(".cw-tabs").get_by_role("button", name=title, exact=True)


def open_panel(page, title):
    """Open a tab, entering its stage first if it has one."""
    wait_until(lambda: title in panel_titles(page), TIMEOUT_MS / 3000)
    if stage := find_stage(page, title):
        stage.click()
        expect(stage).to_have_attribute("aria-pressed", "true")
    if _stages(page).get(title) != [title]:
        tab_button(page, title).click()
        expect(tab_button(page, title)).to_have_attribute("aria-pressed", "true")
    settle(page)


def panel_titles(page):
    """Those that apply, in every stage."""
    staged = [title for titles in _stages(page).values() for title in titles]
    return staged or page.locator(".cw-tabs button").all_inner_texts()


def open_panel_title(page):
    return page.locator(":is(.cw-stages, .cw-tabs) [aria-pressed=true]").last.inner_text()


def press(page, name):
    page.locator(".cw-app").get_by_role("button", name=name, exact=True).click()


def enter(page, label, text):
    """Type over a box's text key by key, as a person does, and press Enter."""
    box = page.get_by_label(label, exact=True)
    box.clear()
    box.press_sequentially(text)
    box.press("Enter")


def upload(page, label, *paths):
    page.get_by_label(f"{label} file").set_input_files(list(paths))


def drop(target, name, content):
    """Drag a file from the desktop on to an element."""
    target.evaluate(
        """(node, [name, encoded]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0))], name));
            const drag = (type) => node.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true}));
            ["dragover", "drop"].forEach(drag);
        }""",
        [name, base64.b64encode(content).decode()],
    )


def collect_downloads(page):
    """A list that gains each download from now on."""
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    return downloads


def download(page, name):
    """Press a button, and return the path of the file that it saves."""
    with page.expect_download() as pending:
        press(page, name)
    return Path(pending.value.path())


def stat(page, name):
    return page.locator(".cw-stats dl > div", has=page.get_by_text(name, exact=True)).locator("dd")


def card(page, title):
    return page.locator(".cw-card", has=page.get_by_role("heading", name=title))


def layout_faults(page):
    """Sideways scroll, clipped text, broken words, unlabelled controls and error banners, in words."""
    return page.evaluate(_script("layout_faults.js"))


def blind_sliders(page):
    """The sliders that cannot be on screen together with a result."""
    return page.evaluate(_script("blind_sliders.js"))
