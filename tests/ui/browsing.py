"""Drives pages in a real Chromium."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from bench.server import DASHBOARD, serving
from cpa.report.export.chrome import find_chrome
from tests.support import SMALL

IN_A_BROWSER = [pytest.mark.browser, pytest.mark.skipif(not find_chrome(), reason="no Chrome or Chromium")]
ACCEPTED = ':is([data-mark="found"], [data-mark="wrongly added"])'


@contextmanager
def dashboard(folder, **environment):
    """Yields a function that gives a page's address."""
    with serving(DASHBOARD, folder, **environment) as (address, _):
        yield lambda name, **query: f"{address}/{name}?{urlencode({'corpus': SMALL} | query)}"


def settled(page):
    page.locator("h1").wait_for()
    page.wait_for_timeout(300)
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def press(page, text):
    page.get_by_test_id("stMain").get_by_text(text, exact=True).first.click()
    settled(page)


def panel(page, name):
    return page.locator(f'.cpa-panel[data-panel="{name}"]')


def drawn(page, name):
    """The edges that a panel of the viewer shows as predicted."""
    panel(page, name).wait_for()
    return sorted(panel(page, name).locator(ACCEPTED).evaluate_all("edges => edges.map(edge => edge.dataset.edge)"))


def make_move(page, move):
    """With the table's own controls. It returns once the move has been taken."""
    table = page.locator(".cpa-playing")
    if "answers" in move:
        for place, answer in enumerate(move["answers"]):
            table.locator(f'input[name="{place}"][value="{answer}"]').check()
        table.get_by_role("button", name="Send the answers").click()
        expect(page.locator(".cpa-questions")).to_have_count(0)
        return
    expect(table.locator(".cpa-status")).to_contain_text(f"Your turn, number {move.get('turn', 0) + 1}.")
    if "say" in move:
        table.get_by_label("Your message").fill(move["say"])
        table.get_by_role("button", name="Send", exact=True).click()
    elif "press" in move:
        table.get_by_role("button", name=move["press"].capitalize(), exact=True).click()
    else:
        for label, choices in move["chosen"].items():
            for choice in choices:
                if label == "Ingredients":
                    table.get_by_label(choice, exact=True).check()
                else:
                    table.get_by_label(label, exact=True).select_option(choice)
        table.locator(".cpa-action button").click()
    expect(page.locator(".cpa-status", has_text=f"Your turn, number {move.get('turn', 0) + 1}.")).to_have_count(0)


def asked_for(page):
    return {key: value for key, (value,) in parse_qs(urlsplit(page.url).query).items()}
