"""`prompted` with a model in this process."""

import re
import shutil
from unittest.mock import patch

import pytest
import torch
import transformers
from scipy.special import logit

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.core.view import candidates
from cpa.inside.untrained import undo_training
from cpa.predictors.interface.examples import Example, truth_of
from cpa.predictors.prompted import Prompted
from cpa.predictors.prompted.local import LocalModel, local_model
from cpa.predictors.prompted.replies import keeping_replies
from cpa.runs.store import StoredJob
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.inspecting import subject_of
from tests.support import BLUE, GOLD, IRON, RED, SAND, build, tiny_game

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LLAMA = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
T5 = {"d_model": 16, "d_ff": 16, "d_kv": 4, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
HYBRID = {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 1, "use_mamba_kernels": False}
ARCHITECTURES = {
    "LlamaForCausalLM": LLAMA | {"initializer_range": 0.5, "max_position_embeddings": 8192},
    "MistralForCausalLM": LLAMA | {"initializer_range": 0.5, "num_key_value_heads": 1, "sliding_window": 6},
    "JambaForCausalLM": LLAMA | {"initializer_range": 0.5, "num_key_value_heads": 1} | HYBRID,
    "T5ForConditionalGeneration": T5,
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def tiny(request, tmp_path_factory, encoder):
    """A language model with random weights, in a folder."""
    folder = tmp_path_factory.mktemp("language") / "model"
    shutil.copytree(encoder, folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, eos_token="[SEP]")
    tokenizer.backend_tokenizer.post_processor = None  # A language model's tokenizer does not close a prompt.
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer, **tokenizer.special_tokens_map
    ).save_pretrained(folder)
    torch.manual_seed(0)
    cls = getattr(transformers, request.param)
    cls(cls.config_class(vocab_size=64, **ARCHITECTURES[request.param])).save_pretrained(folder)
    return str(folder)


def turn(text):
    return [{"role": "user", "content": text}]


def by_its_own_loss(local, text, answer):
    """One answer's log-likelihood as transformers computes it, with no batch and no cache."""
    prompt = local.tokenizer(f"{text}\n\n")["input_ids"]
    tokens = local.tokenizer(answer, add_special_tokens=False)["input_ids"]
    given, labels = (prompt, tokens) if local.is_encoder_decoder else (prompt + tokens, [-100] * len(prompt) + tokens)
    with torch.no_grad():
        return -float(local.model(torch.tensor([given]), labels=torch.tensor([labels])).loss) * len(tokens)


def test_answers_are_scored_by_their_log_likelihood(tiny):
    local = LocalModel(tiny, "cpu")
    questions = {"some plan which one?": [f"{'a' * length}b" for length in range(20)], "some plan or?": ["yes", "no"]}
    scores = local.log_likelihoods([(turn(text), answers) for text, answers in questions.items()])
    for found, (text, answers) in zip(scores, questions.items(), strict=True):
        assert found == pytest.approx([by_its_own_loss(local, text, answer) for answer in answers], abs=1e-3)


def test_a_cache_that_gives_other_scores_than_a_plain_pass_is_not_used(tiny, monkeypatch):
    local = LocalModel(tiny, "cpu")
    local.trusts_cache = True
    monkeypatch.setattr(local, "_from_cache", lambda asked: [[-1.0] * len(rows) for _, rows in asked])
    (scores,) = local.log_likelihoods([(turn("some plan"), ["yes", "no"])])
    assert scores == pytest.approx([by_its_own_loss(local, "some plan", answer) for answer in ("yes", "no")], abs=1e-3)


def test_an_answer_that_begins_another_is_given_an_end(tiny):
    local = LocalModel(tiny, "cpu")
    local.tokenizer.chat_template = "{{ messages[0].content }} "
    _, (short, long) = local._split(turn("which?"), ["tomato", "tomato sauce"])
    assert short != long[: len(short)]


def with_tokenizer(local, merges):
    """One of bytes, as GPT-2's is, with these merged tokens."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = [*"abcdefghijklmnopqrstuvwxyz?Ċ", *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({word: number for number, word in enumerate(words)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    special = {"eos_token": "<eos>", "extra_special_tokens": ["<turn>", "<end>"]}
    local.tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
    return local.tokenizer


@pytest.mark.parametrize("tiny", ["LlamaForCausalLM"], indirect=True)
def test_a_prompt_and_its_answer_are_tokenised_together_and_end_as_the_templates_turn_does(tiny):
    local = LocalModel(tiny, "cpu")
    tokenizer = with_tokenizer(local, [("Ċ", "Ċ")])

    def pieces():
        prompt, (answer, _) = local._split(turn("so?"), ["no", "yes"])
        return tokenizer.convert_ids_to_tokens(prompt + answer)

    assert tokenizer.tokenize("so?\n\n")[-1] == "ĊĊ" and pieces() == [*"so?ĊĊno"]
    tokenizer.chat_template = (
        "{% for message in messages %}<turn>{{ message.content }}<end>\n{% endfor %}"
        "{% if add_generation_prompt %}<turn>{% endif %}"
    )
    assert pieces() == ["<turn>", *"so?", "<end>", "Ċ", "<turn>", *"no", "<end>"]


@pytest.mark.parametrize("tiny", ["LlamaForCausalLM"], indirect=True)
def test_the_length_is_found_where_a_config_nests_it(tiny):
    local = LocalModel(tiny, "cpu")
    local.model.config = transformers.Gemma3Config(text_config={"max_position_embeddings": 10})
    with pytest.raises(CpaError, match="takes 10"):
        local.log_likelihoods([(turn("a long prompt indeed"), ["yes", "no"])])


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk", "intention"])
def test_a_local_model_gives_probabilities_and_no_unreadable_reply(cpa, tiny, task):
    command = "train", "--corpus", "simulated:games=3", "--task", task, "--model", "prompted", "--set", f"name={tiny}"
    calls = cpa(*command, "--dry-run", "--json").json["calls"]
    row = cpa(*command, "--json").json
    assert row["replies"] == calls > 0 and row["unreadable_replies"] == 0
    assert StoredJob(row["run"]).table()["probability"].between(0, 1, inclusive="neither").any()


def test_the_likeliest_pair_is_accepted_and_an_edge_has_the_probability_of_its_pairs(tiny, monkeypatch):
    told = {"red wool + iron block": 0.3, "iron block + red wool": 0.3, "soul sand + red wool": 0.4}

    def scores(self, questions, blocks):
        return [torch.tensor([told.get(answer, 1e-9) for answer in answers]).log().tolist() for _, answers in questions]

    monkeypatch.setattr(LocalModel, "log_likelihoods", scores)
    view = tiny_game().view(1)
    judged = Prompted("omk", {"name": tiny}).predict(view)
    assert judged.keys() == set(candidates(view, "omk"))
    assert {edge for edge, (_, accepted) in judged.items() if accepted} == {(RED, GOLD), (IRON, GOLD)}
    assert [judged[RED, GOLD][0], judged[IRON, GOLD][0]] == pytest.approx([1.0, 0.6], abs=1e-4)


def test_a_solved_example_has_the_right_answer():
    game = tiny_game()
    model = Prompted("pmk")
    turns = model.asking.solved_turns(Example(model.inputs_for(game.view(1)), truth_of(game, 1, Task.PMK)))
    assert [("recipe of blue wool" in prompt, reply) for prompt, reply in turns] == [(False, "no"), (True, "yes")]


def test_a_reply_in_free_text_says_when_it_was_cut_off(tiny):
    local = LocalModel(tiny, "cpu")
    local.model.generation_config.suppress_tokens = local.tokenizer.all_special_ids
    assert local.reply(turn("go on"), 3).is_cut_off


def test_a_prompt_beyond_the_models_length_is_refused(tiny):
    local = LocalModel(tiny, "cpu")
    local.model.config.max_position_embeddings = 10
    with pytest.raises(CpaError, match="takes 10"):
        local.log_likelihoods([(turn("a long prompt indeed"), ["yes", "no"])])


@pytest.mark.slow
def test_a_real_model_knows_a_plain_fact_both_ways():
    try:
        local = LocalModel(SMOL, "cpu")
    except CpaError as error:
        pytest.skip(str(error))
    question = turn("The capital of France?")
    ((rome, paris),) = local.log_likelihoods([(question, ["Rome", "Paris"])])
    assert paris > rome and "Paris" in local.reply(question, 12).text
    run = api.train("simulated:games=3", task="pmk", model="prompted", options={"name": SMOL})
    assert re.fullmatch(f"{SMOL}@[0-9a-f]{{40}}", StoredJob(run).status().summary["language_model"])
    game = api.load_corpus("simulated:games=3").part("test")[0].id
    assert "yes" in StoredJob(run).explanation(game, 1)["replies"][0]["reply"]


def subject_for(tiny, task):
    model = build(task=task, model="prompted", options={"name": tiny})
    return model, subject_of(model), [model.inputs_for(tiny_game().view(1))]


def test_each_layer_is_a_site_at_a_questions_last_token(tiny):
    model, subject, inputs = subject_for(tiny, "pmk")
    (states,) = subject.states(inputs)
    local = local_model(tiny, "cpu", False)
    assert list(states) == ["layer 1", "layer 2"][: local.model.config.num_hidden_layers]
    assert states["layer 1"].keys() == set(candidates(inputs[0].view, "pmk"))
    if not local.is_encoder_decoder:
        prompt, _ = local._split(*model.asking._questions(inputs[0].view)[1])
        with torch.no_grad():
            expected = local.model(torch.tensor([prompt]), output_hidden_states=True).hidden_states[1][0, -1]
        assert states["layer 1"][IRON, BLUE] == pytest.approx(expected.numpy(), abs=1e-3)


def test_an_edit_to_a_layer_moves_that_questions_edges_and_is_not_kept_as_a_reply(tiny, tmp_path):
    _, subject, inputs = subject_for(tiny, "pmk")
    with keeping_replies(tmp_path / "replies"):
        (edited,) = subject.edited(inputs, "layer 1", lambda states: -states, lambda view: [(IRON, BLUE)])
        (plain,) = subject.predict(inputs)
    pairs = zip(plain, edited, strict=True)
    moved = {one.edge for one, other in pairs if abs(logit(one.probability) - logit(other.probability)) > 0.01}
    assert moved == {(IRON, BLUE), (SAND, BLUE)}


def test_an_untrained_language_model_has_other_states(tiny):
    model, subject, inputs = subject_for(tiny, "pmk")
    (trained,) = subject.states(inputs)
    # This one's weights are random too, from the seed that an untrained model has.
    with patch("torch.manual_seed", lambda seed: torch.random.default_generator.manual_seed(1)):
        undo_training(model, model)
        (untrained,) = subject.states(inputs)
    assert trained["layer 1"][IRON, BLUE] != pytest.approx(untrained["layer 1"][IRON, BLUE], abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("tiny", ["LlamaForCausalLM"], indirect=True)
def test_a_language_models_run_is_probed_and_erased(tiny, monkeypatch):
    monkeypatch.setattr("cpa.runs.worker.pool.run_all", lambda jobs, **options: [run_now(job, "cpu") for job in jobs])
    run = api.train("simulated:games=5", task="pmk", model="prompted", options={"name": tiny})
    assert set(api.probe(run)["site"]) == {"layer 1", "layer 2"}
    (erased,) = api.erase(run, sites="layer 1").to_dict("records")
    assert erased["f1"] == pytest.approx(StoredJob(run).status().summary["test_f1"])
