"""What a user sees and clicks on a laptop, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from cpa.runs.store import stored_jobs
from tests.ui.browsing import IN_A_BROWSER, asked_for, dashboard, press, settled

pytestmark = IN_A_BROWSER
WIDTH, HEIGHT = 1280, 800
VIEWS = [
    ("", {}),
    ("games", {}),
    ("predictions", {}),
    ("predictions", {"mode": "what-if"}),
    ("compare", {}),
    ("compare", {"part": "slices"}),
    ("ablations", {}),
    ("ablations", {"tab": "controls"}),
    ("probing", {}),
    ("correlation", {}),
]

# Leaves the first panel with one point, at this ToM F1, and gives its place in the window.
ONE_POINT_AT = """async (plot, end) => {
    await Plotly.restyle(plot, {x: [[end]], y: [[0]]}, [plot.data.findIndex(trace => trace.customdata)]);
    const {xaxis, yaxis} = plot._fullLayout, {left, top} = plot.getBoundingClientRect();
    return [left + xaxis._offset + xaxis.l2p(end), top + yaxis._offset + yaxis.l2p(0)];
}"""


@pytest.fixture
def address(page, filled, tmp_path):
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
    with dashboard(tmp_path) as address:
        yield address


def test_the_answer_and_the_whole_figure_are_in_the_first_screen(page, address):
    for name, query in VIEWS:
        page.goto(address(name, **query))
        settled(page)
        expect(page.locator(".cpa-answer").first, name).to_be_in_viewport(ratio=1)
        expect(page.locator(".cpa-board, .js-plotly-plot").first, name).to_be_in_viewport(ratio=0.999)


def test_a_point_at_either_end_of_the_axis_takes_a_click_on_its_outer_half(page, address):
    plot = page.locator(".js-plotly-plot")
    for end, outwards in ((0, -2), (100, 2)):
        page.goto(address("correlation"))
        plot.locator(".point").first.wait_for()
        settled(page)
        x, y = plot.evaluate(ONE_POINT_AT, end)
        page.mouse.move(x + outwards, y)
        plot.locator(".hovertext").wait_for()
        page.mouse.click(x + outwards, y)
        page.wait_for_url(lambda url: "point=" in url)


def test_back_from_a_game_that_a_table_opened_takes_one_press(page, address):
    page.goto(address("compare", part="slices", slice="recipes-all-stated"))
    page.locator(".cpa-table a").first.click()
    expect(page.locator("h1")).to_have_text("Predictions")
    settled(page)
    press(page, "Player 2")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Compare")


def test_choosing_the_speaker_keeps_a_typed_sentence_and_does_not_send_it(page, address):
    page.goto(address("predictions", mode="what-if"))
    field = page.get_by_placeholder("Add a sentence to the chat")
    field.fill("good morning")
    press(page, "Player 1 says")
    assert "edit" not in asked_for(page)
    field.press("Enter")
    expect(page.locator(".cpa-said.player-1", has_text="good morning")).to_be_visible()


def test_choices_made_while_start_redraws_the_page_are_kept(page, address):
    before = len(stored_jobs())
    page.goto(address("train", **{"new-model": "graph", "new-seed": 7}))
    page.get_by_role("button", name="Start training").click()
    for name in ("Status", "Knowledge"):
        page.get_by_role("button", name=name, exact=True).click()
    page.get_by_label("Seed", exact=True).fill("8")
    expect(page.get_by_text("Working:")).to_be_visible()
    settled(page)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "new-seed=8" in url)
    assert asked_for(page)["new-tom"] == "status,knowledge" and len(stored_jobs()) > before
