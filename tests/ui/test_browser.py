"""The dashboard in a real Chromium."""

import json
import re
import socket
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from bench.server import DASHBOARD, serving
from cpa.files.downloads import download_lock
from cpa.files.locks import is_held
from cpa.runs.store import CURVE, State, StoredJob, statuses, stored_jobs
from cpa.runs.worker.execute import run_now
from tests.support import SMALL, eventually, job_of
from tests.ui.browsing import IN_A_BROWSER, asked_for, dashboard, drawn, press, settled

pytestmark = IN_A_BROWSER


@pytest.fixture
def server(tmp_path):
    return partial(dashboard, tmp_path)


def click_marker(page, marker):
    marker.scroll_into_view_if_needed()
    box = marker.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.locator(".hoverlayer .hovertext").first.wait_for()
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
        stored = inference.table().query(f"game == '{query['game']}' and player == 1 and predicted")
        assert edges and edges == sorted(stored["source"] + "-" + stored["target"])
    with server() as address:
        page.goto(address("predictions", **query))
        assert drawn(page, "left") == edges and asked_for(page) == query
        expect(page.get_by_role("link", name="Ablations")).to_be_visible()


@pytest.mark.slow
def test_a_study_survives_a_restart_of_the_server(page, server, tmp_path, workers, monkeypatch):
    (study := tmp_path / "study.toml").write_text(
        'task = "status"\nmodel = "baseline"\nmodalities = "M"\nepochs = 4\nseed = [1, 2, 3, 4]'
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
        expect(page.locator(".js-plotly-plot").get_by_text("PMK gain")).to_be_visible()
        settled(page)
        expect(page.locator(".js-plotly-plot").get_by_text("Rule: guess from the plan")).to_be_visible()
        press(page, "Table")
        page.get_by_role("button", name="Export").last.click()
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


def test_a_click_on_the_map_paints_a_game_at_that_site_and_moment(page, server, filled):
    with server() as address:
        page.goto(address("probing"))
        click_marker(page, page.locator(".heatmap-label text").nth(5))  # Of the second site, before the chat.
        expect(page.get_by_text("What the probe reads at layer 1")).to_be_visible()
        expect(page.locator(".cpa-viewer input[type=range]")).to_have_value("0")
        bands = page.locator('.cpa-panel path[stroke-width="9"]')
        opacities = "bands => bands.map(band => band.getAttribute('stroke-opacity'))"
        at_the_start = bands.evaluate_all(opacities)
        page.locator(".cpa-viewer input[type=range]").press("End")
        assert at_the_start and bands.evaluate_all(opacities) != at_the_start


def test_a_live_curve_keeps_its_zoom_and_survives_a_drag_while_points_arrive(page, server):
    run = StoredJob.create(job_of(model="grounded"))
    plot = page.locator(".js-plotly-plot")

    def add_epoch(epoch):
        run.append(CURVE, json.dumps({"epoch": epoch, "loss": 1 / epoch, "validation_loss": 1, "validation_f1": epoch}))

    def shown_range():
        return plot.evaluate("plot => plot.layout.xaxis.range")

    def wait_for_epochs(count):
        page.wait_for_function(f"document.querySelector('.js-plotly-plot').data[0].x.length === {count}")

    page.emulate_media(color_scheme="dark")
    with run.lock(), server() as address:  # The test stands in for the worker.
        run.begin()
        for epoch in range(1, 9):
            add_epoch(epoch)
        received = []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))
        page.goto(address("train", run=run.id))
        ink = page.locator("h1").evaluate("heading => getComputedStyle(heading).color")
        expect(plot.locator(".legendtext").first).to_have_css("fill", ink)
        area = plot.locator(".nsewdrag").first
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + box["height"] * 0.2)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + box["height"] * 0.5, steps=3)
        add_epoch(9)
        # Playwright hands frames over only during a call.
        eventually(lambda: page.title() and any(re.search(rb"7, ?8, ?9\]", frame) for frame in received))
        page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + box["height"] * 0.8, steps=3)
        page.mouse.up()
        wait_for_epochs(9)
        low, high = shown_range()
        assert 2 < low < 4 and 5 < high < 7
        add_epoch(10)
        wait_for_epochs(10)
        assert shown_range() == [low, high]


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
                "sled-umich/MindCraft could not be fetched: 127.0.0.1 answered 401 (Unauthorized). Accept"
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
            if name in ("games", "predictions"):  # The viewer's scripts were installed too.
                expect(page.locator(".cpa-node").first).to_be_visible()
        press(page, "Start training")
        expect(page.get_by_text("Finished in")).to_be_visible()
