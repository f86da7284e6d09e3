"""The stock Firefox, which Playwright cannot drive, through Selenium and geckodriver."""

import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.browser import harness

_SCRIPTS = Path(harness.__file__).parent
_SHOWN = """[...document.querySelectorAll(arguments[0])].filter(
    (node) => node.checkVisibility() && [null, node.textContent].includes(arguments[1]))"""
_LOCAL_DRIVER = Path(__file__).parents[2] / ".tools" / "geckodriver" / "bin"


@contextmanager
def open_firefox(downloads):
    from selenium import webdriver

    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=_LOCAL_DRIVER)
    if not (browser and driver):
        pytest.skip("This needs Firefox and geckodriver; run .ci/install-slow.")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = browser, True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # it needs only loopback
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        firefox.set_window_size(1366, 1400)
        firefox.set_script_timeout(2 * harness.TIMEOUT_MS / 1000)
        yield Window(firefox, downloads)


class Window:
    """An app in Firefox. `errors` gains each script error."""

    def __init__(self, firefox, downloads):
        self.firefox, self.downloads, self.errors = firefox, downloads, []
        firefox.script.add_javascript_error_handler(lambda error: self.errors.append((error.text, error.stacktrace)))

    def run(self, script, *arguments):
        """One of the scripts that the tests in Chromium use."""
        return self.firefox.execute_script(f"return (\n{(_SCRIPTS / script).read_text()}\n)(...arguments)", *arguments)

    def settle(self):
        self.run("settle.js", harness.TIMEOUT_MS)

    def shown(self, selector, text=None):
        return self.firefox.execute_script(f"return {_SHOWN}", selector, text)

    def texts(self, selector):
        """Read in one step, since the page may replace an element at any moment."""
        return self.firefox.execute_script(f"return {_SHOWN}.map((node) => node.textContent)", selector, None)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def open(self, url):
        self.firefox.get(url)
        harness.wait_until(lambda: self.shown(".cw-app .cw-body :is(.cw-card, .cw-field)"))
        self.settle()

    def button(self, name):
        return harness.wait_until(lambda: self.shown(".cw-app button:enabled", name))[0]

    def upload(self, label, path):
        self.firefox.find_element("css selector", f"input[aria-label='{label} file']").send_keys(str(path))

    def download(self, button):
        """Press a button, and return the path of the file that it saves."""
        before = set(self.downloads.iterdir())
        button.click()

        def finished():
            new = set(self.downloads.iterdir()) - before
            with suppress(FileNotFoundError):
                return len(new) == 1 and [path for path in new if path.suffix != ".part" and path.stat().st_size]

        return harness.wait_until(finished)[0]

    def tabs(self):
        """Open each tab of each stage in turn, and yield its title."""
        for stage in self.texts(".cw-stages button") or [None]:
            if stage:
                self._choose(".cw-stages button", stage)
            for title in self.texts(".cw-tabs button") or [None]:
                if title:
                    self._choose(".cw-tabs button", title)
                yield title or stage

    def _choose(self, selector, name):
        self.shown(selector, name)[0].click()
        harness.wait_until(lambda: self.text(f"{selector}[aria-pressed=true]") == name)
        self.settle()
