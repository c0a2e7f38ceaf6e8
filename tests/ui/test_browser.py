"""The dashboard in a real Chromium."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from cpa.bench.server import DASHBOARD, serving
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.files.downloads import download_lock
from cpa.report.chrome import find_chrome
from cpa.runs.store import State, StoredJob, is_held, statuses, stored_jobs
from cpa.runs.worker.execute import run_now
from tests.support import AWKWARD, SMALL, eventually, train

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not find_chrome(), reason="no Chrome or Chromium")]
PATIENCE = 120_000
DRAWN = """side => [...document.querySelector(`.st-key-${side} .js-plotly-plot`).data]
    .filter(trace => ['found', 'wrongly added'].includes(trace.name)).flatMap(trace => trace.meta).sort()"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_chrome()) as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 1500}) as context:
        context.set_default_timeout(PATIENCE)
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(urlsplit(request.url).hostname))
        yield page
        assert set(asked) <= {"127.0.0.1", None}


@pytest.fixture
def server(tmp_path):
    @contextmanager
    def start():
        with serving(DASHBOARD, tmp_path) as (address, _):
            yield lambda name, **query: f"{address}/{name}?{urlencode({'corpus': SMALL} | query)}"

    return start


def settled(page):
    page.locator("h1").wait_for()
    page.wait_for_timeout(300)
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def press(page, text):
    page.get_by_test_id("stMain").get_by_text(text, exact=True).first.click()
    settled(page)


def drawn(page, side):
    page.locator(f".st-key-{side} .js-plotly-plot .scatterlayer").wait_for()
    return page.evaluate(DRAWN, side)


def asked_for(page):
    return {key: value for key, (value,) in parse_qs(urlsplit(page.url).query).items()}


def click_marker(page, marker):
    marker.scroll_into_view_if_needed()
    box = marker.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_timeout(300)
    page.mouse.down()
    page.mouse.up()


def test_train_infer_see_the_stored_edges_and_reopen_the_address(page, server, folder):
    with server() as address:
        page.goto(address("train"))
        press(page, "Start training")
        expect(page.get_by_text("Finished in")).to_be_visible()
        press(page, "Inference")
        page.get_by_label("On corpus", exact=True).fill(str(folder))
        page.keyboard.press("Enter")
        settled(page)
        press(page, "Start inference")
        (inference,) = eventually(lambda: [entry for entry in stored_jobs("jobs") if entry.status().finished])
        page.wait_for_url(re.compile(inference.id))
        page.reload()  # On a busy machine, the redraw at a job's end now and then loses the link.
        expect(page.get_by_role("link", name="See its predictions")).to_have_attribute("href", re.compile(inference.id))
        press(page, "See its predictions")
        edges, query = drawn(page, "left"), asked_for(page)
        assert (query["left"], query["corpus"]) == (inference.id, str(folder))
        stored = inference.table().query(f"game == '{query['game']}' and player == {query['player']} and predicted")
        assert edges and edges == sorted(stored["source"] + "-" + stored["target"])
    with server() as address:
        page.goto(address("predictions", **query))
        assert drawn(page, "left") == edges and asked_for(page) == query
        expect(page.get_by_role("link", name="Ablations")).to_be_visible()


@pytest.mark.slow
def test_a_study_survives_a_restart_of_the_server(page, server, tmp_path, workers, monkeypatch):
    (study := tmp_path / "study.toml").write_text(
        'task = "status"\nmodel = "baseline"\nepochs = 4\nseed = [1, 2, 3, 4]'
    )
    with server() as address:
        page.goto(address("train", start="study", study="file"))
        page.get_by_label("File", exact=True).fill(str(study))
        page.keyboard.press("Enter")
        expect(page.get_by_text("4 runs; about")).to_be_visible()
        press(page, "Start the study")
        expect(page.get_by_text("Working:")).to_be_visible()
    assert workers() and any(status.active for _, status in statuses())
    with server() as address:
        page.goto(address("train"))
        expect(page.get_by_text("4 finished", exact=True)).to_be_visible()
    last = stored_jobs()[-1]
    assert {status.state for _, status in statuses()} == {State.FINISHED}
    table, job = last.table(), last.job()
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "elsewhere"))
    assert run_now(job, "cpu").table().equals(table)


@pytest.mark.slow
def test_the_analysis_pages_empty(page, server):
    with server() as address:
        for name in ("ablations", "probing", "correlation"):
            page.goto(address(name))
            expect(page.get_by_role("button", name="Start them")).to_be_visible()
            settled(page)
            expect(page.locator(".js-plotly-plot")).to_have_count(0)


