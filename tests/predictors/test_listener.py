import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import cpa as api
from cpa.analysis.experiments.mechanisms import effects
from cpa.analysis.scores.contrast import Verdict
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.events import Utterance
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Node, Plan, made_from
from cpa.environments.crafting.simulator import simulate
from cpa.environments.crafting.vocabulary import MATERIALS
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.listener.crafting import generator
from tests.support import BLUE, GOAL, GOLD, IRON, RED, SAND, build, predict, say, tiny_game, train

LIME = "LIME_WOOL"


def game_of(*lines):
    """obsidian = gold + blue; gold = red + iron, hidden from 1; blue = lime + sand; lime = iron + sand."""
    crafted = {GOAL: (GOLD, BLUE), GOLD: (RED, IRON), BLUE: (LIME, SAND), LIME: (IRON, SAND)}
    nodes = [
        *(Node(name, recipe=parts) for name, parts in crafted.items()),
        *(Node(n, mine="OAK_PLANKS") for n in (IRON, RED, SAND)),
    ]
    chat = tuple(Utterance(10 * n, int(line[0]), line[2:]) for n, line in enumerate(lines))
    return CraftingGame("g", 0, 100, Plan(tuple(nodes)), (frozenset({GOLD}), frozenset({BLUE})), chat, ())


def chances(game, task="omk", **fields):
    """With the weights that it has before any training."""
    (rows,) = predict(build(model="listener", task=task, **fields), [Inputs(game.view(1))])
    return {row[:2]: row.probability for row in rows}


@pytest.mark.parametrize("part", ["iron", "lime"])
@pytest.mark.parametrize(
    "lines",
    [
        ["2 gold = red + {}"],
        ["2 red on top of {} gives you gold"],
        ["1 how do i get gold?", "2 hang on", "2 it's red and {}"],
        ["2 we need gold", "1 how do you make that", "2 {}, red"],
        ["2 {} and red", "2 for the gold"],
        ["2 put the red on the {}"],
        ["2 grab {}", "2 stack it on red"],
        ["2 gold needs red", "2 and {}"],
        ["2 gold is red + sand", "2 sorry, misread", "2 red + {}"],
        ["1 is gold red and sand?", "2 gold is red and {}"],
    ],
)
def test_it_follows_the_conversation(lines, part):
    found = chances(game_of(*(line.format(part) for line in lines)))
    rivals = {name: found[name, GOLD] for name in (IRON, LIME, SAND, BLUE)}
    assert max(rivals, key=rivals.get) == {"iron": IRON, "lime": LIME}[part]
    assert found[RED, GOLD] > 0.95 and sum(found.values()) == pytest.approx(2)


def test_talk_of_a_known_recipe_is_no_evidence_for_a_hidden_one():
    assert chances(game_of("2 lime is iron + sand", "2 put iron on sand")) == chances(game_of())


def test_in_mindcraft_the_partner_of_one_who_lacks_nothing_lacks_nothing_either():
    game = replace(game_of(), hidden=(frozenset(), frozenset()))
    assert max(chances(game, "pmk").values()) < 0.01


def test_what_the_partner_asks_or_tells_moves_what_they_lack_unless_the_partner_is_not_modelled():
    def lacks_blue(*lines, **options):
        return chances(game_of(*lines), "pmk", options=options)[LIME, BLUE]

    assert lacks_blue("2 how to make blue?") > 0.8 > lacks_blue() > 0.2 > lacks_blue("2 blue = lime + sand")
    assert lacks_blue("2 lime = iron + sand") > 0.8  # Then blue is all that they can lack.
    assert lacks_blue("1 blue = lime + sand", "2 blue = lime + sand") > lacks_blue()
    assert lacks_blue("2 how to make blue?", partner=False) == lacks_blue(partner=False)
    mine, theirs = (chances(game_of(f"{who} gold = red + iron"), options={"partner": False}) for who in (1, 2))
    assert mine == theirs and chances(game_of("1 gold = red + iron")) != chances(game_of("2 gold = red + iron"))


def test_it_reads_labels_or_a_text_encoder_only_when_asked(encoder):
    game = tiny_game(say(1, 2, "Statement-Recipe", GOLD, RED, SAND))
    assert chances(game) == chances(tiny_game()) and chances(game, modalities="M")[SAND, GOLD] > 0.9
    leaky = tiny_game(say(1, 1, "Inquiry-Recipe", GOLD, RED, SAND))
    assert chances(leaky, modalities="M") == chances(tiny_game())
    asking = game_of("2 wie geht blue")
    assert build(model="listener", text_encoder=encoder).spec.text_encoder.startswith(encoder)
    assert chances(asking, "pmk", text_encoder=encoder)[LIME, BLUE] >= chances(asking, "pmk")[LIME, BLUE]


