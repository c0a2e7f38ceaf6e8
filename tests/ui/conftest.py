from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from cpa.report.export.chrome import find_chrome

PATIENCE = 120_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_chrome()) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It must ask no other host for anything, and none of our scripts may fail."""
    with browser.new_context(viewport={"width": 1366, "height": 1500}) as context:
        context.set_default_timeout(PATIENCE)
        page, asked, faults = context.new_page(), [], []
        page.on("request", lambda request: asked.append(urlsplit(request.url).hostname))
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
        assert set(asked) <= {"127.0.0.1", None}
        assert not [fault for fault in faults if "cpa-web" in fault]
