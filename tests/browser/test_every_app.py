"""Every panel of every app, in the narrowest window that is supported."""

import pytest

from chemwidgets.tools import TOOLS
from tests.browser import harness


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_panels_fit_and_ask_no_other_host(page, tool):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 1024, "height": 1800})
    with harness.serving(tool.name) as server:
        harness.open_app(page, server.url)
        for title in harness.panel_titles(page):
            harness.open_panel(page, title)
            assert harness.layout_faults(page) == [], title
    assert [url for url in requests if not url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:"))] == []
