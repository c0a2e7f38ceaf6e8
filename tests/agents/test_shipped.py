"""What the shipped agents do."""

from dataclasses import replace

import pytest

import cpa as api
from cpa.agents.crafting import rules as crafting_rules
from cpa.agents.crafting.belief import Belief
from cpa.agents.matching.belief import Belief as MatchingBelief
from cpa.agents.prompted import action_in
from cpa.agents.shipped import BUILT_IN
from cpa.agents.weighing import NOT_UNDERSTOOD
from cpa.core.events import Utterance
from cpa.environments.crafting.made_up import kitchen_corpus, told_game
from cpa.environments.crafting.play.rules import CraftingPlay
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.grades import grade_of_value
from cpa.environments.matching.play import wording
from cpa.environments.matching.play.rules import MatchingPlay
from cpa.predictors.listener import readings
from cpa.predictors.listener.matching.claims import read_claims
from cpa.runs.store import stored_jobs
from tests.agents.test_rules import DIAGONAL, tiny_play
from tests.matching_games import AVA, CELLS, NOAH
from tests.predictors.test_prompted import completion, serving
from tests.support import BLUE, GOLD, IRON, RED, SAND, SMALL, tiny_game

# Each of `BUILT_IN` with belief: its turns in crafting, and its words in matching.
PINNED = {
    "actions": [6.25, 6.25, 6.15, 6.45, 7.85, 10.25, 6.15, 6.65, 6.45],
    "words": [50.0, 52.67, 49.0, 76.0, 20.33, 145.67, 68.33, 77.33, 63.53],
}
PINNED_VERSIONS = {"rules": {1, 2}, "agents": {"1", "2"}}


def reply_to(play, *actions, agent):
    for action in actions:
        play.step(action)
    return agent.act(play.observe())


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_each_keeps_the_contract_in_both_environments(name, matching):
    api.check_agent(name)
    api.check_agent(name, corpus=matching)


@pytest.mark.slow
def test_the_results_of_a_match_are_pinned_to_its_versions(matching):
    """To change one on purpose, raise the agent's `version`, or that of the rules."""
    played = {"actions": [], "words": []}
    for corpus, score in ((SMALL, "actions"), (matching, "words")):
        for name in BUILT_IN:
            summary = api.play(name, "belief", corpus)
            assert summary["finished"] == summary["games"] and not summary["unreadable"]
            played[score].append(round(summary[score], 2))
    matches = [entry.match() for entry in stored_jobs("jobs")]
    versions = {"rules": {match.rules for match in matches}}
    versions["agents"] = {agent.version for match in matches for agent in match.agents}
    assert (played, versions) == (PINNED, PINNED_VERSIONS)


def test_belief_finishes_sooner_than_silence_and_than_telling_all():
    turns = {name: api.play(name, name)["actions"] for name in ("belief", "oracle", "silent", "tell-all")}
    assert turns["belief"] < min(turns["silent"], turns["tell-all"], 1.2 * turns["oracle"])


def test_belief_finishes_a_labs_plans_even_if_its_partner_misspeaks(tmp_path, cpa):
    cpa("simulate", tmp_path / "kitchen", "--materials", 10, "--games", 6)
    assert api.load_corpus(tmp_path / "kitchen").digest == kitchen_corpus(6, 0, 10).digest
    assert api.play("belief", "misspeaks", tmp_path / "kitchen", options={"rate": 0.5})["finished"] == 6


def test_belief_makes_what_it_was_told_and_not_what_it_has_tried():
    telling = "say blue wool is made from iron block + soul sand"
    assert reply_to(tiny_play(), telling, "say gold? thats red n iron", agent=Belief()) == "make iron block + red wool"
    misled = telling, "say gold? thats red n sand"
    assert reply_to(tiny_play(), *misled, agent=Belief()) == "make red wool + soul sand"
    assert reply_to(tiny_play(), *misled, "make red + sand", "pass", agent=Belief()) == "make iron block + red wool"


def test_a_question_moves_its_belief_only_through_its_model_of_the_partner():
    game = told_game(3, 21)
    product = next(name for name in game.part(2).recipes if name != game.plan.goal)
    edge = game.plan.recipes[product][0], product

    def belief_after(action, **options):
        agent = Belief(**options)
        reply_to(CraftingPlay(game, 1), action, agent=agent)
        return agent.belief[edge]

    asking = f"say how do i make {product}?"
    assert belief_after(asking) > 0.9 > belief_after("pass")
    assert belief_after(asking, partner=False) == belief_after("pass", partner=False) == belief_after("pass")


def test_belief_answers_a_loose_question_and_says_what_it_does_not_understand():
    agent = Belief()
    assert reply_to(tiny_play(), "say wats the recipie for gold??", agent=agent).startswith("say gold block is made")
    assert agent.understood
    assert NOT_UNDERSTOOD in reply_to(tiny_play(), "say the moon is a harsh mistress", agent=agent)
    assert not agent.understood
    assert NOT_UNDERSTOOD not in reply_to(tiny_play(), "say ok, thanks!", agent=Belief())


def test_asked_what_it_needs_it_says_so():
    for offer in ("say hey, what do you need?", "say which recipes are u missing"):
        agent = Belief()
        assert reply_to(tiny_play(), "pass", offer, agent=agent) == "say how do I make gold block?"
        assert agent.understood
    nothing_hidden = CraftingPlay(replace(tiny_game(), hidden=(frozenset(), frozenset())), tiny_play().seed)
    assert reply_to(nothing_hidden, "make gold", "say do you need anything?", agent=Belief()).startswith("say All good")


