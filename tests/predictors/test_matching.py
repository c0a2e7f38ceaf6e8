"""The shipped models, and users' doors, on reviewer matching."""

import json
from statistics import fmean

import pandas as pd
import pytest
import torch

import cpa as api
from cpa.analysis.studies.study import load_study
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.tasks import Task, edge_f1
from cpa.environments.extensions.prompts import Prompts
from cpa.environments.matching.environment import MATCHING
from cpa.environments.matching.made_up import made_up_corpus
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural.text import text_encoder
from cpa.predictors.prompted import prompts, reading
from cpa.runs import predicting
from tests.matching_games import AVA, NOAH, chat, game_with, invented_line, write_lines
from tests.support import ROOT, SMALL, build, predict

MINE = {(AVA, "BLEU"): 90, (AVA, "GLUE"): 40}


def fitted(corpus, **fields):
    model = build(corpus, **fields)
    predicting.fit(model, *(predicting.examples(model.spec, corpus, split) for split in (TRAINING, VALIDATION)))
    return model


@pytest.fixture(scope="module")
def listeners(tmp_path_factory):
    corpus = api.load_corpus(
        write_lines(tmp_path_factory.mktemp("games") / "a.jsonl", map(invented_line, range(1, 21)))
    )
    return {task: fitted(corpus, model="listener", task=task) for task in ("omk", "pmk")}


def chance(model, script, cell):
    (rows,) = predict(model, [Inputs(game_with(MINE, {}, *chat(script)).view(1))])
    return next(row.probability for row in rows if row.edge == cell)


@pytest.mark.parametrize(
    ("higher", "lower"),
    [
        ("1 who for SWAG? | 2 Noah", "1 who for SWAG? | 2 no idea"),
        ("1 Noah on SWAG? | 2 he is dark green there", "1 Noah on SWAG? | 2 he is red there"),
        ("1 Noah on SWAG? | 2 9/10", "1 Noah on SWAG? | 2 blank for me"),
        # The partner shows their scale on a cell that I see, so 170 is high for the one and low for the other.
        ("2 Ava GLUE is 80 | 1 Noah SWAG? | 2 170", "2 Ava GLUE is 360 | 1 Noah SWAG? | 2 170"),
    ],
)
def test_omk_follows_answers_pronouns_colours_and_numbers(listeners, higher, lower):
    assert chance(listeners["omk"], higher, (NOAH, "SWAG")) > 2 * chance(listeners["omk"], lower, (NOAH, "SWAG"))


def test_pmk_falls_when_the_partner_shows_that_they_see_the_cell_and_says_why(listeners):
    model, cell = listeners["pmk"], (AVA, "BLEU")
    assert chance(model, "1 Ava BLEU | 2 blank here", cell) > 0.7 > 0.3 > chance(model, "2 Ava for BLEU", cell)
    strongest = model.explain(Inputs(game_with(MINE, {}, *chat("2 Ava for BLEU")).view(1))).evidence[cell][0]
    assert strongest.name == "the partner brought it up" and strongest.effect < 0


def test_without_its_model_of_the_partner_no_word_tells_which_of_my_cells_they_see(matching):
    model = fitted(api.load_corpus(matching), model="listener", task="knowledge", options={"partner": False})
    views = [game_with(MINE, {}, *chat(script)).view(1) for script in ("2 Ava for BLEU", "2 hello")]
    assert predict(model, [Inputs(views[0])]) == predict(model, [Inputs(views[1])])


def test_true_labels_remove_the_cells_that_the_partner_sees(matching):
    run = api.train(matching, task="pmk", model="listener", tom="knowledge", tom_input="labels")
    corpus, edges = api.load_corpus(matching), api.predict(run, matching, split="all")
    told = [
        row.probability
        for row in edges.itertuples()
        if (cell := (row.source, row.target)) in corpus.game(row.game).part(row.player).highest
        and corpus.game(row.game).sees(3 - row.player, cell)
    ]
    assert len(told) > 50 and max(told) < 0.25


