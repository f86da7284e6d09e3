import pytest

from tests.browser import harness


# Not for the whole session: while Playwright is open it runs an event loop, and apps would stop working inline.
@pytest.fixture(scope="package")
def browser():
    if not harness.find_browser():
        pytest.skip("Browser tests need Chromium or Chrome on PATH.")
    with harness.open_browser(light=True) as browser:
        yield browser


@pytest.fixture(scope="package")
def site(browser):
    """The address of a server of every app, each under its tool's name. Every page gets a kernel of its own."""
    with harness.serving() as server:
        yield server.url.removesuffix("/")


@pytest.fixture
def page(browser):
    """A page in a fresh profile. A script error on it fails the test."""
    page, errors = harness.new_page(browser), []
    page.on("pageerror", lambda error: errors.append(error.stack or error.message))
    yield page
    page.context.close()
    assert not errors