def test_in_matching_it_says_why_a_wish_changes_nothing():
    play, agent = table_play({(AVA, "SWAG"): 95, (AVA, "QuAC"): 10}), MatchingBelief()
    play.step("say hi")
    while play.step(agent.act(play.observe())).act != "propose":
        play.step("pass")
    reply = reply_to(play, "say I want ava on quac", agent=agent)
    assert reply == "say Ava is bad for QuAC. My proposal stands, unless you make one."


def test_saying_that_it_did_not_understand_claims_nothing():
    play = tiny_play()
    for action in ("say blue is iron + sand", f"say {NOT_UNDERSTOOD}"):
        play.step(action)
    view = play.observe().view
    assert readings(api.load_corpus(SMALL).environment, view.utterances, view.plan, 1)[1] == []
    assert NOT_UNDERSTOOD not in Belief().act(play.observe())


def test_misspeaking_swaps_one_ingredient():
    truthful, wrong = (crafting_rules.Misspeaks(rate=rate).statement(tiny_play().observe(), BLUE) for rate in (0, 1))
    named = [set(tiny_game().plan.read(Utterance(0, 1, text)).names) for text in (truthful, wrong)]
    assert named[0] == {BLUE, IRON, SAND} and len(named[0] ^ named[1]) == 2


def test_mimic_says_its_own_recipe_in_the_words_of_another_game():
    agent = crafting_rules.Mimic()
    agent.learn([tiny_game(Utterance(1, 1, "umm gold??"), Utterance(2, 2, "pop iron on red n u get gold lol"))])
    assert agent.statement(tiny_play().observe(), BLUE) == "pop soul sand on iron block n u get blue wool lol"
    assert agent.question(tiny_play().observe(), GOLD) == "umm gold block??"


def test_a_rule_agent_takes_a_bare_answer_for_what_it_asked():
    play, agent = tiny_play(), crafting_rules.Helpful()
    assert play.step(agent.act(play.observe())).text == "how do I make gold block?"
    assert play.step(reply_to(play, "say red + iron", agent=agent)).names == (IRON, RED)


def table_play(seen_by_2):
    """Player 1 sees nothing."""
    table = tuple(seen_by_2.get(cell, 50) for cell in CELLS)
    return MatchingPlay(MatchingGame("1", 1, table, (frozenset(), frozenset(seen_by_2)), (1, 1), ()), 1)


@pytest.mark.parametrize("value", [5, 50, 70, 95])
def test_each_verdict_that_our_agents_give_reads_back(value):
    table = table_play({}).observe().view.plan
    for cell in CELLS:
        (claim,) = read_claims([table.read(Utterance(1, 1, wording.statement(cell, value)))])
        assert (claim.cell, claim.grade) == (cell, grade_of_value(value))


def test_in_matching_it_keeps_quiet_about_a_cell_that_the_partner_has_shown_to_see():
    cells = {(NOAH, "GLUE"): 95}
    assert reply_to(table_play(cells), "pass", agent=MatchingBelief()) == "say Noah is great for GLUE."
    told = "say noah is dark green on glue"
    assert "Noah GLUE" in reply_to(table_play(cells), told, agent=MatchingBelief())
    assert reply_to(table_play(cells), told, agent=MatchingBelief(partner=False)) == "say Noah is great for GLUE."


def test_in_matching_it_objects_answers_and_accepts():
    assert reply_to(table_play({(AVA, "BLEU"): 3}), DIAGONAL, agent=MatchingBelief()) == "say Ava is bad for BLEU."
    assert reply_to(table_play({(AVA, "BLEU"): 90}), DIAGONAL, agent=MatchingBelief()) == "accept"
    play = table_play({(AVA, "SWAG"): 45})
    assert reply_to(play, "say who do u have for swag?", agent=MatchingBelief()) == "say Ava is middling for SWAG."
    assert reply_to(table_play({}), "say purple monkey", agent=MatchingBelief()).startswith(f"say {NOT_UNDERSTOOD}")


def test_on_dialop_belief_reaches_the_peoples_quality_in_fewer_words(dialop):
    recorded = [MatchingPlay.recorded_scores(game) for game in dialop.games[:30]]
    summary = api.play("belief", "belief", dialop, games=30)
    assert summary["quality"] > sum(scores["quality"] for scores in recorded) / 30
    assert summary["words"] < sum(scores["words"] for scores in recorded) / 30


def test_a_language_model_is_given_the_observation_and_asked_for_a_structured_action(cpa):
    def answer(request, count):
        if count == 1:
            return completion("I would rather not.", model="mine")
        if count == 2:
            return completion("pass", finish_reason="length", model="mine")
        return completion('<think>make it?</think>Let me see.\n```json\n{"action": "pass"}\n```', model="mine")

    with serving(answer) as (endpoint, requests):
        words = "play", "prompted", "silent", "--corpus", SMALL, "--games", 1, "--set", f"endpoint={endpoint}", "--json"
        summary = cpa(*words).json
        prompts = [request["messages"][0]["content"] for request in requests]
        assert prompts[0].startswith(api.new_game(SMALL).observe().text)
        assert requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["action"]
        assert "You lost the turn. An action begins with one of" in prompts[1]
        assert (summary["unreadable"], summary["finished"]) == (2, 0)
        assert summary["language_model"] == "mine" and cpa(*words).json["unreadable"] == 0


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("say hi", "say hi"),
        ("say hi\nSay so if not.", ""),
        ('{"action": "say hi"}\nSay so if not.', "say hi"),
        ('{"action": "pass"} or {"action": "say hi"}', ""),
        ('{"action": ["pass"]}', ""),
    ],
)
def test_a_reply_that_could_be_two_actions_is_none(reply, action):
    assert action_in(reply) == action