def with_other_secrets(line):
    """The same game to player 1."""
    table = [
        [value if seen else 99 - value for value, seen in zip(*rows, strict=True)]
        for rows in zip(line["table"], line["mask1"], strict=True)
    ]
    return line | {"table": table, "mask2": [[1 - seen for seen in row] for row in line["mask2"]], "scale2": 1.5}


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk", "knowledge"])
@pytest.mark.parametrize("model", ["listener", "graph"])
def test_nothing_that_player_1_cannot_see_moves_their_probabilities(matching, tmp_path, encoder, model, task):
    network = {"epochs": 1, "text_encoder": encoder, "tom": "none" if task == "knowledge" else "knowledge"}
    run = api.train(matching, task=task, model=model, modalities="D+M", **network if model == "graph" else {})
    changed = write_lines(tmp_path / "changed.jsonl", (with_other_secrets(invented_line(n)) for n in range(1, 16)))
    with pytest.warns(UserWarning, match="trained or validated on"):
        after = api.predict(run, changed, split="all").groupby("player")["probability"].agg(list)
    before = api.predict(run, matching, split="all").groupby("player")["probability"].agg(list)
    assert before[1] == pytest.approx(after[1], abs=1e-6) and before[2] != after[2]


def easy_f1(corpus, **fields):
    """Half the views have nothing to find, so predicting nothing scores 50."""
    texts = {said.text for game in corpus.games for said in game.utterances} | {"ok"}
    vectors = {text: torch.tensor([4.0 * (name in text) for name in MATCHING.names]) for text in texts}
    text_encoder("a number for each name").preload(vectors)
    model = fitted(corpus, text_encoder="a number for each name", **fields)
    # There are few such games, so most test games repeat a training game, and `corpus.part` would leave them out.
    test = predicting.examples_of(model.spec, [game for game in corpus.games if corpus.splits[game.id] == TEST])
    accepted = [{row.edge for row in rows if row.predicted} for rows in predict(model, [item.inputs for item in test])]
    return fmean(map(edge_f1, accepted, [item.truth.missing for item in test]))


def test_the_papers_model_finds_the_one_high_cell_of_an_easy_table():
    assert easy_f1(made_up_corpus(200), task="pmk", epochs=12) > 90


@pytest.mark.slow
def test_graph_finds_the_cell_that_the_partner_names_only_if_its_scorer_is_not_linear():
    options = {"loss": "candidates", "dropout": 0, "keep": "last", "patience": 40}
    scores = [
        easy_f1(made_up_corpus(400, dull_cells=0), task="omk", options=options | {"scorer": scorer}, epochs=40)
        for scorer in ("linear", "mlp")
    ]
    assert scores[0] == 50 and scores[1] > 90


def test_a_run_of_one_environment_is_refused_on_the_other(matching, cpa):
    for trained_on, asked_on in ((SMALL, matching), (matching, SMALL)):
        outcome = cpa("predict", api.train(trained_on, task="omk", model="all-candidates"), "--corpus", asked_on)
        assert outcome.code == 2 and "crafting games" in outcome.err and "matching games" in outcome.err


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"task": "status"}, "matching games have no Status task"),
        ({"tom": "intention"}, "matching games have no Intention task"),
        ({"modalities": "D+V"}, "matching games have no modality V"),
        ({"model": "plan-search"}, "plan-search does not work on matching games"),
        ({"sampling": "naive"}, "sampling does not apply"),
    ],
)
def test_what_does_not_apply_is_refused_with_the_reason(matching, fields, reason):
    with pytest.raises(api.CpaError, match=reason):
        api.train(matching, **{"task": "omk"} | fields)


@pytest.mark.parametrize(("name", "size"), [("starter", "compact"), ("paper", "compact"), ("paper", "paper")])
def test_a_shipped_study_runs_what_applies_over_five_folds_and_says_what_does_not(matching, name, size):
    study = load_study(name, api.load_corpus(matching), size=size)
    assert {(spec.task, spec.tom) for spec in study.specs} == {
        ("knowledge", "none"),
        *((task, tom) for task in ("omk", "pmk") for tom in ("none", "knowledge")),
    }
    assert {spec.fold for spec in study.specs} == {f"{fold}/5" for fold in range(1, 6)}
    assert "matching games have no Status task" in "".join(study.left_out)


