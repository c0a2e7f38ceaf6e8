from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from cpa.analysis.scores.controls import control_predictions, controls_of
from cpa.cli.training_step import max_error
from cpa.core.edits import Edit
from cpa.core.game import target_answers, views_of
from cpa.core.tasks import CPA_TASKS, MINDCRAFT_TOM_TASKS, PAPERS_TASKS, Task, edge_f1, weighted_f1
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.questions import ANSWERS
from cpa.environments.crafting.simulator import simulate
from cpa.environments.crafting.vocabulary import MATERIALS
from cpa.predictors.baseline.model import decode_omk, decode_pmk
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.loop import fit, validate
from cpa.predictors.neural.text import text_encoder
from cpa.predictors.neural.timeline import Stream
from cpa.runs.oracle import shuffled_labels, true_labels
from tests.support import (
    BLUE,
    GOAL,
    GOLD,
    IRON,
    NETWORKS,
    RED,
    ROOT,
    SAND,
    build,
    encoded_examples,
    predict,
    rule_rows,
    tiny_game,
    with_other_secrets,
)

# Short games in which both players lack a recipe: one that hides nothing is a free 100 for every predictor.
SHORT = [game for game in simulate(30, 11).games if 160 < game.duration < 330 and all(game.hidden)]
FEW = replace(simulate(30, 11), games=tuple(SHORT[:5]))
VIEWS = views_of(FEW.games)


