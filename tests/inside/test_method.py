"""The parts of a look inside, and its verdicts on networks in which the truth is planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cpa.analysis.experiments.inside_verdicts import Presence, Use
from cpa.analysis.scores.evaluation import Evaluation
from cpa.core.errors import CpaError
from cpa.core.game import target_answers
from cpa.core.tasks import Task
from cpa.environments.sources import load_corpus
from cpa.inside.concepts import PARTNER_ALONE_KNOWS, PARTNER_KNOWS, all_concepts, concept_named
from cpa.inside.erasure import control_for, eraser
from cpa.inside.probes import Labelled, fit_probe
from cpa.inside.probing import INPUTS, auc_by_game
from cpa.inside.samples import cut_at
from cpa.inside.steering import steerer
from tests.inside.made_up import scores_with
from tests.inside.planted import SITE, looked_into
from tests.matching_games import invented_game
from tests.support import BLUE, GOAL, GOLD, IRON, RED, SAND, say, tiny_game


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "has_emerged", "is_used"),
    [
        ("uses it", True, True),
        ("ignores it", True, False),
        ("only its inputs", False, False),
        ("uses what goes with it", True, False),
    ],
)
def test_the_verdicts_on_planted_networks_are_right(kind, has_emerged, is_used):
    presence, use = looked_into(kind, 1)
    assert presence.readable == [SITE]
    assert (bool(presence.emerged), bool(use.used)) == (has_emerged, is_used)
    assert presence.at_end[SITE, "shuffled"].score == pytest.approx(50, abs=8)


@pytest.fixture
def labelled():
    """The first column tells the label, the second goes with it, and the others are noise."""
    rng = np.random.default_rng(0)
    labels = rng.random(2000) < 0.4
    states = rng.normal(3, 1, (2000, 8)) + np.outer(labels, [2, 1, 0, 0, 0, 0, 0, 0])
    return Labelled(states, labels)


def class_gap(states, labels):
    return states[labels].mean(0) - states[~labels].mean(0)


def test_erasure_leaves_nothing_for_a_probe(labelled):
    states, labels = labelled
    erased = Labelled(eraser(states, labels).apply(states), labels)
    assert roc_auc_score(labels, fit_probe(labelled, labelled).logits(states)) > 0.9
    assert class_gap(*erased) == pytest.approx(0, abs=1e-9)


def test_the_control_has_the_erasures_rank_and_size_and_erases_nothing(labelled):
    states, labels = labelled
    erasure = eraser(states, labels)
    moves = [edit.apply(states) - states for edit in (erasure, control_for(erasure, states, np.random.default_rng(1)))]
    assert [np.linalg.matrix_rank(move, tol=1e-6) for move in moves] == [1, 1]
    assert np.linalg.norm(moves[1]) == pytest.approx(np.linalg.norm(moves[0]))
    assert class_gap(states + moves[1], labels) == pytest.approx(class_gap(states, labels))


def test_states_that_never_vary_are_left_as_they_are(labelled):
    constant = Labelled(np.ones((2000, 3)), labelled.labels)
    erasure = eraser(*constant)
    control = control_for(erasure, constant.states, np.random.default_rng(1))
    steer = steerer(fit_probe(constant, constant), constant.states, constant.labels - constant.labels.mean())
    for edited in (erasure.apply(constant.states), control.apply(constant.states), steer.push(constant.states, True)):
        assert edited == pytest.approx(constant.states)


def test_the_control_spares_a_state_that_has_one_feature_only(labelled):
    states = np.outer(labelled.states[:, 0], [1, -2, 0.3]).astype(np.float32)
    control = control_for(eraser(states, labelled.labels), states, np.random.default_rng(1))
    assert control.apply(states) == pytest.approx(states)


def test_steering_makes_the_probe_sure_and_never_less_so(labelled):
    states, labels = labelled
    probe = fit_probe(labelled, labelled)
    steer = steerer(probe, states, labels - labels.mean())
    before = probe.logits(states)
    low, high = np.quantile(before, [0.05, 0.95])
    assert probe.logits(steer.push(states, True)) == pytest.approx(np.maximum(before, high))
    assert probe.logits(steer.push(states, False)) == pytest.approx(np.minimum(before, low))


def test_the_games_values_have_the_auc_as_their_mean_ties_included():
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.3
    readings = np.round(labels + rng.normal(size=300))
    assert auc_by_game(readings, labels, rng.integers(17, size=300)).mean() == pytest.approx(
        100 * roc_auc_score(labels, readings)
    )


def test_the_interval_of_an_auc_covers_it_19_times_in_20_though_a_games_edges_go_together():
    rng = np.random.default_rng(0)
    games = np.repeat(np.arange(30), 20)

    def drawn(games):
        labels = rng.random(len(games)) < 0.4
        clarity = rng.normal(0.7, 0.7, games.max() + 1)[games]
        return labels * clarity + rng.normal(size=len(games)), labels

    true_auc = 100 * roc_auc_score(*drawn(np.arange(400_000))[::-1])
    covered = []
    for _ in range(200):
        rows = auc_by_game(*drawn(games), games).rename("score").rename_axis("game").reset_index().assign(seed=-1)
        low, high = Evaluation("", rows).interval
        covered.append(low <= true_auc <= high)
    assert 0.9 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("aucs", "seeds", "emerged"),
    [
        ((69, 64, 69, 50), (1, 2, 3), []),
        ((69, 69, 60, 50), (1, 2, 3), []),
        ((69, 64, 60, 50), (1, 2, 3), ["a"]),
        ((69, 64, 60, 50), (1,), []),
    ],
)
def test_a_concept_has_emerged_only_beyond_the_untrained_network_and_the_raw_input(aucs, seeds, emerged):
    means = {("a", source, 100): auc for source, auc in zip(INPUTS, aucs, strict=True)}
    assert Presence(scores_with(means, ["site", "input", "moment"], seeds), ["a"]).emerged == emerged


@pytest.mark.parametrize(
    ("whole", "residual", "at_the_head", "costly", "used"),
    [
        ((60, 68), (65, 70), (), ["a"], ["a"]),
        ((60, 60), (65, 70), (), [], []),
        ((60, 68), (70, 70), (), ["a"], []),
        ((75, 85), (65, 70), (), [], []),
        ((60, 68), (65, 70), ("a",), [], []),
    ],
)
def test_a_concept_is_used_only_if_both_erasures_cost_more_than_their_controls(
    whole, residual, at_the_head, costly, used
):
    means = {("", "", "intact"): 70}
    for scope, (erased, control) in {"whole": whole, "residual": residual}.items():
        means |= {("a", scope, "erased"): erased, ("a", scope, "control"): control}
    scores = scores_with(means, ["site", "scope", "edit"]).rename(columns={"score": "f1"})
    use = Use(Task.PMK, scores, None, ["a"], at_the_head)
    assert (use.costly, use.used) == (costly, used)


@pytest.mark.parametrize(("task", "rightly", "wrongly"), [(Task.PMK, 50, 25), (Task.OMK, 25, 50)])
def test_knowing_an_edge_should_lower_it_in_pmk_and_raise_it_in_omk(task, rightly, wrongly):
    steered = pd.DataFrame({"if_known": [0.1, 0.2, 0.9, 0.5], "if_not": 0.5, "game": list("aabb")}).assign(
        site="a", seed=1
    )
    steering = Use(task, pd.DataFrame(), steered, ["a"]).steering["a"]
    assert (steering.rightly.score, steering.wrongly) == (rightly, wrongly)


def test_what_the_partner_knows_is_read_off_their_part():
    game = tiny_game()
    shared = {(GOLD, GOAL): True, (BLUE, GOAL): True}
    assert PARTNER_KNOWS.labels(game, 1) == shared | {(IRON, BLUE): False, (SAND, BLUE): False}
    assert {edge for edge, holds in PARTNER_ALONE_KNOWS.labels(game, 1).items() if holds} == {(RED, GOLD), (IRON, GOLD)}


def test_it_is_the_whole_answer_in_crafting_and_part_of_it_in_matching():
    for concept, task in ((PARTNER_KNOWS, Task.PMK), (PARTNER_ALONE_KNOWS, Task.OMK)):
        assert concept.is_part_of(task) and concept.is_the_answer(task, [tiny_game()])
        assert not concept.is_the_answer(task, [invented_game(1)])
    assert not PARTNER_KNOWS.is_part_of(Task.OMK)


@pytest.mark.parametrize("task", [Task.STATUS, Task.KNOWLEDGE, Task.INTENTION])
def test_a_tom_concept_is_what_the_partner_said_of_themselves_then(small, task):
    cases = 0
    for game in small.games:
        view = game.view(1)
        asked = zip(view.questions, target_answers(game, 1, task), strict=True)
        of_themselves = {view.step(q.second): (q, answer) for q, answer in asked if q.form(task) == "partner"}
        for then, labels in all_concepts()[task].cases(game, 1, small.environment):
            question, answer = of_themselves[then.duration - 1]
            products = {product for (_, product), holds in labels.items() if holds}
            assert products <= {answer if task is Task.INTENTION else question.subject(task)}
            assert task is Task.INTENTION or bool(products) == (answer == "YES")
            cases += bool(products)
    assert cases


def test_a_moment_holds_its_share_of_the_messages_and_nothing_later():
    view = tiny_game(*(say(second, 1, "OTHER", text=f"m{n}") for n, second in enumerate([5, 5, 9, 40]))).view(1)
    heard = {moment: [said.text for said in cut_at(view, moment).apply(view).utterances] for moment in (0, 25, 75, 100)}
    assert heard == {0: [], 25: ["m0"], 75: ["m0", "m1", "m2"], 100: ["m0", "m1", "m2", "m3"]}
    assert cut_at(view, 75).apply(view).duration == 10


def test_a_concept_that_the_corpus_lacks_is_refused_with_those_that_it_has(small, matching):
    assert concept_named(" Partner knows", small) is PARTNER_KNOWS
    with pytest.raises(CpaError, match=r"has no Status questions.*partner-knows, partner-alone-knows, knowledge\."):
        concept_named("status", load_corpus(matching))
    silent = replace(small, games=tuple(replace(game, pairs=()) for game in small.games))
    with pytest.raises(CpaError, match="has no Knowledge questions"):
        concept_named("knowledge", silent)
    with pytest.raises(CpaError, match="Did you mean 'knowledge'"):
        concept_named("knowlege", small)
