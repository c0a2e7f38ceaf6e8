"""The game viewer in a real Chromium. One server does for all these tests."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from tests.lab_games import as_csv, write, write_lab
from tests.report.legibility import FAULTS
from tests.support import AWKWARD, BLUE, GOLD, IRON, RED, SAND, say, tiny_game, train
from tests.ui.browsing import IN_A_BROWSER, asked_for, dashboard, drawn, panel, press, settled

pytestmark = IN_A_BROWSER
TOLD = [f"{IRON}-{GOLD}", f"{RED}-{GOLD}"]
CHAT = (
    say(5, 1, "Inquiry-Recipe", GOLD, text="how do i make gold?"),
    say(9, 2, "Statement-Recipe", GOLD, RED, IRON, text="gold is red and iron"),
    say(9, 1, "OPINION", text=f"{AWKWARD} ![x](/never.png)"),
    say(30, 1, "BACKCHANNEL", text="ok"),
)
# The middle of an edge, in the window.
MIDDLE = """line => {
    const {x, y} = line.getPointAtLength(line.getTotalLength() / 2).matrixTransform(line.getScreenCTM());
    return [x, y];
}"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("viewer")


@pytest.fixture(scope="module")
def address(root):
    with dashboard(root, CPA_HOME=str(root / "home"), CPA_AUTOSTART="0") as address:
        yield address


@pytest.fixture(scope="module")
def tiny(root):
    """A corpus of one game. Its name and the game's would be markup if they were not shown as text."""
    game = replace(tiny_game(*CHAT), id="*g* <i>$x$ [a](b)")
    folder = root / "<u>_c_ $1$"
    write_corpus(replace(simulate(1), games=(game,), splits={game.id: "test"}), folder, video=False)
    return folder


@pytest.fixture
def open_replay(page, address, tiny):
    """With the rule that copies stated recipes, on both sides."""

    def open_it(**query):
        page.goto(address("predictions", corpus=tiny, left="copy", **query))
        expect(page.locator(".cpa-curve")).to_have_count(2)
        settled(page)

    return open_it


def middle_of(page, side, edge):
    return panel(page, side).locator(f'[data-edge="{edge}"] .cpa-halo').evaluate(MIDDLE)


def test_a_replay_moves_edges_chat_and_score_with_no_call_to_the_server_and_the_address_follows(page, open_replay):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    open_replay()
    assert sent and drawn(page, "left") == TOLD
    sent.clear()

    def state():
        score = panel(page, "left").locator(".cpa-f1").inner_text()
        return drawn(page, "left"), score, page.locator(".cpa-said:not(.later)").count()

    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    assert state() == (TOLD, "F1 100.0", 2)  # The third message shares its second with the second.
    page.wait_for_url("**message=2*")
    shared = page.url
    page.get_by_role("button", name="Step back").click()
    assert state() == ([], "F1 0.0", 1)
    page.get_by_role("slider", name="Moment of the game").fill("0")
    assert state() == ([], "F1 0.0", 0)
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_function("document.querySelector('.cpa-said:not(.later)')")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert not sent

    page.goto(shared)
    expect(page.locator(".cpa-moment")).to_have_text("0:09 · message 2")
    settled(page)
    assert state() == (TOLD, "F1 100.0", 2)
    press(page, "Player 2")
    expect(page.locator(".cpa-moment")).to_have_text("0:09 · message 2")
    assert (asked_for(page)["second"], asked_for(page)["message"]) == ("9", "2")


