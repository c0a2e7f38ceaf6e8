from dataclasses import replace

import pytest

from cpa.analysis.scores.controls import control_scores, controls_of
from cpa.core.edits import Edit
from cpa.core.events import Move
from cpa.core.game import views_of
from cpa.core.tasks import PAPERS_TASKS, Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.plan import Node, Plan, made_from
from cpa.environments.crafting.simulator import simulate
from cpa.environments.crafting.vocabulary import MATERIALS
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural.loop import validate
from cpa.predictors.scoring import split_f1
from cpa.runs.worker.inference import load_predictor
from tests.support import GOLD, IRON, RED, SAND, build, encoded_examples, predict, say, tiny_game, train

CPU = "cpu"


def untrained(task="omk", **fields):
    return build(task=task, model="grounded", **fields)


def completed(plan, rows):
    recipes = {product: tuple(r.source for r in rows if r.predicted and r.target == product) for product in plan.hidden}
    assert all(len(parts) == 2 for parts in recipes.values())
    return Plan(tuple(replace(node, recipe=recipes.get(node.material, node.recipe)) for node in plan.nodes))


def test_decoding_respects_the_game(small):
    views = views_of(small.games)
    for view, rows in zip(views, predict(untrained(), [Inputs(view) for view in views]), strict=True):
        whole = completed(view.plan, rows)  # Refuses a cycle.
        assert made_from(whole.recipes, whole.goal) == set(whole.materials)
        assert sum(row.probability for row in rows) == pytest.approx(2 * len(view.plan.hidden), abs=1e-3)
    for view, rows in zip(views, predict(untrained("pmk"), [Inputs(view) for view in views]), strict=True):
        products = [row.target for row in rows if row.predicted]
        assert view.plan.goal not in products and all(products.count(product) == 2 for product in products)


def test_a_plan_far_larger_than_the_published_ones_is_still_completed():
    nodes = [Node(MATERIALS[n], recipe=(MATERIALS[2 * n + 1], MATERIALS[2 * n + 2])) for n in range(6)]
    plan = Plan((*nodes, *(Node(name, mine="OAK_PLANKS") for name in MATERIALS[6:13]))).hiding(MATERIALS[2:6])
    (rows,) = predict(untrained(), [Inputs(replace(tiny_game().view(1), plan=plan))])
    whole = completed(plan, rows)
    assert made_from(whole.recipes, whole.goal) == set(whole.materials)


def test_it_does_not_depend_on_which_materials_a_game_uses(small):
    renamed = dict(zip(MATERIALS, reversed(MATERIALS), strict=True))
    view = views_of(small.games)[0]

    def node(old):
        return replace(old, material=renamed[old.material], recipe=old.recipe and tuple(map(renamed.get, old.recipe)))

    other = replace(
        view,
        plan=Plan(tuple(map(node, view.plan.nodes))),
        utterances=tuple(
            replace(u, move=Move(u.move.name, tuple(renamed.get(a, a) for a in u.move.args))) for u in view.utterances
        ),
        questions=tuple(replace(q, subjects=tuple(map(renamed.get, q.subjects))) for q in view.questions),
    )
    before, after = predict(untrained(), [Inputs(view), Inputs(other)])
    expected = {(renamed[row.source], renamed[row.target]): row.probability for row in before}
    assert {row[:2]: row.probability for row in after} == pytest.approx(expected, abs=1e-5)


def test_recipes_leaked_into_questions_are_dropped_unless_asked_for():
    views = [Inputs(tiny_game(say(9, 1, "Inquiry-Recipe", *args)).view(1)) for args in ((GOLD,), (GOLD, RED, IRON))]
    plain, leaked = (predict(untrained(), [view]) for view in views)
    assert plain == leaked != predict(untrained(leaked_args=True), views[1:])


def test_text_alone_never_reads_a_move_label(small, encoder):
    model, view = untrained(modalities="D", text_encoder=encoder), views_of(small.games)[0]
    assert predict(model, [Inputs(view)]) == predict(model, [Inputs(Edit(off=("M",)).apply(view))])


def test_intention_points_at_the_plan_or_at_not_sure(small):
    views = views_of(small.games)
    for view, rows in zip(views, predict(untrained("intention"), [Inputs(view) for view in views]), strict=True):
        assert {row.predicted for row in rows} <= {"NOT_SURE", *view.plan.materials}


@pytest.mark.slow
@pytest.mark.parametrize("task", PAPERS_TASKS)
def test_it_beats_the_simple_controls_and_falls_without_the_chat(task):
    corpus = simulate()
    run = train(corpus, task=task, model="grounded", epochs=None)
    f1 = run.status().summary["validation_f1"]
    assert f1 > max(
        split_f1(control_scores(name, task, corpus))["validation_f1"] for name in controls_of(task, CRAFTING)[:4]
    )
    if task.is_tom:
        return
    model = load_predictor(run.id, CPU)
    silent = [Inputs(replace(view, utterances=())) for view in views_of(corpus.part("validation"))]
    assert validate(model, encoded_examples(model, corpus, silent))[1] < f1 - 3
    if task is Task.OMK:  # And it follows a correction.
        for parts in ((IRON, SAND), (SAND, IRON)):
            chat = [say(10 * n, 2, "Statement-Recipe", GOLD, RED, part) for n, part in enumerate(parts)]
            (rows,) = predict(model, [Inputs(tiny_game(*chat).view(1))])
            assert {row.source for row in rows if row.predicted} == {RED, parts[-1]}
