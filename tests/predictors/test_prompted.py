import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.predictors.prompted import prompts
from cpa.predictors.prompted.backends import LanguageModel
from cpa.runs.store import StoredJob
from tests.support import BLUE, GOLD, IRON, RED, SAND, say, tiny_game

FEW = "simulated:games=5,seed=3"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def serving(answer):
    """An OpenAI-compatible server. `answer` takes a request and the count so far, and gives a status or a reply."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                | {"key": self.headers["Authorization"]}
            )
            given = answer(requests[-1], len(requests))
            failed = isinstance(given, int)
            body = (
                {"error": {"message": requests[-1]["key"]}}
                if failed
                else {"choices": [{"message": {"content": given}}]}
            )
            self.send_response(given if failed else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


def command(endpoint, task="pmk"):
    return "train", "--corpus", FEW, "--task", task, "--model", "prompted", "--set", f"endpoint={endpoint}", "--json"


@pytest.mark.parametrize(
    ("task", "reply", "expected"),
    [
        ("omk", "Sure!\ngold block = red wool + iron block", {(RED, GOLD), (IRON, GOLD)}),
        ("omk", "<think>gold = red + sand?</think>Red + Iron = **Gold**", {(RED, GOLD), (IRON, GOLD)}),
        ("omk", "gold is shiny", None),
        ("pmk", "blue wool", {(IRON, BLUE), (SAND, BLUE)}),
        ("pmk", "None.", set()),
        ("status", "Yes, they have.", "YES"),
        ("status", "yes, no or maybe", None),
        ("intention", "Not sure", "NOT_SURE"),
        ("intention", "soul sand", SAND),
    ],
)
def test_replies_are_read(task, reply, expected):
    read = prompts.read_answer if Task(task).is_tom else prompts.read_edges
    assert read(reply, tiny_game().view(1), Task(task), CRAFTING) == expected


def test_a_prompt_holds_the_view_and_no_hidden_recipe():
    view = tiny_game(say(1, 2, "OPENING", text="hi {plan}")).view(1).without("M")
    text = prompts.prompt(prompts.TEMPLATE, CRAFTING, view, Task.OMK)
    assert (
        "gold block = ? + ?" in text and "blue wool = iron block + soul sand" in text and "Partner: hi {plan}\n" in text
    )


@pytest.mark.parametrize("task", Task)
def test_the_cost_comes_first_and_unreadable_replies_are_counted(cpa, task):
    with serving(lambda request, count: "no idea what you mean, yes?") as (endpoint, requests):
        calls = cpa(*command(endpoint, task), "--dry-run").json["calls"]
        assert not requests
        outcome = cpa(*command(endpoint, task))
    assert f"{calls} calls to a language model" in outcome.err.splitlines()[0]
    assert 0 < len(requests) <= calls == outcome.json["replies"] == outcome.json["unreadable_replies"]


def test_rate_limits_are_retried_a_failure_resumes_and_the_key_is_never_stored(cpa, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with serving(lambda request, count: {1: 429, 2: 429, 4: 400}.get(count, "none")) as (endpoint, requests):
        failed = cpa(*command(endpoint))
        assert failed.code == 2 and "asking again resumes" in failed.err and "sk-secret" not in failed.err
        row = cpa(*command(endpoint)).json
    assert len(requests) == row["replies"] + 3 and {request["key"] for request in requests} == {"Bearer sk-secret"}
    assert not [path for path in home.rglob("*") if path.is_file() and b"sk-secret" in path.read_bytes()]


def test_examples_come_from_the_training_split_and_the_prompt_can_be_changed(cpa, tmp_path):
    (tmp_path / "prompt.txt").write_text("Mine: {plan}")
    with serving(lambda request, count: "none") as (endpoint, requests):
        run = cpa(*command(endpoint), "--set", "examples=2", "--set", f"prompt=@{tmp_path / 'prompt.txt'}").json["run"]
    corpus = api.load_corpus(FEW)
    training = {
        prompts.prompt("Mine: {plan}", CRAFTING, game.view(n), Task.PMK)
        for game in corpus.part("training")
        for n in (1, 2)
    }
    assert all(
        [turn["content"] in training for turn in request["messages"][::2]] == [True, True, False]
        for request in requests
    )
    (turn,) = StoredJob(run).explanation(corpus.part("test")[0].id, 1)["replies"]
    assert turn["prompt"].startswith("Mine: The goal is") and turn["reply"] == "none"
    assert "must hold one of" in cpa(*command(endpoint), "--set", "prompt=prompt.txt").err


def test_a_stored_run_calls_no_host_that_was_not_named_here(cpa, home):
    with serving(lambda request, count: "none") as (endpoint, requests):
        run, made = cpa(*command(endpoint)).json["run"], len(requests)
        next((home / "models").glob("*.host")).unlink()
        assert "not named here" in cpa("predict", run, "--corpus", FEW, "--split", "all").err and len(requests) == made


@pytest.mark.slow
def test_a_real_model_replies_alike_in_process_and_behind_a_server():
    local = LanguageModel(SMOL, None, 4)
    try:
        assert "Paris" in LanguageModel(SMOL, None, 12).reply([{"role": "user", "content": "The capital of France?"}])
    except CpaError as error:
        pytest.skip(str(error))
    options = {"name": SMOL, "max_tokens": 4}
    here = api.train("simulated:games=3", task="pmk", model="prompted", options=options)
    with serving(lambda request, count: local.reply(request["messages"])) as (endpoint, requests):
        there = api.train("simulated:games=3", task="pmk", model="prompted", options=options | {"endpoint": endpoint})
    game = api.load_corpus("simulated:games=3").part("test")[0].id
    assert requests and StoredJob(here).explanation(game, 1) == StoredJob(there).explanation(game, 1)
    assert StoredJob(here).explanation(game, 1)["replies"][0]["reply"]