def test_messages_and_edges_light_each_other_and_a_click_or_a_key_opens_the_evidence(page, open_replay):
    open_replay()
    lit_edges = panel(page, "left").locator(".cpa-edge.lit")
    page.locator(".cpa-said").nth(1).hover()
    assert sorted(edge.get_attribute("data-edge") for edge in lit_edges.all()) == TOLD
    page.locator(".cpa-said").nth(3).hover()
    expect(lit_edges).to_have_count(0)
    page.mouse.move(*middle_of(page, "left", TOLD[0]))
    expect(page.locator(".cpa-said.lit > span")).to_have_text([CHAT[1].text])

    page.mouse.click(*middle_of(page, "left", TOLD[0]))
    expect(page.locator(".cpa-said.marked > span")).to_have_text([CHAT[1].text])
    expect(page.locator(".cpa-note")).to_have_text("without it: 0.00")
    settled(page)
    assert asked_for(page)["edge"] == f"left-{TOLD[0]}"
    page.get_by_role("slider", name="Moment of the game").fill("0")
    page.get_by_role("button", name="This is for another moment").click()
    expect(page.locator(".cpa-evidence")).to_contain_text("Its probability is 0.00 (the start)")
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "edge=" not in url)

    refused = panel(page, "left").get_by_label("Explain any edge")
    refused.focus()
    refused.select_option(label="0.00 soul sand → gold block")
    page.wait_for_url(f"**edge=left-{SAND}-{GOLD}*")
    settled(page)

    panel(page, "left").locator(".cpa-board").focus()
    page.keyboard.press("ArrowDown")
    focused = page.locator(".cpa-edge:focus").get_attribute("data-edge")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**edge=left-{focused}*")
    expect(page.locator(".cpa-evidence")).to_be_visible()


def test_both_players_side_by_side_with_where_each_is_wrong_and_the_export_is_that_drawing(page, open_replay):
    open_replay(player="both")
    assert (drawn(page, "left"), drawn(page, "right")) == ([], TOLD)
    missed = "Has not noticed that player 2 lacks: iron block → blue wool; soul sand → blue wool"
    expect(panel(page, "left")).to_contain_text(missed)
    expect(panel(page, "right")).to_contain_text("No mistakes.")

    page.get_by_role("button", name="Export…").click()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="SVG").first.click()
    edges = [group for group in ElementTree.parse(download.value.path()).iter() if group.get("data-mark")]
    on_page = panel(page, "left").locator('[data-mark]:not([data-mark=""])').all()
    marks = {edge.get("data-edge"): edge.get("data-mark") for edge in edges}
    assert marks == {edge.get_attribute("data-edge"): edge.get_attribute("data-mark") for edge in on_page}
    assert marks[f"{SAND}-{BLUE}"] == "missed"


def test_no_two_marks_differ_by_colour_alone(page, address):
    page.goto(address("predictions", left="plan-rule", right="all-candidates", task="omk"))
    panel(page, "right").wait_for()
    looks = page.evaluate("""async () => {
        const {name} = performance.getEntriesByType('resource').find(entry => entry.name.endsWith('/marks.js'));
        const {STYLES} = await import(name);
        return Object.entries(STYLES).map(([mark, {dashes, width}]) => [mark, `${dashes} ${width}`]);
    }""")
    # What each player lacks is never drawn with a prediction.
    for apart in ("found", "partner lacks"):
        together = [look for mark, look in looks if mark != apart]
        assert len(set(together)) == len(together) == 9


def test_users_text_stays_text(page, address, tiny):
    page.goto(address("games", corpus=tiny))
    expect(page.locator(".cpa-said > span")).to_have_text([said.text for said in CHAT])
    settled(page)
    expect(page.get_by_text("game *g* <i>$x$ [a](b)")).to_be_visible()
    page.locator(".cpa-said").nth(2).hover()
    expect(page.locator(".cpa-readout")).to_contain_text(AWKWARD)
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text(f"Corpus: {tiny.name}")).to_be_visible()


def long_names(folder):
    parts = ["slow-roasted <b>vine tomatoes</b> with thyme", "Donaudampfschifffahrtskapitänsmütze", "日本の醤油", "x"]
    plans = [["game", "product", "ingredient", "hidden_from", "tool"]]
    plans += [["g", "the whole Sunday dinner", part, "", "a cast-iron pan with a lid"] for part in parts]
    plans += [["g", parts[0], f"{part} (fresh)", "1", f"tool number {place}"] for place, part in enumerate(parts)]
    return write(folder, plans=as_csv(plans), chat="game,speaker,text\ng,1,hello\ng,2,hello\n")