@pytest.mark.parametrize("task", ["omk", "knowledge"])
def test_what_predict_prints_imports_to_the_same_score(matching, cpa, tmp_path, task):
    trained = cpa("train", "--corpus", matching, "--task", task, "--model", "listener", "--json").json
    views = cpa("predict", trained["run"], "--corpus", matching, "--json").json
    (tmp_path / "p.json").write_text(json.dumps(views))
    shuffled = api.predict(trained["run"], matching).sample(frac=1, random_state=0).map(lambda cell: str(cell).upper())
    shuffled.to_csv(tmp_path / "p.csv", index=False)
    for file in ("p.json", "p.csv"):
        imported = cpa("import", tmp_path / file, "--corpus", matching, "--task", task, "--name", "mine", "--json").json
        assert imported["test_f1"] == pytest.approx(trained["test_f1"])


def test_an_imported_cell_the_wrong_way_round_is_named(matching):
    row = {"game": "1001250", "player": 1, "source": "BLEU", "target": AVA, "predicted": True}
    with pytest.raises(api.CpaError, match="row 1: BLEU → Ava Li is reversed"):
        api.import_predictions(pd.DataFrame([row]), matching, task="omk", name="mine")


def test_an_import_for_the_other_task_is_warned_of_and_an_id_may_be_a_number(matching):
    game = api.load_corpus(matching).part(TEST)[0].id
    edges = api.predict("own-table", matching, task="omk", game=int(game)).astype({"game": float})
    with pytest.warns(UserWarning) as warnings:
        api.import_predictions(edges, matching, task="pmk", name="mine")
    assert any("are no candidates of PMK" in str(warning.message) for warning in warnings)


class Diagonal(api.Predictor):
    environments = ("matching",)
    tasks = ("omk",)

    def choose_plan(self, view):
        return set(zip(view.plan.sources, view.plan.targets, strict=True))

    def predict(self, view):
        return self.choose_plan(view) - view.plan.edges


def test_a_users_model_is_checked_and_gets_a_plan_quality(matching):
    api.check_predictor(Diagonal)
    api.check_predictor(f"{ROOT / 'examples' / 'together.py'}:Together", corpus=matching)
    api.train(matching, task="omk", model=Diagonal)
    quality = api.score_table(matching).set_index("model")["plan_quality"]["Diagonal"]
    test = api.load_corpus(matching).part(TEST)
    assert quality == pytest.approx(fmean(100 * sum(game.table[::9]) / game.best_total for game in test))
    shown = api.result_tables(matching)["plan-quality"]["quality"]
    assert (shown.iloc[0], shown.iloc[-1]) == (f"{quality:.1f}", f"{fmean(game.players_quality for game in test):.1f}")


@pytest.mark.parametrize(
    ("member", "value", "fault"),
    [
        ("choose_plan", {(AVA, "BLEU"), (NOAH, "BLEU")}, "choose_plan gave a reviewer or a paper twice"),
        ("predict", {("BLEU", AVA)}, r"gave the reversed edge \('BLEU', 'Ava Li'\).*is \('Ava Li', 'BLEU'\)"),
    ],
)
def test_a_users_model_cannot_score_what_the_rules_forbid(member, value, fault):
    with pytest.raises(api.CpaError, match=fault):
        api.check_predictor(type("Broken", (Diagonal,), {member: lambda self, view: value}))


def test_the_listener_keeps_the_contract():
    api.check_predictor("listener", corpus=made_up_corpus(10))


def test_a_prompt_holds_my_cells_alone_and_its_reply_is_read():
    view = game_with(MINE, {(NOAH, "SWAG"): 77}, *chat("2 Noah for SWAG")).view(1)
    text = prompts.filled(prompts.TEMPLATE, MATCHING, view, Prompts.of(MATCHING).edge_request(view, Task.OMK))
    assert "Ava Li: BLEU 90, GLUE 40" in text and "Partner: Noah for SWAG" in text and "77" not in text
    assert reading.read_edges("Sure:\n- noah -> swag\n- BLEU: Ava Li", view, Task.OMK, MATCHING) == {
        (NOAH, "SWAG"),
        (AVA, "BLEU"),
    }
    assert reading.read_answer("No.", view, Task.KNOWLEDGE, MATCHING) == "NO"


@pytest.mark.slow
def test_on_the_real_games_the_listener_beats_the_rule_that_reads_names(dialop):
    api.train(dialop, task="omk", model="listener")
    assert api.compare("listener", "named-cells", dialop, task="omk")["difference"] > 0