def shaken(model, by=0.1):
    """With weights as arbitrary as trained ones: some start at zero."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += by * torch.randn_like(parameter)
    return model


def chances(model, *inputs):
    return np.array([row.probability for rows in predict(model, inputs) for row in rows])


@pytest.mark.parametrize(
    ("task", "name"), [(task, name) for task in PAPERS_TASKS for name in controls_of(task, CRAFTING)]
)
def test_controls_do_not_see_the_test_games_secrets(task, name, small):
    tested = small.part("test")
    changed = replace(small, games=tuple(with_other_secrets(g, 1) if g in tested else g for g in small.games))
    before, after = (control_predictions(name, task, corpus).query("player == 1") for corpus in (small, changed))
    assert before.reset_index(drop=True).equals(after.reset_index(drop=True))


@pytest.mark.parametrize(("model", "modality"), list(product(NETWORKS, "DVM")))
def test_each_modality_reaches_the_model(model, modality, encoder):
    built = shaken(build(model=model, modalities="D+V+M", text_encoder=encoder))
    without = [Inputs(Edit(off=(modality,)).apply(view)) for view in VIEWS]
    assert np.abs(chances(built, *map(Inputs, VIEWS)) - chances(built, *without)).max() > 1e-5


@pytest.mark.parametrize(
    ("model", "kind", "task"), list(product(NETWORKS, ["features", "labels"], MINDCRAFT_TOM_TASKS))
)
def test_each_tom_input_reaches_the_model(model, kind, task):
    built = shaken(build(model=model, task="pmk", tom=MINDCRAFT_TOM_TASKS, tom_input=kind))
    if kind == "labels":
        given = [{t: target_answers(FEW.game(v.game), v.player, t) for t in MINDCRAFT_TOM_TASKS} for v in VIEWS]
        other = [by_task | {task: [ANSWERS[task][0]] * len(by_task[task])} for by_task in given]
    else:
        source = build(model=model, task="status").eval()
        with torch.no_grad():
            given = [dict.fromkeys(MINDCRAFT_TOM_TASKS, source.features([v])[0]) for v in VIEWS]
        other = [by_task | {task: -by_task[task]} for by_task in given]
    before, after = (
        [Inputs(v, **{kind: by_task}) for v, by_task in zip(VIEWS, side, strict=True)] for side in (given, other)
    )
    assert np.abs(chances(built, *before) - chances(built, *after)).max() > 1e-6


def test_naive_sampling_changes_what_graph_judges():
    plain, naive = (
        {row[:2] for row in predict(build(sampling=s), [Inputs(VIEWS[0])])[0]} for s in ("candidate", "naive")
    )
    assert len(plain) == len(naive) and plain != naive


@pytest.mark.parametrize("model", NETWORKS)
def test_an_answer_does_not_depend_on_what_comes_later(model, encoder):
    built = shaken(build(model=model, task="status", modalities="D+V+M", text_encoder=encoder))
    view = max(VIEWS, key=lambda view: view.duration)
    early = chances(built, Inputs(view.until(view.questions[1].second)))
    assert early == pytest.approx(chances(built, Inputs(view))[:2], abs=1e-5)


@pytest.mark.parametrize("task", ["omk", "intention"])
@pytest.mark.parametrize("options", [{}, {"feed_forward": 24, "scorer": "mlp", "edges": "both"}])
def test_the_shortcut_equals_the_plain_transformer(task, encoder, options):
    model = build(
        task=task, modalities="D+V+M", text_encoder=encoder, tom="status" if task == "omk" else "none", options=options
    )
    model = shaken(model, by=0.02)
    inputs = [Inputs(view, {Task.STATUS: torch.randn(view.duration, 128)}) for view in VIEWS[::2]]
    assert max_error(model, encoded_examples(model, FEW, inputs)) < 1e-4


def test_the_plain_transformer_is_torchs_own_attention():
    block, length = shaken(build().block).eval(), 9
    plan = torch.randn(1, 32)
    streams = {"moves": Stream(torch.randn(1, length, 157))}
    steps = block.plan(plan)[:, None] + block.inputs(streams, length) + block._positions(length)
    mask = torch.nn.Transformer.generate_square_subsequent_mask(length)
    expected = block.norm(steps + block.attention(steps, steps, steps, attn_mask=mask)[0])
    torch.testing.assert_close(block.everywhere(plan, streams, length), expected, atol=1e-5, rtol=1e-4)


def test_context_cannot_reorder_graphs_edges_unless_its_scorer_is_an_mlp():
    def reordered(model, **options):
        built = shaken(build(model=model, options=options))
        pairs = [(chances(built, Inputs(view)), chances(built, Inputs(replace(view, utterances=())))) for view in VIEWS]
        assert any(np.abs(heard - silent).max() > 1e-4 for heard, silent in pairs if len(heard))
        return any(((a[:, None] > a + 1e-6) & (b[:, None] < b - 1e-6)).any() for a, b in pairs)

    assert not reordered("graph")
    assert reordered("graph", scorer="mlp") and reordered("grounded")


def fitted_f1(**fields):
    model = build(**fields, options={"patience": 1000, "keep": "f1"})
    few = encoded_examples(model, FEW, [Inputs(view) for view in VIEWS])
    fit(model, few, few)
    return validate(model, few)[1], few


@pytest.mark.slow
@pytest.mark.parametrize("task", CPA_TASKS)
def test_graph_fits_a_few_games_far_above_all_candidates(task):
    f1, few = fitted_f1(task=task, loss="candidates", epochs=400)
    accepted = [{row[:2] for row in rule_rows("all-candidates", task, view)} for view in VIEWS]
    assert f1 > 25 + np.mean([edge_f1(edges, e.truth.missing) for edges, e in zip(accepted, few, strict=True)])


@pytest.mark.slow
@pytest.mark.parametrize(("model", "task"), list(product(NETWORKS, MINDCRAFT_TOM_TASKS)))
def test_each_tom_model_fits_a_few_games(model, task):
    f1, few = fitted_f1(model=model, task=task, epochs=100 if model != "grounded" else 300)
    answers = [answer for example in few for answer in example.truth.answers]
    assert f1 > max(75, weighted_f1(answers, [Counter(answers).most_common(1)[0][0]] * len(answers)) + 10)


def count(**fields):
    text_encoder("1024 wide").preload({"ok": torch.zeros(1024)})
    model = build(size="paper", modalities="D+V+M", text_encoder="1024 wide", **fields)
    return sum(parameter.numel() for parameter in model.parameters())


def test_the_baseline_accounts_for_the_published_parameter_counts():
    plan_gru, gates = 3 * 32 * (81 + 32 + 2), 4 * 1024
    other_heads = 8 * 1221 * 512 + 513 * (2 + 2 + 2 + 3 + 22 + 3 + 3 + 22)
    zeroed_plans = 2 * plan_gru + 2 * 32 * 512
    assert count(model="baseline", task="status") + other_heads + zeroed_plans == 17_946_302
    # The official CPA model has plan GRUs and two feature blocks that do nothing, and no input for moves.
    assert (
        count(model="baseline", tom=MINDCRAFT_TOM_TASKS) + 3 * plan_gru + 2 * gates * 1024 - gates * 157 == 33_698_691
    )


def test_the_manual_gives_each_models_parameter_count():
    manual = (ROOT / "docs" / "method.md").read_text(encoding="utf-8")
    counts = [
        count(model=model, **fields)
        for model in NETWORKS
        for fields in ({"task": "status"}, {"tom": MINDCRAFT_TOM_TASKS})
    ]
    assert [f"{n:,}" for n in counts if f"{n:,}" not in manual] == []


def test_the_baseline_decodes_as_published():
    def matrix(**rows):
        return [[rows.get(product, {}).get(part, 0.0) for part in MATERIALS] for product in MATERIALS]

    def accepted(edges):
        return {edge for edge, (_, kept) in edges.items() if kept}

    plan = tiny_game().view(1).plan
    sure = matrix(**{GOLD: {"LIME_WOOL": 0.5, RED: 0.3, SAND: 0.1, IRON: 0.05}})
    assert accepted(decode_omk(plan, sure, MATERIALS)) == {(RED, GOLD), (SAND, GOLD)}
    assert accepted(decode_omk(plan, matrix(**{GOLD: {RED: 0.9, SAND: 0.04}}), MATERIALS)) == set()
    one_right = matrix(**{BLUE: {RED: 0.5, SAND: 0.4}, GOAL: {GOLD: 0.5, BLUE: 0.5}})
    assert accepted(decode_pmk(plan, one_right, MATERIALS)) == {(IRON, BLUE), (SAND, BLUE)}
    assert accepted(decode_pmk(plan, matrix(**{BLUE: {RED: 0.5, GOLD: 0.4}}), MATERIALS)) == set()


def test_shuffled_labels_keep_the_questions_and_lose_the_link(small):
    true, shuffled = true_labels(small, Task.INTENTION), shuffled_labels(small, Task.INTENTION, 1, None)
    same = [a == b for key in true for a, b in zip(true[key], shuffled[key], strict=True)]
    assert np.mean(same) < 0.2


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