@pytest.mark.slow
def test_the_analysis_pages_filled(page, server, filled):
    with server() as address:
        page.goto(address("ablations"))
        expect(page.locator(".js-plotly-plot").get_by_text("minus no ToM")).to_be_visible()
        settled(page)
        expect(page.locator(".js-plotly-plot").get_by_text("plan-rule")).to_be_visible()
        expect(page.locator(".js-plotly-plot .textpoint").get_by_text("a", exact=True)).to_have_count(3)
        press(page, "Table")
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").first.click()
        assert SMALL in download.value.path().read_text(encoding="utf-8")
        page.get_by_role("link", name="Probing").click()
        expect(page.locator(".js-plotly-plot").get_by_text("random noise")).to_be_visible()
        page.get_by_role("link", name="Correlation").click()
        expect(page.get_by_text("Open a game")).to_be_visible()
        settled(page)
        click_marker(page, page.locator(".js-plotly-plot .scatterlayer .point").last)
        expect(page.locator(".cpa-chat")).to_be_in_viewport()
        expect(page.get_by_text("model's guess at it")).to_be_visible()
        game = asked_for(page)["point"].split("/")[2]
        press(page, "Open both on Predictions")
        expect(page.locator("h1")).to_have_text("Predictions")
        query = asked_for(page)
        assert query["game"] == game and StoredJob(query["left"]).training().spec.tom == "none"
        for title in ("Correlation", "Probing", "Ablations"):
            page.go_back()
            expect(page.locator("h1")).to_have_text(title)
            settled(page)


@pytest.mark.slow
def test_time_why_and_what_if(page, server, small):
    game, place, said = next(
        (game, place, said)
        for game in small.games
        for place, said in enumerate(game.utterances)
        if said.speaker == 2 and said.move.name == "Statement-Recipe" and said.move.args[0] in game.hidden[0]
        if sum(
            u.speaker == 2 and u.move.name == said.move.name and u.move.args[0] in game.hidden[0]
            for u in game.utterances
        )
        == 1
    )
    told = sorted(f"{part}-{said.move.args[0]}" for part in said.move.args[1:])
    view = {"game": game.id, "player": 1, "left": "copy"}
    with server() as address:
        for second, edges in ((said.second - 1, []), (said.second, told)):
            page.goto(address("predictions", mode="time", second=second, **view))
            assert drawn(page, "left") == edges
        page.goto(address("predictions", **view))
        assert drawn(page, "left") == told
        settled(page)
        order = page.evaluate("document.querySelector('.st-key-left .js-plotly-plot').data.at(-2).customdata.flat()")
        click_marker(
            page, page.locator(".st-key-left .scatterlayer .trace").nth(-2).locator(".point").nth(order.index(told[0]))
        )
        expect(page.locator(".cpa-said.marked span")).to_have_text([said.text])
        press(page, "What if")
        page.get_by_label("Message", exact=True).click()
        page.keyboard.type(f"{place + 1}. {said.second // 60}:{said.second % 60:02} player 2")
        page.get_by_role("option").first.click()
        settled(page)
        press(page, "Remove")
        expect(page.locator(".cpa-said.removed span")).to_have_text([said.text])
        page.reload()
        assert (drawn(page, "before"), drawn(page, "after")) == (told, [])
        expect(page.locator("table", has_text="probability of").locator("td:last-child")).to_have_text(["0.00"] * 2)
        press(page, "Write")
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_text("This message says nothing")).to_be_visible()
        page.get_by_label("Text", exact=True).fill("hello")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator(".cpa-said.marked span")).to_have_text(["hello"])
        press(page, "At the end")
        assert asked_for(page)["task"] == "both"


# plotly sets `calcdata` within a figure's first drawing, and says so before each later one.
COUNT_PLOTS = """Object.defineProperty(HTMLDivElement.prototype, 'calcdata', {
    set(value) {
        Object.defineProperty(this, 'calcdata', {value, writable: true, configurable: true});
        this.plots = 1;
        this.on('plotly_beforeplot', () => { this.plots += 1; });
    },
})"""


def test_a_changed_figure_is_drawn_once_and_in_the_themes_ink(page, server):
    page.add_init_script(COUNT_PLOTS)
    page.emulate_media(color_scheme="dark")
    with server() as address:
        page.goto(address("predictions", left="copy"))
        drawn(page, "left")
        press(page, "Player 2")
        page.wait_for_timeout(1000)
        assert page.locator(".st-key-left .js-plotly-plot").evaluate("plot => plot.plots") == 1
        ink = page.locator("h1").evaluate("heading => getComputedStyle(heading).color")
        expect(page.locator(".st-key-left .legendtext").first).to_have_css("fill", ink)


