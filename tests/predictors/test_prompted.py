"""`prompted` behind a server."""

import json
import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.game import target_edges
from cpa.core.stopping import Stopped, stoppable
from cpa.core.tasks import PAPERS_TASKS, Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.prompted import Prompted, prompts
from cpa.runs.store import StoredJob
from tests.support import BLUE, GOLD, IRON, RED, SAND, say, tiny_game
from tests.ui.driving import markup, visit

FEW = "simulated:games=5,seed=3"
VIEW = tiny_game().view(1)
BLUE_EDGES = {(IRON, BLUE), (SAND, BLUE)}


def completion(text, finish_reason="stop", **more):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}], **more}


def refusal(status, message, **more):
    return status, {"error": {"message": message, **more}}


@contextmanager
def serving(answer, models=None):
    """An OpenAI-compatible server. `answer` takes a request and the count so far.

    It gives a reply, a status, or a status with a body. It lists its `models`, if it is given any.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(*((200, {"data": [{"id": name} for name in models]}) if models else refusal(404, "No list")))

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"key": self.headers["Authorization"]})
            given = answer(requests[-1], len(requests))
            if isinstance(given, int):
                given = refusal(given, requests[-1]["key"])
            self.reply(*(completion(given) if isinstance(given, str) else given))

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


def asked(endpoint, task="pmk", **options):
    return Prompted(task, {"endpoint": endpoint, **options})


def command(endpoint, task="pmk"):
    return "train", "--corpus", FEW, "--task", task, "--model", "prompted", "--set", f"endpoint={endpoint}", "--json"


def test_a_prompt_holds_the_view_and_no_hidden_recipe():
    view = tiny_game(say(1, 2, "OPENING", text="hi {plan}")).view(1).without("M")
    text = prompts.filled(prompts.TEMPLATE, CRAFTING, view, "Well?")
    assert (
        "gold block = ? + ?" in text and "blue wool = iron block + soul sand" in text and "Partner: hi {plan}\n" in text
    )


@pytest.mark.parametrize("task", PAPERS_TASKS)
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
        prompts.filled("Mine: {plan}", CRAFTING, game.view(n), "") for game in corpus.part("training") for n in (1, 2)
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


@pytest.mark.parametrize("task", ["omk", "pmk"])
@pytest.mark.parametrize("free_text", [False, True])
@pytest.mark.parametrize("source", [FEW, "matching"])
def test_a_model_that_gives_the_solved_replies_is_wholly_right(task, free_text, source):
    from cpa.environments.matching.made_up import made_up_corpus

    corpus = made_up_corpus(4) if source == "matching" else api.load_corpus(source)
    right = {}
    with serving(lambda request, count: right[request["messages"][-1]["content"]]) as (endpoint, _):
        options = {"endpoint": endpoint, "free_text": free_text}
        model = Prompted(task, options, environment=corpus.environment.name)
        for game in corpus.games:
            example = Example(model.inputs_for(game.view(1)), truth_of(game, 1, Task(task)))
            right |= model.asking.solved_turns(example)
            assert model.predict(game.view(1)) == target_edges(game, 1, Task(task))
    assert model.summary["unreadable_replies"] == 0


def test_a_server_is_asked_for_the_allowed_answers_and_given_no_limit():
    reply = json.dumps({"answer": [{"ingredient": name, "product": "gold block"} for name in ("red wool", "Iron")]})
    with serving(lambda request, count: f"```json\n{reply}\n```") as (endpoint, requests):
        assert asked(endpoint, "omk").predict(VIEW) == {(RED, GOLD), (IRON, GOLD)}
    (request,) = requests
    described = request["response_format"]["json_schema"]
    record = described["schema"]["properties"]["answer"]["items"]
    assert (
        described["strict"] and record["required"] == ["ingredient", "product"] and not record["additionalProperties"]
    )
    assert record["properties"]["product"]["enum"] == ["gold block"]
    assert not {"max_tokens", "max_completion_tokens"} & request.keys()


def test_free_text_is_read_where_structured_output_is_refused():
    def answer(request, count):
        return refusal(400, "This response_format type is unavailable") if "response_format" in request else "blue wool"

    with serving(answer) as (endpoint, requests):
        model = asked(endpoint)
        assert model.predict(VIEW) == BLUE_EDGES
        model.predict(tiny_game().view(2))
    assert ["response_format" in request for request in requests] == [True, False, True, False]


def test_a_refusal_holds_for_one_request_and_is_recorded(cpa):
    def answer(request, count):
        return refusal(400, "This schema is too large") if count == 1 else "none"

    with serving(answer) as (endpoint, requests):
        row = cpa(*command(endpoint)).json
    assert ["response_format" in request for request in requests] == [True, False] + [True] * (len(requests) - 2)
    assert row["refused"] == {"response_format": 1}
    assert (
        "without the refused response_format in 1 request"
        in api.compare(row["run"], "copy", FEW, task="pmk")["cautions"][0]
    )


def test_another_model_behind_the_server_gives_another_result_under_its_own_name(cpa):
    models = ["first"]

    def answer(request, count):
        assert request["model"] == models[0]
        return completion("none" if models == ["first"] else "no idea, yes?", model=f"{models[0]}-2026")

    with serving(answer, models) as (endpoint, _):
        first = cpa(*command(endpoint)).json
        models[0] = "second"
        assert cpa(*command(endpoint), "--reuse").json["run"] == first["run"]
        assert (
            "is now second-2026, and was first-2026"
            in cpa("predict", first["run"], "--corpus", FEW, "--split", "all").err
        )
        second = cpa(*command(endpoint)).json
        models.append("third")
        assert "has several models" in cpa(*command(endpoint)).err
    assert (first["language_model"], first["unreadable_replies"]) == ("first-2026", 0)
    assert (second["language_model"], second["unreadable_replies"]) == ("second-2026", second["replies"])
    label = api.score_table(FEW).query("model == 'prompted'")["predictor"].item()
    assert "second-2026" in label and "Qwen" not in label + json.dumps(second)


def test_a_run_does_not_resume_with_another_model(cpa):
    def answer(request, count):
        return 400 if count == 2 else completion("none", model="first" if count == 1 else "second")

    with serving(answer) as (endpoint, _):
        assert cpa(*command(endpoint)).code == 2
        assert "--force" in cpa(*command(endpoint)).err
        assert cpa(*command(endpoint), "--force").json["language_model"] == "second"


def test_a_reasoning_model_is_sent_the_parameters_that_it_takes():
    def answer(request, count):
        if "max_tokens" in request:
            message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
            return refusal(400, message, param="max_tokens")
        if "temperature" in request:
            return refusal(400, "Unsupported value: 'temperature' does not support 0.", param="temperature")
        return '{"answer": [{"product": "blue wool"}]}'

    with serving(answer) as (endpoint, requests):
        assert asked(endpoint, max_tokens=900).predict(VIEW) == BLUE_EDGES
    assert requests[-1]["max_completion_tokens"] == 900 and "response_format" in requests[-1]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (refusal(429, "Check your plan.", code="insufficient_quota"), "quota is spent"),
        (refusal(403, "Country not supported"), "forbids this request.*Country not supported"),
        (refusal(401, "Incorrect key"), "refused the key"),
        (refusal(200, "Upstream overloaded"), "sent an error.*Upstream overloaded"),
        (completion("blue", "error"), "in the middle of a reply"),
        ((200, {"models": []}), "sent no chat completion"),
        (completion("none", usage={"prompt_tokens": 40}), "read 40 tokens.*OLLAMA_CONTEXT_LENGTH"),
    ],
)
def test_a_failure_is_named_and_neither_retried_nor_kept(given, said):
    with serving(lambda request, count: given if count == 1 else "blue wool") as (endpoint, requests):
        with pytest.raises(CpaError, match=said):
            asked(endpoint).predict(VIEW)
        assert len(requests) == 1
        assert asked(endpoint).predict(VIEW) == BLUE_EDGES


@pytest.mark.parametrize("lost", [0, 1])
def test_ollama_cannot_cut_even_one_word_unnoticed(lost):
    def answer(request, count):
        words = [len(asked["messages"][0]["content"].split()) for asked in (requests[0], request)]
        context = words[0] - lost if lost else 10_000
        return completion(
            "blue wool", usage={"prompt_tokens": 2 * min(words[1], context)}, system_fingerprint="fp_ollama"
        )

    with (
        serving(answer) as (endpoint, requests),
        pytest.raises(CpaError, match="cut a prompt") if lost else nullcontext(),
    ):
        assert asked(endpoint).predict(VIEW) == BLUE_EDGES


def test_a_prompt_that_was_read_whole_passes():
    def answer(request, count):
        return completion("blue wool", usage={"prompt_tokens": len(request["messages"][0]["content"]) // 4})

    with serving(answer) as (endpoint, _):
        assert asked(endpoint).predict(VIEW) == BLUE_EDGES


@pytest.mark.parametrize("empty", ["", " \n", None, "<think>hm</think>"])
def test_an_empty_reply_is_counted_shown_and_asked_for_again(empty):
    with serving(lambda request, count: completion(empty) if count == 1 else "blue wool") as (endpoint, requests):
        model = asked(endpoint)
        assert model.predict(VIEW) == set() and model.summary["unreadable_replies"] == 1
        assert not model.transcript(Inputs(VIEW))["replies"][0]["readable"] and len(requests) == 1
        assert model.predict(VIEW) == BLUE_EDGES and len(requests) == 2


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_neither_graded_nor_kept(reason):
    with serving(lambda request, count: completion("blue wool", reason if count == 1 else "stop")) as (endpoint, _):
        model = asked(endpoint)
        assert model.predict(VIEW) == set()
        assert model.transcript(Inputs(VIEW))["replies"][0]["cut_off"]
        assert model.predict(VIEW) == BLUE_EDGES


def test_a_rate_limit_worded_as_a_quota_is_retried_and_a_reply_in_parts_is_read():
    limit = refusal(429, "You exceeded your current quota. Please retry in 3s.")
    parts = completion([{"type": "thinking", "thinking": "obsidian"}, {"type": "text", "text": "blue wool"}])
    with serving(lambda request, count: limit if count == 1 else parts) as (endpoint, _):
        assert asked(endpoint).predict(VIEW) == BLUE_EDGES


def test_stop_is_heard_while_a_server_hangs(tmp_path):
    released = threading.Event()

    def hang(request, count):
        (tmp_path / "stop").touch()
        released.wait(60)
        return "none"

    with serving(hang) as (endpoint, _):
        with pytest.raises(Stopped), stoppable(tmp_path / "stop"):
            asked(endpoint).predict(VIEW)
        released.set()


def test_an_inference_shows_its_cost_first(cpa, no_workers):
    with serving(lambda request, count: "none") as (endpoint, requests):
        run = cpa(*command(endpoint)).json["run"]
        requests.clear()
        predict = "predict", run, "--corpus", "simulated:games=4,seed=5", "--split", "all"
        cost = cpa(*predict, "--dry-run", "--json").json["cost"]
        page = visit("train", start="inference", source=run, on="all", corpus=predict[3])
        assert cost in markup(page) and not requests
        assert f"Cost: {cost}" in cpa(*predict).err
    assert cost.startswith(f"{len(requests)} calls")