def test_a_told_recipe_is_believed_in_a_plan_that_breaks_the_games_rules():
    game = game_of("2 gold = iron + lime", "2 gold = iron + lime")  # That leaves red unused.
    assert min(chances(game)[part, GOLD] for part in (IRON, LIME)) > 0.5


def test_a_plan_of_21_materials_gets_an_answer_that_is_marked_approximate():
    nodes = [Node(MATERIALS[n], recipe=(MATERIALS[2 * n + 1], MATERIALS[2 * n + 2])) for n in range(10)]
    plan = Plan((*nodes, *(Node(name, mine="OAK_PLANKS") for name in MATERIALS[10:])))
    told = Utterance(1, 2, " = ".join([MATERIALS[9], " + ".join(MATERIALS[19:])]))
    view = CraftingGame("big", 0, 9, plan, (frozenset(MATERIALS[4:10]), frozenset()), (told,), ()).view(1)
    (rows,) = predict(model := build(model="listener"), [Inputs(view)])
    recipes = {made: tuple(r.source for r in rows if r.predicted and r.target == made) for made in view.plan.hidden}
    assert recipes[MATERIALS[9]] == MATERIALS[19:] and made_from(view.plan.recipes | recipes, plan.goal) == set(
        MATERIALS
    )
    assert model.summary["approximate_views"] == 1 and "approximate" in model.explain(Inputs(view)).title


def test_the_generators_probabilities_are_those_of_drawing_plans_forwards():
    def draw(rng):
        recipes, size = {0: [1, 2]}, 3
        for _ in range(2):
            user, side = rng.choice(list(recipes)), rng.randrange(2)
            old, made = recipes[user][side], size
            second = rng.choice(
                [size + 1, *(m for m in range(1, size) if m != old and user not in made_from(recipes, m))]
            )
            recipes[user][side], recipes[made], size = made, [old, second], size + 1 + (second == size + 1)
        names = [0, *rng.sample(range(1, size), size - 1)]
        return size, frozenset((names[made], *sorted(names[part] for part in parts)) for made, parts in recipes.items())

    rng = random.Random(0)
    counts = Counter(shape for size, shape in (draw(rng) for _ in range(60_000)) if size == 5)
    expected = np.array([generator.probability(shape) for shape in counts])
    assert len(set(expected.round(9))) > 1
    assert list(counts.values()) == pytest.approx(expected / expected.sum() * counts.total(), rel=0.35)


def test_the_explanation_names_the_evidence_and_its_worlds_hold_the_marginals():
    belief = build(model="listener").explain(Inputs(game_of("1 how do i get gold?", "2 red and iron").view(1)))
    assert belief.evidence[IRON, GOLD][0][0] == "the partner gave these ingredients when the product was the topic"
    assert "approximate" not in belief.title
    assert belief.beliefs[0].cells["my hidden recipes"] == "gold block = iron block + red wool"


@pytest.mark.slow
def test_on_simulated_games_it_beats_the_controls_that_read_no_labels_and_the_partner_model_helps():
    corpus, setup = simulate(100, 5), Setup(folds=5)
    for fold in setup.fold_names:
        for task, partner in ((task, partner) for task in ("omk", "pmk") for partner in (True, False)):
            train(corpus, model="listener", task=task, fold=fold, options={"partner": partner})
    for task in MINDCRAFT_TOM_TASKS:
        train(corpus, model="listener", task=task)
    scores = api.score_table(corpus).query("modalities != 'M' and options == '{}'")
    best = scores.loc[scores.groupby(["setup", "task"])["f1"].idxmax()].set_index(["setup", "task"])["model"]
    assert best["compact_folds-5", "omk"] == "listener" and {best["compact", task] for task in MINDCRAFT_TOM_TASKS} == {
        "listener"
    }
    (by_measure,) = effects(load_results(corpus), setup).values()
    assert by_measure["pmk"].verdict is Verdict.HELPS and len(by_measure["pmk"].games) == 100


def test_true_answers_reach_the_belief_only_through_the_partner_model():
    corpus = simulate(60, 5, 1.0)
    plain, told, unmodelled = (
        train(corpus, model="listener", task="pmk", tom=tom, tom_input="labels", options={"partner": partner})
        .status()
        .summary
        for tom, partner in (("none", True), ("knowledge", True), ("knowledge", False))
    )
    assert told["test_f1"] > max(plain["test_f1"], unmodelled["test_f1"]) + 3
