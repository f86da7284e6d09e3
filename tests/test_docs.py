"""The Python in the manual runs and makes the figures shown, and its links lead somewhere."""

import re

import pytest

from docs.figures import BLOCK, PAGES, ROOT, run_page

WITH_CODE = [page for page in PAGES if BLOCK.search(text := page.read_text("utf-8")) or "](figures/" in text]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", WITH_CODE, ids=name_of)
def test_code_in_page_runs_and_makes_its_figures(page, tmp_path):
    assert [figure.name for figure in run_page(page, tmp_path) if not figure.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