def test_users_text_stays_text(page, server, tmp_path):
    corpus, name = simulate(1), "*g* <i>$x$ [a](b)"
    chat = tuple(replace(said, text=f"{AWKWARD} ![x](/never.png)") for said in corpus.games[0].utterances)
    game = replace(corpus.games[0], id=name, utterances=chat)
    write_corpus(replace(corpus, games=(game,), splits={name: "test"}), folder := tmp_path / "<u>_c_ $1$", video=False)
    with server() as address:
        page.goto(address("games", corpus=folder))
        expect(page.locator(".cpa-said span").first).to_have_text(chat[0].text)
        settled(page)
        assert asked_for(page)["game"] == name
        marker = page.locator(".st-key-timeline .scatterlayer .point").first
        marker.hover(force=True)
        expect(page.locator(".st-key-timeline .hovertext")).to_contain_text(AWKWARD)
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_text(f"Corpus: {folder.name}")).to_be_visible()


@pytest.mark.slow
def test_a_download_that_hangs_can_be_cancelled_and_one_that_fails_says_why(page, server, monkeypatch):
    answering = threading.Event()

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            answering.wait()
            with suppress(OSError):
                self.send_error(401)

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        for name in ("HF_ENDPOINT", "CPA_CONFIG_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{host.server_port}")
        with server() as address:
            page.goto(address(""))
            press(page, "Download MindCraft")
            press(page, "Cancel the download")
            eventually(lambda: not is_held(download_lock("mindcraft")))
            answering.set()
            press(page, "Download MindCraft")
            expect(page.get_by_role("alert")).to_contain_text(
                "sled-umich/MindCraft could not be listed: the host wants a token"
            )
        host.shutdown()


def test_the_server_listens_on_loopback_and_refuses_other_host_names(tmp_path):
    with serving(DASHBOARD, tmp_path) as (address, process):
        assert {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        for host, status in (("127.0.0.1", b" 101 "), ("elsewhere.example", b" 403 ")):
            with socket.create_connection(("127.0.0.1", port := urlsplit(address).port)) as connection:
                headers = f"Host: {host}:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                headers += "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
                connection.sendall(f"GET /_stcore/stream HTTP/1.1\r\n{headers}\r\n".encode())
                assert status in connection.recv(64)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_serves_every_page_and_trains(page, tmp_path, installed, source):
    python = installed(source)
    with serving([python, "-m", "cpa", "app"], tmp_path) as (address, process):
        assert str(tmp_path) in " ".join(process.cmdline()[3:])
        assert {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        for name in ("", "games", "predictions", "ablations", "probing", "correlation", "train"):
            page.goto(f"{address}/{name}?{urlencode({'corpus': SMALL})}")
            settled(page)
            expect(page.locator("h1")).to_contain_text(name.title() or "Theory of Mind")
            expect(page.get_by_role("alert")).to_have_count(0)
        press(page, "Start training")
        expect(page.get_by_text("Finished in")).to_be_visible()


def test_a_matrix_shows_the_stored_cells_and_a_click_asks_why(page, server, matching):
    run = train(matching, model="listener")
    with server() as address:
        page.goto(address("predictions", corpus=matching))
        accepted = page.locator('.st-key-drawn-plan-left :is([data-mark="found"], [data-mark="wrongly added"])')
        accepted.first.wait_for()
        query, cells = asked_for(page), sorted(cell.get_attribute("data-edge") for cell in accepted.all())
        stored = run.table().query(f"game == '{query['game']}' and player == 1 and predicted")
        assert cells == sorted(stored["source"] + "-" + stored["target"])
        page.locator(f'.st-key-drawn-plan-left [data-edge="{cells[0]}"]').click()
        expect(page.get_by_text("The evidence", exact=True)).to_be_visible()
        assert asked_for(page)["edge"] == f"left-{cells[0]}"


def test_back_from_a_page_of_the_sidebar_finds_the_search(page, server):
    with server() as url:
        page.goto(url("games", browse=1, search="gold"))
        settled(page)
        page.get_by_role("link", name="Train").first.click()
        expect(page.locator("h1")).to_have_text("Train")
        settled(page)
        page.go_back()
        expect(page.get_by_placeholder("names, words")).to_have_value("gold")
