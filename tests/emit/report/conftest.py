import shutil
from pathlib import Path

import pytest

from tests.support.running import skip_or_fail


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        skip_or_fail("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def visit(chromium):
    """Opens a file in Chromium, and fails the test on an error of its script or a request to a network."""
    page, trouble = chromium.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def visit(name):
        page.goto(Path(name).resolve().as_uri())
        return page

    yield visit
    page.close()
    assert not trouble
