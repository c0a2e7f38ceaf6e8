"""Two people in two browsers, from the link to their codes."""

import pytest
from playwright.sync_api import expect

import cpa as api
from bench.server import HOST, serving
from cpa.people import exports, sittings
from tests.people.playing import Script
from tests.support import AWKWARD, SMALL
from tests.ui.browsing import IN_A_BROWSER, make_move

pytestmark = IN_A_BROWSER
PHONE = {"width": 360, "height": 740}


def join(page, link):
    page.goto(link)
    page.get_by_role("button", name="I agree to take part").click()
    page.get_by_role("button", name="Start").click()


@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_two_people_play_to_their_codes(environment, matching, browser, page, tmp_path):
    corpus = SMALL if environment == "crafting" else str(matching)
    with serving([*HOST, "--corpus", corpus], tmp_path) as (address, _), browser.new_context(viewport=PHONE) as mobile:
        phone = mobile.new_page()
        join(page, f"{address}/?participant=ann")
        expect(page.get_by_role("heading")).to_have_text("Waiting for a partner")
        join(phone, f"{address}/?PROLIFIC_PID=bob")
        for each in (page, phone):
            each.locator(".cpa-status b").wait_for()
        first, second = (page, phone) if "Your turn" in page.locator(".cpa-status").inner_text() else (phone, page)
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert all(each.input_value() == "" for each in first.locator("select").all())

        second.get_by_label("Your message").fill("half a thou")
        second.context.set_offline(True)
        make_move(first, {"say": AWKWARD})
        second.context.set_offline(False)
        expect(second.locator(".cpa-said span")).to_have_text(AWKWARD)
        second.reload()
        expect(second.get_by_label("Your message")).to_have_value("half a thou")

        (study,), script = sittings.studies(), Script()
        while (sitting := sittings.of_study(study.name)[0]).awaited:
            player = sitting.awaited[0]
            make_move((first, second)[player - 1], script.move(sitting, player))
        codes = {each.locator(".cpa-code").inner_text() for each in (page, phone)}
    assert len(codes) == 2 and sitting.play.is_finished
    assert api.load_corpus(exports.export(study)[0]).games[0].utterances[0].text == AWKWARD


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_hosts_a_game(page, tmp_path, installed, source):
    command = [installed(source), "-m", "cpa", "host", "--corpus", SMALL, "--partner", "helpful"]
    with serving(command, tmp_path) as (address, _):
        join(page, f"{address}/?participant=ann")
        expect(page.locator(".cpa-status")).to_contain_text("Your turn")
        expect(page.locator(".cpa-node").first).to_be_visible()