def test_no_label_overlaps_or_hides_on_a_narrow_screen_and_a_large_plan_pans_and_zooms(page, address, tiny, tmp_path):
    page.set_viewport_size({"width": 1024, "height": 1500})
    page.emulate_media(color_scheme="dark")
    large = write_lab(tmp_path / "large", seeds=[0], size=60)
    shown = {tiny: "iron axe", long_names(tmp_path / "long"): "<b>vine", large: "pan"}
    for corpus, label in shown.items():
        page.goto(address("games", corpus=corpus))
        board = panel(page, "whole").locator(".cpa-board")
        expect(board).to_contain_text(label)
        assert board.evaluate(FAULTS, False) == []

    node = board.locator(".cpa-box").first
    before = node.bounding_box()
    panel(page, "whole").get_by_role("button", name="Zoom in").click(click_count=3)
    zoomed = node.bounding_box()
    assert zoomed["width"] > 2 * before["width"]
    frame = board.bounding_box()
    page.mouse.move(frame["x"] + 100, frame["y"] + 20)
    page.mouse.down()
    page.mouse.move(frame["x"] + 160, frame["y"] + 20, steps=3)
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(zoomed["x"] + 60, abs=1)
    board.press("0")
    assert node.bounding_box() == pytest.approx(before, abs=1)


def test_a_matrix_shows_the_stored_cells_and_a_click_asks_why(page, address, matching, root, monkeypatch):
    monkeypatch.setenv("CPA_HOME", str(root / "home"))
    run = train(matching, model="listener")
    game = run.table()["game"].iloc[-1]
    page.goto(address("predictions", corpus=matching, game=game))
    cells = drawn(page, "left")
    settled(page)
    stored = run.table().query(f"game == '{game}' and player == 1 and predicted")
    assert cells and cells == sorted(stored["source"] + "-" + stored["target"])
    assert panel(page, "left").locator(".cpa-board").evaluate(FAULTS, False) == []
    panel(page, "left").locator(f'[data-edge="{cells[0]}"]').click()
    expect(page.locator(".cpa-evidence")).to_contain_text("Its probability is")
    page.wait_for_url(lambda url: "edge=" in url)
    assert asked_for(page)["edge"] == f"left-{cells[0]}"


def test_back_from_a_page_of_the_sidebar_finds_the_search(page, address):
    page.goto(address("games", browse=1, search="gold"))
    settled(page)
    page.get_by_role("link", name="Train").first.click()
    expect(page.locator("h1")).to_have_text("Train")
    settled(page)
    page.go_back()
    expect(page.get_by_placeholder("names, words")).to_have_value("gold")


@pytest.mark.slow
def test_what_if_removes_and_writes_messages(page, open_replay):
    open_replay()
    press(page, "What if")
    page.get_by_label("Message", exact=True).click()
    page.keyboard.type("2. 0:09 player 2")
    page.get_by_role("option").first.click()
    settled(page)
    press(page, "Remove")
    expect(page.locator(".cpa-said.removed > span")).to_have_text([CHAT[1].text])
    page.reload()
    assert (drawn(page, "before"), drawn(page, "after")) == (TOLD, [])
    expect(page.locator("table", has_text="probability of").locator("td:last-child")).to_have_text(["0.00"] * 2)
    press(page, "Write")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("This message says nothing")).to_be_visible()
    page.get_by_label("Text", exact=True).fill("hello")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".cpa-said.marked > span")).to_have_text(["hello"])
    page.get_by_label("Message", exact=True).click()
    page.keyboard.type("1. 0:0")
    page.get_by_role("option").first.click()
    settled(page)
    press(page, "Change")
    page.get_by_label("Text", exact=True).fill("first")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".cpa-said > span").first).to_have_text("first")
    press(page, "Replay")
    expect(page.get_by_text("(PMK)").first).to_be_visible()
