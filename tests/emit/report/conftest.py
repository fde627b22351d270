import shutil
from pathlib import Path

import pytest

from tests.support.running import skip_or_fail

# The first is the same engine without a browser's windows and services, and loads a page in half the time.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, CHROMIUMS)), None) or skip_or_fail("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture(scope="session")
def tab(chromium):
    """A page, and what has gone wrong in it. A new one for each test would cost more than most of them do."""
    page, trouble = chromium.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    return page, trouble


@pytest.fixture
def visit(tab):
    """Opens a file in Chromium, and fails the test on an error of its script or a request to a network."""
    page, trouble = tab
    trouble.clear()

    def visit(name):
        page.goto(Path(name).resolve().as_uri())
        return page

    yield visit
    page.evaluate("0")  # events arrive only during a call
    assert not trouble
